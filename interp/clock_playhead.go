package interp

import "math"

// Times are in local seconds.
const (
	// steerTime is the time constant with which an error closes.
	steerTime = 0.25
	// These bound the change of speed. A player does not notice about a tenth.
	maxSteer, safeCatchUp = 0.1, 0.04
	// A playhead that is ahead starves, which is worse than a change of speed. What
	// it is ahead by more than aheadGap closes with the time constant aheadTime.
	aheadGap, aheadTime = 0.005, 0.05
	// Being behind only lags, so the same is done more gently.
	behindGap, behindTime = 0.04, 0.2
	// A playhead that is jumpGap behind jumps, as does one that has waited and is waitedGap
	// behind. A shorter wait, as between two late packets, is made up unseen.
	jumpGap, waitedGap = 0.4, 0.1
	// brakeSpan is how far into starvation the playhead runs slow, in the hope
	// that the update is nearly there.
	brakeSpan = 0.25
)

// aim is what a playhead is steered by.
type aim struct {
	// position is where it should be, newest the newest tick, and limit where it
	// waits. They are in the sender's seconds.
	position, newest, limit float64
	// pace is local seconds to one of the sender's.
	pace float64
	// slack is how far it can be ahead with no cause for haste.
	slack float64
	// stalled says that the position is held back for an update that came very late.
	stalled bool
	delay   Delay
}

// playhead is the render tick, in the sender's seconds. It is steered by its
// speed, which is never negative.
type playhead struct {
	running      bool
	at, position float64
	// waiting says that it has reached its limit, or that the backlog is not all there.
	// The screen is not moving smoothly then, so a jump spoils nothing.
	waiting bool
	// excused is the part of how far it is behind that a change of delay caused.
	// The playhead steers that part away gently, however large it is.
	excused float64
}

// excuse notes that the delay has grown, or shrunk.
func (p *playhead) excuse(growth float64) { p.excused -= growth }

// advance moves the playhead on to the local time at, and returns its position.
func (p *playhead) advance(at float64, to aim) float64 {
	if !p.running {
		*p = playhead{running: true, at: at, position: min(to.position, to.limit)}
		return p.position
	}
	elapsed := at - p.at
	if elapsed <= 0 {
		return p.position
	}
	behind := (to.position-p.position)*to.pace - elapsed
	p.excused = min(max(p.excused, min(behind, 0)), max(behind, 0))
	next := p.position + (elapsed+p.steer(behind, elapsed, to))/to.pace
	p.at = at
	p.waiting = next > to.limit || to.stalled
	p.position = max(min(next, to.limit), p.position)
	return p.position
}

// steer returns how much of what the playhead is behind to make up in this frame.
func (p *playhead) steer(behind, elapsed float64, to aim) float64 {
	urgent := math.Abs(behind - p.excused)
	if behind >= 0 && urgent > jumpGap || p.waiting && behind > waitedGap {
		return behind
	}
	faster := maxSteer
	if to.delay == Safe {
		faster = safeCatchUp
	}
	steer := min(max(behind*min(elapsed/steerTime, 1), -maxSteer*elapsed), faster*elapsed)
	if behind < 0 {
		steer = min(steer, (aheadGap+to.slack-urgent)*min(elapsed/aheadTime, 1))
	} else {
		steer = max(steer, (urgent-behindGap)*min(elapsed/behindTime, 1))
	}
	if starved := p.position - to.newest; to.delay != Fixed && starved > 0 && starved < brakeSpan {
		return min(steer, -maxSteer*min(elapsed, brakeSpan))
	}
	return steer
}
