package netsync_test

import (
	"math"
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
	// tick is the last frame's, and newest that of the newest snapshot then.
	tick, newest float64
	// ownAt is the last render tick at which an entity's pose came from one of the
	// client's own, and waitsUntil the tick to which the client then moved a rest or a jump.
	ownAt, waitsUntil map[ecs.Entity]float64
	// starved says that an entity was so in the last frame. A crossing that is heard of
	// then starts from that guess, as do the waypoints up to guessedAt.
	starved   map[ecs.Entity]bool
	guessedAt map[ecs.Entity]float64
	corrected map[ecs.Entity]bool
	seats     map[ecs.Entity]seat
	// carried says that the client was moving a container in the last frame.
	carried bool
	// owned lists the ids of what it was moving then.
	owned []uint64
}

// seat is what an entity was drawn in, and whether the client was moving that.
type seat struct {
	container ecs.Entity
	underOwn  bool
	// starved says that the container, or one around it, had run out of waypoints, or
	// had set off from such a guess.
	starved bool
	// starvesAt is the tick at which the entity's own waypoints were to run out.
	starvesAt float64
	// leaving is the container of a crossing whose start has not been settled yet.
	leaving ecs.Entity
	// bound is the container of its newest waypoint.
	bound ecs.Entity
}

func newCertainty(g *guest) *certainty {
	type ticks = map[ecs.Entity]float64
	return &certainty{guest: g, ownAt: ticks{}, waitsUntil: ticks{}, starved: map[ecs.Entity]bool{}, corrected: map[ecs.Entity]bool{}, guessedAt: ticks{}}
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
	if state := c.state(e); state != interp.Interpolated && state != interp.Resting || store.Correcting(systems.ID(e)) {
		return false
	}
	shaping := c.shaping(e)
	if len(shaping) == 0 {
		// It has spawned with a value, and its first pose stands in. Or it has despawned,
		// and stays for the frame of its last event.
		return false
	}
	// A crossing keeps its first waypoint in the old space while either container is starved.
	if c.shapedByGuess(e) || systems.Entity(shaping[len(shaping)-1].Container) != c.container(e).Entity {
		return false
	}
	return !c.shapedByOwn(e)
}

func (c *certainty) shapedByGuess(e ecs.Entity) bool {
	at, guessed := c.guessedAt[e]
	if !guessed {
		return false
	}
	shaping := c.shaping(e)
	return len(shaping) == 0 || shaping[0].Tick <= at
}

// shapedByOwn reports whether an entity's path still depends on a pose that the client
// gave to something of its own, for a render tick that no server knows. That is so for
// a few waypoints after the client has lost it, or it has crossed to or from such a thing.
func (c *certainty) shapedByOwn(e ecs.Entity) bool {
	since, ok := c.ownAt[e]
	if !ok || since >= c.tick {
		return ok
	}
	shaping := c.shaping(e)
	return len(shaping) == 0 || shaping[0].Tick <= max(since, c.waitsUntil[e])
}

// leap is more ticks than any frame takes, unless the client has hung.
const leap = 6

// note runs after each frame.
func (c *certainty) note(tick float64) {
	f := frameNote{last: c.tick, owned: c.client.Owned()}
	f.recovers = c.newest < c.tick && c.client.Stats().Tick > c.newest
	c.tick = tick
	// In a frame that passes whole segments, nothing shows what a crossing went through.
	carries := slices.ContainsFunc(f.owned, func(e ecs.Entity) bool { return c.client.Interpolation().Store().Carries(systems.ID(e)) })
	leapsWithOwn := tick-f.last > leap && (carries || c.carried)
	c.carried = carries
	ends, ownEnds := c.ends(f.owned)
	carrierStarves := len(ends) > 0 && c.carrierStarves()
	seats := map[ecs.Entity]seat{}
	for query := c.Query(ecs.All()); query.Next(); {
		e := query.Entity()
		newest, _ := c.client.Interpolation().Store().Newest(systems.ID(e))
		was, seen := c.seats[e]
		now := seat{container: systems.Entity(newest.Container)}
		crosses := !seen
		if c.container(e) != nil {
			crosses = crosses || now.container != c.container(e).Entity || now.container != was.container
			now = seat{c.container(e).Entity, c.underOwn(c.container(e).Entity, f.owned, 0), c.aboardStarved(e), newest.Tick, c.leaving(e), now.container}
			if newest.Marks&interp.Rest != 0 {
				now.starvesAt = math.Inf(1)
			}
			seats[e] = now
		} else if c.underOwn(now.container, f.owned, 0) {
			now.underOwn = true // it is to spawn there, and may cross in that frame
			seats[e] = now
		}
		if (f.recovers || leapsWithOwn) && !crosses {
			crosses = was.bound != was.container || slices.ContainsFunc(c.waypoints(e), func(w interp.Waypoint) bool { return w.Container != newest.Container })
		}
		// One frame can bring a boarding and the container's end, and leave only a rest.
		if slices.ContainsFunc(ownEnds, func(end float64) bool { return c.restsFrom(e, end) }) {
			c.ownAt[e] = max(c.ownAt[e], tick)
		}
		if slices.Contains(f.owned, e) || leapsWithOwn && crosses || now.container != was.container && (now.underOwn || was.underOwn || c.underOwn(was.container, f.owned, 0)) {
			c.ownAt[e] = max(c.ownAt[e], tick)
		}
		// A crossing that waits to be settled may see its container become the client's.
		// One that comes and is drawn in one frame shows nothing of where it set off.
		if c.underOwn(was.leaving, f.owned, 0) || !seen && c.container(e) != nil && c.spawnedInAFlash(e, &f) {
			c.ownAt[e], crosses = max(c.ownAt[e], tick), true
		}
		if _, wasOwn := c.ownAt[e]; crosses || wasOwn {
			c.noteOwn(e, &f, now.container != was.container)
		}
		// A container's despawn that comes late leaves a waypoint at the last frame's tick.
		late := crosses && (f.recovers || c.starved[e]) || c.starved[e] && newest.Tick == f.last || f.recovers && c.restsFrom(e, f.last)
		// A crossing that waits for its container starts from what was drawn, with any correction.
		late = late || crosses && c.corrected[e] && slices.ContainsFunc(c.waypoints(e), func(w interp.Waypoint) bool { return w.Tick == f.last })
		// A despawn leaves a passenger where it was drawn, though it or a container had starved.
		late = late || slices.ContainsFunc(ends, func(end float64) bool { return c.restsFrom(e, end) && (carrierStarves || was.starvesAt < end) })
		// The despawn of a container that has spawned in this frame is listed only in the next.
		late = late || seen && was.starvesAt < newest.Tick && c.restsFrom(e, newest.Tick) && c.cameAndWentBy(newest.Tick)
		// Past the newest snapshot, even a container's rest is a guess.
		if late || now.container != was.container && (now.starved || was.starved || c.client.Stats().Tick < tick) {
			c.noteGuess(e)
		}
		c.starved[e], c.corrected[e] = c.isStarved(e), c.client.Interpolation().Store().Correcting(systems.ID(e))
	}
	c.seats, c.newest = seats, c.client.Stats().Tick
}

func (c *certainty) leaving(e ecs.Entity) ecs.Entity {
	if shaping := c.shaping(e); len(shaping) > 0 && systems.Entity(shaping[len(shaping)-1].Container) != c.container(e).Entity {
		return systems.Entity(shaping[len(shaping)-1].Container)
	}
	return ecs.Entity{}
}

// spawnedInAFlash reports whether a new entity came in this frame, with its first segment
// begun, while some container's path was of the client's making.
func (c *certainty) spawnedInAFlash(e ecs.Entity, f *frameNote) bool {
	if _, known := c.starved[e]; known || len(c.shaping(e)) == 0 {
		return false
	}
	return slices.ContainsFunc(c.placed(), func(other ecs.Entity) bool {
		return c.client.Interpolation().Store().Carries(systems.ID(other)) && c.underOwn(other, f.owned, 0)
	})
}

// ends returns the ticks of this frame's despawns, and those of the client's own entities.
func (c *certainty) ends(owned []ecs.Entity) (all, own []float64) {
	for _, e := range c.client.Events() {
		if e.Type != systems.Despawned {
			continue
		}
		all = append(all, e.Tick)
		if slices.Contains(c.owned, e.ID) {
			own = append(own, e.Tick)
		}
	}
	c.owned = c.owned[:0]
	for _, e := range owned {
		id, _ := c.client.ID(e)
		c.owned = append(c.owned, id)
	}
	return all, own
}

// cameAndWentBy reports whether a container spawned before a tick of this frame, and is in its last frame.
func (c *certainty) cameAndWentBy(tick float64) bool {
	store := c.client.Interpolation().Store()
	return tick <= c.tick && slices.ContainsFunc(c.client.Events(), func(event systems.Event) bool {
		id := systems.ID(event.Entity)
		return event.Type == systems.Spawned && event.Tick < tick && store.Carries(id) && !store.Has(id)
	})
}

func (c *certainty) carrierStarves() bool {
	return slices.ContainsFunc(c.placed(), func(e ecs.Entity) bool {
		return c.client.Interpolation().Store().Carries(systems.ID(e)) && c.isStarved(e)
	})
}

func (c *certainty) restsFrom(e ecs.Entity, tick float64) bool {
	return slices.ContainsFunc(c.waypoints(e), func(w interp.Waypoint) bool { return w.Tick == tick && w.Marks&interp.Rest != 0 })
}

type frameNote struct {
	// last is the render tick before.
	last  float64
	owned []ecs.Entity
	// recovers says that a snapshot has come, and that the last frame was past the one before.
	recovers bool
}

func (c *certainty) noteOwn(e ecs.Entity, f *frameNote, crossed bool) {
	list := c.waypoints(e)
	// A crossing that starts from a pose of the client's own may start later than that.
	if since, wasOwn := c.ownAt[e]; crossed && wasOwn {
		if n := slices.IndexFunc(list, func(w interp.Waypoint) bool { return w.Tick > c.tick }); n >= 0 {
			c.ownAt[e] = max(since, math.Nextafter(list[n].Tick, 0))
			if n == 0 && list[0].Container == (interp.ID{}) && list[0].Marks&interp.Rest != 0 {
				c.ownAt[e] = max(since, list[0].Tick) // its container has gone before its first pose was due
			}
		} else {
			c.ownAt[e] = max(since, c.tick) // its container has gone, and has left it at such a pose
		}
	}
	for n := 1; n < len(list); n++ {
		from, to := systems.Entity(list[n-1].Container), systems.Entity(list[n].Container)
		since, wasOwn := c.ownAt[e]
		startsAtOwn := wasOwn && list[n-1].Tick <= max(since, c.waitsUntil[e])
		if from != to && (startsAtOwn || c.underOwn(from, f.owned, 0) || c.underOwn(to, f.owned, 0)) {
			c.ownAt[e] = max(since, math.Nextafter(list[n].Tick, 0))
			if list[n].Tick <= c.tick {
				c.ownAt[e] = max(since, list[n].Tick) // that may be the crossing's start, in its new space
			}
		}
	}
	since, wasOwn := c.ownAt[e]
	if !wasOwn {
		return
	}
	// A handback ends within three seconds, and may pass more than one rest on the way.
	latest := since + 3*c.client.Interpolation().Store().Config().TickRate
	for _, w := range list {
		handingBack := list[0].Tick <= since || since == f.last || list[0].Tick <= c.waitsUntil[e] && w.Tick < latest
		if w.Marks&(interp.Rest|interp.Teleport) != 0 && handingBack {
			c.waitsUntil[e] = max(c.waitsUntil[e], w.Tick)
		}
	}
	if !c.shapedByOwn(e) {
		delete(c.ownAt, e)
	}
}

// noteGuess is for a crossing that starts from a guess at the entity, or at a container.
func (c *certainty) noteGuess(e ecs.Entity) {
	list := c.waypoints(e)
	c.guessedAt[e] = c.tick
	if n := slices.IndexFunc(list, func(w interp.Waypoint) bool { return w.Tick > c.tick }); n >= 0 {
		c.guessedAt[e] = math.Nextafter(list[n].Tick, 0)
		if n == 0 && list[0].Container == (interp.ID{}) {
			c.guessedAt[e] = list[0].Tick // its container has gone before its first pose was due
		}
	}
}

func (c *certainty) isStarved(e ecs.Entity) bool {
	return c.state(e) == interp.Held || c.state(e) == interp.Extrapolated
}

func (c *certainty) aboardStarved(e ecs.Entity) bool {
	for range interp.MaxDepth {
		e = c.container(e).Entity
		if e.IsZero() || !c.Alive(e) || c.container(e) == nil {
			return false
		}
		if c.isStarved(e) || c.shapedByGuess(e) {
			return true
		}
	}
	return false
}

// underOwn reports whether an entity, or a container around it, is where the client put it.
func (c *certainty) underOwn(e ecs.Entity, owned []ecs.Entity, depth int) bool {
	if e.IsZero() || !c.Alive(e) || depth > interp.MaxDepth {
		return false
	}
	if slices.Contains(owned, e) || c.shapedByOwn(e) {
		return true
	}
	if list := c.waypoints(e); c.container(e) == nil && len(list) > 0 {
		return c.underOwn(systems.Entity(list[0].Container), owned, depth+1) // it has yet to spawn
	}
	return c.container(e) != nil && c.underOwn(c.container(e).Entity, owned, depth+1)
}
