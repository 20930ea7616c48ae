package netsync_test

import (
	"fmt"
	"math"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// model is just the server's poses at each tick, with straight lines between.
type model struct {
	of     *chaos
	linear bool
	poses  map[moment]spot
	jumps  map[moment]bool
	// relayed are the ids that have had an owner, whose ticks are not the server's.
	relayed map[uint64]bool
	total   *tally
}

type moment struct {
	id   uint64
	tick float64
}

// spot is a position that is absolute, or in the container.
type spot struct {
	position  vec
	container uint64
}

type sighting struct {
	spot
	world vec
	// chain is the entity's id and then its containers', and newest the latest tick
	// at which one of them came into sight.
	chain  []uint64
	newest float64
}

// tally counts drawn poses: those held against the model, those that rewind must
// match, those where docs/rewind.md allows a difference, and how many of the last do differ.
type tally struct{ modelled, strict, lenient, differing int }

func newModel(c *chaos, curve interp.Curve, total *tally) *model {
	m := &model{c, curve == interp.Linear, map[moment]spot{}, map[moment]bool{}, map[uint64]bool{}, total}
	c.teleported = func(e ecs.Entity) {
		id, _ := c.server.ID(e)
		m.jumps[moment{id, c.tick()}] = true
	}
	return m
}

func spotOf(w *stage, e ecs.Entity, origin vec, id func(ecs.Entity) (uint64, bool)) spot {
	if seat := w.container(e); seat != nil {
		if container, ok := id(seat.Entity); ok {
			return spot{seat.Local.Position, container}
		}
	}
	return spot{position: w.transform(e).Position.Sub(origin)}
}

func (m *model) note(*ecs.Arche) {
	c := m.of
	for _, e := range c.entities {
		id, _ := c.server.ID(e)
		m.poses[moment{id, c.tick()}] = spotOf(c.stage, e, c.server.Interpolation().Origin(), c.server.ID)
		m.relayed[id] = m.relayed[id] || c.server.Owner(e) != nil
	}
}

func (c *simulated) sightings() (list []sighting) {
	system := c.client.Interpolation()
	sure := func(e ecs.Entity) bool {
		return (c.state(e) == interp.Interpolated || c.state(e) == interp.Resting) && !system.Store().Correcting(systems.ID(e))
	}
	for _, e := range c.placed() {
		s := sighting{spot: spotOf(c.stage, e, system.Origin(), c.client.ID), world: c.transform(e).Position.Sub(system.Origin())}
		for ; !e.IsZero() && sure(e); e = c.container(e).Entity {
			id, _ := c.client.ID(e)
			s.chain, s.newest = append(s.chain, id), max(s.newest, c.spawned[id])
		}
		if e.IsZero() {
			list = append(list, s)
		}
	}
	return list
}

// settled reports whether the client had all that the pose depends on: nothing
// that carries the entity around that tick is relayed, new in sight or gone.
func (m *model) settled(c *simulated, s *sighting, tick float64) bool {
	const around = 12 // three of the longest send intervals
	for at := math.Floor(tick) - around; at <= tick+around; at++ {
		for id, depth := s.chain[0], 0; id != 0 && depth <= interp.MaxDepth; id, depth = m.poses[moment{id, at}].container, depth+1 {
			if _, alive := m.of.server.Entity(id); !alive || m.relayed[id] || !c.sees(id) || c.spawned[id] > tick-around {
				return false
			}
		}
	}
	return s.newest <= tick-around
}

func (m *model) judge(c *simulated, view netsync.View, drawn []sighting) error {
	server := m.of.server
	for _, s := range drawn {
		id := s.chain[0]
		e, alive := server.Entity(id)
		if !alive || view.Clamped || view.Skipped {
			continue
		}
		seen, ok := view.Sample(e)
		rewound := seen.Transform.Position.Sub(server.Interpolation().Origin())
		agrees := ok && rewound.Sub(s.world).Len() < 0.01
		if !m.settled(c, &s, view.Tick) {
			if m.total.lenient++; !agrees {
				m.total.differing++
			}
			continue
		}
		if m.total.strict++; !agrees {
			return fmt.Errorf("entity %d was drawn at %v in %v, and rewinds to %v (%v)", id, s.world, s.chain, rewound, seen.State)
		}
		whole, part := math.Modf(view.Tick)
		from, until := m.poses[moment{id, whole}], m.poses[moment{id, whole + 1}]
		if !m.linear || c.slowAt >= view.Tick || from.container != until.container {
			continue
		}
		want := from.position
		if !m.jumps[moment{id, whole + 1}] {
			want = want.Add(until.position.Sub(want).Mul(part))
		}
		if m.total.modelled++; s.container != from.container || want.Sub(s.position).Len() > 0.002 {
			return fmt.Errorf("entity %d was drawn at %v, want %v in %d", id, s.spot, want, from.container)
		}
	}
	return nil
}
