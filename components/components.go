package components

import (
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
)

// Transform is an entity's position, rotation and scale in the world, relative
// to the current origin.
type Transform = interp.Transform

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
