package netsync

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/driftless/driftless/internal/flow"
	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
)

const (
	// maxRecords bounds the lines of one message from a client.
	maxRecords = 2048
	// fullInbox is how many lines may wait for the tick before the client has to.
	fullInbox = 256
)

// serverConn is the server's end of one connection. Its reader decodes and
// checks what arrives, so a bad client costs the tick nothing.
//
// The goroutine that steps the world calls welcome once. Then it calls collect
// at each tick, and maySend and sendSnapshot at each send.
type serverConn struct {
	Line
	hello   Hello
	session *session.Session
	limits  *Limits
	now     func() time.Time

	// These belong to the reader. The decoder is replaced at the welcome, which
	// declares the variables.
	decoder   atomic.Pointer[wire.Decoder]
	unmetered int // bytes read, and not yet spent from the allowance

	// mu guards what the reader leaves for the tick.
	mu     sync.Mutex
	inbox  []clientMessage
	pong   uint64 // the number in the newest pong
	pongAt time.Time

	// These belong to the goroutine that steps the world.
	frame       wire.Frame
	flow        flow.Control
	roundTrip   session.RoundTrip
	pingPayload [8]byte
}

// clientMessage is one line from a client, with the time at which it arrived.
type clientMessage struct {
	wire.Message
	at time.Time
}

// welcome starts the connection with the server's first message. received is
// the number of the last input or event that the server has had from the player.
func (c *serverConn) welcome(now time.Time, config *wire.Config, peerID, received uint64, welcome wire.Welcome) {
	c.flow = flow.New(now)
	c.decoder.Store(wire.NewPeerDecoder(welcome.Precision, config))
	text := wire.AppendLine(nil, &wire.Message{Type: wire.TypeConfig, Config: config})
	text = wire.AppendLine(text, &wire.Message{Type: wire.TypeWelcome, ID: peerID, Seq: received, Welcome: &welcome})
	c.line.Send(ws.Packet{Type: ws.Text, Data: text})
}

// collect replaces the messages in inbox with those that have arrived, and
// brings the flow control and the round trip up to date. If it returns why the
// connection closed, no more messages will come.
func (c *serverConn) collect(inbox *[]clientMessage) (traffic Traffic, closed *CloseError) {
	closed = c.closed()
	*inbox = ws.Recycle(*inbox, 4)
	c.mu.Lock()
	if len(c.inbox) > 0 {
		*inbox, c.inbox = c.inbox, *inbox
	}
	pong, pongAt := c.pong, c.pongAt
	c.mu.Unlock()

	if len(*inbox) >= fullInbox {
		c.line.MadeRoom()
	}
	if sample, ok := c.flow.Answer(pong, pongAt); ok {
		c.roundTrip.Observe(sample)
	}
	c.flow.SetCongested(c.line.Congested())
	traffic.BytesSent, traffic.BytesReceived = c.line.Traffic()
	return traffic, closed
}

// maySend reports whether the client can take a snapshot now. It closes a
// connection that has taken none for Limits.Idle.
func (c *serverConn) maySend(now time.Time) bool {
	if c.flow.MaySend(now, c.roundTrip.Least()) {
		return true
	}
	if c.flow.BlockedFor(now) > c.limits.Idle {
		c.close(closeTooSlow, fmt.Sprintf("too slow: no answer to a ping for %v", c.limits.Idle))
	}
	return false
}

// sendSnapshot queues a copy of the snapshot of a tick, and a ping if one is due.
// They leave at an offset from began, which is when the server's Update did.
func (c *serverConn) sendSnapshot(snapshot []byte, tick float64, began time.Time, offset time.Duration) {
	due := began.Add(offset)
	packets := append(make([]ws.Packet, 0, 2), ws.Packet{Type: ws.Binary, Data: snapshot})
	if number, ok := c.flow.Ping(due, tick); ok {
		binary.BigEndian.PutUint64(c.pingPayload[:], number)
		packets = append(packets, ws.Packet{Type: ws.Ping, Data: c.pingPayload[:]})
	}
	c.line.SendAt(due, packets...)
}

// The methods below run on the reader's goroutine.

// Receive checks a packet against the limits, and leaves what it says for the
// tick. It is the connection's [ws.Receiver].
func (c *serverConn) Receive(p ws.Packet, at time.Time) bool {
	if p.IsMessage() && c.inboxIsFull() {
		return false
	}
	if err := c.read(p, at); err != nil {
		cause := asCloseError(err)
		c.close(cause.Code, cause.Reason)
	}
	return true
}

func (c *serverConn) inboxIsFull() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.inbox) >= fullInbox
}

func (c *serverConn) read(p ws.Packet, at time.Time) error {
	if len(p.Data) > c.limits.MessageSize {
		return &CloseError{closeTooLarge, ws.TooLarge(c.limits.MessageSize)}
	}
	if err := c.session.Allowance.Message(at, len(p.Data)); err != nil {
		return &CloseError{closeRefused, err.Error()}
	}
	if p.Type == ws.Pong && len(p.Data) == len(c.pingPayload) {
		c.session.Allowance.Answered(at)
		c.mu.Lock()
		c.pong, c.pongAt = binary.BigEndian.Uint64(p.Data), at
		c.mu.Unlock()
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
	var data []byte
	var overLimit error
	switch m.Type {
	case wire.TypeTick:
		return nil // every binary message starts with one, which means nothing here
	case wire.TypeOwn, wire.TypePlayback, wire.TypeAck:
	case wire.TypeInput:
		data = slices.Clone(m.Data)
	case wire.TypeEvent:
		data = slices.Clone(m.Data)
		overLimit = c.session.Allowance.Event(at, len(data))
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
	c.mu.Lock()
	defer c.mu.Unlock()
	// Growing in place reuses the Vars of the message that was there before.
	c.inbox = slices.Grow(c.inbox, 1)[:len(c.inbox)+1]
	kept := &c.inbox[len(c.inbox)-1]
	vars := append(kept.Vars[:0], m.Vars...)
	kept.Message, kept.at = *m, at
	kept.Vars, kept.Data = vars, data
	return nil
}

// Meter is told of every byte that the socket reads. It is the connection's [ws.Meter].
func (c *serverConn) Meter(bytes int) {
	c.unmetered += bytes
	if c.unmetered < session.FramedLump {
		return
	}
	if err := c.session.Allowance.Framed(c.now(), c.unmetered); err != nil {
		c.close(closeRefused, err.Error())
	}
	c.unmetered = 0
}
