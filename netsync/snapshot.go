package netsync

import (
	"fmt"
	"math"
	"time"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
)

// maxSnapshot is the largest message that a client reads, in bytes.
const maxSnapshot = 64 << 20

// chooseRate moves the client towards the rate that it asks for.
func (p *Peer) chooseRate() {
	c, divisor := &p.server.config, 1
	if asked := p.playback.SendRate; asked > 0 {
		most := min(math.Floor(c.SendRate/c.MinSendRate+1e-9), maxDivisor)
		divisor = int(min(max(math.Ceil(c.SendRate/asked-1e-9), 1), most))
	}
	if p.reader.ChooseRate(divisor) {
		p.tellRate()
	}
}

func (p *Peer) sendRate() float64 { return p.server.config.SendRate / float64(p.reader.Divisor()) }

func (p *Peer) tellRate() {
	p.reader.Tell(&wire.Message{Type: wire.TypePlayback, Playback: &wire.Playback{SendRate: p.sendRate()}})
}

// look brings what the client sees up to date.
func (p *Peer) look() {
	s := p.server
	if s.places.Bounded() {
		focus := p.focus
		if focus.IsZero() {
			focus = p.firstOwned()
		}
		if x, y, ok := s.replicas.Ground(focus); ok {
			p.viewer.X, p.viewer.Y = x, y
		}
	}
	s.pinned = s.replicas.Pinned(s.pinned[:0], p.owner)
	if p.owner.TakeChange() {
		p.viewer.Refresh()
	}
	s.entering = p.glimpses(s.entering[:0])
	entered, left := s.places.Look(&p.viewer, p.reader.Slots.Entities(), s.pinned)
	if len(s.entering) > 0 {
		s.entering = append(s.entering, entered...)
		entered = s.entering
	}
	p.reader.Settle(entered, left, &s.secrecy)
	if s.capWarning != nil && p.capped() {
		s.capWarning.Warn("a client's sight is full, and further entities are hidden from it: raise Limits.Visible, or set a Radius",
			"peer", p.ID(), "limit", p.viewer.Limit, "entities", s.sender.Entities.Len())
		s.capWarning = nil
	}
}

// capped reports whether Limits.Visible may be hiding entities from the client.
func (p *Peer) capped() bool {
	seen := p.reader.Slots.Len()
	return seen >= p.viewer.Limit && seen < p.server.sender.Entities.Len()
}

// sendLastEvents queues the events that a client would lose if it were closed now,
// whatever its rate and its link. It does not touch the world.
func (p *Peer) sendLastEvents() {
	if p.conn == nil || p.conn.closed() != nil {
		return
	}
	s := p.server
	frame, tick := &p.conn.frame, max(s.schedule.Present(s.ticks.last), p.reader.Sent())
	frame.Begin(nil, float64(tick), p.sequence.Acked())
	if p.reader.PackLast(frame, p.wouldSee) {
		p.conn.line.Send(ws.Packet{Type: ws.Binary, Data: frame.End()})
	}
}

// sendSnapshot queues the client's snapshot if one is due and its link has room.
func (p *Peer) sendSnapshot(began time.Time) {
	s := p.server
	switch backlog := s.config.Limits.Backlog; {
	case p.reader.Queue.Bytes() > backlog:
		p.end(closeTooSlow, fmt.Sprintf("too slow: more than %d bytes of events are unread", backlog))
	case !p.reader.Due():
	case p.conn == nil:
		p.reader.Skip()
	case !p.conn.maySend(began):
		p.reader.Skip()
		p.count(Traffic{Skipped: 1})
	default:
		frame, tick := &p.conn.frame, float64(s.present())
		frame.Begin(s.buffer, tick, p.sequence.Acked())
		waypoints := p.reader.Pack(frame)
		s.buffer = frame.End()
		p.count(Traffic{Snapshots: 1, Updates: uint64(waypoints)})
		p.conn.sendSnapshot(s.buffer, tick, began, p.offset)
	}
}
