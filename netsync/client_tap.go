package netsync

import (
	"time"

	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/internal/tap"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
)

// clientHatch holds a load simulation's tap, and exports nothing.
type clientHatch = driver.Hatch[tap.Tap] //nolint:unused // driver.Open reads it

// lightDrawing is the time from one frame that a light client draws to the next. It predicts in every one.
const lightDrawing = 100 * time.Millisecond

// light is what a client has if its tap makes it light.
type light struct {
	// sieve is the session's.
	sieve *wire.Sieve
	// glanced says that the last frame was not drawn.
	glanced bool
	drawnAt time.Duration
}

// frame returns the render tick, if there is one yet.
func (c *Client) frame(now time.Duration) (float64, bool) {
	if c.tap.Listener != nil {
		c.tap.Listener.BeforeFrame()
	}
	if !c.tap.Light {
		return c.receiver.Frame(now)
	}
	c.light.glanced = c.rendering && c.Connected() && now-c.light.drawnAt < lightDrawing
	if !c.light.glanced {
		c.light.drawnAt = now
	}
	switch blind := c.tap.Blind() && c.stats.Snapshots > 0; {
	case blind && c.light.glanced:
		c.receiver.Glance(now)
	case blind:
		c.receiver.FrameAt(c.stats.Tick)
	case c.light.glanced:
		return c.receiver.Glance(now)
	default:
		return c.receiver.Frame(now)
	}
	return c.stats.Tick, true
}

// readTapped decodes and applies one message for a client with a listener.
func (c *Client) readTapped(p ws.Packet, arrived time.Time) error {
	decoder := &c.conn.decoder
	began := c.config.Now()
	err := decode(decoder, p, c.takeLine)
	if decoder.Sieve != nil {
		c.stats.Updates += decoder.Sieve.TakeCount()
	}
	c.tap.Listener.Decoded(arrived, c.config.Now().Sub(began))
	return err
}

// sift takes a line for a client with a listener.
func (c *Client) sift(m *wire.Message) error {
	decoder := &c.conn.decoder
	if m.Type == wire.TypeWelcome && c.tap.Light {
		if c.light.sieve == nil || !m.Welcome.Resumed {
			c.light.sieve = wire.NewSieve(c.tap.Sight, c.knows)
		}
		c.light.sieve.Reconnect()
		decoder.Sieve = c.light.sieve
	}
	if decoder.Sieve == nil {
		return c.tellAndApply(m)
	}
	return c.light.sieve.Sift(decoder, m, c.tellAndApply)
}

func (c *Client) tellAndApply(m *wire.Message) error {
	c.tap.Listener.Line(m)
	return c.apply(m)
}

func (c *Client) knows(id uint64) bool {
	_, known := c.receiver.Latest(id)
	return known
}
