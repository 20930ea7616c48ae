package interp

// Two rotations cannot tell how many turns lie between them. A reported angular
// velocity can, so a wheel need not take the short way.

import "math"

// leastWinding is how far, in radians, the reported angular velocities must turn an
// entity between two waypoints to overrule the short way.
const leastWinding = math.Pi / 2

// reportedSpin returns a record's angular velocity, per tick, or zero.
func (s *Store) reportedSpin(r ref) vec {
	if s.log.at(r).marks()&(HasAngularVelocity|Rest) != HasAngularVelocity {
		return vec{}
	}
	return s.log.motion(r).angular.times(s.rules.perTick)
}

// wind makes the segment that starts at record r turn as its ends report, if that is
// not the short way. The entity then spins evenly about the reported axis, while
// whatever else separates the two rotations, such as steering, takes the short way.
// That has no closed form, so the segment holds for one render tick.
func (s *Store) wind(r ref, tick float64, g *segment) {
	next := s.log.at(r).next
	b := s.log.at(next)
	span := b.tick - g.start
	turn := s.reportedSpin(r).add(s.reportedSpin(next)).times(span / 2)
	expected := math.Sqrt(turn.squared())
	if expected <= leastWinding {
		return
	}
	axis, whole := turn.times(1/expected), b.quat().mul(g.q.inverse())
	twist := 2 * math.Atan2(whole.axis().dot(axis), whole.w)
	angle := twist + 2*math.Pi*math.Round((expected-twist)/(2*math.Pi))
	if math.Abs(angle) <= math.Pi {
		return
	}

	steered := turnBy(axis.times(-twist)).mul(b.quat())
	g.q = turnBy(g.q.turnTo(steered).times((tick - g.start) / span)).mul(g.q)
	g.coast(g.c1, axis.times(angle/span))
	g.until = justAfter(tick)
	g.irregular = true
}

// mayWind says whether a waypoint that reports an angular velocity must be kept from
// the kernel, which knows only the short way. The kernel stops by itself where only
// one end reports.
func (s *Store) mayWind(t *track, tick float64, angular vec) bool {
	if t.head == 0 || tick <= t.newestTick {
		return true
	}
	turn := angular.times(s.rules.perTick).add(s.reportedSpin(t.newest)).times((tick - t.newestTick) / 2)
	return turn.squared() > leastWinding*leastWinding
}
