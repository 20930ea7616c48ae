package replica

import (
	"math"

	"github.com/driftless/driftless/internal/timeline"
)

const (
	// moveJitter is by how much a move may miss its beat, either way.
	moveJitter timeline.Ticks = 1
	// A period is the mean of up to periodMemory gaps, and a stamp makes up for at
	// least 1/phaseMemory of its error. Less memory would show jitter as uneven speed.
	periodMemory, phaseMemory = 32, 8
	// leadEasing is the share of a period by which the lead may change at one move.
	leadEasing = 0.05
	// A gap is a stop, and no slower beat, if it is longer than slowestFactor declared
	// periods or than longestSeconds. The log keeps points for no longer a lead.
	slowestFactor, longestSeconds = 3, 2
)

// cadence stamps the moves of an entity that the game moves only now and then.
//
// A move is stamped a lead after it is seen, so that the next is sent before clients have
// drawn this one. It is seen up to a send late, and may be a tick off its beat, so the
// stamps keep a beat of their own for as long as the moves stay near it.
type cadence struct {
	// declared is the ticks between moves that the game has promised, and period those
	// that it keeps. period is the mean of as many gaps as gapsKnown.
	declared, period timeline.Ticks
	gapsKnown        int
	lead             timeline.Ticks
	// The last move was seen at seenAt, gap after the one before, and was given stamp.
	seenAt, stamp timeline.Tick
	gap           timeline.Ticks
}

func newCadence(period timeline.Ticks) cadence {
	return cadence{
		declared: period, period: period, gapsKnown: periodMemory, lead: period + moveJitter,
		seenAt: timeline.Never, stamp: timeline.Never,
	}
}

// leadNeeded is never less than the declared period asks for, so that a game which moves
// the entity more often for a while can go back to that.
func (c *cadence) leadNeeded(s *timeline.Schedule) timeline.Ticks {
	var doubt timeline.Ticks
	if c.gapsKnown < periodMemory {
		doubt = (s.Interval + moveJitter) / timeline.Ticks(c.gapsKnown)
	}
	return max(c.declared, c.period+doubt) + moveJitter
}

// lateness is how much later than its beat a move is that is seen now.
func (c *cadence) lateness(now timeline.Tick) timeline.Ticks {
	return now.Plus(c.lead).Since(c.stamp.Plus(c.period))
}

// expects reports whether a move that is seen now is on the beat.
func (c *cadence) expects(now timeline.Tick, s *timeline.Schedule) bool {
	return within(c.lateness(now), s)
}

// within reports whether jitter and the wait for a send can explain a difference.
func within(difference timeline.Ticks, s *timeline.Schedule) bool {
	return math.Abs(float64(difference)) <= float64(s.Interval+moveJitter)
}

// lapsed reports whether the last move's stamp was overtaken by a send before now.
func (c *cadence) lapsed(now timeline.Tick, s *timeline.Schedule) bool {
	return c.stamp < now.Plus(-s.Interval)
}

// start stamps a move that follows a stop. The entity sets off no earlier than from.
func (c *cadence) start(now, from timeline.Tick, s *timeline.Schedule) timeline.Tick {
	longest := s.Seconds(longestSeconds)
	switch gap := now.Since(c.seenAt); {
	case gap > c.period && gap <= min(slowestFactor*c.declared, longest) && within(gap-c.gap, s):
		c.period, c.gapsKnown = gap, 1 // the same wait twice over is a slower beat
	case c.period < c.declared:
		c.period, c.gapsKnown = c.declared, periodMemory
	}
	c.lead = max(c.leadNeeded(s), min(from.Plus(c.period).Since(now), longest))
	return c.note(now, max(now.Plus(c.lead), from.Plus(s.Interval)))
}

// carryOn stamps a move of an entity that is under way, no earlier than a tick.
func (c *cadence) carryOn(now, earliest timeline.Tick, s *timeline.Schedule) timeline.Tick {
	gap, lateness := now.Since(c.seenAt), c.lateness(now)
	if !within(lateness, s) {
		c.gapsKnown = 0
	}
	c.gapsKnown = min(c.gapsKnown+1, periodMemory)
	eased := min(max(c.leadNeeded(s)-c.lead, -leadEasing*c.period), leadEasing*c.period)
	stamp := c.stamp.Plus(c.period + eased + lateness/timeline.Ticks(min(c.gapsKnown, phaseMemory)))
	c.lead += eased
	c.period += (gap - c.period) / timeline.Ticks(c.gapsKnown)
	c.period = min(max(c.period, s.Interval), s.Seconds(longestSeconds))
	return c.note(now, max(stamp, earliest))
}

func (c *cadence) note(now, stamp timeline.Tick) timeline.Tick {
	c.gap, c.seenAt, c.stamp = now.Since(c.seenAt), now, stamp.Rounded()
	return c.stamp
}
