package systems

import (
	"bytes"
	"fmt"
	"math"
	"slices"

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
	// dropping says that events has entries that are marked for removal.
	dropping bool

	spawning   spawning
	despawning despawning
}

// Schedule lists an event in the first frame whose render tick is at or past its
// tick. Events of one tick keep their order. It copies Data.
//
// To spawn on the timeline, make an entity with only an InterpolationComponent,
// add its waypoints and schedule [Spawned]. If its container has not arrived by
// then, the event waits until it has. To despawn, schedule [Despawned], which
// comes a frame late if the entity's spawn or an event about it is in its frame.
func (s *InterpolationSystem) Schedule(event Event) error {
	s.ready()
	switch {
	case !(math.Abs(event.Tick) <= interp.MaxMagnitude):
		return fmt.Errorf("%v event: tick is %v: it must be finite and within ±%g", event.Type, event.Tick, interp.MaxMagnitude)
	case len(event.Name)+len(event.Data) > MaxPayload:
		return fmt.Errorf("%v event: its name and data have %d bytes: the limit is %d", event.Type, len(event.Name)+len(event.Data), MaxPayload)
	case s.foreign(event.Entity):
		return fmt.Errorf("%v event: %w", event.Type, s.deadError(event.Entity))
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
	s.noticeReset()
	s.timeline.read = true
	return s.timeline.events
}

// takeScheduled removes the events that wait for their ticks, and returns them in order.
func (s *InterpolationSystem) takeScheduled() (events []Event) {
	for waiting := &s.timeline.waiting; len(waiting.heap) > 0; {
		events = append(events, waiting.take())
	}
	return events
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

// dropped marks an entry of the list for removal.
const dropped EventType = 0xff

// drop marks an event of this frame, and leaves the others' indexes as they are
// until the frame ends.
func (t *timeline) drop(place int) {
	t.events[place].Type = dropped
	t.dropping = true
}

// beginFrame starts a new list.
func (t *timeline) beginFrame() {
	clear(t.events)
	t.events, t.late = t.late, t.events[:0]
	t.read = false
}

func (t *timeline) endFrame() {
	if t.dropping {
		t.events = slices.DeleteFunc(t.events, func(e Event) bool { return e.Type == dropped })
		t.dropping = false
	}
}

// runTimeline lists the events that are due.
func (s *InterpolationSystem) runTimeline() {
	t := &s.timeline
	first, despawns := len(t.events), false
	for t.waiting.due(s.renderTick) {
		event := t.waiting.take()
		switch e := event.Entity; {
		case event.Type == Spawned && s.living(e):
			s.beginSpawn(event)
		case event.Type == Despawned && !t.despawning.is(e, staying):
			continue // an entity despawns once
		case event.Type == Despawned && s.living(e):
			t.despawning.set(e, due, event.Tick)
			despawns = true
		}
		t.events = append(t.events, event)
	}
	if despawns {
		s.beginDespawns(first)
	}
}
