package netsync_test

import (
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// certainty watches a client's frames, and says which of its poses follow from the
// server's waypoints alone. The others are guesses, or come from what the client has
// moved itself. It looks at nothing but the client.
type certainty struct {
	*guest
	tick float64
	// ownAt is the last render tick at which an entity's pose came from one of the
	// client's own, and waitsUntil the tick to which the client then moved a rest.
	ownAt, waitsUntil map[ecs.Entity]float64
	// starvedAt is the last render tick at which an entity was starved.
	starvedAt map[ecs.Entity]float64
	seats     map[ecs.Entity]seat
}

// seat is what an entity was drawn in, and whether the client was moving that.
type seat struct {
	container ecs.Entity
	underOwn  bool
}

func newCertainty(g *guest) *certainty {
	return &certainty{guest: g, ownAt: map[ecs.Entity]float64{}, waitsUntil: map[ecs.Entity]float64{}, starvedAt: map[ecs.Entity]float64{}}
}

func (c *certainty) waypoints(e ecs.Entity) []interp.Waypoint {
	return c.client.Interpolation().Store().Explain(systems.ID(e)).Waypoints
}

// shaping returns the waypoints up to the render tick that an entity's pose depends on.
func (c *certainty) shaping(e ecs.Entity) []interp.Waypoint {
	count := 1
	if c.client.Interpolation().Store().Config().Curve == interp.Smooth {
		count = 3
	}
	passed := slices.DeleteFunc(c.waypoints(e), func(w interp.Waypoint) bool { return w.Tick > c.tick })
	return passed[max(len(passed)-count, 0):]
}

// sure reports whether an entity's pose in its container is the server's word.
func (c *certainty) sure(e ecs.Entity) bool {
	store := c.client.Interpolation().Store()
	// An entity with no waypoints has despawned, and stays for the frame of its last event.
	if state := c.state(e); state != interp.Interpolated && state != interp.Resting || store.Correcting(systems.ID(e)) || !store.Has(systems.ID(e)) {
		return false
	}
	if shaping := c.shaping(e); len(shaping) > 0 {
		// A crossing stays in its old container's space while either container is starved.
		// One that was heard of too late starts from the guess that was drawn.
		from := shaping[len(shaping)-1]
		if at, ok := c.starvedAt[e]; systems.Entity(from.Container) != c.container(e).Entity || ok && from.Tick == at {
			return false
		}
	}
	return !c.shapedByOwn(e)
}

// shapedByOwn reports whether an entity's path still depends on a pose that the client
// gave to something of its own, for a render tick that no server knows. That is so for
// a few waypoints after the client has lost it, or it has crossed to or from such a thing.
func (c *certainty) shapedByOwn(e ecs.Entity) bool {
	since, ok := c.ownAt[e]
	if !ok {
		return false
	}
	shaping := c.shaping(e)
	return len(shaping) == 0 || shaping[0].Tick <= max(since, c.waitsUntil[e])
}

// note runs after each frame.
func (c *certainty) note(tick float64) {
	before, owned, seats := c.tick, c.client.Owned(), map[ecs.Entity]seat{}
	c.tick = tick
	for _, e := range c.placed() {
		if state := c.state(e); state == interp.Held || state == interp.Extrapolated || c.client.Stats().Tick < tick {
			c.starvedAt[e] = tick
		}
		now, was := seat{c.container(e).Entity, c.underOwn(c.container(e).Entity, owned)}, c.seats[e]
		crossesOwn := now.container != was.container && (now.underOwn || was.underOwn || c.underOwn(was.container, owned))
		if crossesOwn || slices.Contains(owned, e) {
			c.ownAt[e] = tick
		}
		seats[e] = now
		if since, ok := c.ownAt[e]; ok {
			list := c.waypoints(e)
			n := slices.IndexFunc(list, func(w interp.Waypoint) bool { return w.Tick > since })
			if (n > 0 || n == 0 && since == before) && list[n].Marks&interp.Rest != 0 {
				c.waitsUntil[e] = list[n].Tick
			}
		}
	}
	c.seats = seats
}

// underOwn reports whether an entity, or a container around it, is where the client put it.
func (c *certainty) underOwn(e ecs.Entity, owned []ecs.Entity) bool {
	for depth := 0; depth <= interp.MaxDepth && !e.IsZero() && c.Alive(e) && c.container(e) != nil; depth++ {
		if slices.Contains(owned, e) || c.shapedByOwn(e) {
			return true
		}
		e = c.container(e).Entity
	}
	return false
}
