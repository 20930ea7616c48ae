package receive

import (
	"fmt"
	"math"

	"github.com/driftless/driftless/ecs"
)

// life is one use of a network id. Despawns cut an id's timeline into lives, so
// a message finds its entity by its tick, in whatever order it comes.
type life struct {
	id uint64
	// entity is zero until a waypoint is for this life or names it as container.
	entity ecs.Entity
	// The life runs from its earliest waypoint up to its despawn. Each is +Inf
	// until it is known.
	start, end float64
	earlier    *life
	stage      stage
	owned      bool
	predicted  bool
	// ownedIndex is the life's place in Receiver.owned, if it is listed there.
	ownedIndex int
	// shortcutKey is where the shortcut has the life, if it does.
	shortcutKey uint64

	kind string
	data []byte // kept until the spawn is listed

	// keptData and ownedPose are what a reset of the world would otherwise lose, and
	// respawning says that the spawn is to be listed again after one.
	keptData   []byte
	ownedPose  *ownedPose
	respawning bool

	// aboard is the container of the last waypoint.
	aboard *life
	// waiting are the passengers of a container that has not arrived.
	waiting map[*life]struct{}
	// orphans are waypoints that named this container after its despawn.
	orphans    []orphan
	components []*componentTrack
}

type stage uint8

const (
	awaited   stage = iota // no waypoint yet
	scheduled              // its spawn is on the timeline
	shown                  // its spawn has been listed
	gone                   // its despawn has been listed; kept to turn away late waypoints
	forgotten
)

// lives finds a life by its network id or by its entity.
type lives struct {
	byID         map[uint64]*life // each id's latest
	byIndex      []*life
	count, limit int
	// closing are the lives that the sweep may come to forget.
	closing []*life
}

// maxLives bounds the lives of one id, which are searched one by one.
const maxLives = 4096

// at returns the first life of the id that ends after the tick.
func (s *lives) at(id uint64, tick float64) (found *life) {
	for l := s.byID[id]; l != nil && tick < l.end; l = l.earlier {
		found = l
	}
	return found
}

func (s *lives) of(e ecs.Entity) *life {
	if i := int(e.ID()); i < len(s.byIndex) && s.byIndex[i] != nil && s.byIndex[i].entity == e {
		return s.byIndex[i]
	}
	return nil
}

// room checks that the id can have another life.
func (s *lives) room(id uint64, more int) error {
	if s.count+more > s.limit {
		return fmt.Errorf("there are %d entities already, which is the most", s.limit)
	}
	count := 0
	for l := s.byID[id]; l != nil; l = l.earlier {
		count++
	}
	if count >= maxLives {
		return fmt.Errorf("id %d has been despawned %d times within the buffer, which is the most", id, maxLives)
	}
	return nil
}

// add puts a new life among the id's others, in the order of their ends.
func (s *lives) add(id uint64, end float64) *life {
	l := &life{id: id, start: math.Inf(1), end: end, earlier: s.byID[id]}
	if later := s.at(id, end); later != nil {
		l.earlier, later.earlier = later.earlier, l
	} else {
		s.byID[id] = l
	}
	s.count++
	return l
}

func (s *lives) bind(l *life, e ecs.Entity) {
	for int(e.ID()) >= len(s.byIndex) {
		s.byIndex = append(s.byIndex, nil)
	}
	l.entity = e
	s.byIndex[e.ID()] = l
}

// remove forgets a life. The life keeps its id, entity and end, because a
// passenger may still point to it.
func (s *lives) remove(l *life) {
	if later := s.byID[l.id]; later != l {
		for later.earlier != l {
			later = later.earlier
		}
		later.earlier = l.earlier
	} else if l.earlier != nil {
		s.byID[l.id] = l.earlier
	} else {
		delete(s.byID, l.id)
	}
	if s.of(l.entity) == l {
		s.byIndex[l.entity.ID()] = nil
	}
	*l = life{id: l.id, entity: l.entity, end: l.end, stage: forgotten}
	s.count--
}
