package interp

import (
	"math"
	"time"
)

// Clock turns the times at which a sender's updates arrive into a render tick
// that advances evenly, never runs backwards, and stays just far enough behind.
// It works with any transport: call [Clock.Observe] for each update and
// [Clock.Advance] for each frame. Local times count from any fixed moment.
//
// The zero Clock has the default settings. Only one goroutine may use it at a
// time.
type Clock struct {
	config ClockConfig

	// The gate, the link and the playhead work in seconds since the timeline's
	// first arrival, so that they are as exact after a month as at the start.
	started   bool
	firstTick float64
	firstAt   time.Duration

	gate     gate
	link     link
	playhead playhead

	newest float64 // tick
	// aim is what the link and the settings last asked for. It is stale after
	// an arrival.
	aim   aim
	stale bool
}

// arrival is the receipt of one update, at a local time. Its offset is that time
// less the sender's time: the transit time, plus the unknown difference between
// the two clocks.
type arrival struct{ at, offset float64 }

// aim says where the playhead should be. At the local time at, the quickest
// updates had the offset floor, and the playhead should trail by offset.
type aim struct{ at, floor, offset float64 }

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
	before := c.currentAim().offset
	c.config = next
	c.stale = true
	c.playhead.fromSettings += math.Abs(c.currentAim().offset - before)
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
	}
	interval := 1 / c.config.SendRate
	a := arrival{at: (at - c.firstAt).Seconds()}
	a.offset = a.at - c.seconds(tick)
	if len(c.link.samples) > 0 {
		early := c.link.floorAt(a.at) - a.offset
		behind := c.seconds(c.newest) - c.seconds(tick)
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
	c.link.add(a, interval)
	c.newest = max(c.newest, tick)
	c.stale = true
	return false
}

// Advance returns the render tick of a frame drawn at a local time. It is not
// ok until an update has been observed.
func (c *Clock) Advance(now time.Duration) (renderTick float64, ok bool) {
	if !c.started {
		return 0, false
	}
	at, aim := (now - c.firstAt).Seconds(), c.currentAim()
	drift := c.link.drift.rate
	wanted := at - aim.offset - drift*(at-aim.at)
	position := c.playhead.advance(at, wanted, 1-drift, c.seconds(c.newest), c.config.Delay)
	return min(max(c.firstTick+position*c.config.TickRate, -MaxMagnitude), MaxMagnitude), true
}

// Delay returns how far the clock means to stay behind the freshest update that
// the link delivers. It is zero until one has been observed.
func (c *Clock) Delay() time.Duration {
	if !c.started {
		return 0
	}
	aim := c.currentAim()
	return time.Duration(math.Round((aim.offset - aim.floor) * 1e9))
}

// Newest returns the highest tick that the clock has believed.
func (c *Clock) Newest() (tick float64, ok bool) { return c.newest, c.started }

func (c *Clock) seconds(tick float64) float64 { return (tick - c.firstTick) / c.config.TickRate }

func (c *Clock) currentAim() aim {
	if c.stale {
		floor := c.link.floor
		c.aim = aim{c.link.at, floor, floor + c.delay()}
		c.stale = false
	}
	return c.aim
}

const (
	// The share of updates that must be there in time. Extrapolation hides the
	// adaptive delay's misses; the safe delay has hardly any.
	adaptiveShare, safeShare = 0.91, 0.995
	// The seconds of arrivals that the share is taken from. The rarer the update
	// to be covered, the longer it has to be remembered.
	adaptiveSpan, safeSpan = 10.0, 20.0
	// margin covers jitter too fine to have shown yet, in seconds.
	margin = 0.002
)

// delay is in seconds. A segment can be drawn once its end has arrived, so even
// a perfect link needs one send interval.
func (c *Clock) delay() float64 {
	interval := 1 / c.config.SendRate
	var delay float64
	switch c.config.Delay {
	case Adaptive:
		delay = interval + c.link.jitter(adaptiveShare, adaptiveSpan) + margin
	case Safe:
		delay = interval + c.link.jitter(safeShare, safeSpan) + margin
	case Fixed:
		delay = max(c.config.Interp.Seconds(), c.config.Ratio*interval)
	}
	if c.config.MaxRatio > 0 {
		delay = min(delay, c.config.MaxRatio*interval)
	}
	return max(delay, c.config.MinRatio*interval)
}
