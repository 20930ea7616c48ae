package netsync

import (
	"cmp"
	"fmt"
	"time"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// Playback is how a client wants to draw. The zero value gives the server's
// rate and curve, the adaptive delay, and estimated extrapolation.
type Playback struct {
	// SendRate asks for fewer snapshots per second, within the server's bounds.
	SendRate float64
	// Clock chooses the delay. Its rates and bounds are always the server's.
	Clock interp.ClockConfig
	// Motion, if set, replaces the server's curve and the extrapolation. Its
	// rates and snap distance are always the server's.
	Motion *interp.Config
}

func (c *ClientConfig) validate() error {
	switch {
	case c.Protocol > JSON:
		return fmt.Errorf("protocol is %d: it must be Binary or JSON", c.Protocol)
	case !(c.PoseRate == 0 || c.PoseRate >= 1 && c.PoseRate <= 240):
		return fmt.Errorf("pose rate is %v: it must be from 1 to 240", c.PoseRate)
	}
	return c.Playback.validate()
}

func (p *Playback) validate() error {
	if !(p.SendRate >= 0 && p.SendRate <= interp.MaxMagnitude) {
		return fmt.Errorf("send rate is %v: it must be 0, for the server's, or more", p.SendRate)
	}
	if p.Motion != nil {
		p.Motion = new(*p.Motion) // the caller keeps its own
	}
	return p.over(&wire.Config{}, 0).Validate()
}

// over returns the settings to draw with, given the server's.
func (p *Playback) over(told *wire.Config, sendRate float64) *wire.Config {
	c := *told
	c.Clock = p.Clock
	c.Clock.MinRatio, c.Clock.MaxRatio = told.Clock.MinRatio, told.Clock.MaxRatio
	if p.Motion != nil {
		c.Interp = *p.Motion
		c.Interp.TickRate, c.Interp.SnapDistance = told.Interp.TickRate, told.Interp.SnapDistance
	}
	c.Interp.SendRate = cmp.Or(sendRate, told.Interp.SendRate)
	return &c
}

// SetPlayback changes how the client draws, with no jump.
func (c *Client) SetPlayback(p Playback) error {
	if err := p.validate(); err != nil {
		return err
	}
	if c.config.Playback, c.reported = p, (report{}); !c.greeted {
		return nil
	}
	return c.configure(wire.TypeSettings)
}

func (c *Client) configure(t wire.Type) error {
	return c.receiver.Apply(&wire.Message{Type: t, Config: c.config.Playback.over(&c.told, c.sendRate)})
}

// report is what the server was last told of the delay, which rewind checks
// claims against.
type report struct {
	sent      bool
	delay, at time.Duration
}

func (c *Client) reportPlayback(now time.Duration) {
	const worthTelling, atMostEvery = 20 * time.Millisecond, 500 * time.Millisecond
	delay := c.receiver.Clock().Delay()
	if r := c.reported; r.sent && ((delay-r.delay).Abs() < worthTelling || r.delay > 0 && now-r.at < atMostEvery) {
		return
	}
	c.reported = report{true, delay, now}
	p := &wire.Playback{SendRate: c.config.Playback.SendRate, Delay: delay}
	if own := c.config.Playback.Motion; own != nil {
		p.Curve, p.HasCurve = own.Curve, true
	}
	c.sendOne(&wire.Message{Type: wire.TypePlayback, Playback: p})
}
