package interp

import (
	"cmp"
	"fmt"
	"time"
)

// Curve is the path taken between two waypoints.
type Curve uint8

const (
	// Linear draws straight lines.
	Linear Curve = iota
	// Smooth draws a cubic whose velocity is continuous except at kinks. It
	// uses reported velocities, or else the waypoints before.
	Smooth
)

// Extrapolation says what an entity does when it runs out of waypoints.
type Extrapolation uint8

const (
	// Reported follows the velocities in the newest waypoint, and holds if it
	// has none, so that a simple sender ends exactly on its last value.
	Reported Extrapolation = iota
	// Estimated also guesses velocities from the last waypoints. It suits a
	// sender that marks [Rest].
	Estimated
	// NoExtrapolation always holds.
	NoExtrapolation
)

// Off turns off a duration whose zero means its default.
const Off time.Duration = -1

// Config holds a store's settings. The zero value, and nil, give the defaults.
type Config struct {
	// TickRate is ticks per second, 20 by default.
	TickRate float64
	// SendRate is updates per second, TickRate by default. An entity that
	// leaves rest starts to move one send interval before its next waypoint.
	SendRate      float64
	Curve         Curve
	Extrapolation Extrapolation
	// MaxExtrapolation is how long an entity moves on past its newest waypoint
	// before it holds. Left zero, it is learned for each entity: 250 ms, which
	// covers one TCP retransmission, and as little as 55 ms for one that has lately
	// turned or stopped abruptly.
	MaxExtrapolation time.Duration
	// Correction is the time constant with which a wrong guess fades. The
	// default of 100 ms is slow enough to hide the step, and is a third less for an entity
	// that has been learned to be abrupt. [Off] snaps.
	Correction time.Duration
	// SnapDistance makes any longer step between two waypoints a teleport.
	// What the entity's reported velocity explains does not count, nor how far it
	// would have come in updates that are missing. Zero turns it off.
	SnapDistance float64
	// Goroutines is how many goroutines share the work on a large world. They end
	// before each call returns. Zero or one uses only the caller's.
	Goroutines int
	// PureGo turns the assembly kernel off, to compare the two in one process.
	PureGo bool
}

const (
	minRate, maxRate = 0.001, 100_000
	maxDuration      = time.Hour
	maxGoroutines    = 256
)

// Validate returns an error that names the first setting out of range.
func (c *Config) Validate() error {
	d := c.withDefaults()
	switch {
	case !(d.TickRate >= minRate && d.TickRate <= maxRate):
		return fmt.Errorf("tick rate is %v: it must be from %v to %v", d.TickRate, minRate, maxRate)
	case !(d.SendRate >= minRate && d.SendRate <= maxRate):
		return fmt.Errorf("send rate is %v: it must be from %v to %v", d.SendRate, minRate, maxRate)
	case d.Curve > Smooth:
		return fmt.Errorf("curve is %d: it must be Linear or Smooth", d.Curve)
	case d.Extrapolation > NoExtrapolation:
		return fmt.Errorf("extrapolation is %d: it must be Reported, Estimated or NoExtrapolation", d.Extrapolation)
	case d.Correction < Off || d.Correction > maxDuration:
		return fmt.Errorf("correction is %v: it must be Off or from 0 to %v", d.Correction, maxDuration)
	case !(d.SnapDistance >= 0 && d.SnapDistance <= MaxMagnitude):
		return fmt.Errorf("snap distance is %v: it must be from 0 to %g", d.SnapDistance, MaxMagnitude)
	case d.Goroutines < 0 || d.Goroutines > maxGoroutines:
		return fmt.Errorf("goroutines is %d: it must be from 0 to %d", d.Goroutines, maxGoroutines)
	}
	return checkMaxExtrapolation(d.MaxExtrapolation)
}

func checkMaxExtrapolation(d time.Duration) error {
	if d < Off || d > maxDuration {
		return fmt.Errorf("max extrapolation is %v: it must be Off or from 0 to %v", d, maxDuration)
	}
	return nil
}

func (c *Config) withDefaults() Config {
	var d Config
	if c != nil {
		d = *c
	}
	d.TickRate = cmp.Or(d.TickRate, 20)
	d.SendRate = cmp.Or(d.SendRate, d.TickRate)
	d.MaxExtrapolation = cmp.Or(d.MaxExtrapolation, 250*time.Millisecond)
	d.Correction = cmp.Or(d.Correction, 100*time.Millisecond)
	d.Goroutines = cmp.Or(d.Goroutines, 1)
	return d
}

// ticks converts a duration that may be Off.
func (c *Config) ticks(d time.Duration) float64 { return max(d, 0).Seconds() * c.TickRate }
