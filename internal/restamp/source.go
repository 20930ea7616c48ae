package restamp

import "math"

const (
	// Stamps drift when driftRun in a row each come later, or each earlier, by the
	// share driftShare of their gap, and in all by driftBy more than jitter explains.
	driftRun, driftShare, driftBy = 4, 0.05, 0.06
	// Stamps that come more than burstFactor times as fast as they were made have
	// been held up together.
	burstFactor = 6
	// Stamps keep time again once they have stayed within driftBy for probation.
	probation = 1.0
)

// Source is one sender, whose stamps should be the seconds of a steady clock. Those of a
// world that is not stepped at its declared rate drift and jump instead. Their
// arrivals, though uneven, are then the better clock.
type Source struct {
	offset Offset
	// byArrival says that the offset is being given arrivals in place of stamps.
	byArrival bool

	heard                  bool
	lastStamp, lastArrival float64
	// run counts the stamps in a row that have drifted one way, and drift is by how much.
	run   int
	drift float64
	// jitter is what the offset knew of it before the run began.
	jitter float64
	// The probation began at an arrival, with a lateness.
	probationAt, probationLateness float64
}

// Reset forgets everything, and assumes the interval until it has measured one.
func (s *Source) Reset(interval float64) {
	*s = Source{}
	s.offset.Reset(interval)
}

// Interval returns the time between the sender's waypoints.
func (s *Source) Interval() float64 { return s.offset.Interval() }

// Due takes in a stamp as [Offset.Observe] does, and returns when its waypoint is due.
func (s *Source) Due(stamp, arrival float64, steady bool) (due float64, believed bool) {
	if s.heard && stamp != s.lastStamp {
		s.judge(stamp, arrival)
	}
	s.heard, s.lastStamp, s.lastArrival = true, stamp, arrival
	if s.byArrival {
		stamp = arrival
	}
	believed = s.offset.Observe(stamp, arrival, steady)
	return stamp + s.offset.Value(), believed
}

// Distrust says that the last stamp has been shown to be wrong. Its waypoint may be
// given to [Source.Due] again.
func (s *Source) Distrust() {
	if !s.byArrival {
		s.goBy(true)
		s.probationAt, s.probationLateness = s.lastArrival, s.lastArrival-s.lastStamp
	}
}

// judge decides whether the stamps keep time.
func (s *Source) judge(stamp, arrival float64) {
	lateness := arrival - stamp
	if !s.byArrival {
		gap, waited := stamp-s.lastStamp, arrival-s.lastArrival
		early := s.offset.usualLateness() - lateness
		jumped := early > maxLate && gap-waited > maxLate || early > maxEarly
		if !jumped && !s.drifts(gap, waited) {
			return
		}
		s.goBy(true)
	} else if arrival-s.probationAt < probation {
		return
	} else if math.Abs(lateness-s.probationLateness) < driftBy {
		s.goBy(false)
	}
	s.probationAt, s.probationLateness = arrival, lateness
}

func (s *Source) goBy(arrival bool) {
	s.byArrival, s.run = arrival, 0
	s.offset.Reset(s.offset.Interval())
}

// drifts takes the time from the last stamp to the next, and between their arrivals.
func (s *Source) drifts(gap, waited float64) bool {
	change := waited - gap
	if gap <= 0 || math.Abs(change) < driftShare*gap || waited*burstFactor < gap || waited > gap*burstFactor {
		s.run = 0
		return false
	}
	if s.run == 0 || change*s.drift < 0 {
		s.run, s.drift, s.jitter = 0, 0, s.offset.jitter()
	}
	s.run++
	s.drift += change
	return s.run >= driftRun && math.Abs(s.drift) > driftBy+3*s.jitter
}
