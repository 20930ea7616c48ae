package netsync

import (
	"cmp"
	"fmt"
	"math"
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
	// rates and snap distance are always the server's. At a lower SendRate the snap
	// distance grows with the interval.
	Motion *interp.Config
}

func (c *ClientConfig) validate() error {
	switch {
	case c.Protocol > JSON:
		return fmt.Errorf("protocol is %d: it must be Binary or JSON", c.Protocol)
	case !(c.PoseRate == 0 || c.PoseRate >= 1 && c.PoseRate <= maxPoseRate):
		return fmt.Errorf("pose rate is %v: it must be from 1 to %d", c.PoseRate, maxPoseRate)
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
func (p *Playback) over(stream *wire.Config, sendRate float64) *wire.Config {
	c := *stream
	c.Clock = p.Clock
	c.Clock.MinRatio, c.Clock.MaxRatio = stream.Clock.MinRatio, stream.Clock.MaxRatio
	if p.Motion != nil {
		c.Interp = *p.Motion
		c.Interp.TickRate, c.Interp.SnapDistance = stream.Interp.TickRate, stream.Interp.SnapDistance
	}
	c.Interp.SendRate = cmp.Or(sendRate, stream.Interp.SendRate)
	if sendRate > 0 {
		// The server chose its snap distance for its own rate, of which it grants a whole
		// fraction. Rewind does the same.
		divisor := max(math.Round(cmp.Or(stream.Interp.SendRate, stream.Interp.TickRate, defaultRate)/sendRate), 1)
		c.Interp.SnapDistance = min(c.Interp.SnapDistance*divisor, interp.MaxMagnitude)
	}
	return &c
}

// SetPlayback changes how the client draws, with no jump.
func (c *Client) SetPlayback(p Playback) error {
	if err := p.validate(); err != nil {
		return err
	}
	c.config.Playback, c.reported = p, playbackReport{}
	if !c.greeted {
		return nil
	}
	return c.configure(wire.TypeSettings)
}

// configure gives the receiver its settings, as a config, a reset or a change.
func (c *Client) configure(t wire.Type) error {
	return c.receiver.Apply(&wire.Message{Type: t, Config: c.config.Playback.over(&c.streamConfig, c.sendRate)})
}

// playbackReport is what the server was last told of the delay, which rewind
// checks claims against.
type playbackReport struct {
	sent      bool
	delay, at time.Duration
}

// outdated reports whether the server should be told of the present delay.
func (r playbackReport) outdated(now, delay time.Duration) bool {
	const worthTelling, atMostEvery = 20 * time.Millisecond, 500 * time.Millisecond
	// A report from before the clock had any delay is put right at once.
	tooSoon := r.delay > 0 && now-r.at < atMostEvery
	return !r.sent || (delay-r.delay).Abs() >= worthTelling && !tooSoon
}

func (c *Client) reportPlayback(now time.Duration) {
	delay := c.receiver.Clock().Delay()
	if !c.reported.outdated(now, delay) {
		return
	}
	c.reported = playbackReport{sent: true, delay: delay, at: now}
	p := &wire.Playback{SendRate: c.config.Playback.SendRate, Delay: delay, Features: c.features()}
	if own := c.config.Playback.Motion; own != nil {
		p.Curve, p.HasCurve = own.Curve, true
	}
	c.conn.sendLine(&wire.Message{Type: wire.TypePlayback, Playback: p})
}
