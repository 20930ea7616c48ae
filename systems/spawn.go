package systems

import (
	"slices"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
)

// spawning holds the entities whose spawn tick has come but that have no
// Transform yet. They are drawn into columns of their own, and get a Transform
// only once they have a pose, so that no query sees an entity at a wrong place.
type spawning struct {
	interp.Columns
	pending []pendingSpawn
	has     map[ecs.Entity]bool
}

type pendingSpawn struct {
	event Event
	// place is the event's index in this frame's list, or one of the below.
	place int
}

const (
	// withheld says that the game is yet to be told of the event.
	withheld = -1
	// told says that the entity spawned with variables alone, and may get a pose
	// later.
	told = -2
)

// beginSpawn is called just before the event is listed.
func (s *InterpolationSystem) beginSpawn(event Event) {
	e, sp := event.Entity, &s.timeline.spawning
	if s.world.Interpolated(e) == nil || s.world.Transform(e) != nil || sp.has[e] {
		return
	}
	if sp.has == nil {
		sp.has = map[ecs.Entity]bool{}
	}
	sp.has[e] = true
	sp.pending = append(sp.pending, pendingSpawn{event, len(s.timeline.events)})
}

// makeSpawnRows makes a row for each entity that still waits for a Transform.
func (s *InterpolationSystem) makeSpawnRows() {
	t, sp := &s.timeline, &s.timeline.spawning
	sp.IDs = sp.IDs[:0]
	sp.pending = slices.DeleteFunc(sp.pending, func(a pendingSpawn) bool {
		e := a.event.Entity
		living := s.living(e)
		if living && s.world.Interpolated(e) != nil && s.world.Transform(e) == nil {
			sp.IDs = append(sp.IDs, ID(e))
			return false
		}
		if living && a.place == withheld {
			t.events = append(t.events, a.event)
		}
		delete(sp.has, e)
		return true
	})
	n := len(sp.IDs)
	sp.Transforms = zeroed(sp.Transforms, n)
	sp.States = zeroed(sp.States, n)
	sp.Containers = zeroed(sp.Containers, n)
}

// zeroed returns a column of n zero values. It lets go of the memory that a burst
// of spawns has left unused.
func zeroed[T any](column []T, n int) []T {
	if cap(column) > 4096+4*n {
		column = nil
	}
	return append(column[:0], make([]T, n)...)
}

// finishSpawns gives a Transform to each pending entity that has been drawn. It
// takes the spawns of those that could not be placed off this frame's list.
func (s *InterpolationSystem) finishSpawns() {
	t, sp := &s.timeline, &s.timeline.spawning
	var overdue []Event
	kept := sp.pending[:0]
	for row, a := range sp.pending {
		e := a.event.Entity
		// An entity in its last frame has been given its Transform already.
		placed := s.world.Transform(e) != nil
		drawn := placed || sp.States[row] != interp.Hidden && sp.States[row] != interp.Paused
		ready := drawn || !s.store.Has(sp.IDs[row])
		switch {
		case ready && a.place == withheld:
			overdue = append(overdue, a.event)
		case !ready && a.place >= 0:
			t.drop(a.place)
			a.place = withheld
		}
		if ready {
			a.place = told
		}
		if !drawn {
			kept = append(kept, a)
			continue
		}
		if !placed {
			aboard := components.Container{Entity: Entity(sp.Containers[row].Container), Local: sp.Containers[row].Local}
			s.addTransform(e, &sp.Transforms[row], &aboard, sp.States[row])
		}
		delete(sp.has, e)
	}
	t.events = slices.Insert(t.events, 0, overdue...)
	clear(sp.pending[len(kept):])
	sp.pending = kept
}

// addTransform gives an entity a Transform and a Container. It writes them before
// arche tells its listeners.
func (s *InterpolationSystem) addTransform(e ecs.Entity, transform *components.Transform, aboard *components.Container, state interp.State) {
	w := &s.world
	write := func(ecs.Entity) { s.writeDrawn(e, transform, aboard, state) }
	if w.Container(e) == nil {
		w.AddFn(e, write, w.TransformID, w.ContainerID)
	} else {
		w.AddFn(e, write, w.TransformID)
	}
}

// writeDrawn writes an interpolated entity that has a Transform.
func (s *InterpolationSystem) writeDrawn(e ecs.Entity, transform *components.Transform, aboard *components.Container, state interp.State) {
	w := &s.world
	*w.Transform(e) = *transform
	w.Interpolated(e).State = state
	if c := w.Container(e); c != nil {
		*c = *aboard
	}
}
