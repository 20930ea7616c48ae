package interp

import (
	"math"
	"slices"
)

const (
	// floorSpan is how many seconds the link must stay slower for that to count
	// as its new transit time.
	floorSpan = 1.5
	// stallGap is the lateness, in seconds, past which an update was stalled.
	// No bearable delay covers a stall, so it does not count as jitter.
	stallGap = 0.15
	// maxSamples covers safeSpan at 100 updates a second.
	maxSamples = 2048
)

// link estimates a connection's transit from its recent arrivals.
type link struct {
	samples []linkSample // oldest first
	drift   drift
	// at is the time of the newest arrival, and floor the offset then of an
	// update that met no delay on the way.
	at, floor float64
	// stalled says that the newest sample came out of a stall.
	stalled bool
	worst   []float64 // jitter's working memory
}

type linkSample struct {
	arrival
	// active is the time for which updates had been flowing. A sample's age is
	// measured in active time, so that a silence does not expire every sample.
	active float64
}

func (l *link) floorAt(at float64) float64 { return l.floor + l.drift.rate*(at-l.at) }

// offsetNow is the offset that the sample would have if it were the newest.
func (l *link) offsetNow(s linkSample) float64 { return s.offset + l.drift.rate*(l.at-s.at) }

func (l *link) add(a arrival, interval float64) {
	next, inBurst := linkSample{arrival: a}, false
	if n := len(l.samples); n > 0 {
		gap := max(a.at-l.at, 0)
		next.active = l.samples[n-1].active + min(gap, max(2*interval, 0.1))
		// The backlog of a stall comes all at once, and counts as its last update.
		inBurst = l.stalled && gap < interval/4
		if inBurst {
			l.samples = l.samples[:n-1]
		}
	}
	l.stalled = len(l.samples) > 0 && (inBurst || a.offset > l.floorAt(a.at)+stallGap)
	l.at = a.at
	l.drift.add(a)

	old := 0
	for old < len(l.samples) && (len(l.samples)-old >= maxSamples || next.active-l.samples[old].active > safeSpan) {
		old++
	}
	l.samples = append(slices.Delete(l.samples, 0, old), next)
	l.floor = l.findFloor(interval)
}

// findFloor takes the second lowest of the recent offsets, once there are a
// few, so that one wrong tick cannot move it.
func (l *link) findFloor(interval float64) float64 {
	const few = 4
	since := l.samples[len(l.samples)-1].active - max(floorSpan, few*interval)
	lowest, second, count := math.Inf(1), math.Inf(1), 0
	for i := len(l.samples) - 1; i >= 0 && l.samples[i].active >= since; i-- {
		offset := l.offsetNow(l.samples[i])
		lowest, second = min(lowest, offset), min(second, max(lowest, offset))
		count++
	}
	if count < few {
		return lowest
	}
	return second
}

// jitter returns the lateness above the floor that this share of the updates in
// the last span stayed within, stalls aside.
func (l *link) jitter(share, span float64) float64 {
	since := l.samples[len(l.samples)-1].active - span
	keep, count := int((1-share)*float64(len(l.samples)))+1, 0
	l.worst = l.worst[:0] // the highest so far, in falling order
	for _, s := range l.samples {
		late := l.offsetNow(s) - l.floor
		if late > stallGap || s.active < since {
			continue
		}
		count++
		if len(l.worst) < keep {
			l.worst = append(l.worst, late)
		} else if late <= l.worst[keep-1] {
			continue
		}
		i := len(l.worst) - 1
		for ; i > 0 && l.worst[i-1] < late; i-- {
			l.worst[i] = l.worst[i-1]
		}
		l.worst[i] = late
	}
	if count == 0 {
		return 0
	}
	return max(l.worst[int((1-share)*float64(count))], 0)
}
