package receive

import (
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/systems"
)

// This file writes components to the world. A frame looks only at the tracks that have a key
// ahead, so a component that does not change costs nothing.

func (s *componentStore) activate(t *componentTrack) {
	if !t.active && t.kind.mapping != nil {
		t.active = true
		s.active = append(s.active, t)
	}
}

// RewriteComponents has the next frame write every component, as for new entities, a new type, or one that was predicted.
func (r *Receiver) RewriteComponents() {
	s := &r.components
	s.referring = nil
	for _, l := range r.lives.byIndex {
		if l != nil {
			s.rewrite(l)
		}
	}
	// A life whose keys came before its first waypoint has no entity to be listed by.
	for _, l := range r.lives.closing {
		if l.entity.IsZero() {
			s.rewrite(l)
		}
	}
}

func (s *componentStore) rewrite(l *life) {
	for _, t := range l.components {
		t.upToDate = false
		s.activate(t)
		s.followReferences(t)
	}
}

// followReferences lists a track as referring, if it is written to the world and names entities.
func (s *componentStore) followReferences(t *componentTrack) {
	if t.kind.mapping != nil && len(t.kind.binding.References) > 0 {
		s.referring = append(s.referring, t)
	}
}

// drawComponents follows a frame's spawns and despawns.
func (r *Receiver) drawComponents(renderTick float64) {
	s := &r.components
	if len(s.referring) > 0 {
		r.activateReferrers()
	}
	// A listener of the game's may bind another type, which lengthens the list.
	kept := 0
	for n := 0; n < len(s.active); n++ {
		t := s.active[n]
		t.active = r.drawComponent(t, renderTick)
		if t.active {
			s.active[kept] = t
			kept++
		}
	}
	s.active = slices.Delete(s.active, kept, len(s.active))
}

// activateReferrers finds the components that name an entity which has come or gone in this frame.
func (r *Receiver) activateReferrers() {
	s := &r.components
	if s.renamed == nil {
		s.renamed = map[uint64]bool{}
	}
	clear(s.renamed)
	for _, event := range r.events {
		if event.Type == systems.Spawned || event.Type == systems.Despawned {
			s.renamed[event.ID] = true
		}
	}
	if len(s.renamed) == 0 {
		return
	}
	s.referring = slices.DeleteFunc(s.referring, func(t *componentTrack) bool { return len(t.keys) == 0 })
	for _, t := range s.referring {
		if t.upToDate && t.names(s.renamed) {
			t.upToDate = false
			s.activate(t)
		}
	}
}

// names reports whether the value that has been written names any of some ids.
func (t *componentTrack) names(ids map[uint64]bool) bool {
	value, _ := t.at(t.written)
	return value.Words == nil || slices.ContainsFunc(value.Type.References, func(part int) bool {
		return value.Words[part] != 0 && ids[uint64(value.Words[part])]
	})
}

// drawComponent reports whether the track has more to write.
func (r *Receiver) drawComponent(t *componentTrack, renderTick float64) bool {
	l := t.life
	switch {
	case len(t.keys) == 0:
		return false
	case l.stage < shown:
		return true
	case l.entity.IsZero() || !r.world.Alive(l.entity):
		return false
	}
	// An entity that despawns in this frame is left with its last values.
	value, place := t.at(min(renderTick, l.end))
	if place < 0 {
		return true
	}
	if tick := t.keys[place].tick; !t.upToDate || t.written != tick || value.Towards != nil {
		t.written, t.upToDate = tick, value.Towards == nil
		r.writeComponent(l.entity, t.kind, &value)
	}
	return place+1 < len(t.keys)
}

func (r *Receiver) writeComponent(e ecs.Entity, kind *componentKind, value *schema.Value) {
	write := func(e ecs.Entity) { kind.binding.Write(r.world.Get(e, kind.id), value, kind.mapping, r.entityOf) }
	switch has := r.world.Has(e, kind.id); {
	case value.Words == nil && has:
		r.world.Remove(e, kind.id)
	case value.Words == nil:
	case has:
		write(e)
	default:
		// arche calls the function before its listeners, which so see the value.
		r.world.AddFn(e, write, kind.id)
	}
}
