package authority

import "time"

const (
	// maxPutOff is how many steps in a row a send waits for the world to show whether
	// it still keeps time.
	maxPutOff = 3
	// maxLag bounds how far the clock's stamps trail it. They make up 1/lagDecay of
	// the time that passes, which is too little to see.
	maxLag, lagDecay = 100 * time.Millisecond, 100
)

// Stamper says when an owner's poses are due, and gives them their times. The
// zero value is ready.
//
// While the world keeps time, a pose belongs to the world's fixed-step time, whenever
// the step happened to run. So a stamp is the world's time plus a constant. While it
// does not, as when it is stepped once a frame on another display, a stamp is the clock.
type Stamper struct {
	cadence cadence
	started bool
	offset  time.Duration // a stamp less the world's time
	// lag is the clock less the stamp, at the last send. A stamp from the clock keeps
	// it, so that the time between two stamps is true when the world strays.
	lag time.Duration
	// putOff counts the steps in a row that were in doubt.
	putOff int

	last, due time.Duration // stamps
}

// Next is called in each frame, with the clock and the world's time. It returns
// the stamp of the poses to send now, if an interval has passed.
func (s *Stamper) Next(now, elapsed, interval time.Duration) (stamp time.Duration, due bool) {
	passed := now - s.cadence.now
	verdict := s.cadence.step(now, elapsed)
	if !s.started || verdict == astray {
		s.lag = min(max(s.lag, -maxLag), maxLag)
		s.lag -= min(max(s.lag, -passed/lagDecay), passed/lagDecay)
		s.offset, s.started = now-s.lag-elapsed, true
	}
	stamp = s.At(elapsed)
	if stamp < s.last-interval {
		s.due = stamp // the offset has gone back
	}
	s.last = stamp
	s.putOff++
	if verdict != inDoubt {
		s.putOff = 0
	} else if s.putOff <= maxPutOff {
		return 0, false
	}
	// The slack is for rounding, so that every third frame stays every third.
	if stamp < s.due-interval/100 {
		return 0, false
	}
	s.due += interval
	if s.due <= stamp {
		s.due = stamp + interval // missed sends are not made up for
	}
	s.lag = now - stamp
	return stamp, true
}

// At returns the stamp of a world's time, for a pose that is sent out of turn.
func (s *Stamper) At(elapsed time.Duration) time.Duration { return elapsed + s.offset }
