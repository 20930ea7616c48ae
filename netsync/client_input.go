package netsync

import (
	"fmt"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/systems"
)

// Input sends a payload of up to 64 KiB to the server's game at once, with the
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
func (c *Client) Acked() uint64 { return c.outbox.Acked() }

func (c *Client) post(m wire.Message) (uint64, error) {
	if c.err != nil {
		return 0, c.err
	}
	if err := checkPayload("an event's name", m.Name, m.Data); err != nil {
		return 0, err
	}
	if c.rendering {
		m.Tick = c.renderTick
	}
	numbered, err := c.outbox.Add(m)
	if err != nil {
		return 0, err
	}
	if c.tap.Listener != nil {
		c.tap.Listener.Posted(numbered.Seq)
	}
	if c.Connected() {
		c.conn.sendLine(numbered)
	}
	return numbered.Seq, nil
}
