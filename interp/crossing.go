package interp

import "math"

// crossing is a waypoint expressed in the space of the one after it.
type crossing struct {
	rigid
	tick float64
	// guess says that a container had run out of waypoints at that tick.
	guess bool
}

// convert expresses record a in the space of record b, under both containers'
// poses at the tick start. If the containers' history does not reach back that
// far, convert uses the first tick that both have. It fails if that tick is not
// before b's, or if a container has no pose at all.
func (p *planner) convert(a, b *record, start float64, c *crossing) bool {
	var old, next chain
	for {
		// A container that has no pose at the start, since its own has gone, may have one later.
		hasOld, hasNext := p.lookUp(a.container(), start, &old), p.lookUp(b.container(), start, &next)
		since := max(old.since, next.since)
		if since <= start && hasOld && hasNext {
			break
		} else if since <= start {
			return false
		}
		start = since
		if b.tick-start < minSpan {
			return false
		}
	}
	c.position, c.rotation = next.local(old.place(a.position, a.quat()))
	c.tick = start
	c.guess = old.starved || next.starved
	return true
}

func (s *Store) jumps(c *crossing, b *record) bool {
	return b.position.sub(c.position).squared() > s.rules.snapSquared
}

// cross plans the segment from record r to the next record, which is in another
// container. If r cannot be converted yet, g keeps standing at r.
func (p *planner) cross(t *track, r ref, start, tick float64, g *segment) {
	a := p.log.at(r)
	b := p.log.at(a.next)
	var c crossing
	if p.convert(a, b, start, &c) && c.tick <= tick && !p.jumps(&c, b) {
		g.start = c.tick
		g.container = b.container()
		g.stand(c.position, c.rotation)
		g.aim(b)
		if p.config.Curve == Smooth {
			p.curve(t, r, tick, g)
		}
	}
	g.until = justAfter(tick)
}

// crossingAhead returns the current segment's ends if it is a crossing.
func (s *Store) crossingAhead(t *track) (a, b *record) {
	if !t.is(rides) || t.to == 0 {
		return nil, nil
	}
	a, b = s.log.at(t.from), s.log.at(t.to)
	if a.sharesSpace(b) || s.breaks(t.from) {
		return nil, nil
	}
	return a, b
}

// settleCrossing writes the converted start of a crossing into the log, as soon
// as neither container's pose there is a guess, or one is about to go. From then
// on the segment is an ordinary one, and no longer needs the containers' history.
func (s *Store) settleCrossing(index uint32, t *track, tick float64) {
	a, b := s.crossingAhead(t)
	if a == nil {
		return
	}
	p := s.newPlanner()
	var c crossing
	start := s.departure(a, b)
	if start > tick || !p.convert(a, b, start, &c) || c.tick > tick {
		return
	}
	switch {
	case p.firstEnd > tick && (c.guess || t.is(carries) && s.settling.waits(c.tick)):
	case s.jumps(&c, b):
		b.space |= spaceOf(ID{}, Teleport)
	default:
		s.restart(index, t, c.tick, &c.rigid, b.container(), converted)
	}
}

// settlingOrder makes containers settle their crossings in the order of their starts, and
// an update after anything else. Settling changes the way into the container's own
// waypoint, and a passenger that set off on that way needs it as it was.
type settlingOrder struct {
	// due is the first start that waited in the last update, and next the first in this one.
	due, next float64
}

func (o *settlingOrder) begin() { o.due, o.next = o.next, math.Inf(1) }

func (o *settlingOrder) waits(start float64) bool {
	if start == o.due {
		return false
	}
	o.next = min(o.next, start)
	return true
}

// resumeCrossing makes a crossing start from where the entity was last drawn,
// if a container's history does not reach back to its real start.
func (s *Store) resumeCrossing(index uint32, t *track, was *shown) bool {
	a, b := s.crossingAhead(t)
	if a == nil {
		return false
	}
	p := s.newPlanner()
	var c crossing
	start := s.departure(a, b)
	if start >= s.last || !p.convert(a, b, start, &c) || c.tick == start {
		return false
	}
	if was.container == b.container() && c.tick <= s.last {
		return false // it has been drawn on its way already
	}
	s.restart(index, t, s.last, &was.rigid, was.container, converted)
	t.flags &^= fading
	return true
}

// restart begins the current segment again from a pose, at a tick within it.
func (s *Store) restart(index uint32, t *track, tick float64, pose *rigid, container ID, marks Marks) {
	if a := s.log.at(t.from); tick <= a.tick {
		a.set(a.tick, pose.position, pose.rotation, spaceOf(container, marks|a.marks()&(HasScale|Teleport)))
		return
	}
	r := s.newRecord(t, tick)
	s.log.at(r).set(tick, pose.position, pose.rotation, spaceOf(container, marks))
	s.linkAfter(t, t.from, r)
	s.stepOn(index, t)
	s.pop(index, t, tick)
}
