package interp

import (
	"errors"
	"fmt"
)

// The ways in which containers can be nested wrongly.
var (
	ErrCycle   = errors.New("its containers form a cycle")
	ErrTooDeep = fmt.Errorf("it is inside more than %d containers", MaxDepth)
)

// Fault says why an entity is hidden, or is not where [Store.Constrain] put it.
type Fault struct {
	ID ID
	// Err is [ErrCycle] or [ErrTooDeep], or names what is wrong with the pose.
	Err error
}

// Faults returns the entities that the last update found at fault and the
// one before did not. The next update reuses the slice.
func (s *Store) Faults() []Fault { return s.faults.fresh }

type faults struct {
	fresh []Fault
	// seen holds the update in which each standing fault was last found.
	seen   map[ID]uint64
	update uint64
}

func (f *faults) begin() {
	for id, update := range f.seen {
		if update != f.update {
			delete(f.seen, id)
		}
	}
	f.fresh = f.fresh[:0]
	f.update++
}

func (f *faults) forget(id ID) { delete(f.seen, id) }

func (f *faults) note(id ID, err error) {
	if _, standing := f.seen[id]; !standing {
		f.fresh = append(f.fresh, Fault{id, err})
	}
	if f.seen == nil {
		f.seen = map[ID]uint64{}
	}
	f.seen[id] = f.update
}

// whyUnplaced says why a passenger of a container cannot be placed at the last
// update's tick. It returns the container that has not arrived, or the fault.
func (s *Store) whyUnplaced(container ID) (missing ID, err error) {
	var path [MaxDepth]ID
	for depth := 0; container != (ID{}); depth++ {
		for _, earlier := range path[:depth] {
			if earlier == container {
				return ID{}, ErrCycle
			}
		}
		if depth == MaxDepth {
			return ID{}, ErrTooDeep
		}
		t := s.withWaypoints(container)
		if t == nil || !t.is(started) {
			return container, nil
		}
		path[depth] = container
		container = s.log.at(t.from).container()
	}
	return ID{}, nil
}
