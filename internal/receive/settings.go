package receive

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// configure takes a config, settings or reset message.
func (r *Receiver) configure(m *wire.Message) error {
	c := *m.Config
	if err := r.checkConfig(m.Type, &c); err != nil {
		return err
	}
	if m.Type == wire.TypeReset {
		r.clock.Reset()
		r.forgetTimeline()
	}
	store := r.system.Store()
	errs := []error{store.Configure(c.StoreConfig()), r.clock.Configure(c.ClockConfig())}
	for _, v := range c.Vars {
		if store.Variable(v.Name) == nil {
			_, err := store.Declare(v.Name, v.Kind, v.Latch)
			errs = append(errs, err)
		}
	}
	c.Vars = slices.Clone(c.Vars)
	r.components.declare(c.Components, m.Type == wire.TypeReset)
	r.config = c
	r.keepHistory()
	r.recordConfig(m.Type)
	return errors.Join(errs...)
}

func (r *Receiver) checkConfig(t wire.Type, c *wire.Config) error {
	if t == wire.TypeConfig && r.begun {
		return errors.New(`it must come first: to change settings later, use the type "settings"`)
	}
	if err := c.Validate(); err != nil {
		return err
	}
	if now, next := r.clock.Config().TickRate, c.Interp.TickRate; t == wire.TypeSettings && now != next && (next != 0 || now != 20) {
		return fmt.Errorf(`tick_rate must stay %v: another one needs the type "reset"`, now)
	}
	store := r.system.Store()
	count := len(store.Variables())
	for _, v := range c.Vars {
		if known := store.Variable(v.Name); len(v.Name) > interp.MaxName || !utf8.ValidString(v.Name) {
			return fmt.Errorf("variable %.80q: a name must be at most %d bytes of UTF-8", v.Name, interp.MaxName)
		} else if known == nil {
			count++
		} else if known.Kind() != v.Kind {
			return fmt.Errorf("variable %q is of the kind %v here, and %v at the sender", v.Name, known.Kind(), v.Kind)
		}
	}
	if count > interp.MaxVariables {
		return fmt.Errorf("it would make %d variables in all: the most is %d", count, interp.MaxVariables)
	}
	return r.components.check(c.Components, t == wire.TypeReset)
}
