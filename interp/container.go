package interp

import (
	"iter"
	"math"
)

// frame is what an update works out for a container before it draws anything,
// so that every passenger lands under this update's pose in any order of rows.
type frame struct {
	// world is absolute.
	world      rigid
	generation uint32
	// depth counts the containers around this one. It is unplaced if the container
	// has no pose in the world.
	depth int8
	// notStarted says that the render tick is before the container's first
	// waypoint, so its passengers are hidden.
	notStarted bool
	// listed says that Store.containers has the index.
	listed bool

	local  rigid
	parent ID
	// behind counts the records kept as history, and trimAt is the render tick
	// at which the oldest of them is due to go.
	behind int32
	trimAt float64
	// end is the tick of a despawn that this update carries out, or else infinite.
	end float64
	row rowPlace
}

// rowPlace is the row that a container was last written to.
type rowPlace struct {
	column, row int32
	// inWorld says that it was written as riding in nothing.
	inWorld bool
}

const unplaced = -1

// Containers yields every entity that a waypoint has named as its container. The
// loop may push and clear.
func (s *Store) Containers() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for i := 0; i < len(s.containers); i++ {
			index := s.containers[i]
			if t := &s.tracks[index]; t.is(carries) && !yield(ID{index, t.generation}) {
				return
			}
		}
	}
}

// Carries says whether a waypoint has named the entity as its container.
func (s *Store) Carries(id ID) bool {
	t := s.find(id)
	return t != nil && t.is(carries)
}

// Note gives the pose of a container that the game moves itself. Call it before
// each update, with that update's render tick. It is [Store.Push], except that
// it first drops any waypoints for later ticks.
func (s *Store) Note(id ID, w *Waypoint) error {
	if t := s.find(id); t != nil {
		s.leaveCohort(t)
	}
	if t := s.withWaypoints(id); t != nil && t.newestTick > w.Tick && w.Validate() == nil {
		for t.to != 0 && t.newestTick > w.Tick {
			s.unlink(t, t.newest)
		}
		if t.newestTick > w.Tick {
			s.keepBehind(id.Index, t, 0)
			s.log.at(t.from).tick = w.Tick
			t.newestTick = w.Tick
		}
	}
	return s.Push(id, w)
}

// carry makes an entity a container, which keeps a second of its poses.
func (s *Store) carry(id ID) {
	t := s.claim(id)
	if t.is(carries) {
		return
	}
	s.leaveCohort(t)
	t.flags |= carries
	t.invalidate()
	f := s.frames.ensure(id.Index)
	if !f.listed {
		s.containers = append(s.containers, id.Index)
	}
	*f = frame{generation: id.Generation, depth: unplaced, listed: true, trimAt: math.Inf(-1), end: math.Inf(1)}
}

// frameOf returns the pose to place a container's passengers under, or nil.
func (s *Store) frameOf(container ID) *frame {
	if f := s.frames.at(container.Index); f.places(container) {
		return f
	}
	return nil
}

func (f *frame) places(container ID) bool {
	return f.generation == container.Generation && uint8(f.depth) < MaxDepth && !f.notStarted
}

// drawContainers works out every container's frame, and writes the rows that it can while that is in the cache.
func (s *Store) drawContainers(columns []Columns) {
	listed, nested := s.containers[:0], false
	s.overdue, s.leaning = s.overdue[:0], s.leaning[:0]
	var scratch segment
	for _, index := range s.containers {
		t, f := &s.tracks[index], s.frames.at(index)
		f.depth = unplaced
		f.listed = t.is(carries)
		if !f.listed {
			continue
		}
		listed = append(listed, index)
		if t.head == 0 {
			continue
		}
		g := s.workspace(index, t, &scratch)
		if !t.planned() || s.tick >= g.until {
			s.advance(index, t, g)
			s.remember(index, t, g)
		}
		if t.is(rides) && t.is(cached) && g.until == justAfter(s.tick) {
			s.leaning = append(s.leaning, index)
		} else {
			s.setFrame(index, t, g)
			s.writeContainer(columns, ID{index, t.generation}, f, g)
			nested = nested || g.container != ID{}
		}
		if f.behind > MaxWaypoints || t.head != t.from && s.tick >= f.trimAt {
			s.overdue = append(s.overdue, index)
		}
	}
	s.containers = listed
	// A container that settles its crossing changes its past, on which another's
	// segment may have been planned just before.
	for _, index := range s.leaning {
		t, g := &s.tracks[index], s.segments.at(index)
		p := s.newPlanner()
		p.plan(t, s.seek(t, s.tick), s.tick, g)
		s.setFrame(index, t, g)
		nested = nested || g.container != ID{}
	}
	if nested {
		for _, index := range s.containers {
			s.nest(s.frames.at(index))
		}
	}
}

// setFrame gives a container its pose from segment g, as if it were in the world.
func (s *Store) setFrame(index uint32, t *track, g *segment) {
	f := s.frames.at(index)
	position, rotation := s.display(index, t, g)
	rotation = rotation.renormalised()
	f.local.position, f.local.rotation = position, rotation
	f.parent = g.container
	f.world.position, f.world.rotation = position, rotation
	f.depth = 0
	f.notStarted = !t.is(started)
}

// nest turns a frame's world pose from local to absolute, through the containers
// around it. nest reads only their local poses, so frames can be taken in any
// order. A cycle shows up as nesting that is too deep.
func (s *Store) nest(f *frame) {
	for parent := f.parent; parent != (ID{}) && f.depth != unplaced; {
		t := s.withWaypoints(parent)
		if t == nil || !t.is(carries) || !t.is(started) || f.depth == MaxDepth {
			f.depth = unplaced
			return
		}
		outer := s.frames.at(parent.Index)
		f.world.position, f.world.rotation = outer.local.place(f.world.position, f.world.rotation)
		parent = outer.parent
		f.depth++
	}
}

// trimHistory releases the containers' records that no crossing can need. It runs as
// the next update begins, so that the crossings within a long frame still find the
// records that they need, and so that Sample finds what the last update did.
func (s *Store) trimHistory() {
	// lead is how many records the curve needs up to the start of the oldest
	// segment that must be kept.
	lead := 1
	if s.config.Curve == Smooth {
		lead = 2
	}
	for _, index := range s.overdue {
		t, f := &s.tracks[index], s.frames.at(index)
		for t.is(carries) && t.head != t.from && (s.tick >= f.trimAt || f.behind > MaxWaypoints) {
			r := t.head
			for n := 0; n <= lead && r != t.from; n++ {
				r = s.log.at(r).next
			}
			f.trimAt = s.log.at(r).tick + s.rules.history
			if f.behind <= MaxWaypoints && (s.tick < f.trimAt || r == t.from && int(f.behind) <= lead) {
				break
			}
			s.dropHead(index, t)
		}
	}
}
