package replica

import (
	"math"

	"github.com/driftless/driftless/internal/timeline"
)

const (
	// moveJitter is by how much a move may miss its beat, either way.
	moveJitter timeline.Ticks = 1
	// A period is the mean of up to trustedGaps gaps. One that has let the stamps drift
	// off the moves counts as the mean of only suspectGaps.
	trustedGaps, suspectGaps = 32, 3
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
// stamps keep a beat of their own, which follows that of the moves slowly.
type cadence struct {
	schedule *timeline.Schedule
	// declared is the ticks between moves that the game has promised, and period those
	// that it keeps. period is the mean of so many gaps.
	declared, period timeline.Ticks
	gaps             int
	lead             timeline.Ticks
	// The last move was seen at seenAt, lastGap after the one before, and was given stamp.
	seenAt, stamp timeline.Tick
	lastGap       timeline.Ticks
}

func newCadence(period timeline.Ticks, schedule *timeline.Schedule) cadence {
	return cadence{
		schedule: schedule, declared: period, period: period, gaps: trustedGaps, lead: period + moveJitter,
		seenAt: timeline.Never, stamp: timeline.Never,
	}
}

// noise is by how much jitter, and the wait for a send, can change a gap.
func (c *cadence) noise() timeline.Ticks { return c.schedule.Interval + moveJitter }

func within(difference, most timeline.Ticks) bool {
	return math.Abs(float64(difference)) <= float64(most)
}

// fits reports whether a gap may be one period, as far as that is known.
func (c *cadence) fits(gap timeline.Ticks) bool {
	return within(gap-c.period, c.noise()+c.noise()/timeline.Ticks(c.gaps))
}

func (c *cadence) average(gap timeline.Ticks) {
	c.gaps = min(c.gaps+1, trustedGaps)
	c.period += (gap - c.period) / timeline.Ticks(c.gaps)
	c.period = min(max(c.period, c.schedule.Interval), c.schedule.Seconds(longestSeconds))
}

// leadNeeded is never less than the declared period asks for, so that a game which moves
// the entity more often for a while can go back to that.
func (c *cadence) leadNeeded() timeline.Ticks {
	doubt := c.noise() * timeline.Ticks(trustedGaps-c.gaps) / trustedGaps
	return max(c.declared, c.period+doubt) + moveJitter
}

// lateness is how much later than its beat a move is that is seen now.
func (c *cadence) lateness(now timeline.Tick) timeline.Ticks {
	return now.Plus(c.lead).Since(c.stamp.Plus(c.period))
}

// expects reports whether a move that is seen now is on the beat.
func (c *cadence) expects(now timeline.Tick) bool { return within(c.lateness(now), c.noise()) }

// lapsed reports whether the last move's stamp was overtaken by a send before now.
func (c *cadence) lapsed(now timeline.Tick) bool { return c.stamp < now.Plus(-c.schedule.Interval) }

// start stamps a move that follows a stop. The entity sets off no earlier than from.
func (c *cadence) start(now, from timeline.Tick) timeline.Tick {
	gap, longest := now.Since(c.seenAt), c.schedule.Seconds(longestSeconds)
	switch {
	case c.fits(gap):
		c.gaps = min(c.gaps, suspectGaps)
		c.average(gap)
	case gap > c.period && gap <= min(slowestFactor*c.declared, longest) && within(gap-c.lastGap, 2*c.noise()):
		// The same wait twice over is a slower beat.
		c.period, c.gaps = c.lastGap, 1
		c.average(gap)
	case c.period < c.declared:
		c.period, c.gaps = c.declared, trustedGaps
	}
	c.lead = max(c.leadNeeded(), min(from.Plus(c.period).Since(now), longest))
	return c.note(now, max(now.Plus(c.lead), from.Plus(c.schedule.Interval)))
}

// carryOn stamps a move of an entity that is under way, no earlier than a tick.
func (c *cadence) carryOn(now, earliest timeline.Tick) timeline.Tick {
	gap := now.Since(c.seenAt)
	if !c.fits(gap) {
		c.gaps = 0
	} else if !c.expects(now) {
		c.gaps = min(c.gaps, suspectGaps)
	}
	// A stamp makes up for all of its lateness when the beat is new, and for about a
	// tenth when it is trusted. More would show jitter as an uneven speed.
	stamp := c.stamp.Plus(c.period + c.lateness(now)*4/timeline.Ticks(4+c.gaps))
	c.average(gap)
	eased := min(max(c.leadNeeded()-c.lead, -leadEasing*c.period), leadEasing*c.period)
	c.lead += eased
	return c.note(now, max(stamp.Plus(eased), earliest))
}

func (c *cadence) note(now, stamp timeline.Tick) timeline.Tick {
	c.lastGap, c.seenAt, c.stamp = now.Since(c.seenAt), now, stamp.Rounded()
	return c.stamp
}
