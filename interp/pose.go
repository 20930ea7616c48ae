package interp

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"
)

// Pose is a rigid frame: where something is and which way it faces.
type Pose struct {
	Position mgl64.Vec3
	Rotation mgl64.Quat
}

// Place returns the world pose of something that stands at local inside p.
// The rotation of p must have unit length. A zero rotation counts as none.
func (p Pose) Place(local Pose) Pose {
	frame := rigid{vecOf(&p.Position), rotationOf(&p.Rotation)}
	return poseOf(frame.place(vecOf(&local.Position), rotationOf(&local.Rotation)))
}

// Local is the inverse of [Pose.Place]: it expresses a world pose inside p.
func (p Pose) Local(world Pose) Pose {
	frame := rigid{vecOf(&p.Position), rotationOf(&p.Rotation)}
	return poseOf(frame.local(vecOf(&world.Position), rotationOf(&world.Rotation)))
}

func rotationOf(q *mgl64.Quat) quat {
	if *q == (mgl64.Quat{}) {
		return quat{w: 1}
	}
	return quatOf(q)
}

// Transform is a pose in the world, relative to the current origin, with a
// scale. Scale belongs to the entity alone and is not passed to passengers.
type Transform struct {
	Position mgl64.Vec3
	Rotation mgl64.Quat
	Scale    mgl64.Vec3
}

// Pose returns the transform without its scale.
func (t Transform) Pose() Pose { return Pose{t.Position, t.Rotation} }

// Axis says which way is up.
type Axis uint8

// The axes that can point up.
const (
	ZUp Axis = iota
	YUp
)

// Yaw returns a turn about the axis, anticlockwise seen from above.
func (a Axis) Yaw(radians float64) mgl64.Quat {
	sin, cos := math.Sincos(radians / 2)
	if a == YUp {
		return mgl64.Quat{W: cos, V: mgl64.Vec3{0, sin, 0}}
	}
	return mgl64.Quat{W: cos, V: mgl64.Vec3{0, 0, sin}}
}
