package load

import (
	"sync"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
)

// A stopwatch gathers durations from any goroutine, in constant memory.
type stopwatch struct {
	mutex     sync.Mutex
	histogram *hdr.Histogram
}

const longestTime = 10 * time.Minute

func newStopwatch() *stopwatch {
	return &stopwatch{histogram: hdr.New(1, longestTime.Microseconds(), 3)}
}

func (s *stopwatch) record(d time.Duration) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_ = s.histogram.RecordValue(min(max(d, 0), longestTime).Microseconds()) // it is in range
}

// percentile returns milliseconds.
func (s *stopwatch) percentile(p float64) float64 {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return float64(s.histogram.ValueAtPercentile(p)) / 1000
}

func (s *stopwatch) spread() (p50, p99, worst float64) {
	return s.percentile(50), s.percentile(99), s.percentile(100)
}

// Bin is a range of latencies, and the percent of updates that fell in it.
type Bin struct{ Low, High, Percent float64 }

// bins divides the range of the durations, in milliseconds, evenly.
func (s *stopwatch) bins(n int) []Bin {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	h := s.histogram
	low, width := float64(h.Min()), float64(h.Max()-h.Min()+1)/float64(n)
	bins := make([]Bin, n)
	for i := range bins {
		bins[i].Low, bins[i].High = (low+float64(i)*width)/1000, (low+float64(i+1)*width)/1000
	}
	for _, bar := range h.Distribution() {
		if bar.Count > 0 {
			bins[min(max(int((float64(bar.From)-low)/width), 0), n-1)].Percent += 100 * float64(bar.Count) / float64(h.TotalCount())
		}
	}
	return bins
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
