package interp

import "math"

// planner works out segments and changes nothing. Crossings make it recursive,
// and containers that cross into each other would never let it end, so it may
// look up only so many container poses.
type planner struct {
	*Store
	lookupsLeft int
	// firstEnd is the first tick at which a container that it has looked up is gone,
	// among those that this update removes.
	firstEnd float64
}

func (s *Store) newPlanner() planner { return planner{s, maxLookups, math.Inf(1)} }

// maxLookups is how many container poses one sample may look up: enough for every
// container of the deepest nesting to be in a crossing of its own.
const maxLookups = 2 * MaxDepth * MaxDepth

// minSpan is the least gap between ticks that is moved across. Dividing by a
// smaller one could overflow.
const minSpan = 1e-9

// plan is the definition of motion: it sets g to the segment that an entity is
// on at a tick, where r is what seek returns for it. Everything faster is held
// equal to this by tests.
func (p *planner) plan(t *track, r ref, tick float64, g *segment) {
	a := p.log.at(r)
	still := Interpolated
	if a.has(Rest) {
		still = Resting
	}
	switch {
	case tick < a.tick && still == Resting:
		g.hold(a, Resting, a.tick)
		return
	case tick < a.tick:
		g.hold(a, Held, a.tick)
		return
	case a.next == 0:
		p.runOut(t, r, tick, g)
		return
	}

	b := p.log.at(a.next)
	g.hold(a, still, b.tick)
	if p.snaps(t, r) || still == Resting && staysAtRest(a, b) {
		return
	}
	start := p.departure(a, b)
	if tick < start {
		g.until = start
		return
	}
	if !a.sharesSpace(b) {
		p.cross(t, r, start, tick, g)
		return
	}
	g.start = start
	g.aim(b)
	if p.config.Curve == Smooth {
		p.curve(t, r, tick, g)
	}
	if (a.marks()|b.marks())&HasAngularVelocity != 0 && !a.has(converted) {
		p.wind(r, tick, g)
	}
}

func staysAtRest(a, b *record) bool {
	return b.marks()&(Rest|HasScale) == Rest && a.sharesSpace(b) && a.position == b.position && a.rotation == b.rotation
}

// departure returns the tick at which an entity sets off from a to b. One at
// rest waits until a send interval before b.
func (s *Store) departure(a, b *record) float64 {
	if start := b.tick - s.rules.interval; a.has(Rest) && start > a.tick && start < b.tick {
		return start
	}
	return a.tick
}

// runOut plans what follows the newest waypoint.
func (p *planner) runOut(t *track, r ref, tick float64, g *segment) {
	a := p.log.at(r)
	estimate := p.config.Extrapolation == Estimated
	switch {
	case a.has(Rest):
		g.hold(a, Resting, math.Inf(1))
		g.guess = estimate
		return
	case tick == a.tick:
		g.hold(a, Interpolated, justAfter(tick))
		return
	}

	g.hold(a, Held, math.Inf(1))
	g.starved = true
	g.guess = estimate
	if p.config.Extrapolation == NoExtrapolation {
		return
	}
	lookupsLeft := p.lookupsLeft
	linear, angular := p.velocities(t, r, estimate)
	abruptness := p.abruptness(t, linear)
	g.abrupt = abruptness == 1
	if linear != (vec{}) || angular != (vec{}) {
		g.guess = true
		g.coast(linear, angular)
		if end := a.tick + p.reach(t, abruptness); tick < end {
			g.state = Extrapolated
			g.until = end
		} else {
			g.stand(g.at(end))
		}
	}
	p.expireIfLookedUp(lookupsLeft, tick, g)
}

// expireIfLookedUp keeps a segment from being cached if planning it has looked
// up a container, whose waypoints may change. before is what lookupsLeft was when
// the planning began.
func (p *planner) expireIfLookedUp(before int, tick float64, g *segment) {
	if p.lookupsLeft != before {
		g.until = justAfter(tick)
	}
}

// scaleOf returns the scale in force at a record.
func (s *Store) scaleOf(index uint32, t *track, r ref) vec {
	if !t.is(scaled) {
		return vec{1, 1, 1}
	}
	for !s.log.at(r).has(HasScale) {
		if r == t.head {
			return *s.scales.at(index)
		}
		r = s.log.at(r).prev
	}
	return s.log.scale(r)
}

// scaleAt returns the scale at a tick on a segment.
func (s *Store) scaleAt(index uint32, t *track, g *segment, tick float64) vec {
	r := s.seek(t, tick)
	scale := s.scaleOf(index, t, r)
	if next := s.log.at(r).next; g.leads && s.log.at(next).has(HasScale) {
		return scale.along(s.log.scale(next).sub(scale), (tick-g.start)/(s.log.at(next).tick-g.start))
	}
	return scale
}
