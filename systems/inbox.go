package systems

import (
	"errors"
	"fmt"
	"sync"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
)

// ErrInboxFull says that the world is not being stepped fast enough for what
// arrives.
var ErrInboxFull = errors.New("the inbox is full: step the world, or give the inbox more room")

// Inbox takes waypoints from any goroutine. The next update adds them. A reset of the
// world empties it, so stop sending for the old entities before that.
type Inbox struct {
	mutex    sync.Mutex
	capacity int
	filling  []queuedWaypoint
	// drained is the other buffer, which only the world's goroutine touches.
	drained []queuedWaypoint
}

type queuedWaypoint struct {
	entity   ecs.Entity
	waypoint interp.Waypoint
}

// Inbox returns the system's inbox, and gives it room for that many waypoints
// between two updates. It panics if the capacity is not positive.
func (s *InterpolationSystem) Inbox(capacity int) *Inbox {
	if capacity <= 0 {
		panic(fmt.Sprintf("systems: inbox capacity is %d: pass the most waypoints that may wait for a frame", capacity))
	}
	s.inbox.mutex.Lock()
	defer s.inbox.mutex.Unlock()
	s.inbox.capacity = capacity
	return &s.inbox
}

// AddWaypoint copies a waypoint in and never waits for the world. It returns
// [ErrInboxFull], or the error for a bad waypoint. An entity that turns out to be
// dead is reported as a [Faulted] event.
func (in *Inbox) AddWaypoint(e ecs.Entity, w *interp.Waypoint) error {
	if w == nil {
		return fmt.Errorf("entity %v: %w", ID(e), errNilWaypoint)
	}
	if err := w.Validate(); err != nil {
		return fmt.Errorf("entity %v: %w", ID(e), err)
	}
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if len(in.filling) >= in.capacity {
		return ErrInboxFull
	}
	in.filling = append(in.filling, queuedWaypoint{e, *w})
	return nil
}

func (in *Inbox) take() []queuedWaypoint {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.filling, in.drained = in.drained[:0], in.filling
	return in.drained
}

func (s *InterpolationSystem) drainInbox() {
	queued := s.inbox.take()
	for i := range queued {
		if err := s.AddWaypoint(queued[i].entity, &queued[i].waypoint); err != nil {
			s.fault(queued[i].entity, err)
		}
	}
}
