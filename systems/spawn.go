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
	// withheld says that the game is yet to be told of the spawn.
	withheld = -1
	// told says that the entity spawned with variables alone, and may get a pose
	// later.
	told = -2
	// dropped marks an entry of the list for removal.
	dropped EventType = 0xff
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
		drawn := sp.States[row] != interp.Hidden && sp.States[row] != interp.Paused
		ready := drawn || !s.store.Has(sp.IDs[row])
		switch {
		case ready && a.place == withheld:
			overdue = append(overdue, a.event)
		case !ready && a.place >= 0:
			t.events[a.place].Type = dropped
			a.place = withheld
		}
		if ready {
			a.place = told
		}
		if drawn {
			s.addTransform(a.event.Entity, row)
		} else {
			kept = append(kept, a)
		}
	}
	if len(sp.pending) > 0 {
		t.events = slices.DeleteFunc(t.events, func(e Event) bool { return e.Type == dropped })
		t.events = slices.Insert(t.events, 0, overdue...)
	}
	clear(sp.pending[len(kept):])
	sp.pending = kept
}

func (s *InterpolationSystem) addTransform(e ecs.Entity, row int) {
	w, sp := &s.world, &s.timeline.spawning
	if w.Container(e) == nil {
		w.Add(e, w.TransformID, w.ContainerID)
	} else {
		w.Add(e, w.TransformID)
	}
	aboard := &sp.Containers[row]
	*w.Transform(e) = sp.Transforms[row]
	*w.Container(e) = components.Container{Entity: Entity(aboard.Container), Local: aboard.Local}
	w.Interpolated(e).State = sp.States[row]
	delete(sp.has, e)
}
