package interp

import "math"

// leg is the mean velocity between two waypoints, per tick, and how many ticks
// that took. The zero leg is none.
type leg struct {
	slope vec
	span  float64
}

// kinkRatio is how much the velocity must change from one leg to the next, as a
// share of the larger, for the path to count as a stop or a bounce.
const kinkRatio = 0.7

// legInto returns the leg that ends at a record and the record that starts it.
// There is none across a teleport or a crossing, and an entity that was at rest
// has stood still for ever.
func (s *Store) legInto(t *track, r ref) (leg, ref) {
	b := s.log.at(r)
	if b.has(Rest) {
		return leg{span: math.Inf(1)}, 0
	}
	if r == t.head {
		return leg{}, 0
	}
	a := s.log.at(b.prev)
	if !a.sharesSpace(b) || (a.marks()|b.marks())&converted != 0 || s.breaks(b.prev) {
		return leg{}, 0
	}
	span := b.tick - s.departure(a, b)
	return leg{b.position.sub(a.position).times(1 / span), span}, b.prev
}

// kinks says whether the path breaks between the leg before and this one.
func (l leg) kinks(before leg) bool {
	change := l.slope.sub(before.slope).squared() / (kinkRatio * kinkRatio)
	return change > l.slope.squared() && change > before.slope.squared() && before.span != 0
}

// tangent returns the velocity at the leg's end: the slope there of the
// parabola through both legs.
func (l leg) tangent(before leg) vec {
	if before.span == 0 {
		return l.slope
	}
	return l.slope.along(l.slope.sub(before.slope), l.span/(l.span+before.span))
}

// limit keeps a velocity between 0 and 3 times the slope on each axis, which is
// what a cubic needs to stay between its ends.
func (l leg) limit(v vec) vec {
	return vec{limitAxis(v.x, l.slope.x), limitAxis(v.y, l.slope.y), limitAxis(v.z, l.slope.z)}
}

func limitAxis(v, slope float64) float64 { return min(max(v, min(0, 3*slope)), max(0, 3*slope)) }

// endVelocity returns the curve's velocity at the end of a leg that starts at
// record r.
func (s *Store) endVelocity(t *track, l leg, r ref) vec {
	if r == 0 {
		return l.slope
	}
	before, _ := s.legInto(t, r)
	if l.kinks(before) {
		return l.limit(l.tangent(before))
	}
	return l.tangent(before)
}

// curve bends the line that starts at record r. Each end's velocity is the
// reported one, or else comes from that waypoint and the two before it, so the
// shape depends on nothing after the segment's end.
func (p *planner) curve(t *track, r ref, tick float64, g *segment) {
	a := p.log.at(r)
	lookupsLeft := p.lookupsLeft
	this := leg{g.c1, g.until - g.start}
	var before leg
	var earlier ref
	if g.container == a.container() {
		before, earlier = p.legInto(t, r)
	}

	leaveReported := a.marks()&(HasVelocity|Rest) == HasVelocity && g.container == a.container()
	arriveReported := p.log.at(a.next).has(HasVelocity)
	leave := this.slope
	switch {
	case leaveReported:
		leave = p.reported(r)
	case before.span != 0:
		leave = p.endVelocity(t, before, earlier)
	}
	arrive := this.tangent(before)
	if arriveReported {
		arrive = p.reported(a.next)
	}
	if this.kinks(before) {
		leave, arrive = this.limit(leave), this.limit(arrive)
	}
	carriedOn := arrive
	if leaveReported && arriveReported {
		leave, arrive = this.stopAtReportedContacts(leave, arrive)
	} else {
		leave, arrive = this.stopAtContacts(leave, arrive)
	}
	// The kernel starts the next segment with the velocity at which this one ends, and
	// the next segment's definition does not reach back far enough to see the contact.
	g.irregular = arrive != carriedOn
	g.bend(leave, arrive)
	p.expireIfLookedUp(lookupsLeft, tick, g)
}
