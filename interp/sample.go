package interp

import "math"

// Sample is an entity's pose at one tick.
type Sample struct {
	// Transform is the pose in the world. It is zero if State is Hidden.
	Transform Transform
	// Container is what the entity rides in, and Local its pose there. In the
	// world, Local is the world pose.
	Container ID
	Local     Pose
	State     State
}

// Sample returns an entity's pose at any tick and changes nothing. Before the
// oldest waypoint held it gives that one. It is the pose that [Store.Update]
// would write, less any correction.
func (s *Store) Sample(id ID, tick float64) Sample {
	from, t := s.borrowAround(id, tick)
	defer s.giveBack(from)
	if t == nil || checkTick(tick) != nil {
		return Sample{}
	}
	p := from.newPlanner()
	var g segment
	p.plan(t, from.seek(t, tick), tick, &g)
	position, rotation := g.at(tick)
	sample := Sample{Container: g.container, State: g.state}
	if g.container != (ID{}) {
		sample.Local = poseOf(position, rotation)
		var outer chain
		if !s.locate(g.container, tick, &outer) || outer.beforeFirst {
			sample.State = Hidden
			return sample
		}
		position, rotation = outer.place(position, rotation)
	}
	position.add(s.origin).store(&sample.Transform.Position)
	rotation.store(&sample.Transform.Rotation)
	from.scaleAt(from.indexOf(t), t, &g, tick).store(&sample.Transform.Scale)
	if g.container == (ID{}) {
		sample.Local = sample.Transform.Pose()
	}
	return sample
}

// chain is a container's absolute pose, through all the containers around it.
type chain struct {
	rigid
	// since is the first tick for which they all hold a pose.
	since float64
	// beforeFirst says that the tick is before some container's very first
	// waypoint, and starved that it is past some container's newest.
	beforeFirst, starved bool
}

// locate finds a container's pose at a tick. It fails if a container has no
// waypoints, or if they are nested too deep.
func (s *Store) locate(id ID, tick float64, c *chain) bool {
	p := planner{Store: s}
	return p.follow(id, tick, c, maxLookups)
}

// lookUp is locate in the middle of a plan, and counts against that plan's lookups.
func (p *planner) lookUp(id ID, tick float64, c *chain) bool { return p.follow(id, tick, c, 0) }

// follow goes outwards from a container to the world. Each container on the way
// may use at least refill lookups.
func (p *planner) follow(id ID, tick float64, c *chain, refill int) bool {
	*c = chain{rigid: rigid{rotation: quat{w: 1}}, since: math.Inf(-1)}
	var g segment
	for depth := 0; id != (ID{}); depth++ {
		p.lookupsLeft = max(p.lookupsLeft, refill) - 1
		if p.lookupsLeft < 0 || depth == MaxDepth {
			return false
		}
		t := p.withWaypoints(id)
		if t == nil {
			last, ok := p.cleared[id]
			c.position, c.rotation = last.place(c.position, c.rotation)
			p.firstEnd = math.Inf(-1)
			return ok
		}
		if t.is(carries) {
			p.firstEnd = min(p.firstEnd, p.frames.at(id.Index).end)
		}
		oldest := p.log.at(t.head).tick
		c.since = max(c.since, oldest)
		c.beforeFirst = c.beforeFirst || tick < oldest && !t.is(started)

		// A container that has not left its waypoint yet needs no plan. Planning none
		// lets two containers swap places at one tick without each looking up the
		// other.
		r := p.seek(t, tick)
		if a := p.log.at(r); a.tick == tick || a.next != 0 && tick <= p.departure(a, p.log.at(a.next)) {
			g.hold(a, Interpolated, tick)
		} else {
			p.plan(t, r, tick, &g)
		}
		c.starved = c.starved || g.starved
		position, rotation := g.at(tick)
		own := rigid{position, rotation.renormalised()}
		c.position, c.rotation = own.place(c.position, c.rotation)
		id = g.container
	}
	return true
}
