package wire

import (
	"cmp"
	"fmt"
	"time"

	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/interp"
)

// LinesVersion is the newest version of the line format. Version 2 added components.
const LinesVersion = 2

// MaxHistory bounds [Config.History].
const MaxHistory = time.Hour

// Config is everything that decides how a stream is drawn. The zero value gives
// the defaults.
type Config struct {
	// Version is that of the line format. Only a recording states it.
	Version int
	// Interp holds the rates, for the clock too.
	Interp interp.Config
	// SourceRate, if set, is the rate at which the sender takes poses. The send rate may
	// be a fraction of it, and yet a rest ends one such interval before the next waypoint.
	SourceRate float64
	// The rates and the extrapolation in Clock are unused: see [Config.ClockConfig].
	Clock interp.ClockConfig
	// Up is the axis of a yaw.
	Up interp.Axis
	// History is how far behind the newest tick a rewind can reach.
	History    time.Duration
	Vars       []Declaration
	Components []*schema.Type
}

// Declaration names a variable.
type Declaration struct {
	Name  string
	Kind  interp.Kind
	Latch interp.Latch
}

// NeededVersion returns the oldest version of the line format that holds the stream.
func (c *Config) NeededVersion() int {
	if len(c.Components) > 0 {
		return 2
	}
	return 1
}

// ClockConfig returns the clock's settings with those of Interp filled in.
func (c *Config) ClockConfig() *interp.ClockConfig {
	clock := c.Clock
	clock.TickRate, clock.SendRate = c.Interp.TickRate, c.Interp.SendRate
	clock.MaxExtrapolation = c.Interp.MaxExtrapolation
	return &clock
}

// StoreConfig returns the settings to draw with.
func (c *Config) StoreConfig() *interp.Config {
	store := c.Interp
	store.SendRate = cmp.Or(c.SourceRate, store.SendRate)
	return &store
}

// Validate returns an error that names the first setting out of range.
func (c *Config) Validate() error {
	if err := c.StoreConfig().Validate(); err != nil {
		return err
	}
	if err := c.ClockConfig().Validate(); err != nil {
		return err
	}
	if c.History < 0 || c.History > MaxHistory {
		return fmt.Errorf("history is %v: it must be from 0 to %v", c.History, MaxHistory)
	}
	if len(c.Vars) > MaxVars {
		return fmt.Errorf("there are %d variables: the most is %d", len(c.Vars), MaxVars)
	}
	for i, v := range c.Vars {
		if v.Name == "" || len(v.Name) > MaxName {
			return fmt.Errorf("variable %.40q needs a name of 1 to %d bytes", v.Name, MaxName)
		}
		for _, earlier := range c.Vars[:i] {
			if earlier.Name == v.Name {
				return fmt.Errorf("variable %q is declared twice", v.Name)
			}
		}
	}
	return c.validateComponents()
}

// maxDeclared bounds the text that declares a stream's components, in bytes.
const maxDeclared = 256 << 10

func (c *Config) validateComponents() error {
	if len(c.Components) > schema.MaxTypes {
		return fmt.Errorf("there are more than %d components, which is the most", schema.MaxTypes)
	}
	for place, t := range c.Components {
		if schema.Find(c.Components, t.Name) < place {
			return fmt.Errorf("two components are called %s: give one another name", t.Name)
		}
	}
	if size := len(writeTypes(Line("{"), c.Components)); size > maxDeclared {
		return fmt.Errorf("the components' fields take %d bytes to declare, and the most is %d: use arrays or shorter names", size, maxDeclared)
	}
	return nil
}
