package authority

import "time"

const (
	// slack is how uneven the steadiest loop is.
	slack = 2 * time.Millisecond
	// window is how long the least and the greatest offset are gathered for.
	window = 500 * time.Millisecond
	// A world keeps time if its least offset moves by less than maxCreep from one
	// window to the next. A server follows that much drift by itself.
	maxCreep = 8 * time.Millisecond
	// maxUneven bounds the unevenness that is learnt, so that one hitch hides no change of rate.
	maxUneven = 100 * time.Millisecond
)

// verdict is what a step shows of a world.
type verdict uint8

const (
	// keepsTime is a world whose steps may be late, but are then made up for.
	keepsTime verdict = iota
	// inDoubt is a step that is unusually late or early. The next will tell.
	inDoubt
	// astray is a world that is stepped at some other rate than the one it declares,
	// or that has lost time for good.
	astray
)

// cadence watches a world's offset, which is the clock less the world's time. A loop that
// keeps time runs no step early, and comes back to within a step of its least offset.
type cadence struct {
	started      bool
	now, elapsed time.Duration // at the last step
	// floor is the least offset of late, and uneven how far above it a step usually is at most.
	floor, uneven time.Duration
	// outside says that the last step was further from the floor than that explains.
	outside bool
	strayed bool

	// The window under way began at a time. lastLeast is from the one before.
	windowAt                   time.Duration
	least, greatest, lastLeast time.Duration
}

// step takes the clock and the world's time at a step.
func (c *cadence) step(now, elapsed time.Duration) verdict {
	offset := now - elapsed
	if !c.started {
		*c = cadence{started: true, now: now, elapsed: elapsed, floor: offset, windowAt: now, least: offset, greatest: offset, lastLeast: offset}
		return keepsTime
	}
	waited, length := now-c.now, elapsed-c.elapsed
	c.now, c.elapsed = now, elapsed
	if waited < slack {
		c.floor = min(c.floor, offset) // steps that run together belong to one frame
	}
	late, usual := offset-c.floor, c.uneven+c.uneven/2+slack
	catchingUp := waited < length*3/4 && late >= 0
	tolerance := max(usual, length+slack)
	outside := late > tolerance || late < -length-slack
	if outside && c.outside && !catchingUp {
		c.strayed = true
	}
	c.outside = outside
	c.gather(offset, tolerance)
	// Up to about half a step, an error in a stamp is small beside a send interval.
	noticeable := length * 6 / 10
	switch {
	case c.strayed:
		return astray
	case late > max(usual, noticeable) && waited > length+slack/2, late < -noticeable && waited < length-slack/2:
		return inDoubt
	}
	return keepsTime
}

// gather adds an offset to the window, and learns from a window that is over.
func (c *cadence) gather(offset, tolerance time.Duration) {
	c.least, c.greatest = min(c.least, offset), max(c.greatest, offset)
	if c.now-c.windowAt < window {
		return
	}
	c.uneven -= c.uneven / 10
	if (c.least-c.lastLeast).Abs() < maxCreep && offset-c.least <= tolerance {
		c.floor, c.strayed = min(c.least, c.lastLeast), false
		// Only lateness that has been made up for is unevenness.
		if offset-c.least <= (c.greatest-c.least)*3/4 {
			c.uneven = max(c.uneven, min(c.greatest-c.least, maxUneven))
		}
	}
	c.windowAt, c.lastLeast = c.now, c.least
	c.least, c.greatest = offset, offset
}
