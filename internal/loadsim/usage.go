package loadsim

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

	"github.com/driftless/driftless/internal/loadsim/measure"
)

// usage is the processor seconds, and the bytes of memory, used at one moment.
type usage struct {
	at  time.Duration
	cpu float64
	// The server's are zero unless it is elsewhere and publishes them.
	serverCPU, serverMemory float64
}

func (s *session) readUsage() (u usage) {
	if s.URL != "" {
		u.serverCPU, u.serverMemory = scrape(s.site.URL, s.Token)
	}
	u.at, u.cpu = s.Now(), processorTime().Seconds()
	return u
}

// cores returns how many were busy, given the processor seconds at the two ends of a time.
func cores(first, last float64, d time.Duration) measure.Figure {
	if last <= first {
		return measure.Figure{}
	}
	return measure.Ratio(last-first, d.Seconds())
}

// memoryInUse returns the bytes of this process's live heap and stacks.
func memoryInUse() float64 {
	runtime.GC()
	return readMetric("/gc/heap/live:bytes") + readMetric("/memory/classes/heap/stacks:bytes")
}

// settledMemory returns the memory of a run that has warmed up, and lets it
// recover from the garbage collection that measuring takes.
func (r *Run) settledMemory(ctx context.Context, pass func(time.Duration)) float64 {
	r.settle(ctx, pass)
	defer r.settle(ctx, pass)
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
func scrape(server, token string) (cpu, memory float64) {
	address, err := url.Parse(server)
	if err != nil {
		return 0, 0
	}
	address.Scheme, address.Path = strings.Replace(address.Scheme, "ws", "http", 1), "/metrics"
	client := http.Client{
		Timeout:       5 * time.Second,
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(&http.Request{Method: http.MethodGet, URL: address, Header: bearer(token)})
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

func bearer(token string) http.Header {
	if token == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + token}}
}
