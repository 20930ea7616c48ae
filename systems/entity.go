package systems

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
)

// ErrDead is wrapped by the error for an entity or a container that has been
// removed or despawned.
var ErrDead = errors.New("it is dead")

var (
	errNilWaypoint = errors.New("the waypoint is nil")
	errNilSystem   = errors.New("the interpolation system is nil: pass one from NewInterpolationSystem, or a server's or a client's")
)

// ID returns the name of an entity in the waypoint store.
func ID(e ecs.Entity) interp.ID {
	// The cast is sound for the reason given in Entity, and spares a call that is not inlined.
	return *(*interp.ID)(unsafe.Pointer(&e))
}

// Entity is the inverse of [ID].
func Entity(id interp.ID) ecs.Entity {
	// The cast is sound because both types are a uint32 index and then a uint32
	// generation, with no pointers. A test holds arche to that layout.
	return *(*ecs.Entity)(unsafe.Pointer(&id))
}

// living is false too for an entity that has despawned and awaits removal.
func (s *InterpolationSystem) living(e ecs.Entity) bool {
	return s.world.Living(e) && !s.timeline.despawning.is(e, gone)
}

// stays reports whether an entity is alive and its despawn has not come.
func (s *InterpolationSystem) stays(e ecs.Entity) bool {
	return s.world.Living(e) && s.timeline.despawning.is(e, staying)
}

// check returns an error if an entity is dead, or its container is.
func (s *InterpolationSystem) check(e ecs.Entity, container interp.ID) error {
	s.ready()
	switch {
	case !s.living(e):
		return s.deadError(e)
	case container != interp.ID{} && !s.living(Entity(container)):
		return fmt.Errorf("entity %v: container %v: %w", ID(e), container, ErrDead)
	}
	return nil
}

// foreign reports whether the world has never given a handle out. That is all that
// can be told of another world's entity.
func (s *InterpolationSystem) foreign(e ecs.Entity) bool {
	// The order matters, because Living finds out whether the index has been issued.
	return !s.world.Living(e) && !s.world.Issued(e)
}

func (s *InterpolationSystem) deadError(e ecs.Entity) error {
	if s.foreign(e) {
		return fmt.Errorf("entity %v is another world's, or from before a reset: here %w", ID(e), ErrDead)
	}
	return fmt.Errorf("entity %v: %w", ID(e), ErrDead)
}

// accepts is check for a method that returns no error, and that has nothing to do
// for a dead entity. It lists a fault for another world's.
func (s *InterpolationSystem) accepts(e ecs.Entity) bool {
	err := s.check(e, interp.ID{})
	if err != nil && s.foreign(e) {
		s.fault(ecs.Entity{}, err)
	}
	return err == nil
}
