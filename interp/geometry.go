package interp

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"
)

// mathgl's Rotate, Slerp and Normalize cost many times the arithmetic in them,
// and its Slerp does not promise the short way, so the few operations on the
// sampling path are written out here.

type (
	vec  = mgl64.Vec3
	quat = mgl64.Quat
)

func add(a, b vec) vec           { return vec{a[0] + b[0], a[1] + b[1], a[2] + b[2]} }
func sub(a, b vec) vec           { return vec{a[0] - b[0], a[1] - b[1], a[2] - b[2]} }
func times(a vec, k float64) vec { return vec{a[0] * k, a[1] * k, a[2] * k} }
func lengthSquared(a vec) float64 {
	return a[0]*a[0] + a[1]*a[1] + a[2]*a[2]
}

// along returns a + k·d.
func along(a, d vec, k float64) vec { return vec{a[0] + d[0]*k, a[1] + d[1]*k, a[2] + d[2]*k} }

func conjugate(q quat) quat { return quat{W: q.W, V: vec{-q.V[0], -q.V[1], -q.V[2]}} }

func dot(a, b quat) float64 { return a.W*b.W + a.V[0]*b.V[0] + a.V[1]*b.V[1] + a.V[2]*b.V[2] }

// blend returns ka·a + kb·b.
func blend(a quat, ka float64, b quat, kb float64) quat {
	return quat{W: ka*a.W + kb*b.W, V: vec{ka*a.V[0] + kb*b.V[0], ka*a.V[1] + kb*b.V[1], ka*a.V[2] + kb*b.V[2]}}
}

func normalised(q quat) quat {
	k := 1 / math.Sqrt(dot(q, q))
	return quat{W: q.W * k, V: times(q.V, k)}
}

func multiply(a, b quat) quat {
	return quat{
		W: a.W*b.W - a.V[0]*b.V[0] - a.V[1]*b.V[1] - a.V[2]*b.V[2],
		V: vec{
			a.W*b.V[0] + a.V[0]*b.W + a.V[1]*b.V[2] - a.V[2]*b.V[1],
			a.W*b.V[1] + a.V[1]*b.W + a.V[2]*b.V[0] - a.V[0]*b.V[2],
			a.W*b.V[2] + a.V[2]*b.W + a.V[0]*b.V[1] - a.V[1]*b.V[0],
		},
	}
}

// rotate turns v by the unit quaternion q.
func rotate(q quat, v vec) vec {
	x, y, z := q.V[0], q.V[1], q.V[2]
	tx, ty, tz := 2*(y*v[2]-z*v[1]), 2*(z*v[0]-x*v[2]), 2*(x*v[1]-y*v[0])
	return vec{v[0] + q.W*tx + y*tz - z*ty, v[1] + q.W*ty + z*tx - x*tz, v[2] + q.W*tz + x*ty - y*tx}
}

// turnOf returns the rotation by |v| radians about v.
func turnOf(v vec) quat {
	angle := math.Sqrt(lengthSquared(v))
	if angle == 0 {
		return quat{W: 1}
	}
	sin, cos := math.Sincos(angle / 2)
	return quat{W: cos, V: times(v, sin/angle)}
}

// turnBetween returns the axis times the angle of the shortest turn that takes
// a to b, in the space that both are given in.
func turnBetween(a, b quat) vec {
	d := multiply(b, conjugate(a))
	sin := math.Sqrt(lengthSquared(d.V))
	if sin == 0 {
		return vec{}
	}
	return times(d.V, math.Copysign(2*math.Atan2(sin, math.Abs(d.W))/sin, d.W))
}
