package session

import "time"

const (
	// creep is how far the least may rise with each sample, so that a route that
	// has grown longer for good does not look congested for good.
	creep = 2 * time.Millisecond
	// maxStall bounds how far above the least a sample counts.
	maxStall = 500 * time.Millisecond
)

// RoundTrip smooths the round trips of one connection. The zero value has had no
// sample.
type RoundTrip struct {
	least, smoothed time.Duration
	measured        bool
}

// Observe takes the time that one ping took.
func (r *RoundTrip) Observe(sample time.Duration) {
	if !r.measured {
		*r = RoundTrip{least: sample, smoothed: sample, measured: true}
		return
	}
	r.least = min(sample, r.least+creep)
	r.smoothed += (min(sample, r.least+maxStall) - r.smoothed) / 8
}

// Measured reports whether there has been a sample.
func (r *RoundTrip) Measured() bool { return r.measured }

// Smoothed returns the usual round trip, or 0 before the first sample.
func (r *RoundTrip) Smoothed() time.Duration { return r.smoothed }
