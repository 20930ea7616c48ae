package interp

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"
)

// The compiler keeps small structs in registers and never arrays, which is what
// mathgl's types are made of. The sampling path therefore has a vector and a
// quaternion of its own, laid out in memory as mathgl's are.

type vec struct{ x, y, z float64 }

type quat struct{ w, x, y, z float64 }

func vecOf(v *mgl64.Vec3) vec   { return vec{v[0], v[1], v[2]} }
func quatOf(q *mgl64.Quat) quat { return quat{q.W, q.V[0], q.V[1], q.V[2]} }

func (a vec) store(v *mgl64.Vec3)  { v[0], v[1], v[2] = a.x, a.y, a.z }
func (q quat) store(m *mgl64.Quat) { m.W, m.V[0], m.V[1], m.V[2] = q.w, q.x, q.y, q.z }

func (a vec) array() mgl64.Vec3 { return mgl64.Vec3{a.x, a.y, a.z} }

func poseOf(p vec, q quat) Pose {
	return Pose{p.array(), mgl64.Quat{W: q.w, V: mgl64.Vec3{q.x, q.y, q.z}}}
}

func (a vec) add(b vec) vec       { return vec{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vec) sub(b vec) vec       { return vec{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vec) times(k float64) vec { return vec{a.x * k, a.y * k, a.z * k} }
func (a vec) dot(b vec) float64   { return a.x*b.x + a.y*b.y + a.z*b.z }
func (a vec) squared() float64    { return a.x*a.x + a.y*a.y + a.z*a.z }

// along returns a + k·d.
func (a vec) along(d vec, k float64) vec { return vec{a.x + d.x*k, a.y + d.y*k, a.z + d.z*k} }

func (a vec) cross(b vec) vec { return vec{a.y*b.z - a.z*b.y, a.z*b.x - a.x*b.z, a.x*b.y - a.y*b.x} }

// bounded is false for NaN too.
func (a vec) bounded() bool {
	return math.Abs(a.x) <= MaxMagnitude && math.Abs(a.y) <= MaxMagnitude && math.Abs(a.z) <= MaxMagnitude
}

func (q quat) axis() vec            { return vec{q.x, q.y, q.z} }
func (q quat) inverse() quat        { return quat{q.w, -q.x, -q.y, -q.z} }
func (q quat) dot(r quat) float64   { return q.w*r.w + q.x*r.x + q.y*r.y + q.z*r.z }
func (q quat) times(k float64) quat { return quat{q.w * k, q.x * k, q.y * k, q.z * k} }
func (q quat) normalised() quat     { return q.times(1 / math.Sqrt(q.dot(q))) }

// renormalised is a cheaper normalised, for a length that differs from 1 only by
// rounding.
func (q quat) renormalised() quat { return q.times(1.5 - 0.5*q.dot(q)) }

// blend returns kq·q + kr·r.
func (q quat) blend(kq float64, r quat, kr float64) quat {
	return quat{kq*q.w + kr*r.w, kq*q.x + kr*r.x, kq*q.y + kr*r.y, kq*q.z + kr*r.z}
}

// mul returns the rotation r followed by q.
func (q quat) mul(r quat) quat {
	return quat{
		q.w*r.w - q.x*r.x - q.y*r.y - q.z*r.z,
		q.w*r.x + q.x*r.w + q.y*r.z - q.z*r.y,
		q.w*r.y + q.y*r.w + q.z*r.x - q.x*r.z,
		q.w*r.z + q.z*r.w + q.x*r.y - q.y*r.x,
	}
}

// rotate turns v by q, which must have unit length.
func (q quat) rotate(v vec) vec {
	t := q.axis().cross(v).times(2)
	return v.along(t, q.w).add(q.axis().cross(t))
}

// narrowQuat is a rotation as it is stored, with w first.
type narrowQuat [4]float32

func (n *narrowQuat) quat() quat {
	return quat{float64(n[0]), float64(n[1]), float64(n[2]), float64(n[3])}
}

func (n *narrowQuat) set(q quat) {
	n[0], n[1], n[2], n[3] = float32(q.w), float32(q.x), float32(q.y), float32(q.z)
}

func (n *narrowQuat) dot(m *narrowQuat) float32 {
	return n[0]*m[0] + n[1]*m[1] + (n[2]*m[2] + n[3]*m[3])
}

// blend sets n to kp·p + kq·q.
func (n *narrowQuat) blend(kp float32, p *narrowQuat, kq float32, q *narrowQuat) {
	n[0], n[1], n[2], n[3] = kp*p[0]+kq*q[0], kp*p[1]+kq*q[1], kp*p[2]+kq*q[2], kp*p[3]+kq*q[3]
}

// smallAngle is the square of half of a 30° turn. Up to it, a short series
// stands in for the arc sine.
const smallAngle = 0.0686

// arcOverSine returns θ/sin θ for θ up to a right angle.
func arcOverSine(sinSquared, cos float64) float64 {
	if x := sinSquared; x <= smallAngle {
		return 1 + x*(1.0/6+x*(3.0/40+x*(15.0/336+x*(105.0/3456))))
	}
	return wideArcOverSine(sinSquared, cos)
}

func wideArcOverSine(sinSquared, cos float64) float64 {
	sin := math.Sqrt(sinSquared)
	return math.Atan2(sin, cos) / sin
}

// turnTo returns the axis times the angle of the shortest turn from q to r, in
// the space that both are given in.
func (q quat) turnTo(r quat) vec {
	d := r.mul(q.inverse())
	return d.axis().times(math.Copysign(2*arcOverSine(d.axis().squared(), math.Abs(d.w)), d.w))
}

// turnBy returns the rotation about a vector by its length, in radians.
func turnBy(v vec) quat {
	angle := math.Sqrt(v.squared())
	if angle == 0 {
		return quat{w: 1}
	}
	sin, cos := math.Sincos(angle / 2)
	v = v.times(sin / angle)
	return quat{cos, v.x, v.y, v.z}
}

// rigid is a [Pose] in the package's own types.
type rigid struct {
	position vec
	rotation quat
}

func (f *rigid) place(p vec, q quat) (vec, quat) {
	return f.position.add(f.rotation.rotate(p)), f.rotation.mul(q)
}

func (f *rigid) local(p vec, q quat) (vec, quat) {
	back := f.rotation.inverse()
	return back.rotate(p.sub(f.position)), back.mul(q)
}
