package systems

// A despawn takes an entity's Transform away. But a frame that lists the entity's
// spawn, or an event about it, promises the game a pose, and a long frame or a short
// life puts both in one. So that frame is the entity's last frame:
//
//  1. The entity is sampled at the tick of its despawn, and leaves the store as any
//     other does, so its passengers stay behind and no waypoint can move it.
//  2. After the store has drawn, the entity is given that pose and those values.
//  3. The next frame begins by listing the despawn.
//
// If the frame also spawns another entity with the same network id, the despawn is
// listed in its place, since a game that files entities by id needs that order.

import (
	"math"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/despawn"
	"github.com/driftless/driftless/internal/lifetime"
	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/interp"
)

// despawning holds the entities whose despawn tick has come, until they are removed.
type despawning struct {
	fates map[ecs.Entity]fate
	// fated has their indexes, which spares all other entities the map.
	fated sparse.Set[int32]
	// removals are the entities whose despawns have been listed, in order, which
	// keeps the world deterministic.
	removals []ecs.Entity
	// last are the entities in their last frame, and values their variables.
	last   []lastFrame
	values []lastValue
}

type fate struct {
	stage despawnStage
	tick  float64
}

type despawnStage uint8

const (
	staying despawnStage = iota // it is not in fates
	due                         // this frame has passed its despawn
	ending                      // it is in its last frame
	gone                        // it has lost its Transform
)

type lastFrame struct {
	event Event
	// place is the event's index in this frame's list, or withheld.
	place  int
	sample interp.Sample
}

type lastValue struct {
	variable *interp.Variable
	id       interp.ID
	value    interp.Value
}

// mayHold is false for nearly every entity that is staying, and is cheap.
func (d *despawning) mayHold(e ecs.Entity) bool {
	return len(d.fates) > 0 && d.fated.Has(int32(e.ID()))
}

func (d *despawning) is(e ecs.Entity, stage despawnStage) bool {
	if !d.mayHold(e) {
		return stage == staying
	}
	return d.fates[e].stage == stage
}

func (d *despawning) set(e ecs.Entity, stage despawnStage, tick float64) {
	if d.fates == nil {
		d.fates = map[ecs.Entity]fate{}
	}
	d.fates[e] = fate{stage, tick}
	d.fated.Add(int32(e.ID()))
}

// endOf returns the tick of a despawn that has come, or else infinity.
func (d *despawning) endOf(id interp.ID) float64 {
	if f, ok := d.fates[Entity(id)]; ok {
		return f.tick
	}
	return math.Inf(1)
}

// finishDespawns begins a frame. It removes the entities whose despawns the last
// frame listed, and lists those that it put off.
func (s *InterpolationSystem) finishDespawns() {
	t, d := &s.timeline, &s.timeline.despawning
	for _, e := range d.removals {
		if s.world.Living(e) {
			s.world.RemoveEntity(e)
		}
	}
	d.removals = d.removals[:0]
	for e := range d.fates {
		d.fated.Remove(int32(e.ID()))
	}
	clear(d.fates)
	for i := range d.last {
		event := d.last[i].event
		if s.world.Living(event.Entity) {
			s.store.Clear(ID(event.Entity))
			s.strip(event.Entity)
			s.markGone(event.Entity)
		}
		t.events = append(t.events, event)
	}
	clear(d.last)
	d.last = d.last[:0]
}

// beginDespawns deals with the despawns that are due, which are in this frame's
// list from an index on.
func (s *InterpolationSystem) beginDespawns(from int) {
	t, d := &s.timeline, &s.timeline.despawning
	namedIDs := s.markEndings(from)
	for i := from; i < len(t.events); i++ {
		event := &t.events[i]
		e := event.Entity
		if event.Type != Despawned || !s.living(e) {
			continue
		}
		// A spawn that waited for its container is listed as soon as it has a pose.
		waited := t.spawning.has[e] && s.store.Has(ID(e))
		if (d.is(e, ending) || namedIDs[event.ID] || waited) && s.sampleEnd(event, i) {
			d.set(e, ending, event.Tick)
			s.leaveStore(e, event.Tick)
			continue
		}
		s.leaveStore(e, event.Tick)
		s.strip(e)
		s.markGone(e)
	}
	s.putOffDespawns(from)
}

// markEndings marks the despawning entities that this frame spawns or has an event
// about. It returns the network ids of the events that name no entity.
func (s *InterpolationSystem) markEndings(from int) (namedIDs map[uint64]bool) {
	d := &s.timeline.despawning
	for _, event := range s.timeline.events[from:] {
		switch {
		case event.Type != Spawned && event.Type != Emitted:
		case d.is(event.Entity, due):
			d.set(event.Entity, ending, d.fates[event.Entity].tick)
		case event.Entity.IsZero() && event.ID != 0:
			if namedIDs == nil {
				namedIDs = map[uint64]bool{}
			}
			namedIDs[event.ID] = true
		}
	}
	return namedIDs
}

// sampleEnd keeps an entity's pose and values at its despawn, for its last frame.
// It fails for an entity that has waypoints and cannot be placed.
func (s *InterpolationSystem) sampleEnd(event *Event, place int) bool {
	d, id := &s.timeline.despawning, ID(event.Entity)
	last := lastFrame{event: *event, place: place}
	if s.world.Interpolated(event.Entity) != nil && s.store.Has(id) {
		_ = s.store.SetMaxExtrapolation(id, interp.Off) // the store has the id
		last.sample = lifetime.Sample(s.store, id, event.Tick, d.endOf)
		if last.sample.State == interp.Hidden {
			return false
		}
	}
	d.last = append(d.last, last)
	for _, v := range s.store.Variables() {
		if value, ok := v.Sample(id, event.Tick); ok {
			d.values = append(d.values, lastValue{v, id, value})
		}
	}
	return true
}

// leaveStore takes an entity out of the store. A container goes in the store's
// next update, which leaves its passengers where they are at the tick.
func (s *InterpolationSystem) leaveStore(e ecs.Entity, tick float64) {
	id := ID(e)
	if s.store.Carries(id) {
		s.noteContainer(id, tick)
		despawn.Add(s.store, id, tick)
	} else {
		s.store.Clear(id)
	}
}

// putOffDespawns takes the despawns of the entities in their last frame off this
// frame's list, except where a later spawn has the same network id.
func (s *InterpolationSystem) putOffDespawns(from int) {
	t, last := &s.timeline, s.timeline.despawning.last
	if len(last) == 0 {
		return
	}
	spawnedAt := map[uint64]int{}
	for i := max(from, last[0].place); i < len(t.events); i++ {
		if event := &t.events[i]; event.Type == Spawned && event.ID != 0 {
			spawnedAt[event.ID] = i
		}
	}
	for i := range last {
		if spawnedAt[last[i].event.ID] <= last[i].place {
			t.drop(last[i].place)
			last[i].place = withheld
		}
	}
}

// drawLastFrames follows the store's update, and gives the entities in their last
// frame their poses and values.
func (s *InterpolationSystem) drawLastFrames() {
	d := &s.timeline.despawning
	for _, v := range d.values {
		_ = v.variable.Set(v.id, s.renderTick, v.value) // it came from that variable
	}
	clear(d.values)
	d.values = d.values[:0]

	kept := d.last[:0]
	for _, last := range d.last {
		e := last.event.Entity
		if last.sample.State != interp.Hidden {
			s.drawLastFrame(e, &last.sample)
		}
		if last.place == withheld {
			kept = append(kept, last)
		} else {
			d.removals = append(d.removals, e)
		}
	}
	clear(d.last[len(kept):])
	d.last = kept
}

func (s *InterpolationSystem) drawLastFrame(e ecs.Entity, sample *interp.Sample) {
	transform, aboard := sample.Transform, components.Container{}
	// A passenger stays under this frame's pose of a container that lives on.
	if hull, ok := s.hullPose(sample.Container); ok {
		pose := hull.Place(sample.Local)
		transform.Position, transform.Rotation = pose.Position, pose.Rotation
		aboard = components.Container{Entity: Entity(sample.Container), Local: sample.Local}
	}
	switch {
	case s.world.Transform(e) != nil:
		s.writeDrawn(e, &transform, &aboard, sample.State)
	case s.timeline.spawning.has[e]:
		s.addTransform(e, &transform, &aboard, sample.State)
	}
}

// hullPose returns where this frame draws a container that has not despawned.
func (s *InterpolationSystem) hullPose(container interp.ID) (interp.Pose, bool) {
	e := Entity(container)
	if !s.stays(e) {
		return interp.Pose{}, false
	}
	if pose, err := s.worldPose(e, ecs.Entity{}, 0); err == nil {
		return pose, true
	}
	sample := s.store.Sample(container, s.renderTick) // it spawns in this frame
	return sample.Transform.Pose(), sample.State != interp.Hidden
}

// strip takes away the components that say where an entity is.
func (s *InterpolationSystem) strip(e ecs.Entity) {
	w := &s.world
	if state := w.Interpolated(e); state != nil {
		state.State = interp.Hidden
	}
	for _, id := range [...]ecs.ID{w.TransformID, w.ContainerID} {
		if w.Has(e, id) {
			w.Remove(e, id)
		}
	}
}

func (s *InterpolationSystem) markGone(e ecs.Entity) {
	d := &s.timeline.despawning
	d.set(e, gone, d.fates[e].tick)
	d.removals = append(d.removals, e)
}
