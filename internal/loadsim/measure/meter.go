package measure

import (
	"encoding/json"
	"fmt"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
)

// longestTime is the most that a meter tells apart.
const longestTime = 10 * time.Minute

// Meter gathers durations in constant memory: how they are spread, and their peaks over time, in milliseconds.
type Meter struct {
	Peaks     Peaks
	histogram *hdr.Histogram // of microseconds, and nil until there is one
}

// Record takes a duration at a time from the start.
func (m *Meter) Record(at, d time.Duration) {
	d = min(max(d, 0), longestTime)
	m.count(d.Microseconds(), 1)
	m.Peaks.Add(at, Milliseconds(d))
}

func (m *Meter) count(microseconds, times int64) {
	if m.histogram == nil {
		m.histogram = hdr.New(1, longestTime.Microseconds(), 3)
	}
	_ = m.histogram.RecordValues(microseconds, times) // it is in range
}

// Percentile returns milliseconds.
func (m *Meter) Percentile(p float64) Figure {
	if m.histogram == nil {
		return Figure{}
	}
	return Of(float64(m.histogram.ValueAtPercentile(p)) / 1000)
}

// Spread returns the median, the 99th percentile and the worst.
func (m *Meter) Spread() (p50, p99, worst Figure) {
	return m.Percentile(50), m.Percentile(99), m.Percentile(100)
}

// bars lists each duration that has been counted, in microseconds, with its count.
func (m *Meter) bars() (bars [][2]int64) {
	if m.histogram == nil {
		return nil
	}
	for _, bar := range m.histogram.Distribution() {
		if bar.Count > 0 {
			bars = append(bars, [2]int64{bar.From, bar.Count})
		}
	}
	return bars
}

// Bin is a range of milliseconds, and the percent of the durations that fell in it.
type Bin struct{ Low, High, Percent float64 }

// Bins divides the range of the durations evenly.
func (m *Meter) Bins(n int) []Bin {
	h := m.histogram
	if h == nil {
		return nil
	}
	low, width := float64(h.Min()), float64(h.Max()-h.Min()+1)/float64(n)
	bins := make([]Bin, n)
	for i := range bins {
		bins[i].Low, bins[i].High = (low+float64(i)*width)/1000, (low+float64(i+1)*width)/1000
	}
	for _, bar := range m.bars() {
		i := min(max(int((float64(bar[0])-low)/width), 0), n-1)
		bins[i].Percent += 100 * float64(bar[1]) / float64(h.TotalCount())
	}
	return bins
}

func (m *Meter) merge(other *Meter, later time.Duration) {
	m.Peaks.merge(&other.Peaks, later)
	for _, bar := range other.bars() {
		m.count(bar[0], bar[1])
	}
}

type savedMeter struct {
	Peaks Peaks      `json:"peaks"`
	Bars  [][2]int64 `json:"bars"`
}

// MarshalJSON writes all that a merge needs.
func (m *Meter) MarshalJSON() ([]byte, error) { return json.Marshal(savedMeter{m.Peaks, m.bars()}) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (m *Meter) UnmarshalJSON(text []byte) error {
	const mostTimes = 1 << 44
	var saved savedMeter
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	*m = Meter{Peaks: saved.Peaks}
	for _, bar := range saved.Bars {
		if bar[0] < 0 || bar[0] > longestTime.Microseconds() || bar[1] < 1 || bar[1] > mostTimes {
			return fmt.Errorf("a time of %d µs is counted %d times: no run writes that", bar[0], bar[1])
		}
		m.count(bar[0], bar[1])
	}
	return nil
}
