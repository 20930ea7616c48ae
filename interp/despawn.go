package interp

// One long frame can pass the despawns of many containers, each at its own tick.
// The passengers of each must stay where they were at that tick, which no update
// draws. So an update that has containers in its despawn queue:
//
//  1. lists every container's passengers, in one pass over the tracks;
//  2. takes the despawns in the order of their ticks, and moves only that
//     container's passengers on to the tick, where it detaches them;
//  3. draws the frame, and clears the containers.

import (
	"iter"
	"math"

	"github.com/driftless/driftless/internal/despawn"
)

// despawnQueue is an alias so that Store can embed it as an unexported field.
type despawnQueue = despawn.Queue[ID]

// passengerIndex lists, for each container, the entities that name it in a
// waypoint that is not yet consumed. It is valid within one update.
type passengerIndex struct {
	// lists is by the container's index.
	lists []passengerList
	// nodes holds every list's nodes. Node 0 ends a list.
	nodes []passengerNode
}

type passengerList struct {
	first uint32
	// visit numbers the last despawn that has walked the list, from 1.
	visit uint32
}

type passengerNode struct{ index, next uint32 }

func (s *Store) indexPassengers() {
	x := &s.passengers
	x.lists = append(x.lists[:0], make([]passengerList, len(s.tracks))...)
	x.nodes = append(x.nodes[:0], passengerNode{})
	for i := range s.tracks {
		t := &s.tracks[i]
		if !t.is(rides) {
			continue
		}
		for r := t.from; r != 0; r = s.log.at(r).next {
			container := s.log.at(r).container()
			if !s.Carries(container) {
				continue
			}
			if list := &x.lists[container.Index]; x.nodes[list.first].index != uint32(i) {
				x.nodes = append(x.nodes, passengerNode{uint32(i), list.first})
				list.first = uint32(len(x.nodes) - 1)
			}
		}
	}
}

// detachAtDespawns leaves the passengers of each container where they were at
// its despawn. The containers must be in the order of their ticks, since an
// earlier despawn changes the path of a container that was aboard.
func (s *Store) detachAtDespawns(containers []despawn.Container[ID]) {
	for _, c := range containers {
		if s.Carries(c.ID) {
			s.frames.at(c.ID.Index).end = c.Tick
		}
	}
	s.disembark(func(container ID) bool {
		return !math.IsInf(s.frames.at(container.Index).end, 1) || s.tracks[container.Index].is(rides)
	})
	s.indexPassengers()
	for n, c := range containers {
		tick := min(max(c.Tick, s.last, -MaxMagnitude), s.tick)
		var pose chain
		if !s.Carries(c.ID) || !s.Has(c.ID) || !s.locate(c.ID, tick, &pose) {
			s.Clear(c.ID) // there is no pose to leave its passengers at
			continue
		}
		s.popPassengers(c.ID, tick, uint32(n+1))
		gone := func(id ID) bool { return id == c.ID }
		for index, t := range s.passengersOf(c.ID) {
			p := s.newPlanner()
			var g segment
			p.plan(t, s.seek(t, tick), tick, &g)
			position, rotation := g.at(tick)
			s.detach(index, t, tick, &shown{rigid{position, rotation}, g.container}, gone)
		}
	}
}

// popPassengers pops a container's passengers up to a tick, and theirs in turn.
// It settles their crossings, which need the containers' paths as they are
// before anything is detached.
func (s *Store) popPassengers(container ID, tick float64, visit uint32) {
	list := &s.passengers.lists[container.Index]
	if list.visit == visit {
		return
	}
	list.visit = visit
	for index, t := range s.passengersOf(container) {
		// Its own passengers come first, since settling changes the way that they set off on.
		if t.is(carries) && s.isInOrEntering(t, container, tick) {
			s.popPassengers(ID{index, t.generation}, tick, visit)
		}
		s.popUndrawnTo(index, t, tick)
		t.forgetShown()
	}
}

// isInOrEntering reports whether either end of a track's segment at a tick is in a container.
func (s *Store) isInOrEntering(t *track, container ID, tick float64) bool {
	a := s.log.at(s.seek(t, tick))
	return a.container() == container || a.next != 0 && s.log.at(a.next).container() == container
}

// passengersOf yields the index and the track of a container's passengers.
func (s *Store) passengersOf(container ID) iter.Seq2[uint32, *track] {
	return func(yield func(uint32, *track) bool) {
		x := &s.passengers
		for n := x.lists[container.Index].first; n != 0; n = x.nodes[n].next {
			index := x.nodes[n].index
			if t := &s.tracks[index]; t.head != 0 && !yield(index, t) {
				return
			}
		}
	}
}
