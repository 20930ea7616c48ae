package load

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/url"
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"
	"time"
)

// gauges are the processor seconds, and the bytes of memory, used at one moment.
type gauges struct {
	at  time.Duration
	cpu float64
	// The server's are zero unless it is elsewhere and publishes them.
	serverCPU, serverMemory float64
}

func (r *run) readGauges() (g gauges) {
	if r.URL != "" {
		g.serverCPU, g.serverMemory = r.scrape()
	}
	g.at, g.cpu = r.now(), processorTime().Seconds()
	return g
}

// memoryInUse returns the bytes of this process's live heap and stacks.
func memoryInUse() float64 {
	runtime.GC()
	return readMetric("/gc/heap/live:bytes") + readMetric("/memory/classes/heap/stacks:bytes")
}

// settledMemory returns the memory of a run that has warmed up, and lets it
// recover from the garbage collection that measuring takes.
func (r *run) settledMemory(ctx context.Context) float64 {
	r.settle(ctx)
	defer r.settle(ctx)
	return memoryInUse()
}

// liveHeap returns the megabytes that the last garbage collection kept.
func liveHeap() float64 { return readMetric("/gc/heap/live:bytes") / 1e6 }

func readMetric(name string) float64 {
	samples := []metrics.Sample{{Name: name}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64())
}

// scrape reads Prometheus' standard process metrics from /metrics beside the
// URL. A server need not have them, so any failure gives zeros.
func (s *Scenario) scrape() (cpu, memory float64) {
	address, err := url.Parse(s.URL)
	if err != nil {
		return 0, 0
	}
	address.Scheme, address.Path = strings.Replace(address.Scheme, "ws", "http", 1), "/metrics"
	client := http.Client{
		Timeout:       5 * time.Second,
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(&http.Request{Method: http.MethodGet, URL: address, Header: s.header()})
	if err != nil {
		return 0, 0
	}
	defer response.Body.Close()
	for lines := bufio.NewScanner(io.LimitReader(response.Body, 16<<20)); lines.Scan(); {
		name, text, _ := strings.Cut(lines.Text(), " ")
		switch value, err := strconv.ParseFloat(text, 64); {
		case err != nil || !(value < 1e18 && value >= 0):
		case name == "process_cpu_seconds_total":
			cpu = value
		case name == "process_resident_memory_bytes":
			memory = value
		}
	}
	return cpu, memory
}
