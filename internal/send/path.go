package send

import (
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// This file reads from the log the very points that a client had at one of its snapshots.

// Keep has the sender keep the past for at least some ticks, however far a rewind reaches.
func (s *Sender) Keep(history timeline.Ticks) { s.history = max(s.history, history) }

// Kind returns what an entity was spawned as.
func (t *Entities) Kind(i Index) string { return t.list[i].label.kind }

// Path is one life of an entity, as a client had it. It is valid until the next is read.
type Path struct {
	Kind string
	// End is the tick of its despawn, or Forever if the client knew of none.
	End timeline.Tick
	// Partial says that the log no longer keeps some of the points from which the client draws, as after a long gap.
	Partial bool
	points  []delivery
}

// Len returns how many points it has.
func (p *Path) Len() int { return len(p.points) }

// Point returns one of them. They are in the order of their ticks.
func (p *Path) Point(n int) *wire.Point { return &p.points[n].Point }

// Path returns the life that an id meant at a tick, to a client whose newest snapshot was horizon.
// It has the points that shape it from the tick from on.
func (r *Reader) Path(id uint64, tick, from timeline.Tick, horizon timeline.Present) (Path, bool) {
	l, ok := r.lifeNamed(id, tick, horizon)
	if !ok {
		return Path{}, false
	}
	// The despawn is in the next snapshot after lastIn, as is any last keyframe.
	if horizon <= l.lastIn {
		l.Until = timeline.Forever
	}
	l.supply.endAt(horizon)
	return r.readPath(&l, from), true
}

// WholePath is [Reader.Path] with every point of an entity in the client's sight, whatever it was sent.
func (r *Reader) WholePath(id uint64, from timeline.Tick) (Path, bool) {
	i := r.sender.Entities.Find(id)
	if !r.Slots.Has(i) {
		return Path{}, false
	}
	l := life{notBefore: timeline.Never}
	l.entity, l.Until, l.supply = i, timeline.Forever, supply{group: r.sender.FullRate(), until: everything}
	return r.readPath(&l, from), true
}

func (r *Reader) readPath(l *life, from timeline.Tick) Path {
	w := &r.sender.rewinder.window
	w.from, w.until, w.before = from, timeline.Forever, keyframeDepth
	w.read(l.entity, l.supply, &r.keyframes, l.notBefore)
	return Path{Kind: r.sender.Entities.Kind(l.entity), End: l.Until, Partial: w.partial(&r.keyframes), points: w.points}
}

// lifeNamed is [Reader.lifeAt] for an id, which several entities may have had in turn.
func (r *Reader) lifeNamed(id uint64, tick timeline.Tick, horizon timeline.Present) (life, bool) {
	entities := &r.sender.Entities
	holder := entities.byID[id]
	n, inSight := r.Slots.slotOf[holder]
	if !inSight || tick < max(entities.IDFreeFrom(holder), r.Slots.slots[n].shownFrom) {
		first := timeline.Forever
		for _, d := range r.departed.all() {
			if d.id == id && d.Until < first && (tick < d.Until || horizon <= d.lastIn) {
				holder, first = entities.resolve(id, d.entity), d.Until
			}
		}
	}
	if holder == None {
		return life{}, false
	}
	return r.lifeAt(holder, tick, horizon)
}

// IDs appends those of the entities of a kind, or with "" of any, that the client sees or lately saw.
func (r *Reader) IDs(ids []uint64, kind string) []uint64 {
	entities := &r.sender.Entities
	for _, i := range r.Slots.entities {
		if i != None && (kind == "" || entities.Kind(i) == kind) {
			ids = append(ids, entities.ID(i))
		}
	}
	for _, d := range r.departed.list {
		if entities.resolve(d.id, d.entity) != None && (kind == "" || entities.Kind(d.entity) == kind) {
			ids = append(ids, d.id)
		}
	}
	return ids
}

// PoseAt returns an entity's pose at a tick, on the line through its two points around that or
// nearest to it, and its container.
func (s *Sender) PoseAt(i Index, tick timeline.Tick) (pose interp.Pose, container Index) {
	var later Entry
	s.Log.Newest(i, &later)
	earlier := later
	for s.Log.back(&earlier) && earlier.At() > tick {
		later = earlier
	}
	var from, to wire.Message
	s.precision.Restore(&earlier.Point, &from)
	s.precision.Restore(&later.Point, &to)
	pose = interp.Pose{Position: to.Pose.Position, Rotation: to.Pose.Rotation}
	still := later.Has(interp.Teleport) || later.Has(interp.Rest) && tick >= later.At() || earlier.Has(interp.Rest)
	if !still && from.Container == to.Container && from.Tick < to.Tick {
		past := (float64(tick) - to.Tick) / (to.Tick - from.Tick)
		if from.Pose.Rotation.Dot(pose.Rotation) < 0 {
			from.Pose.Rotation = from.Pose.Rotation.Scale(-1)
		}
		pose.Position = pose.Position.Add(pose.Position.Sub(from.Pose.Position).Mul(past))
		pose.Rotation = pose.Rotation.Add(pose.Rotation.Sub(from.Pose.Rotation).Scale(past)).Normalize()
	}
	return pose, s.Entities.resolve(later.Container, later.Carrier)
}
