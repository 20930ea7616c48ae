package authority

import "time"

const (
	// A world's time has strayed once it has been strayBy from the clock for
	// longer than strayFor.
	strayBy, strayFor = 100 * time.Millisecond, time.Second
	// A world that strays maxStrays times, each within straysWithin of the last,
	// is stepped at some other rate than the one it declares.
	maxStrays    = 3
	straysWithin = time.Minute
)

// Stamper says when an owner's poses are due, and gives them their times. The
// zero value is ready.
//
// A pose belongs to the world's fixed-step time, whenever the step happened to
// run. So a stamp is the world's time plus a constant, which is taken anew when
// the world strays from the clock. If it keeps straying, the stamp is the clock.
type Stamper struct {
	started bool
	offset  time.Duration // the clock less the world's time

	straying      bool
	strayingSince time.Duration
	strays        int
	lastStray     time.Duration

	last, due time.Duration // stamps
}

// Next is called in each frame, with the clock and the world's time. It returns
// the stamp of the poses to send now, if an interval has passed.
func (s *Stamper) Next(now, elapsed, interval time.Duration) (stamp time.Duration, due bool) {
	s.follow(now, elapsed)
	stamp = s.At(elapsed)
	if stamp < s.last {
		s.due = stamp // the offset has gone back
	}
	s.last = stamp
	// The slack is for rounding, so that every third frame stays every third.
	if stamp < s.due-interval/100 {
		return 0, false
	}
	s.due += interval
	if s.due <= stamp {
		s.due = stamp + interval // missed sends are not made up for
	}
	return stamp, true
}

// At returns the stamp of a world's time, for a pose that is sent out of turn.
func (s *Stamper) At(elapsed time.Duration) time.Duration { return elapsed + s.offset }

// follow keeps the offset true to the clock.
func (s *Stamper) follow(now, elapsed time.Duration) {
	offset := now - elapsed
	switch {
	case !s.started || s.strays == maxStrays:
		s.offset, s.started = offset, true
	case (offset - s.offset).Abs() < strayBy:
		s.straying = false
	case !s.straying:
		s.straying, s.strayingSince = true, now
	case now-s.strayingSince > strayFor:
		if now-s.lastStray > straysWithin {
			s.strays = 0
		}
		s.offset, s.straying, s.lastStray = offset, false, now
		s.strays++
	}
}
