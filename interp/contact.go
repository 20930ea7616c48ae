package interp

// A runner who lands, or slides into a wall, loses one part of the velocity at once
// and keeps the rest. That is too small a change to be a kink, yet a cubic would
// carry on through the surface.
//
// What gives a contact away is that the curve is lopsided. Under a steady
// acceleration the velocities at its ends differ from its slope by equal and
// opposite amounts. After a contact, one differs at least twice as much as the other.

import "math"

// Positions come in whole steps of the wire, so a path can lie exactly on a round
// threshold, and rounding errors would then decide. Hence the odd figures.
const (
	// An axis is lopsided if the sum of those two amounts is more than a share of
	// their difference. At a contact the share is a third. It is lopsidedStop for an
	// axis that slows, which leaves room for rounding and drag, and lopsidedTurn for
	// one that reverses, as smooth paths often do.
	lopsidedStop, lopsidedTurn = 0.2513, 0.3251
	// levelShare is the share of that difference under which a velocity counts as none.
	levelShare = 0.00103
	// slightBend is the share of the slope under which a bend does no harm.
	slightBend = 0.0103
	// sharpBend is the share of the slope over which a lopsided bend between reported
	// velocities is a contact.
	sharpBend = 0.2513
)

// mayTouch says whether one axis of a curve may have met a surface. early and late
// are how much the velocities at its ends exceed its slope, and size is the square of
// the whole slope. The kernel leaves such a curve to the planner.
func mayTouch(early, late, slope, size float64) bool {
	skew, spread, own := (early+late)*(early+late), (early-late)*(early-late), slope*slope
	least := slightBend * slightBend * size
	return (skew > own && skew > least || spread > own && spread > least) &&
		(skew > lopsidedStop*lopsidedStop*spread || own < levelShare*levelShare*spread)
}

// stopAtContacts keeps the curve between its ends on each axis that has met a surface.
func (l leg) stopAtContacts(leave, arrive vec) (vec, vec) {
	size := l.slope.squared()
	return l.limitAxes(leave, arrive, func(leave, arrive, slope float64) bool {
		early, late, spread := leave-slope, arrive-slope, math.Abs(leave-arrive)
		return mayTouch(early, late, slope, size) &&
			(leave*slope > levelShare*slope*slope || math.Abs(early+late) > lopsidedTurn*spread || math.Abs(slope) < levelShare*spread)
	})
}

// stopAtReportedContacts is stopAtContacts for two reported velocities. One of those
// lies along the surface, so it serves for a surface at any angle too.
func (l leg) stopAtReportedContacts(leave, arrive vec) (vec, vec) {
	early, late := leave.sub(l.slope), arrive.sub(l.slope)
	if early.sub(late).squared() > sharpBend*sharpBend*l.slope.squared() {
		// A cubic bends only one way while neither is more than twice the other.
		switch e, a := early.squared(), late.squared(); {
		case e > 4*a:
			leave = l.slope.along(early, 2*math.Sqrt(a/e))
		case a > 4*e:
			arrive = l.slope.along(late, 2*math.Sqrt(e/a))
		}
	}
	return l.limitAxes(leave, arrive, func(leave, arrive, _ float64) bool {
		return min(math.Abs(leave), math.Abs(arrive)) < levelShare*math.Abs(leave-arrive)
	})
}

// limitAxes is limit for both ends, on the axes that touch.
func (l leg) limitAxes(leave, arrive vec, touches func(leave, arrive, slope float64) bool) (vec, vec) {
	axis := func(leave, arrive, slope float64) (float64, float64) {
		if touches(leave, arrive, slope) {
			return limitAxis(leave, slope), limitAxis(arrive, slope)
		}
		return leave, arrive
	}
	leave.x, arrive.x = axis(leave.x, arrive.x, l.slope.x)
	leave.y, arrive.y = axis(leave.y, arrive.y, l.slope.y)
	leave.z, arrive.z = axis(leave.z, arrive.z, l.slope.z)
	return leave, arrive
}
