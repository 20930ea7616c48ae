package observe

import (
	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// screen reads a client's world as a game would. Its positions are absolute.
type screen struct {
	world  *ecs.Arche
	system *systems.InterpolationSystem

	transform, container, interpolation ecs.ID
}

func newScreen(world *ecs.Arche, system *systems.InterpolationSystem) screen {
	return screen{
		world: world, system: system,
		transform:     ecs.ComponentID[components.Transform](world),
		container:     ecs.ComponentID[components.Container](world),
		interpolation: ecs.ComponentID[components.InterpolationComponent](world),
	}
}

// state is Hidden too for an entity that is not drawn from waypoints, such as the client's own.
func (s *screen) state(e ecs.Entity) interp.State {
	if !s.world.Alive(e) || !s.world.Has(e, s.interpolation) || !s.world.Has(e, s.transform) || !s.world.Has(e, s.container) {
		return interp.Hidden
	}
	return (*components.InterpolationComponent)(s.world.Get(e, s.interpolation)).State
}

func (s *screen) pose(e ecs.Entity) interp.Pose {
	pose := (*components.Transform)(s.world.Get(e, s.transform)).Pose()
	pose.Position = pose.Position.Sub(s.system.Origin())
	return pose
}

// poseAt returns where an entity's waypoints have it at a tick.
func (s *screen) poseAt(e ecs.Entity, tick float64) (interp.Pose, bool) {
	sample := s.system.Store().Sample(systems.ID(e), tick)
	pose := sample.Transform.Pose()
	pose.Position = pose.Position.Sub(s.system.Origin())
	return pose, sample.State != interp.Hidden
}

func (s *screen) containerOf(e ecs.Entity) ecs.Entity {
	return (*components.Container)(s.world.Get(e, s.container)).Entity
}

func (s *screen) correcting(e ecs.Entity) bool { return s.system.Store().Correcting(systems.ID(e)) }

// carriedSteadily reports whether each container around an entity is drawn from waypoints alone, or is the client's own.
func (s *screen) carriedSteadily(e ecs.Entity) bool {
	for e = s.containerOf(e); !e.IsZero(); e = s.containerOf(e) {
		state := s.state(e)
		if state == interp.Hidden {
			return s.world.Alive(e)
		}
		if state != interp.Interpolated && state != interp.Resting || s.correcting(e) {
			return false
		}
	}
	return true
}
