package interp

import "math"

// narrowTurn is the cosine of half of 30°. The kernel takes turns up to that.
const narrowTurn = 0.9659

// advance brings a track up to this update's tick when its cached segment will
// not do. It pops, starts a correction if new waypoints have proved a guess
// wrong, and sets g to the segment to draw.
func (s *Store) advance(index uint32, t *track, g *segment) {
	planned := false
	var space ID
	if t.is(fading) {
		space = s.segments.at(index).container
	}
	if t.is(cached|slept) && (t.mode == modeStale || t.is(rides)) {
		if guessed := s.guessed(index, t); guessed || t.is(rides) && t.mode == modeStale {
			var was shown
			s.lastShown(index, t, &was)
			snapped := s.pop(index, t, s.last)
			if !snapped && !s.resumeCrossing(index, t, &was) && guessed {
				s.planPopped(index, t, s.last, g)
				s.correct(index, t, &was, g)
				planned, space = s.tick < g.until, g.container
			}
		}
	}
	if !planned {
		s.pop(index, t, s.tick)
		s.planPopped(index, t, s.tick, g)
	}
	if t.is(fading) && space != g.container {
		s.carryCorrection(index, t, space, g.container)
	}
}

// planPopped plans a track that has been popped up to the tick.
func (s *Store) planPopped(index uint32, t *track, tick float64, g *segment) {
	if t.is(rides) {
		s.settleCrossing(index, t, tick)
	}
	r := t.from
	if s.log.at(r).tick > tick {
		r = s.seek(t, tick)
	}
	p := planner{s, planFuel}
	p.plan(t, r, tick, g)
}

// remember picks the cheapest way to go on drawing segment g.
func (s *Store) remember(index uint32, t *track, g *segment) {
	t.flags &^= cached | slept
	switch {
	case t.is(fading | carries):
	case g.state == Resting && g.container == ID{} && g.until == math.Inf(1):
		t.mode = modeAsleep
		t.flags |= slept
		return
	case g.leads && s.config.Curve == Linear && s.isLine(t, g):
		if t.mode = modeLine; g.container != (ID{}) {
			t.mode |= modeAboard
		}
		return
	}
	if kept := s.segments.ensure(index); kept != g {
		*kept = *g
	}
	t.flags |= cached
	if t.mode != modePaused {
		t.mode = modePlanned
	}
}

// isLine says whether the kernel would draw what segment g does.
func (s *Store) isLine(t *track, g *segment) bool {
	if t.head != t.from {
		return false
	}
	a, b := s.log.at(t.from), s.log.at(t.to)
	return a.tick == g.start && a.sharesSpace(b) && !a.has(HasScale) && !b.has(HasScale|Rest) &&
		math.Abs(a.quat().dot(b.quat())) >= narrowTurn
}

// workspace returns where to plan a track's next segment: in place if it has
// one cached, which saves a copy.
func (s *Store) workspace(index uint32, t *track, scratch *segment) *segment {
	if t.is(cached) {
		return s.segments.at(index)
	}
	return scratch
}
