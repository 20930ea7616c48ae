package measure

import "time"

const (
	// maxPeaks bounds a series, however long the run.
	maxPeaks = 240
	// shortestStretch holds a snapshot at any usual send rate.
	shortestStretch = 200 * time.Millisecond
	// maxDoublings takes a series past the longest run.
	maxDoublings = 16
)

// Peaks keeps the greatest value of each stretch of a run. When it is full, its stretches double.
// So a run that is cut short has as fine a series as one that was meant to be that short.
type Peaks struct {
	Doublings uint8    `json:"doublings"`
	Values    []Figure `json:"values"`
}

// Stretch returns the time that each value stands for.
func (p *Peaks) Stretch() time.Duration { return shortestStretch << min(p.Doublings, maxDoublings) }

// Add takes a value at a time from the start. The times need not be in order.
func (p *Peaks) Add(at time.Duration, value float64) {
	for at >= maxPeaks*p.Stretch() && p.Doublings < maxDoublings {
		p.double()
	}
	n := int(min(max(at, 0)/p.Stretch(), maxPeaks-1))
	for len(p.Values) <= n {
		p.Values = append(p.Values, Figure{})
	}
	p.Values[n] = p.Values[n].Max(Of(value))
}

func (p *Peaks) double() {
	for n, value := range p.Values {
		p.Values[n] = Figure{}
		p.Values[n/2] = p.Values[n/2].Max(value)
	}
	p.Values = p.Values[:(len(p.Values)+1)/2]
	p.Doublings++
}

// merge takes the values of a series that began some time after this one.
func (p *Peaks) merge(other *Peaks, later time.Duration) {
	for p.Stretch() < other.Stretch() {
		p.double()
	}
	for n, value := range other.Values {
		if value.Measured {
			p.Add(later+time.Duration(n)*other.Stretch()+other.Stretch()/2, value.Value)
		}
	}
}
