package authority

import "time"

const (
	// slack is how uneven the steadiest loop is.
	slack = 2 * time.Millisecond
	// window is how long the least offset is gathered for.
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
// keeps time runs no step early, and comes back towards its least offset after a late one.
type cadence struct {
	start        time.Duration
	started      bool
	now, elapsed time.Duration // at the last step
	// floor is the least offset of late. peak is the most by which a step has been later than
	// that since the world last caught up, and uneven the most that it has caught up from.
	floor, peak, uneven time.Duration
	// It last caught up, and was last not astray, at these times.
	caughtUpAt, keptAt time.Duration
	// outside says that the last step was further from the floor than that explains.
	outside bool
	strayed bool

	// The window under way began at a time. lastLeast is from the one before.
	windowAt, least, lastLeast time.Duration
}

// step takes the clock and the world's time at a step.
func (c *cadence) step(now, elapsed time.Duration) verdict {
	offset := now - elapsed
	if !c.started {
		*c = cadence{start: now, started: true, now: now, elapsed: elapsed, floor: offset, windowAt: now, least: offset, lastLeast: offset}
		c.caughtUpAt, c.keptAt = now, now
		return keepsTime
	}
	waited, length := now-c.now, elapsed-c.elapsed
	c.now, c.elapsed = now, elapsed
	c.least = min(c.least, offset)
	if waited < slack {
		c.floor = min(c.floor, offset) // steps that run together belong to one frame
	} else if now-c.start < window && waited > length && c.least < c.floor {
		c.floor, c.strayed = c.least, false // the world is not hasty: its first step was late
	}
	late := offset - c.floor
	c.learn(late)
	usual := c.uneven + c.uneven/2 + slack
	tolerance := max(usual, length+slack)
	outside := late > tolerance || -late > tolerance
	if catchingUp := late > 0 && waited < length*3/4; outside && c.outside && !catchingUp {
		c.strayed = true
	}
	c.outside = outside
	if now-c.windowAt >= window {
		c.endWindow(offset, tolerance)
	}
	// Up to about half a step, an error in a stamp is small beside a send interval.
	noticeable := max(usual, length*6/10)
	if c.strayed {
		return astray
	}
	c.keptAt = now
	if late > noticeable && waited > length+slack/2 || -late > noticeable && waited < length-slack/2 {
		return inDoubt
	}
	return keepsTime
}

// learn takes how late a step is. Lateness that is soon made up for is mere unevenness.
func (c *cadence) learn(late time.Duration) {
	c.peak = max(c.peak, late)
	caughtUp := late <= c.peak/2 && c.peak <= maxUneven
	if caughtUp && c.peak > slack && c.now-min(c.caughtUpAt, c.keptAt) <= 2*maxUneven {
		c.uneven, c.strayed = max(c.uneven, c.peak), false
	}
	if caughtUp || late <= slack {
		c.peak, c.caughtUpAt = 0, c.now
	}
}

// endWindow takes a new floor if the world has kept time through two windows.
func (c *cadence) endWindow(offset, tolerance time.Duration) {
	if (c.least-c.lastLeast).Abs() < maxCreep+c.uneven/4 && offset-c.least <= tolerance {
		c.floor, c.peak, c.strayed = min(c.least, c.lastLeast), 0, false
	}
	c.uneven -= c.uneven / 10
	c.windowAt, c.lastLeast, c.least = c.now, c.least, offset
}
