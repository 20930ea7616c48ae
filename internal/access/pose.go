package access

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
)

// In a world, positions are relative to the origin. On the wire they are
// absolute. ReadPose and WritePose are the boundary between the two.

// Scaled reports whether a scale is worth sending. The zero scale, which a game
// may never have set, counts as 1.
func Scaled(scale *mgl64.Vec3) bool {
	// Nearly every scale is 1, and comparing bits takes one branch where numbers take six.
	const one = 0x3ff << 52
	differs := (math.Float64bits(scale[0]) ^ one) | (math.Float64bits(scale[1]) ^ one) | (math.Float64bits(scale[2]) ^ one)
	return differs != 0 && *scale != mgl64.Vec3{}
}

// ReadPose fills in the pose of an entity that has a Transform: the local one
// if it is aboard, or else the absolute one, with a velocity in the same space.
// It reports a scale that is [Scaled], and any scale if wasScaled is set. A zero
// rotation counts as none.
func (w *World) ReadPose(e ecs.Entity, origin mgl64.Vec3, aboard, wasScaled bool, pose *interp.Waypoint) {
	t := w.Transform(e)
	pose.Position, pose.Rotation = t.Position.Sub(origin), t.Rotation
	if aboard {
		local := w.Container(e).Local
		pose.Position, pose.Rotation = local.Position, local.Rotation
	}
	if pose.Rotation == (mgl64.Quat{}) {
		pose.Rotation.W = 1
	}
	if wasScaled || Scaled(&t.Scale) {
		pose.Scale = t.Scale
		pose.Marks |= interp.HasScale
	}
	if own := w.Velocity(e); own != nil {
		v := *own
		if !aboard && !w.Carrier(e).IsZero() {
			v = w.WorldVelocity(e)
		}
		pose.Velocity, pose.AngularVelocity = v.Linear, v.Angular
	}
}

// WritePose puts a living entity at a pose, which is in the container or, for
// the zero entity, absolute. It adds the components that the entity lacks.
func (w *World) WritePose(e, container ecs.Entity, origin mgl64.Vec3, waypoint *interp.Waypoint) {
	var lacking []ecs.ID
	unscaled := w.Transform(e) == nil
	if unscaled {
		lacking = append(lacking, w.TransformID)
	}
	if !container.IsZero() && w.Container(e) == nil {
		lacking = append(lacking, w.ContainerID)
	}
	if lacking == nil {
		w.writePose(e, container, origin, waypoint)
		return
	}
	// arche calls the function before its listeners, which so see the pose.
	w.AddFn(e, func(ecs.Entity) {
		if unscaled {
			w.Transform(e).Scale = mgl64.Vec3{1, 1, 1}
		}
		w.writePose(e, container, origin, waypoint)
	}, lacking...)
}

func (w *World) writePose(e, container ecs.Entity, origin mgl64.Vec3, waypoint *interp.Waypoint) {
	pose := interp.Pose{Position: waypoint.Position, Rotation: waypoint.Rotation}
	if c := w.Container(e); c != nil {
		*c = components.Container{Entity: container, Local: pose}
	}
	if container.IsZero() {
		pose.Position = pose.Position.Add(origin)
	} else if hull := w.Transform(container); hull != nil {
		pose = interp.Pose{Position: hull.Position, Rotation: hull.Rotation.Normalize()}.Place(pose)
	}
	t := w.Transform(e)
	t.Position, t.Rotation = pose.Position, pose.Rotation
	if waypoint.Marks&interp.HasScale != 0 {
		t.Scale = waypoint.Scale
	}
}
