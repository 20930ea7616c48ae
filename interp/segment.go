package interp

import "math"

// segment is a stretch of an entity's path in closed form. A hold, a line, a
// curve and an extrapolation all take this shape, in u = tick − start:
//
//	position = c0 + c1·u + c2·u² + c3·u³
//	rotation = q·cos θu + turn·(sin θu)/θ, where θ² = spin
type segment struct {
	// until is the first tick at which the segment no longer holds.
	start, until float64
	container    ID
	state        State
	// starved says that the render tick is past the newest waypoint, which is at
	// start.
	starved bool
	// guess says that newer waypoints may prove the segment wrong, which starts a
	// correction.
	guess bool
	// leads says that the segment ends at the next waypoint.
	leads bool
	// irregular says that the kernel cannot draw the segment, or go on from it.
	irregular bool
	// abrupt says that the entity is starved, and has been learned to move abruptly.
	abrupt bool

	c0, c1, c2, c3 vec
	q, turn        quat
	spin           float64
}

// wideAngle is the square of half of a right angle. Up to it, six terms give the
// sine and the cosine to ten places.
const wideAngle = 0.617

// at returns the pose in the segment's container.
func (g *segment) at(tick float64) (vec, quat) {
	u := tick - g.start
	position := g.c0.along(g.c1.along(g.c2.along(g.c3, u), u), u)
	x := g.spin * u * u
	if x > wideAngle {
		angle := math.Sqrt(x)
		sin, cos := math.Sincos(angle)
		return position, g.q.blend(cos, g.turn, u*sin/angle)
	}
	xx := x * x
	cos := 1 - x*(1.0/2) + xx*(1.0/24-x*(1.0/720)) + xx*xx*(1.0/40320-x*(1.0/3628800))
	sinc := 1 - x*(1.0/6) + xx*(1.0/120-x*(1.0/5040)) + xx*xx*(1.0/362880-x*(1.0/39916800))
	return position, g.q.blend(cos, g.turn, u*sinc)
}

// hold makes the segment stand still at a record.
func (g *segment) hold(a *record, state State, until float64) {
	g.start = a.tick
	g.until = until
	g.container = a.container()
	g.state = state
	g.starved, g.guess, g.leads, g.irregular, g.abrupt = false, false, false, false, false
	g.stand(a.position, a.quat())
}

func (g *segment) stand(p vec, q quat) {
	g.c0, g.c1, g.c2, g.c3 = p, vec{}, vec{}, vec{}
	g.q, g.turn, g.spin = q, quat{}, 0
}

// aim turns a segment that stands still into the straight line, and the short
// turn, that reach a record at its tick.
func (g *segment) aim(b *record) {
	perTick := 1 / (b.tick - g.start)
	g.until = b.tick
	g.state = Interpolated
	g.leads = true
	g.c1 = b.position.sub(g.c0).times(perTick)

	end := b.quat()
	cos := g.q.dot(end)
	side := end.blend(1, g.q, -cos)
	sinSquared := side.dot(side)
	k := math.Copysign(arcOverSine(sinSquared, math.Abs(cos))*perTick, cos)
	g.turn, g.spin = side.times(k), sinSquared*k*k
}

// bend turns a line into the cubic that leaves and arrives with the given
// velocities, per tick.
func (g *segment) bend(leave, arrive vec) {
	perTick := 1 / (g.until - g.start)
	early, late := leave.sub(g.c1), arrive.sub(g.c1)
	g.c1 = leave
	g.c2 = late.along(early, 2).times(-perTick)
	g.c3 = early.add(late).times(perTick * perTick)
}

// coast sets a segment that stands still moving, with velocities per tick.
func (g *segment) coast(linear, angular vec) {
	half := angular.times(0.5)
	g.c1 = linear
	g.turn = quat{0, half.x, half.y, half.z}.mul(g.q)
	g.spin = half.squared()
}

// justAfter is the until of a segment that holds for one render tick only.
func justAfter(tick float64) float64 { return math.Nextafter(tick, math.Inf(1)) }
