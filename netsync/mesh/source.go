package mesh

import (
	"math"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// identity is what an entity keeps from worker to worker.
type identity struct {
	ID uint64 `json:"id"`
	// Epoch counts its handovers.
	Epoch  uint64 `json:"epoch"`
	Kind   string `json:"kind,omitempty"`
	Data   []byte `json:"data,omitempty"`
	Always bool   `json:"always,omitempty"`
}

// labelRoom is more than a label adds to an identity's data.
const labelRoom = 16

// label is the payload of an entity's keyframe.
func (i *identity) label() []byte {
	flags := i.Epoch << 1
	if i.Always {
		flags |= 1
	}
	return append(appendNumbers(nil, flags), i.Data...)
}

func readLabel(m *wire.Message) (identity, bool) {
	f := fieldReader{rest: m.Data}
	flags := f.number(wire.MaxID)
	ok := !f.bad && m.ID < wire.MaxID && len(f.rest) <= wire.MaxData-labelRoom
	return identity{m.ID, flags >> 1, m.Name, f.rest, flags&1 != 0}, ok
}

// keyPoints is how many waypoints put a reader in step.
const keyPoints = 3

// source is an entity that this worker simulates.
type source struct {
	identity
	entity ecs.Entity
	// revision is that of the entity's record, or 0 if this worker holds none.
	revision uint64
	pinned   bool
	// isContainer says that the entity has carried a passenger, and so needs a fine rotation.
	isContainer bool
	// retryAt is the step before which a failed handover is not tried again.
	retryAt int64

	// points are its latest waypoints, of which the last fresh are unsent.
	points []wire.Point
	fresh  int
	values []value

	// The entity has a slot in its cell's writer. keyed is true once the cell's
	// readers have been sent the entity's keyframe.
	writer *cellWriter
	slot   int
	keyed  bool
	track  wire.Track
}

// value is a variable's newest value and, if that is unsent, the one before.
type value struct {
	now, before      interp.Value
	tick, beforeTick float64
	set, fresh       bool
}

func (s *source) add(p wire.Point) {
	if n := len(s.points); n > 0 {
		p.KeepScale(&s.points[n-1])
	}
	s.points, s.fresh = append(s.points, p), s.fresh+1
}

// note takes a variable's value at a send.
func (s *source) note(index int, now interp.Value, tick, interval float64) {
	for len(s.values) <= index {
		s.values = append(s.values, value{})
	}
	v := &s.values[index]
	if v.set && v.now == now {
		return
	}
	next := value{now: now, tick: tick, beforeTick: math.NaN(), set: true, fresh: true}
	if v.set {
		next.tick = max(tick, v.tick)
		// A value that has stood still starts to move one interval before the next.
		if next.tick-interval > v.tick {
			next.before, next.beforeTick = v.now, next.tick-interval
		}
	}
	*v = next
}

// items returns what is unsent, or for a keyframe all that a new reader needs.
func (s *source) items(list []wire.Item, key bool) []wire.Item {
	list, count := list[:0], s.fresh
	if key {
		count = min(max(count, keyPoints), len(s.points))
	}
	for _, p := range s.points[len(s.points)-count:] {
		list = appendItem(list, p, true)
	}
	for i, v := range s.values {
		if v.fresh && !math.IsNaN(v.beforeTick) {
			list = setAt(list, v.beforeTick, wire.Setting{Index: i, Value: v.before})
		}
		if v.fresh || key && v.set {
			list = setAt(list, v.tick, wire.Setting{Index: i, Value: v.now})
		}
	}
	return list
}

// appendItem reuses the memory of the item that was there.
func appendItem(list []wire.Item, p wire.Point, pose bool) []wire.Item {
	list = slices.Grow(list, 1)[:len(list)+1]
	it := &list[len(list)-1]
	*it = wire.Item{Point: p, HasPose: pose, Vars: it.Vars[:0]}
	return list
}

func setAt(list []wire.Item, tick float64, setting wire.Setting) []wire.Item {
	var p wire.Point
	p.SetTick(tick)
	i := slices.IndexFunc(list, func(it wire.Item) bool { return it.Tick() == p.Tick() })
	if i < 0 {
		i, list = len(list), appendItem(list, p, false)
	}
	list[i].Vars = append(list[i].Vars, setting)
	return list
}

// sent forgets what no keyframe will need.
func (s *source) sent() {
	s.points, s.fresh = slices.Delete(s.points, 0, max(len(s.points)-keyPoints, 0)), 0
	for i := range s.values {
		s.values[i].fresh = false
	}
}
