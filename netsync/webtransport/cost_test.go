//go:build unix

package webtransport

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"
)

func processorTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func memoryInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}

// costOf returns the server's microseconds for a client and a tick, and its kilobytes for a client.
func costOf(b *testing.B, transport string) (microseconds, kilobytes float64) {
	const ticks = 200
	g := newGame(b, 100, true, nil)
	time.Sleep(5 * time.Second) // QUIC's timers keep the last run's connections for a while
	empty := memoryInUse()
	crowd := exec.Command(os.Args[0])
	crowd.Env, crowd.Stderr = append(os.Environ(), crowdEnv+"="+transport+" "+g.url()), os.Stderr
	alive := must(crowd.StdinPipe())
	check(crowd.Start())
	g.until("the crowd", func() bool {
		stats := g.server.Stats()
		return stats.Clients == crowdSize && (transport == "wss" || stats.DatagramClients == crowdSize)
	})
	before, began, end := g.server.Stats(), processorTime(), g.ticks+ticks
	g.until("the end", func() bool {
		g.inputs = g.inputs[:0]
		return g.ticks == end
	})
	microseconds = float64((processorTime() - began).Microseconds()) / float64(g.server.Stats().Snapshots-before.Snapshots)
	kilobytes = (memoryInUse() - empty) / 1e3 / crowdSize
	if after := g.server.Stats(); after.DatagramClients != before.DatagramClients || after.Clients != crowdSize {
		b.Errorf("the crowd has changed: %+v", after)
	}
	check(errors.Join(alive.Close(), crowd.Wait(), g.server.Shutdown(b.Context())))
	return microseconds, kilobytes
}

// BenchmarkAClient measures the whole of a server's process. Its clients are in another, and each sees
// 100 moving entities and sends 20 inputs a second.
func BenchmarkAClient(b *testing.B) {
	for b.Loop() {
		plainTime, plainMemory := costOf(b, "wss")
		ownTime, ownMemory := costOf(b, "webtransport")
		b.ReportMetric(plainTime, "wss-µs")
		b.ReportMetric(ownTime, "webtransport-µs")
		b.ReportMetric(ownTime/plainTime, "ratio")
		b.ReportMetric(plainMemory, "wss-kB")
		b.ReportMetric(ownMemory, "webtransport-kB")
	}
}
