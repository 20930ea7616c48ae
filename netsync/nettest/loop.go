package nettest

import (
	"fmt"
	"time"

	"github.com/driftless/driftless/ecs"
)

// The bounds on a step rate keep an interval well within what a Duration counts.
const (
	minStepRate = 0.001
	maxStepRate = 1e6
)

// A loop steps one world in virtual time, as a game's main loop does.
type loop struct {
	scheduler *scheduler
	task      task
	declared  float64 // the world's tick rate
	rate      float64
	// The next step is due this many intervals after start. Adding up intervals
	// instead would add up their rounding.
	start       time.Duration
	intervals   float64
	pausedUntil time.Duration
}

// newLoop calls step at a world's tick rate for as long as step returns true. The
// first call comes after phase ticks.
func newLoop(s *scheduler, world *ecs.World, phase float64, step func() bool) *loop {
	rate := ecs.TimeOf(world.Arche).TickRate
	l := &loop{scheduler: s, declared: rate, rate: rate, start: s.now, intervals: phase}
	l.task.run = func() {
		l.intervals++ // first, because a system may pause the loop or change its rate
		if step() {
			s.schedule(&l.task, l.due())
		}
	}
	s.schedule(&l.task, l.due())
	return l
}

// due returns the time of the next step.
func (l *loop) due() time.Duration { return l.start + scaled(time.Second, l.intervals/l.rate) }

// setRate lets what is left of the current interval pass at the new rate.
func (l *loop) setRate(rate float64) {
	if rate == 0 {
		rate = l.declared
	} else if !(rate >= minStepRate && rate <= maxStepRate) {
		panic(fmt.Sprintf("nettest: the step rate is %v: it must be from %v to %.0f steps a second, or 0 for the world's tick rate", rate, minStepRate, maxStepRate))
	}
	if rate != l.rate {
		l.restart(l.pausedUntil, rate)
	}
}

// pause puts the next step off. Pauses that overlap end with the last to end.
func (l *loop) pause(d time.Duration) {
	until := l.scheduler.now + d
	if d < 0 || until < 0 {
		panic(fmt.Sprintf("nettest: a world cannot stop for %v: the time must not be negative, or run past the end of the clock", d))
	}
	if d > 0 && until > l.pausedUntil {
		l.restart(until, l.rate)
	}
}

// restart carries on from the same point between two steps, once a pause has ended.
func (l *loop) restart(pausedUntil time.Duration, rate float64) {
	now := l.scheduler.now
	l.intervals = (l.due() - max(now, l.pausedUntil)).Seconds() * l.rate
	l.start = max(now, pausedUntil)
	l.pausedUntil = pausedUntil
	l.rate = rate
	l.scheduler.move(&l.task, l.due())
}
