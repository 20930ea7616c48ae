package netsync_test

import (
	"fmt"
	"math"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// model is just the server's poses at each tick, with straight lines between.
type model struct {
	of     *chaos
	linear bool
	// interval is the ticks between two sends.
	interval float64
	poses    map[moment]spot
	jumps    map[moment]bool
	// relayed are the ids that have had an owner, whose ticks are not the server's.
	relayed map[uint64]bool
	// handles holds the entities that have had each id.
	handles map[uint64][]ecs.Entity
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

// sighting is a pose that a client drew with no guess.
type sighting struct {
	spot
	world  vec
	facing vec
	// chain is the entity's id and then its containers'.
	chain []uint64
	// buffered is what the client held for each of those, with -explain.
	buffered string
}

// tally counts the drawn poses that rewind was held to. It counts again those of the
// kinds that are hard to get right, and those that were held to the model too.
// landed counts the shells that were at their walls for their events.
type tally struct{ rewound, relayed, aboard, newInSight, removed, afterAGap, slowed, modelled, landed int }

// complete reports whether a pose of every kind has been compared.
func (t *tally) complete() bool {
	return min(t.relayed, t.aboard, t.newInSight, t.removed, t.afterAGap, t.slowed, t.modelled, t.landed) > 0
}

func newModel(c *chaos, curve interp.Curve, interval float64, total *tally) *model {
	m := &model{c, curve == interp.Linear, interval, map[moment]spot{}, map[moment]bool{}, map[uint64]bool{}, map[uint64][]ecs.Entity{}, total}
	c.teleported = func(e ecs.Entity) {
		id, _ := c.server.ID(e)
		m.jumps[moment{id, math.Ceil(c.tick()/interval) * interval}] = true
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
		m.relayed[id] = m.relayed[id] || c.server.Owner(e) != nil || c.slow[e]
		m.know(e, id)
	}
}

func (m *model) know(e ecs.Entity, id uint64) {
	if !slices.Contains(m.handles[id], e) {
		m.handles[id] = append(m.handles[id], e)
	}
}

func (c *simulated) sightings() (list []sighting) {
	system := c.client.Interpolation()
	for _, e := range c.placed() {
		s := sighting{spot: spotOf(c.stage, e, system.Origin(), c.client.ID), world: c.transform(e).Position.Sub(system.Origin())}
		s.facing = c.transform(e).Rotation.Rotate(vec{1})
		for ; !e.IsZero() && c.sure(e); e = c.container(e).Entity {
			id, _ := c.client.ID(e)
			s.chain = append(s.chain, id)
			if *explain {
				s.buffered += c.explain(e)
			}
		}
		if e.IsZero() {
			list = append(list, s)
		}
	}
	return list
}

func (c *simulated) explain(e ecs.Entity) string {
	system := c.client.Interpolation()
	id, _ := c.client.ID(e)
	text := fmt.Sprintf("\nentity %d, spawned at %v, %v at %.3f:", id, c.spawned[id], c.state(e), system.Store().Sample(systems.ID(e), c.tick).Local.Position)
	for _, w := range system.Store().Explain(systems.ID(e)).Waypoints {
		container, _ := c.client.ID(systems.Entity(w.Container))
		if container == 0 {
			w.Position = w.Position.Sub(system.Origin())
		}
		text += fmt.Sprintf("\n  %.3f at %.3f in %d, marks %d", w.Tick, w.Position, container, w.Marks)
	}
	return text
}

// settled reports whether the model can say where the pose is: nothing that carries
// the entity around that tick is relayed, new in sight or gone.
func (m *model) settled(c *simulated, s *sighting, tick float64) bool {
	around := 12 * m.interval // three of the longest send intervals
	for at := math.Floor(tick) - around; at <= tick+around; at++ {
		for id, depth := s.chain[0], 0; id != 0 && depth <= interp.MaxDepth; id, depth = m.poses[moment{id, at}].container, depth+1 {
			if _, alive := m.of.server.Entity(id); !alive || m.relayed[id] || !c.sees(id) || c.spawned[id] > tick-around {
				return false
			}
		}
	}
	return true
}

// judge holds a view to every pose that the client drew with no guess.
func (m *model) judge(c *simulated, view netsync.View, drawn []sighting) error {
	if view.Clamped {
		return fmt.Errorf("the view is clamped to %v", view.Tick)
	}
	for _, s := range drawn {
		if slices.ContainsFunc(m.handles[s.chain[0]], func(e ecs.Entity) bool { return m.of.server.Owner(e) == c.peer }) {
			continue // a view leaves out the client's own
		}
		if err := m.rewinds(view, &s); err != nil {
			return fmt.Errorf("%w%s", err, s.buffered)
		}
		m.count(c, view, &s)
		if m.linear && c.slowAt < view.Tick-12*m.interval && !view.Skipped && m.settled(c, &s, view.Tick) {
			if err := m.matches(&s, view.Tick); err != nil {
				return fmt.Errorf("%w%s", err, s.buffered)
			}
		}
	}
	return nil
}

// precision is the wire's step, and about its angle at 16 bits.
const precision, angle = 0.001, 0.0001

// rewinds tries each entity that has had the pose's id.
func (m *model) rewinds(view netsync.View, s *sighting) error {
	err := fmt.Errorf("entity %v was drawn at %.3f, and is not in the view", s.chain, s.world)
	for _, seen := range m.samples(view, s.chain[0]) {
		rewound, facing := seen.Transform.Position.Sub(m.of.server.Interpolation().Origin()), seen.Transform.Rotation.Rotate(vec{1})
		if rewound.Sub(s.world).Len() <= precision && facing.Sub(s.facing).Len() <= angle {
			return nil
		}
		err = fmt.Errorf("entity %v was drawn at %.3f facing %.4f, and rewinds to %.3f facing %.4f (%v at %.3f)",
			s.chain, s.world, s.facing, rewound, facing, seen.State, seen.Local.Position)
	}
	return err
}

// samples returns a view's poses of the entities that have had an id. A pooled entity can
// be drawn in two lives at once, if the older is slowed. Only All lists the older then.
func (m *model) samples(view netsync.View, id uint64) (list []interp.Sample) {
	for _, e := range m.handles[id] {
		seen, ok := view.Sample(e)
		if !ok {
			continue
		}
		list = append(list, seen)
		if now, _ := m.of.server.ID(e); now == id {
			continue
		}
		for other, older := range view.All() {
			if other == e && older != seen {
				list = append(list, older)
			}
		}
	}
	return list
}

func (m *model) count(c *simulated, view netsync.View, s *sighting) {
	id := s.chain[0]
	_, alive := m.of.server.Entity(id)
	for counter, holds := range map[*int]bool{
		&m.total.rewound: true, &m.total.relayed: m.relayed[id], &m.total.aboard: len(s.chain) > 1, &m.total.removed: !alive,
		&m.total.newInSight: view.Tick < c.spawned[id]+2*m.interval, &m.total.afterAGap: view.Skipped, &m.total.slowed: c.slowed,
	} {
		if holds {
			*counter++
		}
	}
}

// matches holds a pose to the straight line between the server's poses at two sends.
func (m *model) matches(s *sighting, tick float64) error {
	id, start := s.chain[0], math.Floor(tick/m.interval)*m.interval
	from, noted := m.poses[moment{id, start}]
	until := m.poses[moment{id, start + m.interval}]
	if !noted || from.container != until.container {
		return nil
	}
	want := from.position
	if !m.jumps[moment{id, start + m.interval}] {
		want = want.Add(until.position.Sub(want).Mul((tick - start) / m.interval))
	}
	m.total.modelled++
	if s.container != from.container || want.Sub(s.position).Len() > 2*precision {
		return fmt.Errorf("entity %d was drawn at %v, want %v in %d", id, s.spot, want, from.container)
	}
	return nil
}
