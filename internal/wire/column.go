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

// QuantiseColumn rounds the poses in some rows of a column, less the origin, exactly
// as [Precision.Quantise] does. A zero rotation counts as none, and scales are not
// read. The rows must ascend. The first len(rows) poses get the results.
func (c *Precision) QuantiseColumn(column []interp.Transform, rows []int32, origin mgl64.Vec3, poses []Pose) {
	poses = poses[:len(rows)]
	done := c.quantiseVectors(column, rows, origin, poses)
	c.quantiseRows(column, rows[done:], origin, poses[done:])
}

// quantiseRows is the definition of QuantiseColumn. The assembly must compute
// the same bits.
func (c *Precision) quantiseRows(column []interp.Transform, rows []int32, origin mgl64.Vec3, poses []Pose) {
	for i, row := range rows {
		t, pose := &column[row], &poses[i]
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
