package interp

import "math"

// narrowTurn is the cosine of half of 30°. The kernel takes turns up to that.
const narrowTurn = 0.9659

// advance brings a track up to this update's tick when its cached segment has
// expired or is stale. It pops the track, starts a correction if new waypoints
// have proved a guess wrong, and sets g to the segment to draw.
func (s *Store) advance(index uint32, t *track, g *segment) {
	planned, snapped, begun := false, false, t.is(started)
	left := s.drawnIn(index, t)
	space := left
	if t.is(cached|slept) && (t.mode == modeStale || t.is(rides)) {
		if guessed := s.guessed(index, t); guessed || t.is(rides) && t.mode == modeStale {
			var was shown
			quick := s.rules.quickens && t.is(cached) && s.segments.at(index).abrupt
			s.lastShown(index, t, &was)
			snapped = s.pop(index, t, s.last)
			if !snapped && !s.resumeCrossing(index, t, &was) && guessed {
				s.planPopped(index, t, s.last, g)
				s.correct(index, t, &was, g, s.last, quick)
				planned = s.tick < g.until
				space = g.container
			}
		}
	}
	if !planned {
		snapped = s.pop(index, t, s.tick) || snapped
		s.planPopped(index, t, s.tick, g)
	}
	if t.is(fading) && space != g.container {
		s.carryCorrection(index, t, space, g.container)
	}
	if left != g.container && begun && !snapped && !t.is(carries) {
		s.bridge(index, t, left, g)
	}
}

// planPopped plans a track that has been popped up to the tick.
func (s *Store) planPopped(index uint32, t *track, tick float64, g *segment) {
	if t.is(rides) {
		s.settleCrossing(index, t, tick)
		s.settleVelocity(t, tick)
	}
	r := t.from
	if s.log.at(r).tick > tick {
		r = s.seek(t, tick)
	}
	p := s.newPlanner()
	p.plan(t, r, tick, g)
}

// remember picks the cheapest way to go on drawing segment g.
func (s *Store) remember(index uint32, t *track, g *segment) {
	t.flags &^= cached | slept
	switch {
	case t.is(carries) || s.constrains(t, g):
	case g.state == Resting && !t.is(fading) && g.container == ID{} && g.until == math.Inf(1):
		t.mode = modeAsleep
		t.flags |= slept
		return
	case !t.is(started|fading) && t.mode != modePaused:
		// The render tick will soon reach the first waypoint, so the segment is not
		// worth caching.
		t.mode = modeStale
		return
	case g.leads && !g.irregular && t.to != 0 && s.isLine(t, g):
		if s.config.Curve == Smooth {
			s.setBend(index, t, g)
		}
		t.mode = modeLine
		s.fadingLines.note(t)
		if g.container != (ID{}) {
			t.mode |= modeAboard
		}
		return
	}
	if kept := s.segments.ensure(index); kept != g {
		*kept = *g
	}
	t.flags |= cached
	switch {
	case t.mode == modePaused:
	case s.constrains(t, g):
		t.mode = modeConstrained
	default:
		t.mode = modePlanned
	}
}

// isLine says whether the kernel would draw the same poses as segment g, and
// could pop from g to the next segment by itself.
func (s *Store) isLine(t *track, g *segment) bool {
	a, b := s.log.at(t.from), s.log.at(t.to)
	if s.config.Curve == Smooth {
		if t.head == t.from || t.head == a.prev || a.has(converted|WorldVelocity) || b.has(motionMarks) {
			return false
		}
		if s.rules.snaps && s.breaks(t.from) {
			return false // the kernel would carry its velocity into the next segment
		}
	} else if t.head != t.from {
		return false
	}
	return a.tick == g.start && a.sharesSpace(b) && !s.hasScale(t) && !b.has(HasScale|Rest|spinning) &&
		math.Abs(a.quat().dot(b.quat())) >= narrowTurn
}

// hasScale says whether a record up to from reports a scale, which the kernel
// would lose as it pops.
func (s *Store) hasScale(t *track) bool {
	for r := t.head; t.is(scaled) && r != t.to; r = s.log.at(r).next {
		if s.log.at(r).has(HasScale) {
			return true
		}
	}
	return false
}

// setBend gives the kernel the curve of segment g.
func (s *Store) setBend(index uint32, t *track, g *segment) {
	lengthen(&s.bends, len(s.tracks))
	span, step := g.until-g.start, s.log.at(t.to).position.sub(g.c0)
	d := &s.bends[index]
	d.early = g.c1.times(span).sub(step)
	d.late = g.c3.times(span * span * span).sub(d.early)
}

// workspace returns the memory in which to plan a track's next segment. That is
// the track's cached segment if it has one, which saves a copy.
func (s *Store) workspace(index uint32, t *track, scratch *segment) *segment {
	if t.is(cached) {
		return s.segments.at(index)
	}
	return scratch
}
