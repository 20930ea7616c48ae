package interp

import (
	"cmp"
	"fmt"
	"time"
)

// Delay says how a [Clock] chooses how far to stay behind the sender.
type Delay uint8

const (
	// Adaptive keeps the least delay that covers the link's usual jitter, and
	// leaves the rare late update to extrapolation.
	Adaptive Delay = iota
	// Safe also covers the rare late update, so it starves less and lags more.
	Safe
	// Fixed keeps max(Interp, Ratio ÷ SendRate), as the Source engine does.
	Fixed
)

// String returns the delay's name in lower case.
func (d Delay) String() string { return nameOf(uint8(d), "adaptive", "safe", "fixed") }

// ClockConfig holds a clock's settings. The zero value, and nil, give the
// defaults.
type ClockConfig struct {
	// TickRate is the sender's ticks per second, 20 by default.
	TickRate float64
	// SendRate is updates per second, TickRate by default.
	SendRate float64
	Delay    Delay
	// Interp is the least [Fixed] delay, 100 ms by default. With [Off] the
	// ratio alone decides.
	Interp time.Duration
	// Ratio is the least [Fixed] delay in send intervals, 2 by default. 3 rides
	// out one lost update with an interval to spare, and 4 rides out two.
	Ratio float64
	// MinRatio and MaxRatio bound every kind of delay, in send intervals. They
	// are the server's to set. Zero is no bound.
	MinRatio, MaxRatio float64
	// MaxExtrapolation is the store's [Config.MaxExtrapolation], which a netsync
	// client fills in. That far past the newest tick, and no less than 250 ms,
	// the render tick waits for the next update.
	MaxExtrapolation time.Duration
}

const maxRatio = 10_000

// Validate returns an error that names the first setting out of range.
func (c *ClockConfig) Validate() error {
	d := c.withDefaults()
	if err := (&Config{TickRate: d.TickRate, SendRate: d.SendRate}).Validate(); err != nil {
		return err
	}
	switch {
	case d.Delay > Fixed:
		return fmt.Errorf("delay is %d: it must be Adaptive, Safe or Fixed", d.Delay)
	case d.Interp < Off || d.Interp > maxDuration:
		return fmt.Errorf("interp is %v: it must be Off or from 0 to %v", d.Interp, maxDuration)
	case !(d.Ratio >= 0 && d.Ratio <= maxRatio):
		return fmt.Errorf("interp ratio is %v: it must be from 0 to %d", d.Ratio, maxRatio)
	case !(d.MinRatio >= 0 && d.MinRatio <= maxRatio):
		return fmt.Errorf("min ratio is %v: it must be from 0 to %d", d.MinRatio, maxRatio)
	case !(d.MaxRatio >= 0 && d.MaxRatio <= maxRatio):
		return fmt.Errorf("max ratio is %v: it must be from 0 to %d", d.MaxRatio, maxRatio)
	case d.MaxRatio > 0 && d.MinRatio > d.MaxRatio:
		return fmt.Errorf("min ratio is %v: it may not be above the max ratio of %v", d.MinRatio, d.MaxRatio)
	}
	return checkMaxExtrapolation(d.MaxExtrapolation)
}

func (c *ClockConfig) withDefaults() ClockConfig {
	var d ClockConfig
	if c != nil {
		d = *c
	}
	d.TickRate = cmp.Or(d.TickRate, 20)
	d.SendRate = cmp.Or(d.SendRate, d.TickRate)
	d.Interp = cmp.Or(d.Interp, 100*time.Millisecond)
	d.Ratio = cmp.Or(d.Ratio, 2)
	d.MaxExtrapolation = cmp.Or(d.MaxExtrapolation, 250*time.Millisecond)
	return d
}
