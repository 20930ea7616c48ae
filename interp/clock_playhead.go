package interp

import "math"

const (
	// steerTime is the time constant, in seconds, with which an error closes.
	steerTime = 0.25
	// These bound the change of speed. A player does not notice about a tenth.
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
	// fromSettings is the part of the error that a change of settings caused. The
	// playhead steers that part away and never jumps over it, however large it is.
	fromSettings float64
}

// advance moves the playhead on to the local time at, and returns its position.
// The playhead runs at speed, and is steered from there towards wanted.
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
	p.fromSettings = min(p.fromSettings, math.Abs(behind))
	far := math.Abs(behind) - p.fromSettings - farGap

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
	p.at = at
	p.position = max(min(next+steer, limit), p.position)
	return p.position
}
