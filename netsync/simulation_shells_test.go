package netsync_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// battery fires shells that live for a few ticks, or for none, and ends each in one of
// the ways that a game has. A shell flies along x, to a wall that its event names.
type battery struct {
	of     *chaos
	flying []*shell
	// pool holds the entities that were forgotten, and spent the ids that are free again.
	pool  []ecs.Entity
	spent []uint64
	// fired is told of each new shell, and booms counts the events that everybody is due.
	fired func(ecs.Entity, uint64)
	booms int
}

type shell struct {
	entity    ecs.Entity
	id        uint64
	ticksLeft int
	always    bool
	// wall is absolute.
	wall float64
}

const shellStride = 0.5

func (b *battery) step() {
	c := b.of
	for _, s := range b.flying {
		c.transform(s.entity).Position[0] += shellStride
		s.ticksLeft--
	}
	if !c.calm && c.IntN(5) == 0 {
		b.fire()
	}
	b.flying = slices.DeleteFunc(b.flying, func(s *shell) bool {
		if s.ticksLeft == 0 {
			b.land(s)
		}
		return s.ticksLeft == 0
	})
}

func (b *battery) fire() {
	c := b.of
	s := &shell{ticksLeft: c.IntN(9), always: c.IntN(2) == 0}
	if n := len(b.pool); n > 0 {
		s.entity, b.pool = b.pool[n-1], b.pool[:n-1]
	} else {
		s.entity = c.NewEntity()
	}
	if n := len(b.spent); n > 0 && c.IntN(3) == 0 {
		s.id, b.spent = b.spent[n-1], b.spent[:n-1]
	}
	muzzle := c.place()
	ecs.Set(c.Arche, s.entity, components.At(muzzle))
	s.wall = muzzle[0] - c.server.Interpolation().Origin()[0] + shellStride*float64(s.ticksLeft)
	s.id = must(c.server.Replicate(s.entity, &netsync.Spawn{ID: s.id, Kind: "shell", Always: s.always}))
	b.flying = append(b.flying, s)
	b.fired(s.entity, s.id)
}

func (b *battery) land(s *shell) {
	c, name := b.of, "near"
	if s.always {
		name = "boom"
		b.booms++
	}
	check(c.server.Emit(s.entity, name, fmt.Append(nil, s.wall)))
	switch c.IntN(3) {
	case 0:
		c.RemoveEntity(s.entity)
	case 1:
		check(c.server.Despawn(s.entity))
	default:
		c.server.Forget(s.entity)
		c.Remove(s.entity, c.transformID)
		b.pool = append(b.pool, s.entity)
	}
	b.spent = append(b.spent, s.id)
}

// spotter checks the shells that one client draws.
type spotter struct{ booms int }

// spot returns how many shells it has seen at their walls.
func (s *spotter) spot(c *simulated) (landed int, err error) {
	x := func(e ecs.Entity) float64 { return c.transform(e).Position[0] - c.client.Interpolation().Origin()[0] }
	for _, e := range c.client.Events() {
		if e.Type != systems.Emitted || e.Name != "boom" && e.Name != "near" {
			continue
		}
		if e.Name == "boom" {
			s.booms++
		}
		wall := must(strconv.ParseFloat(string(e.Data), 64))
		// A client that was not reading may have missed the shell, or have drawn past its end.
		if e.Entity.IsZero() || e.Tick <= c.tick {
			continue
		}
		if !c.Alive(e.Entity) || c.transform(e.Entity) == nil {
			return 0, fmt.Errorf("shell %d has no Transform for its event at %v", e.ID, e.Tick)
		}
		if !(math.Abs(x(e.Entity)-wall) <= precision) && !c.client.Interpolation().Store().Correcting(systems.ID(e.Entity)) {
			return 0, fmt.Errorf("entity %d is at %v for its event at %v, and its wall at %v", e.ID, x(e.Entity), e.Tick, wall)
		}
		landed++
	}
	return landed, nil
}
