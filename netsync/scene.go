package netsync

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// scene is the boundary between a world, where positions are relative to the
// origin, and the wire, where they are absolute.
type scene struct {
	world  *ecs.Arche
	time   *ecs.Time
	system *systems.InterpolationSystem

	transformID, containerID, velocityID, interpolatedID ecs.ID
}

// newScene makes and initialises a system if it is given none.
func newScene(world *ecs.World, system *systems.InterpolationSystem, config *interp.Config) (scene, error) {
	w := world.Arche
	if system == nil {
		var err error
		if system, err = systems.NewInterpolationSystem(config); err != nil {
			return scene{}, err
		}
		system.Initialize(w)
	}
	return scene{
		world: w, time: ecs.TimeOf(w), system: system,
		transformID:    ecs.ComponentID[components.Transform](w),
		containerID:    ecs.ComponentID[components.Container](w),
		velocityID:     ecs.ComponentID[components.Velocity](w),
		interpolatedID: ecs.ComponentID[components.InterpolationComponent](w),
	}, nil
}

func (s *scene) alive(e ecs.Entity) bool { return !e.IsZero() && s.world.Alive(e) }

// transform returns nil for a living entity that has none.
func (s *scene) transform(e ecs.Entity) *components.Transform {
	return (*components.Transform)(s.world.GetUnchecked(e, s.transformID))
}

func (s *scene) container(e ecs.Entity) *components.Container {
	return (*components.Container)(s.world.GetUnchecked(e, s.containerID))
}

// carrier returns the entity that e rides in, or the zero entity.
func (s *scene) carrier(e ecs.Entity) ecs.Entity {
	if c := s.container(e); c != nil && s.alive(c.Entity) {
		return c.Entity
	}
	return ecs.Entity{}
}

// read fills in the pose of an entity with a transform: the local one if it is
// aboard, or else the absolute one. It reports a scale other than 1, and any
// scale if scaled is set. What the game left zero counts as no rotation and no
// scaling.
func (s *scene) read(e ecs.Entity, t *components.Transform, aboard, scaled bool, w *interp.Waypoint) {
	w.Position, w.Rotation = t.Position.Sub(s.system.Origin()), t.Rotation
	if aboard {
		local := s.container(e).Local
		w.Position, w.Rotation = local.Position, local.Rotation
	}
	if w.Rotation == (mgl64.Quat{}) {
		w.Rotation.W = 1
	}
	if scaled || t.Scale != (mgl64.Vec3{1, 1, 1}) && t.Scale != (mgl64.Vec3{}) {
		w.Scale, w.Marks = t.Scale, w.Marks|interp.HasScale
	}
	if v := (*components.Velocity)(s.world.GetUnchecked(e, s.velocityID)); v != nil {
		w.Velocity, w.AngularVelocity = v.Linear, v.Angular
	}
}

// write puts a living entity at a pose, which is absolute or in the container.
func (s *scene) write(e, container ecs.Entity, w *interp.Waypoint) {
	if s.transform(e) == nil {
		s.world.Add(e, s.transformID)
		s.transform(e).Scale = mgl64.Vec3{1, 1, 1}
	}
	if !container.IsZero() && s.container(e) == nil {
		s.world.Add(e, s.containerID)
	}
	pose := interp.Pose{Position: w.Position, Rotation: w.Rotation}
	if c := s.container(e); c != nil {
		*c = components.Container{Entity: container, Local: pose}
	}
	if container.IsZero() {
		pose.Position = pose.Position.Add(s.system.Origin())
	} else if frame := s.transform(container); frame != nil {
		pose = interp.Pose{Position: frame.Position, Rotation: frame.Rotation.Normalize()}.Place(pose)
	}
	t := s.transform(e)
	t.Position, t.Rotation = pose.Position, pose.Rotation
	if w.Marks&interp.HasScale != 0 {
		t.Scale = w.Scale
	}
}
