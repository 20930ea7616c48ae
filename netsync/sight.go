package netsync

import (
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/interest"
	"github.com/driftless/driftless/internal/send"
)

// focusEntity returns what the client looks from, or the zero entity.
func (p *Peer) focusEntity() ecs.Entity {
	if p.focus.IsZero() {
		return p.firstEntity()
	}
	return p.focus
}

// look brings what the client sees up to date.
func (p *Peer) look() {
	s := p.server
	focus := p.focusEntity()
	if p.journey.stage == visiting {
		focus, _ = s.Entity(p.journey.ticket.Focus)
	}
	if x, y, ok := s.replicas.Ground(focus); ok {
		p.viewer.X, p.viewer.Y = x, y
	}
	s.pinned = s.replicas.Pinned(s.pinned[:0], p.owner)
	for i := range p.controller.Entities {
		if s.sender.Has(i) {
			s.pinned = append(s.pinned, i)
		}
	}
	for _, id := range p.journey.entities {
		if i := s.sender.Entities.Find(id); s.replicas.Living(i) && p.stillHas(id) {
			s.pinned = append(s.pinned, i)
		}
	}
	s.entering = p.glimpses(s.entering[:0])
	var entered []send.Index
	var left []int32
	if p.conn == nil {
		entered, left = p.glance()
	} else {
		if p.owner.TakeChange() {
			p.viewer.Refresh()
		}
		entered, left = s.places.Look(&p.viewer, p.reader.Slots.Entities(), s.pinned)
	}
	if len(s.entering) > 0 {
		s.entering = append(s.entering, entered...)
		entered = s.entering
	}
	if dropped := p.reader.Settle(entered, left, &s.secrecy); dropped > 0 {
		p.count(Traffic{DroppedEvents: uint64(dropped)})
	}
	if s.capWarning != nil && p.capped() {
		s.capWarning.Warn("a client's sight is full, and further entities are hidden from it: raise Limits.Visible, or set a Radius",
			"peer", p.ID(), "limit", p.viewer.Limit, "entities", s.sender.Entities.Len())
		s.capWarning = nil
	}
}

// glance stands in for a look while the client is away. It deals only with the entities
// that have been removed or have events, since nothing else could be lost.
func (p *Peer) glance() (entered []send.Index, left []int32) {
	s, slots := p.server, &p.reader.Slots
	entered, left = s.glanced[:0], s.leaving[:0]
	for _, i := range s.sender.Entities.Ended() {
		if n, ok := slots.Find(i); ok {
			left = append(left, n)
		}
	}
	for i := range s.sender.Events.Subjects {
		if !s.sender.Entities.Alive(i) {
			continue
		}
		n, has := slots.Find(i)
		switch sees := slices.Contains(s.pinned, i) || s.places.Sees(&p.viewer, i, has); {
		case sees && !has && slots.Len()+len(entered) < p.viewer.Limit:
			entered = append(entered, i)
		case !sees && has && !s.sender.Entities.Carries(i):
			left = append(left, n)
		}
	}
	slices.Sort(entered)
	slices.Sort(left)
	s.glanced, s.leaving = slices.Compact(entered), slices.Compact(left)
	return s.glanced, s.leaving
}

// capped reports whether Limits.Visible may be hiding entities from the client.
func (p *Peer) capped() bool {
	seen := p.reader.Slots.Len()
	return seen >= p.viewer.Limit && seen < p.server.sender.Entities.Len()
}

// maySee reports whether the game lets the client see an entity, however far away that is.
func (p *Peer) maySee(i send.Index) bool {
	presence := p.server.places.Presence(i)
	return presence == interest.Always || presence != interest.Hidden && (p.viewer.Allows == nil || p.viewer.Allows(i))
}
