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

// ID returns the name of an entity in the waypoint store.
func ID(e ecs.Entity) interp.ID { return interp.ID{Index: e.ID(), Generation: e.Generation()} }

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
		return fmt.Errorf("entity %v: %w", ID(e), ErrDead)
	case container != interp.ID{} && !s.living(Entity(container)):
		return fmt.Errorf("entity %v: container %v: %w", ID(e), container, ErrDead)
	}
	return nil
}
