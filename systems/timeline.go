package systems

import (
	"bytes"
	"fmt"
	"math"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/despawn"
	"github.com/driftless/driftless/interp"
)

// Limits on the timeline.
const (
	// MaxScheduled bounds the events that wait for their tick.
	MaxScheduled = 1 << 22
	// MaxPayload bounds an event's name and data together, in bytes.
	MaxPayload = 1 << 17
)

// timeline holds the events that wait for their tick, and this frame's.
type timeline struct {
	waiting eventQueue
	// events is this frame's list. Once the game has read it, whatever happens
	// before the next update goes to late, so that it is not missed.
	events, late []Event
	read         bool

	spawning  spawning
	despawned map[ecs.Entity]bool
	// removals is despawned in order, which keeps the world deterministic.
	removals []ecs.Entity
}

// Schedule lists an event in the first frame whose render tick is at or past its
// tick. Events of one tick keep their order. It copies Data.
//
// To spawn on the timeline, make an entity with only an InterpolationComponent,
// add its waypoints and schedule [Spawned]. If its container has not arrived by
// then, the event waits until it has. To despawn, schedule [Despawned].
func (s *InterpolationSystem) Schedule(event Event) error {
	s.ready()
	switch {
	case !(math.Abs(event.Tick) <= interp.MaxMagnitude):
		return fmt.Errorf("%v event: tick is %v: it must be finite and within ±%g", event.Type, event.Tick, interp.MaxMagnitude)
	case len(event.Name)+len(event.Data) > MaxPayload:
		return fmt.Errorf("%v event: its name and data have %d bytes: the limit is %d", event.Type, len(event.Name)+len(event.Data), MaxPayload)
	case len(s.timeline.waiting.heap) >= MaxScheduled:
		return fmt.Errorf("%v event: %d events are waiting already: step the world", event.Type, MaxScheduled)
	}
	if event.Type == Despawned && s.living(event.Entity) {
		despawn.Announce(s.store, ID(event.Entity))
	}
	event.Data = bytes.Clone(event.Data)
	s.timeline.waiting.add(event)
	return nil
}

// Events returns what has happened in this frame, in order. The next update
// reuses the slice.
func (s *InterpolationSystem) Events() []Event {
	s.timeline.read = true
	return s.timeline.events
}

func (t *timeline) list(event Event) {
	if t.read {
		t.late = append(t.late, event)
	} else {
		t.events = append(t.events, event)
	}
}

func (s *InterpolationSystem) fault(e ecs.Entity, err error) {
	s.timeline.list(Event{Type: Faulted, Tick: s.renderTick, Entity: e, Err: err})
}

// beginFrame starts a new list, and removes what the last frame despawned.
func (s *InterpolationSystem) beginFrame() {
	t := &s.timeline
	clear(t.events)
	t.events, t.late = t.late, t.events[:0]
	t.read = false
	for _, e := range t.removals {
		if s.world.Living(e) {
			s.world.RemoveEntity(e)
		}
	}
	t.removals = t.removals[:0]
	clear(t.despawned)
}

func (s *InterpolationSystem) runTimeline() {
	t := &s.timeline
	for t.waiting.due(s.renderTick) {
		event := t.waiting.take()
		switch {
		case event.Type == Spawned && s.living(event.Entity):
			s.beginSpawn(event)
		case event.Type == Despawned && s.living(event.Entity):
			s.despawn(event.Entity, event.Tick)
		}
		t.events = append(t.events, event)
	}
}

// hitch is the most seconds by which the last frame may fall short of a
// container's despawn for its passengers to stay where that frame drew them.
// After a longer gap they stay where they were at the despawn.
const hitch = 0.1

// clearAtDespawn takes an entity that despawns at a tick out of the store.
func (s *InterpolationSystem) clearAtDespawn(e ecs.Entity, tick float64) {
	id := ID(e)
	if tick-s.drawnAt > hitch*s.store.Config().TickRate && s.store.Carries(id) {
		s.noteContainer(id, tick)
		despawn.Add(s.store, id, tick)
	} else {
		s.store.Clear(id)
	}
}

func (s *InterpolationSystem) despawn(e ecs.Entity, tick float64) {
	t, w := &s.timeline, &s.world
	s.clearAtDespawn(e, tick)
	if state := w.Interpolated(e); state != nil {
		state.State = interp.Hidden
	}
	for _, id := range [...]ecs.ID{w.TransformID, w.ContainerID} {
		if w.Has(e, id) {
			w.Remove(e, id)
		}
	}
	if t.despawned == nil {
		t.despawned = map[ecs.Entity]bool{}
	}
	t.despawned[e] = true
	t.removals = append(t.removals, e)
}
