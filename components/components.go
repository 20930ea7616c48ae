package components

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
)

// Transform is an entity's position, rotation and scale in the world, relative
// to the current origin. On an entity that the game moves, a zero rotation is
// sent as no rotation and a zero scale as 1. Start from [At] if the game
// computes with them, since the zero quaternion makes every product zero.
type Transform = interp.Transform

// At returns a transform at a position, with no rotation and a scale of 1.
func At(position mgl64.Vec3) Transform {
	return Transform{Position: position, Rotation: mgl64.QuatIdent(), Scale: mgl64.Vec3{1, 1, 1}}
}

// InterpolationComponent hands an entity's [Transform] and [Container] to the
// interpolation system, which writes them from the entity's waypoints. The
// waypoints belong to the entity, so a copy of the component starts empty.
type InterpolationComponent struct {
	// State says how this frame's Transform came about. The Transform of a
	// hidden or paused entity is not written.
	State interp.State
}

// Container says what an entity rides in and where it stands there.
type Container struct {
	// Entity is the container. The zero entity is the world, and then Local
	// means nothing.
	Entity ecs.Entity
	// Local is the pose in the container's space. A zero rotation counts as
	// no rotation.
	Local interp.Pose
}

// Velocity is an optional component for an entity whose poses are sent. With it
// the smooth curve and extrapolation come closer to the true path, for more
// bytes in each update. Both velocities are per second and in the container's
// space. A zero velocity is not sent.
type Velocity struct {
	Linear mgl64.Vec3
	// Angular is the axis times radians.
	Angular mgl64.Vec3
}
