package motion

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl64"
)

// slack is how far from unit length a stored rotation may be. It admits two
// decimals, and tells a rotation from columns of something else.
const slack = 0.05

var radiansIn = map[string]float64{"rad": 1, "deg": math.Pi / 180}

func isUnit(parts []float64) bool {
	sum := 0.0
	for _, v := range parts {
		sum += v * v
	}
	return math.Abs(math.Sqrt(sum)-1) <= slack
}

// matrixOf returns the left 3×3 of a 3×4 matrix that is given by rows.
func matrixOf(v []float64) mgl64.Mat3 {
	return mgl64.Mat3FromRows(mgl64.Vec3(v[0:3]), mgl64.Vec3(v[4:7]), mgl64.Vec3(v[8:11]))
}

func isRotation(v []float64) bool {
	return isUnit(v[0:3]) && isUnit(v[4:7]) && isUnit(v[8:11]) && math.Abs(matrixOf(v).Det()-1) <= 3*slack
}

func fromMatrix(v []float64) mgl64.Quat {
	q := mgl64.Mat4ToQuat(matrixOf(v).Mat4()).Normalize()
	return q.Scale(math.Copysign(1, q.W))
}

// settleAngles turns the yaw, pitch and roll that the samples hold in place of
// a rotation's vector into the rotation: about z, then the new y, then the new x.
func (t *table) settleAngles() (unit string, err error) {
	yaw := t.columns[roleYaw]
	unit = t.options.AngleUnit
	if unit == "" && radiansIn[yaw.unit] > 0 {
		unit = yaw.unit
	}
	if unit == "" {
		unit = "rad"
		if t.wideAngle.number > 0 {
			return "", t.wideAngle.fault(fmt.Errorf("an angle of %s is more than a full turn in radians: say what the angles are with --angle-unit deg or --angle-unit rad", t.wideAngle.text))
		}
	}
	// A pitch or a roll whose heading states no unit has the yaw's.
	var scale mgl64.Vec3
	for i, c := range t.columns[roleYaw : roleRoll+1] {
		scale[i] = cmp.Or(radiansIn[t.options.AngleUnit], radiansIn[c.unit], radiansIn[unit])
	}
	// A compass counts clockwise from north, and yaw anticlockwise from east.
	compass := t.columns[roleX].coordinate == longitude && slices.Contains(splitWords(yaw.name), "heading")
	if compass {
		unit += ", with the heading clockwise from north"
	}
	for _, track := range t.tracks {
		for i := range track.Samples {
			r := &track.Samples[i].Rotation
			angles := mgl64.Diag3(scale).Mul3x1(r.V)
			if compass { // and its pitch is positive with the nose up
				angles[0], angles[1] = math.Pi/2-angles[0], -angles[1]
			}
			*r = mgl64.AnglesToQuat(angles[0], angles[1], angles[2], mgl64.ZYX)
		}
	}
	return unit, nil
}
