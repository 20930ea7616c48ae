package netsync

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/driftless/driftless/internal/wire"
)

const (
	// maxRecords bounds the lines of one message from a client.
	maxRecords = 2048
	// fullInbox is how many lines may wait for the tick before the client has to.
	fullInbox = 256
	// eventBytes is how much payload counts as one more event.
	eventBytes = 256
)

// link is the server's end of one connection. Its reader decodes and checks
// what arrives, so a bad client costs the tick nothing.
type link struct {
	Line
	hello  Hello
	seat   *seat
	limits *Limits

	// decoder belongs to whoever calls Put. It is replaced at the welcome, which
	// declares the variables.
	decoder atomic.Pointer[wire.Decoder]

	// These are under the line's lock.
	inbox  []arrival
	pong   uint64
	pongAt time.Time

	// These belong to the goroutine that steps the world.
	frame  wire.Frame
	window window
}

type arrival struct {
	wire.Message
	at time.Time
}

func newLink(s *Server, hello Hello) *link {
	l := &link{hello: hello, limits: &s.config.Limits}
	l.receive, l.now = l.accept, s.config.Now
	l.decoder.Store(wire.NewPeerDecoder(s.precision, &wire.Config{Up: s.config.Up}))
	if hello.Protocol == JSON {
		l.lines = &transcoder{decoder: &wire.Decoder{}, tickRate: s.told.Interp.TickRate}
	}
	return l
}

func (l *link) accept(p Packet, at time.Time) bool {
	if !l.count(p, at) {
		return false
	}
	switch {
	case len(p.Data) > l.limits.MessageSize:
		l.close(closeTooLarge, tooLarge(l.limits.MessageSize))
	case !l.seat.messages.AllowN(at, 1):
		l.close(closeRefused, fmt.Sprintf("more than %d messages a second", l.limits.MessageRate))
	case !l.seat.bytes.AllowN(at, len(p.Data)):
		l.close(closeRefused, fmt.Sprintf("more than %d bytes a second", l.limits.ByteRate))
	case p.Type <= TextPacket:
		records := 0
		err := decode(l.decoder.Load(), p, func(m *wire.Message) error {
			if records++; records > maxRecords {
				return &CloseError{closeTooLarge, fmt.Sprintf("a message has more than %d lines", maxRecords)}
			}
			return l.keep(m, at)
		})
		if closed, ok := errors.AsType[*CloseError](err); ok {
			l.close(closed.Code, closed.Reason)
		} else if err != nil {
			l.close(closeMalformed, err.Error())
		}
	}
	return true
}

// meter is told of all that the socket reads. gorilla shows no frames, so a
// message in endless empty parts would pass every other limit.
func (l *link) meter(bytes int) {
	if !l.seat.framed.AllowN(l.now(), bytes) {
		l.close(closeRefused, fmt.Sprintf("more than %d bytes a second, with the frames", int(l.seat.framed.Limit())))
	}
}

// count notes a packet, or returns false if the inbox has no room for it.
func (l *link) count(p Packet, at time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case p.Type == PongPacket && len(p.Data) == 8:
		l.pong, l.pongAt = binary.BigEndian.Uint64(p.Data), at
	case p.Type > TextPacket:
	case len(l.inbox) >= fullInbox:
		return false
	default:
		l.received += uint64(len(p.Data))
	}
	return true
}

func (l *link) keep(m *wire.Message, at time.Time) error {
	var data []byte
	cost := 0
	switch m.Type {
	case wire.TypeTick:
		return nil
	case wire.TypeOwn, wire.TypePlayback:
	case wire.TypeInput:
		data = slices.Clone(m.Data)
	case wire.TypeEvent:
		data, cost = slices.Clone(m.Data), 1+len(m.Data)/eventBytes
	case wire.TypeWaypoint:
		for _, v := range m.Vars {
			cost += len(v.Value.Text())
		}
		cost /= eventBytes
	default:
		return fmt.Errorf("a client may not send %v", m.Type)
	}
	if cost > 0 && !l.seat.events.AllowN(at, cost) {
		return &CloseError{closeRefused, fmt.Sprintf("more than %d events a second, counting each %d bytes as one", l.limits.EventRate, eventBytes)}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inbox = slices.Grow(l.inbox, 1)[:len(l.inbox)+1]
	a := &l.inbox[len(l.inbox)-1]
	vars := append(a.Vars[:0], m.Vars...)
	a.Message, a.at = *m, at
	a.Vars, a.Data = vars, data
	return nil
}

// collect swaps the inbox for an empty one, and returns all else that the
// reader has noted.
func (l *link) collect(inbox *[]arrival) (traffic Traffic, closed *CloseError) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if *inbox = recycle(*inbox, 4); len(l.inbox) > 0 {
		*inbox, l.inbox = l.inbox, *inbox
	}
	l.window.answered(l.pong, l.pongAt)
	l.window.congested = l.out.len() >= maxQueued
	traffic.BytesSent, traffic.BytesReceived = l.drained()
	return traffic, l.closed
}
