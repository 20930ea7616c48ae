package netsync

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// Emit sends an event to every client that sees the entity, or to all for the
// zero entity. Each gets it once, when its render tick reaches this tick.
//
// If the entity is removed before the next send, clients draw it up to the pose that
// it has now, or at the end of a later tick.
//
// Events go as fast as each client's link takes them beside the poses. Emit refuses one
// while a burst of [Limits.Backlog] bytes is still on its way.
func (s *Server) Emit(e ecs.Entity, name string, data []byte) error {
	return s.emit(nil, e, name, data, false)
}

// Emit is [Server.Emit] for this client alone.
func (p *Peer) Emit(e ecs.Entity, name string, data []byte) error {
	if p.gone {
		return errGone
	}
	return p.server.emit(p, e, name, data, false)
}

// Reply is [Peer.Emit] for an event that is off the timeline, such as a hit marker or the
// answer to a purchase. The client lists it in the first frame after it arrives, and does not
// wait for the render tick. It is about no entity, and its tick is negative.
func (p *Peer) Reply(name string, data []byte) error {
	if p.gone {
		return errGone
	}
	return p.server.emit(p, ecs.Entity{}, name, data, true)
}

func (s *Server) emit(only *Peer, e ecs.Entity, name string, data []byte, atOnce bool) (err error) {
	var event send.Event
	if only != nil {
		event.Only = only.reader
	}
	if err := checkPayload("an event's name", name, data); err != nil {
		return err
	}
	if !e.IsZero() {
		if event.About, err = s.replicas.Require(e); err != nil {
			return err
		}
	}
	size := len(name) + len(data)
	// Of each entity's first event, a client gets no more than it has entities in sight.
	if e.IsZero() || only != nil || s.sender.Events.HasAbout(event.About) {
		size += send.NoticeSize
	}
	if err := s.admit(only, size); err != nil {
		return err
	}
	tick := s.replicas.TickOf(event.About)
	if atOnce {
		tick = wire.AtOnce
	}
	s.queueEvent(event, tick, name, data)
	return nil
}

func (s *Server) queueEvent(event send.Event, tick timeline.Tick, name string, data []byte) {
	event.Message = &wire.Message{
		Type: wire.TypeEvent, ID: s.sender.Entities.ID(event.About), Tick: float64(tick), Name: name, Data: slices.Clone(data),
	}
	s.turn.take()
	defer s.turn.give()
	if where, ok := s.replicas.Note(event.About); ok {
		s.judge(where)
	}
	s.sender.Events.Add(event)
}

func checkPayload(what, name string, data []byte) error {
	switch {
	case len(name) > wire.MaxName || !utf8.ValidString(name):
		return fmt.Errorf("%s is %.40q: it must be UTF-8 of at most %d bytes", what, name, wire.MaxName)
	case len(data) > wire.MaxData:
		return fmt.Errorf("the payload has %d bytes: the most is %d", len(data), wire.MaxData)
	}
	return nil
}
