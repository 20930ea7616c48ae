package systems

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/interp"
)

// AddWaypoint adds a waypoint for an entity, by the rules of
// [interp.Store.Push]. Name a container with [ID]. An error names the entity and
// the field, and leaves the buffer as it was.
func (s *InterpolationSystem) AddWaypoint(e ecs.Entity, w *interp.Waypoint) error {
	if w == nil {
		return fmt.Errorf("entity %v: %w", ID(e), errNilWaypoint)
	}
	// Most calls need only this much, and the checks below would be a fifth of their time.
	if world := &s.world; world.Issued(e) && w.Container == (interp.ID{}) && !s.timeline.despawning.mayHold(e) &&
		world.Arche != nil && !world.WasReset() && world.Alive(e) {
		return s.store.Push(ID(e), w)
	}
	if err := s.check(e, w.Container); err != nil {
		return err
	}
	if s.ends(e) || s.ends(Entity(w.Container)) {
		return nil
	}
	return s.store.Push(ID(e), w)
}

// ends reports whether an entity is in its last frame. The game has not been told of
// its despawn, so a waypoint for it or aboard it is no error, but only too late.
func (s *InterpolationSystem) ends(e ecs.Entity) bool { return s.timeline.despawning.is(e, ending) }

// AddWaypoints adds a waypoint for each row, and is the fast way to add many. A
// bad row is skipped and the others still go in; the error is that of the first.
func (s *InterpolationSystem) AddWaypoints(b *interp.Batch) error {
	if b == nil {
		return errors.New("the batch is nil")
	}
	s.ready()
	if b.Validate() != nil {
		return s.store.PushBatch(b)
	}
	var first error
	for from := 0; from < len(b.IDs); {
		to := s.firstDead(b, from)
		living := b.Rows(from, to)
		first = cmp.Or(first, s.store.PushBatch(&living))
		if to < len(b.IDs) && first == nil {
			var container interp.ID
			if len(b.Containers) > 0 {
				container = b.Containers[to]
			}
			first = s.check(Entity(b.IDs[to]), container)
		}
		from = to + 1
	}
	return first
}

// firstDead returns the first row, from a given one on, that names an entity or a
// container that is dead or ends, or else the batch's length.
func (s *InterpolationSystem) firstDead(b *interp.Batch, from int) int {
	w, despawning := &s.world, &s.timeline.despawning
	var known interp.ID
	for i := from; i < len(b.IDs); i++ {
		if e := Entity(b.IDs[i]); (despawning.mayHold(e) || !w.Issued(e) || !w.Alive(e)) && !s.stays(e) {
			return i
		}
		if i < len(b.Containers) && b.Containers[i] != known && b.Containers[i] != (interp.ID{}) {
			known = b.Containers[i]
			if !s.stays(Entity(known)) {
				return i
			}
		}
	}
	return len(b.IDs)
}

// Clear forgets all of an entity's past, so that its next waypoint starts clean.
func (s *InterpolationSystem) Clear(e ecs.Entity) {
	s.accepts(e) // a dead entity's past can go too
	s.store.Clear(ID(e))
}

// Pause stops or resumes writing an entity's Transform, for one that nobody
// sees. Paused, it costs almost nothing, and it resumes with no glide.
func (s *InterpolationSystem) Pause(e ecs.Entity, paused bool) {
	if s.accepts(e) {
		s.store.Pause(ID(e), paused)
	}
}

// Explain says why an entity is or is not moving, and shows its buffered
// waypoints, variables and components. Print the result.
func (s *InterpolationSystem) Explain(e ecs.Entity) interp.Explanation {
	dead := s.check(e, interp.ID{}) != nil
	why := s.store.Explain(ID(e))
	if explain := driver.ControlsOf(s).ExplainComponents; explain != nil {
		why.Components = map[string][]interp.TimedValue{}
		explain(e.ID(), e.Generation(), func(name string, tick float64, text string) {
			why.Components[name] = append(why.Components[name], interp.TimedValue{Tick: tick, Value: interp.TextValue(text)})
		})
	}
	reason := ""
	switch {
	case dead:
		reason = "it is dead"
	case s.ends(e):
		why.Reason = "its despawn has come, and this frame has drawn it at its final pose"
		return why
	case s.world.Interpolated(e) == nil:
		reason = "it has no InterpolationComponent, so only the game moves it"
	case s.world.Transform(e) == nil && why.State != interp.Hidden:
		reason = "it has no Transform to write to, as before the tick at which it spawns"
	default:
		return why
	}
	why.State, why.Reason = interp.Hidden, reason
	return why
}

// watch is an entity, and the newest tick that the game has been told of.
type watch struct {
	entity ecs.Entity
	tick   float64
}

// Watch turns [Updated] events for an entity on or off.
func (s *InterpolationSystem) Watch(e ecs.Entity, on bool) {
	if !s.accepts(e) {
		return
	}
	i, found := slices.BinarySearchFunc(s.watched, e, func(w watch, e ecs.Entity) int {
		return cmp.Or(cmp.Compare(w.entity.ID(), e.ID()), cmp.Compare(w.entity.Generation(), e.Generation()))
	})
	if on && !found {
		s.watched = slices.Insert(s.watched, i, watch{e, s.newestTick(e)})
	} else if found && !on {
		s.watched = slices.Delete(s.watched, i, i+1)
	}
}

func (s *InterpolationSystem) newestTick(e ecs.Entity) float64 {
	newest := -2 * interp.MaxMagnitude
	if w, ok := s.store.Newest(ID(e)); ok {
		newest = w.Tick
	}
	for _, v := range s.store.Variables() {
		if _, tick, ok := v.Newest(ID(e)); ok {
			newest = max(newest, tick)
		}
	}
	return newest
}

// listUpdates lists an Updated event for each watched entity that has a newer
// waypoint or value. It polls the watched entities, so that no way of pushing
// pays for the feature.
func (s *InterpolationSystem) listUpdates() {
	kept := s.watched[:0]
	for _, w := range s.watched {
		if !s.world.Living(w.entity) {
			continue
		}
		tick := s.newestTick(w.entity)
		if tick > w.tick {
			s.timeline.list(Event{Type: Updated, Tick: tick, Entity: w.entity})
		}
		kept = append(kept, watch{w.entity, tick})
	}
	s.watched = kept
}
