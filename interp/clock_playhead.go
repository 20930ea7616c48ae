package interp

import "math"

const (
	// steerTime is the time constant, in seconds, with which an error closes.
	steerTime = 0.25
	// Bounds on the change of speed. A tenth is about what goes unseen.
	maxSteer, safeCatchUp = 0.1, 0.04
	// farGap is the error, in seconds, that steering would take too long over.
	// A playhead that far behind jumps. One that far ahead slows further, and
	// stands still at stopGap more.
	farGap, stopGap = 0.2, 0.5
	// brakeSpan is how many seconds into starvation the playhead runs slow, in
	// the hope that the update is nearly there.
	brakeSpan = 0.25
	// maxOverrun is how many seconds past the newest tick the playhead goes. If
	// the sender paused, it has to wait that long for the ticks to catch up.
	maxOverrun = 30.0
)

// playhead is the render tick, in the sender's seconds. It is steered by its
// speed, which is never negative.
type playhead struct {
	running      bool
	at, position float64
	// excused is the part of the error that a change of settings caused, which
	// is steered away however large it is.
	excused float64
}

// advance moves on to a local time. Left alone, it would move at this speed.
func (p *playhead) advance(at, wanted, speed, newest float64, delay Delay) float64 {
	limit := newest + maxOverrun
	if !p.running {
		*p = playhead{running: true, at: at, position: min(wanted, limit)}
		return p.position
	}
	elapsed := at - p.at
	if elapsed <= 0 {
		return p.position
	}
	next := p.position + elapsed*speed
	behind := wanted - next
	p.excused = min(p.excused, math.Abs(behind))
	far := math.Abs(behind) - p.excused - farGap

	faster, slower := maxSteer, maxSteer
	if delay == Safe {
		faster = safeCatchUp
	}
	if behind < 0 && far > 0 {
		slower = min(maxSteer+far/stopGap, 1)
	}
	steer := min(max(behind*min(elapsed/steerTime, 1), -slower*elapsed), faster*elapsed)
	overrun := p.position - newest
	switch {
	case behind > 0 && far > 0:
		steer = behind
	case delay != Fixed && overrun > 0 && overrun < brakeSpan:
		steer = min(steer, -maxSteer*min(elapsed, brakeSpan))
	}
	p.at, p.position = at, max(min(next+steer, limit), p.position)
	return p.position
}
