package interp

// velocities returns how an entity moves and turns on from a record, per tick,
// in its container's space. What was not reported is estimated, or zero.
func (p *planner) velocities(t *track, r ref, estimate bool) (linear, angular vec) {
	a := p.log.at(r)
	const both = HasVelocity | HasAngularVelocity
	if estimate && a.marks()&both != both {
		linear, angular = p.estimate(t, r)
	}
	if a.has(HasVelocity) {
		linear = p.reported(r)
	}
	if a.has(HasAngularVelocity) {
		angular = p.log.motion(r).angular.times(p.rules.perTick)
	}
	return linear, angular
}

// moves says whether an entity has any velocity to move on by from a record.
func (p *planner) moves(t *track, r ref) bool {
	linear, angular := p.velocities(t, r, p.config.Extrapolation == Estimated)
	return linear != vec{} || angular != vec{}
}

// estimate guesses the velocities at a record from those before it.
func (p *planner) estimate(t *track, r ref) (linear, angular vec) {
	b := p.log.at(r)
	if r == t.head {
		return vec{}, vec{}
	}
	a := p.log.at(b.prev)
	if p.breaks(b.prev) {
		return vec{}, vec{}
	}
	from := crossing{rigid: rigid{a.position, a.quat()}, tick: p.departure(a, b)}
	if !a.sharesSpace(b) && (!p.convert(a, b, from.tick, &from) || p.jumps(&from, b)) {
		return vec{}, vec{}
	}
	perTick := 1 / (b.tick - from.tick)
	linear = b.position.sub(from.position).times(perTick)
	if p.config.Curve == Smooth {
		if l, start := p.legInto(t, r); start != 0 {
			linear = p.endVelocity(t, l, start)
		}
	}
	return linear, from.rotation.turnTo(b.quat()).times(perTick)
}

// reported returns a record's own velocity, per tick, in its container's space.
func (p *planner) reported(r ref) vec {
	a := p.log.at(r)
	v := p.log.motion(r).linear.times(p.rules.perTick)
	if a.has(WorldVelocity) {
		return p.relative(v, a)
	}
	return v
}

// settleVelocity takes the world velocity at the start of a segment into its container's space for good, once half
// of a container's history has passed. A starved passenger needs it for longer than that lasts.
func (s *Store) settleVelocity(t *track, tick float64) {
	a := s.log.at(t.from)
	if !a.has(WorldVelocity) || a.container() == (ID{}) || tick < a.tick+s.rules.history/2 {
		return
	}
	p := s.newPlanner()
	s.log.motion(t.from).linear = p.reported(t.from).times(s.config.TickRate)
	a.space &^= spaceOf(ID{}, WorldVelocity)
}

// relative takes a world velocity to the space of a record's container, less
// the speed at which the containers carry that spot along. It is zero if they
// cannot be placed.
func (p *planner) relative(world vec, a *record) vec {
	// The loop goes outwards through the containers. In the space reached so far,
	// spot is the passenger's position and carried is the velocity that the
	// containers give that spot. turn rotates the passenger's space into that
	// space.
	spot, carried, turn := a.position, vec{}, quat{w: 1}
	var g segment
	id := a.container()
	for depth := 0; id != (ID{}); depth++ {
		t := p.withWaypoints(id)
		p.lookupsLeft--
		if p.lookupsLeft < 0 || t == nil || depth == MaxDepth {
			return vec{}
		}
		r := p.seek(t, a.tick)
		p.plan(t, r, a.tick, &g)
		position, rotation := g.at(a.tick)
		linear, angular := p.containerVelocities(t, r, a.tick, &g)
		arm := rotation.rotate(spot)
		spot = position.add(arm)
		turn = rotation.mul(turn)
		carried = rotation.rotate(carried).add(linear).add(angular.cross(arm))
		id = g.container
	}
	return turn.inverse().rotate(world.sub(carried))
}

// containerVelocities returns a container's velocities at a tick on its segment
// g, which starts at record r. On a waypoint and past the newest, they are the
// velocities that the container arrived with, even if extrapolation is off.
func (p *planner) containerVelocities(t *track, r ref, tick float64, g *segment) (linear, angular vec) {
	a := p.log.at(r)
	arrived := tick <= a.tick && !a.has(converted) && (r != t.head || a.has(HasVelocity))
	switch {
	case g.state == Resting:
		return vec{}, vec{}
	case (a.next == 0 || arrived) && g.container == a.container():
		return p.velocities(t, r, true)
	}
	u := tick - g.start
	return g.c1.along(g.c2, 2*u).along(g.c3, 3*u*u), g.turn.mul(g.q.inverse()).axis().times(2)
}
