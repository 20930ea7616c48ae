package interp

import "slices"

const (
	// driftStep is the length, in seconds, of a stretch whose quickest arrival
	// stands for it.
	driftStep = 0.5
	// A drift is taken from the slopes between the last driftSlopes stretches,
	// once there are leastSlopes.
	driftSlopes, leastSlopes = 24, 5
	// maxDrift admits a server that runs a tenth off its tick rate.
	maxDrift = 0.1
)

// drift estimates how fast the sender's clock loses against the local one.
type drift struct {
	// rate is in seconds per second: the slope of the offsets.
	rate float64

	stretches      int
	start          float64 // of the current stretch
	best, previous arrival // the quickest of this stretch and the one before
	slopes         [driftSlopes]float64
}

func (d *drift) add(a arrival) {
	if d.stretches > 0 && a.at < d.start+driftStep {
		if a.offset-d.rate*a.at < d.best.offset-d.rate*d.best.at {
			d.best = a
		}
		return
	}
	if d.stretches >= 2 {
		d.slopes[(d.stretches-2)%driftSlopes] = (d.best.offset - d.previous.offset) / (d.best.at - d.previous.at)
		d.rate = d.agreedSlope(min(d.stretches-1, driftSlopes))
	}
	d.stretches++
	d.start = a.at
	d.previous, d.best = d.best, a
}

// agreedSlope is the median slope if nearly all lean the same way, and
// otherwise zero. Jitter leans both ways, and a change of route leans once.
func (d *drift) agreedSlope(count int) float64 {
	if count < leastSlopes {
		return 0
	}
	slopes := d.slopes
	slices.Sort(slopes[:count])
	outliers := count / 6
	if slopes[outliers] <= 0 && slopes[count-1-outliers] >= 0 {
		return 0
	}
	return min(max(slopes[count/2], -maxDrift), maxDrift)
}
