package interp

import (
	"math"
	"time"
)

// Clock turns the times at which a sender's updates arrive into a render tick
// that advances evenly, never runs backwards, and stays just far enough behind.
// It follows the rate at which ticks really come, from a third of the declared
// one to three times it. It works with any transport: call [Clock.Observe] for
// each update and [Clock.Advance] for each frame. Local times count from any
// fixed moment.
//
// The zero Clock has the default settings. Only one goroutine may use it at a
// time.
type Clock struct {
	config ClockConfig

	// An arrival passes the gate, and the link works out from it when updates are
	// due. The delay is added to that, and the playhead is steered towards the sum.
	// The gate, the link and the playhead work in seconds since the timeline's
	// first arrival, so that they are as exact after a month as at the start.
	started   bool
	firstTick float64
	firstAt   time.Duration

	gate     gate
	link     link
	playhead playhead

	newest float64 // tick
	delay  playoutDelay
}

// arrival is the receipt of one update: at is the local time, and sent is its
// tick in the sender's seconds.
type arrival struct{ at, sent float64 }

// since returns how much longer a took on its way than b, if the sender kept a pace.
func (a arrival) since(b arrival, pace float64) float64 { return a.at - b.at - pace*(a.sent-b.sent) }

// NewClock returns a clock with no tick yet.
func NewClock(config *ClockConfig) (*Clock, error) {
	c := &Clock{}
	if err := c.Configure(config); err != nil {
		return nil, err
	}
	return c, nil
}

// Config returns the settings, with the defaults filled in.
func (c *Clock) Config() ClockConfig { return c.config.withDefaults() }

// Configure changes the settings. The render tick glides to the new delay with
// no jump. Another tick rate makes the old ticks meaningless, so it starts a
// new timeline.
func (c *Clock) Configure(config *ClockConfig) error {
	if err := config.Validate(); err != nil {
		return err
	}
	next := config.withDefaults()
	if next.TickRate != c.config.TickRate {
		c.Reset()
	}
	if !c.started {
		c.config = next
		return nil
	}
	before := c.delay.total
	c.config = next
	c.delay = chooseDelay(&c.config, &c.link)
	c.playhead.excuse(c.delay.total - before)
	return nil
}

// Reset starts a new timeline, as a sender that has restarted needs. There is
// no render tick until the next update is observed.
func (c *Clock) Reset() { *c = Clock{config: c.config} }

// Observe notes that the update for a tick arrived at a local time. A tick far
// from those before it is ignored unless the next ones agree. If they agree on
// ticks well before the newest, the sender has restarted: Observe starts a new
// timeline and reports it, and the caller should forget its waypoints.
func (c *Clock) Observe(tick float64, at time.Duration) (restarted bool) {
	if checkTick(tick) != nil || c.started && tick == c.newest {
		return false
	}
	if !c.started {
		c.config = c.config.withDefaults()
		c.started = true
		c.firstTick = tick
		c.firstAt = at
		c.newest = tick
		c.link = newLink()
	}
	interval := 1 / c.config.SendRate
	a := arrival{at: c.local(at), sent: c.seconds(tick)}
	if len(c.link.samples) > 0 {
		early := -c.link.lateness(a)
		behind := c.seconds(c.newest) - a.sent
		verdict := c.gate.judge(a, early, behind, interval)
		// If the first two arrivals disagree, either may be the wild one. The clock
		// starts again from the second, unless a frame has used the first.
		unproven := len(c.link.samples) == 1 && !c.playhead.running && behind > restartGap
		if verdict == restart || unproven {
			restarted = c.playhead.running
			c.Reset()
			c.Observe(tick, at)
			return restarted
		}
		if verdict == doubt {
			return false
		}
	}
	c.link.add(a, interval*c.link.pace.value)
	c.newest = max(c.newest, tick)
	before := c.delay.cover
	c.delay = chooseDelay(&c.config, &c.link)
	// Clumps can call for so much delay that a glide would starve for seconds.
	c.playhead.excuse(min(c.delay.cover-before, stallGap))
	return false
}

// Advance returns the render tick of a frame drawn at a local time. It is not
// ok until an update has been observed.
func (c *Clock) Advance(now time.Duration) (renderTick float64, ok bool) {
	if !c.started {
		return 0, false
	}
	at := c.local(now)
	position := c.playhead.advance(at, c.aim(at))
	return min(max(c.firstTick+position*c.config.TickRate, -MaxMagnitude), MaxMagnitude), true
}

// Delay returns how far the clock means to stay behind the freshest update that
// the link delivers. It is in local time, so the same number of ticks is a longer
// delay behind a slow sender. It is zero until an update has been observed.
func (c *Clock) Delay() time.Duration { return time.Duration(math.Round(c.delay.total * 1e9)) }

// Newest returns the highest tick that the clock has believed.
func (c *Clock) Newest() (tick float64, ok bool) { return c.newest, c.started }

func (c *Clock) seconds(tick float64) float64 { return (tick - c.firstTick) / c.config.TickRate }

func (c *Clock) local(t time.Duration) float64 { return float64(t-c.firstAt) / 1e9 }

// leastOverrun is how many of the sender's seconds the playhead runs past the
// newest tick even if nothing is extrapolated. Owners' waypoints lie ahead of that
// tick, and an update that is a little late should not stop the playhead.
const leastOverrun = 0.25

// aim says where the playhead should be at a local time.
func (c *Clock) aim(at float64) aim {
	l, newest := &c.link, c.seconds(c.newest)
	overrun := max(c.config.MaxExtrapolation.Seconds(), leastOverrun) + l.stalls.patience
	missed := l.late - c.delay.cover
	if l.floor.sent < newest { // the last update came out of order
		missed = 0
	}
	// The link needs several arrivals to show a pause or a slower pace, and until then
	// the playhead would run on with nothing to draw. So it is set back by how late the
	// last update was. If a backlog follows instead, the setback is gone at once.
	stalled, setback := missed > overrun*min(l.pace.value, 1), 0.0
	if stalled {
		setback = l.late
	} else if l.slipping && !l.stalls.prone() {
		setback = max(missed, 0)
	}
	return aim{
		position: l.floor.sent + (at-l.floor.at-c.delay.total-setback)/l.pace.value,
		newest:   newest,
		limit:    newest + overrun,
		pace:     l.pace.value,
		slack:    l.pace.noise + c.delay.spare,
		stalled:  stalled,
		delay:    c.config.Delay,
	}
}
