package netsync

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
)

// This file is what a connection's reader does, on its own goroutine: it holds a client to its limits, and decodes.

// maxRecords bounds the lines of one message from a client.
const maxRecords = 2048

// Receive checks a packet against the limits, and leaves what it says for the
// tick. It is the connection's [ws.Receiver].
func (c *serverConn) Receive(p ws.Packet, at time.Time) bool {
	if p.IsMessage() && c.inbox.full() {
		return false
	}
	if err := c.read(p, at); err != nil {
		cause := asCloseError(err)
		c.close(cause.Code, cause.Reason)
	}
	return true
}

func (c *serverConn) read(p ws.Packet, at time.Time) error {
	if len(p.Data) > c.limits.MessageSize {
		return &CloseError{closeTooLarge, ws.TooLarge(c.limits.MessageSize)}
	}
	if p.Type == ws.Pong && len(p.Data) == pingSize && c.unanswered.Load() > 0 {
		c.unanswered.Add(-1)
		c.session.Allowance.Answered(at)
		c.inbox.addPong(pong{binary.BigEndian.Uint16(p.Data), at})
		return nil // the server asked for it, so it costs the client nothing
	}
	if err := c.session.Allowance.Message(at, len(p.Data)); err != nil {
		return &CloseError{closeRefused, err.Error()}
	}
	if !p.IsMessage() {
		return nil
	}
	records := 0
	return decode(c.decoder.Load(), p, func(m *wire.Message) error {
		records++
		if records > maxRecords {
			return &CloseError{closeTooLarge, fmt.Sprintf("a message has more than %d lines", maxRecords)}
		}
		return c.keep(m, at)
	})
}

// keep puts a copy of a line in the inbox, if the client may send it.
func (c *serverConn) keep(m *wire.Message, at time.Time) error {
	var overLimit error
	switch m.Type {
	case wire.TypeTick:
		return nil // every binary message starts with one, which means nothing here
	case wire.TypeOwn, wire.TypePlayback, wire.TypeAck, wire.TypeCommand, wire.TypeMove, wire.TypeInput:
	case wire.TypeEvent:
		overLimit = c.session.Allowance.Event(at, len(m.Data))
	case wire.TypeWaypoint:
		text := 0
		for _, v := range m.Vars {
			text += len(v.Value.Text())
		}
		overLimit = c.session.Allowance.Text(at, text)
	default:
		return fmt.Errorf("a client may not send %v", m.Type)
	}
	if overLimit != nil {
		return &CloseError{closeRefused, overLimit.Error()}
	}
	c.inbox.add(m, at)
	return nil
}

// Meter is told of every byte that the socket reads. It is the connection's [ws.Meter].
func (c *serverConn) Meter(bytes int) { c.spendFramed(&c.unmetered, bytes) }

// spendFramed gathers bytes until they are worth a look at the clock.
func (c *serverConn) spendFramed(gathered *int, bytes int) {
	*gathered += bytes
	if *gathered < session.FramedLump {
		return
	}
	if err := c.session.Allowance.Framed(c.now(), *gathered); err != nil {
		c.close(closeRefused, err.Error())
	}
	*gathered = 0
}
