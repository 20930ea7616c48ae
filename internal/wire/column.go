package wire

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// Pose is the position and rotation of a [Point] whose rotation is not fine.
type Pose struct {
	Position [3]int64
	Rotation [3]int32
	// Form is that of a Point, or InvalidForm.
	Form uint32
}

// InvalidForm marks a pose that [Precision.Quantise] would refuse. The rest of
// such a pose means nothing.
const InvalidForm = 0xff

// QuantiseColumn rounds the pose of each transform, less the origin, exactly as
// [Precision.Quantise] does. A zero rotation counts as none, and scales are not
// read. It fills the first len(transforms) poses.
func (c *Precision) QuantiseColumn(transforms []interp.Transform, origin mgl64.Vec3, poses []Pose) {
	poses = poses[:len(transforms)]
	done := c.quantiseVectors(transforms, origin, poses)
	c.quantiseRows(transforms[done:], origin, poses[done:])
}

// quantiseRows is the definition of QuantiseColumn. The assembly must compute
// the same bits.
func (c *Precision) quantiseRows(transforms []interp.Transform, origin mgl64.Vec3, poses []Pose) {
	for i := range transforms {
		t, pose := &transforms[i], &poses[i]
		x := roundProduct(t.Position[0]-origin[0], c.perUnit)
		y := roundProduct(t.Position[1]-origin[1], c.perUnit)
		z := roundProduct(t.Position[2]-origin[2], c.perUnit)
		rotation, leftOut, finite := smallestThree(&t.Rotation, c.rotation[0])
		pose.Position[0], pose.Position[1], pose.Position[2] = int64(x), int64(y), int64(z)
		pose.Rotation, pose.Form = rotation, uint32(leftOut)
		if !finite || !(math.Abs(x) < maxPart && math.Abs(y) < maxPart && math.Abs(z) < maxPart) {
			pose.Form = InvalidForm
		}
	}
}
