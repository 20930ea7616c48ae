package netsync

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
)

// event waits for the next send, when it is known who sees what.
type event struct {
	message      *wire.Message
	about        *replica // nil for the world
	only, except *Peer
}

// Emit sends an event to every client that sees the entity, or to all for the
// zero entity. Each gets it once, when its render tick reaches this tick.
func (s *Server) Emit(e ecs.Entity, name string, data []byte) error {
	return s.emit(event{}, e, name, data)
}

// Emit is [Server.Emit] for this client alone.
func (p *Peer) Emit(e ecs.Entity, name string, data []byte) error {
	if p.gone {
		return errGone
	}
	return p.server.emit(event{only: p}, e, name, data)
}

func (s *Server) emit(ev event, e ecs.Entity, name string, data []byte) (err error) {
	if err := checkPayload("an event's name", name, data); err != nil {
		return err
	}
	if !e.IsZero() {
		if ev.about, err = s.replica(e); err != nil {
			return err
		}
	}
	s.queueEvent(ev, name, data)
	return nil
}

func (s *Server) queueEvent(ev event, name string, data []byte) {
	ev.message = &wire.Message{Type: wire.TypeEvent, Tick: s.tick(), Name: name, Data: slices.Clone(data)}
	if r := ev.about; r != nil {
		ev.message.ID = r.id
		if r.owner != nil && r.owner == ev.except {
			// The owner's own event belongs with its newest pose, which is ahead.
			ev.message.Tick = max(s.tick(), r.last.Tick())
		}
	}
	s.events = append(s.events, ev)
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
