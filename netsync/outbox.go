package netsync

import (
	"fmt"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
	"github.com/driftless/driftless/systems"
)

// maxUnacked bounds the inputs and events that the server has not yet read. It
// is four seconds of an input each frame, and within the server's bursts.
const maxUnacked = 256

// outbox numbers a client's inputs and events, and keeps them until the server
// has them, so that reconnecting loses none.
type outbox struct {
	seq, acked uint64
	unacked    []wire.Message
	buffer     []byte
}

// Input sends a payload of up to 64 kB to the server's game at once, with the
// render tick last drawn, and returns its number. While the connection is down,
// up to 256 inputs and events wait for it.
func (c *Client) Input(data []byte) (seq uint64, err error) {
	return c.post(wire.Message{Type: wire.TypeInput, Data: data})
}

// Emit sends an event as [Client.Input] sends an input. It is about a received
// entity, or about the world for the zero entity.
func (c *Client) Emit(e ecs.Entity, name string, data []byte) error {
	id, ok := c.ID(e)
	if !ok && !e.IsZero() {
		return fmt.Errorf("entity %v is not one of the server's", systems.ID(e))
	}
	_, err := c.post(wire.Message{Type: wire.TypeEvent, ID: id, Name: name, Data: data})
	return err
}

// Acked returns the number of the last input or event that the server's game had
// read when it made the newest snapshot.
func (c *Client) Acked() uint64 { return c.acked }

func (c *Client) post(m wire.Message) (uint64, error) {
	if c.err != nil {
		return 0, c.err
	}
	if err := checkPayload("an event's name", m.Name, m.Data); err != nil {
		return 0, err
	}
	if len(c.unacked) == maxUnacked {
		return 0, fmt.Errorf("the server has yet to read the last %d inputs and events: try again later", maxUnacked)
	}
	c.seq++
	m.Seq, m.Data = c.seq, slices.Clone(m.Data)
	if c.rendering {
		m.Tick = c.renderTick
	}
	if c.unacked = append(c.unacked, m); c.Connected() {
		c.sendOne(&c.unacked[len(c.unacked)-1])
	}
	return m.Seq, nil
}

func (c *Client) acknowledge(seq uint64) {
	if seq > c.acked {
		c.acked = seq
		c.unacked = slices.DeleteFunc(c.unacked, func(m wire.Message) bool { return m.Seq <= seq })
	}
}

func (c *Client) resend(heard uint64) {
	for i := range c.unacked {
		if c.unacked[i].Seq > heard {
			c.sendOne(&c.unacked[i])
		}
	}
}

func (c *Client) sendOne(m *wire.Message) {
	c.conn.frame.Begin(c.buffer, 0, 0)
	c.conn.frame.Message(m)
	c.flush()
}

func (c *Client) flush() {
	c.buffer = c.conn.frame.End()
	c.conn.line.Send(0, ws.Packet{Type: ws.Binary, Data: c.buffer})
}
