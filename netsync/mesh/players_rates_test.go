package mesh_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

// A slowed entity's points and values are stamped later, so during a move a client has two stampings of one entity.

func TestFarEntitiesKeepTheirPaceThroughAMove(t *testing.T) {
	for name, latencies := range links {
		b := newBorders(t, pair, latencies[:], func(c *mesh.Config) { c.Server.FullRateRadius = 5 })
		b.seat = controlled(vec{-2, 0, 0})
		var far []uint64
		for region, n := range b.nodes {
			_, id := n.spawn(orbit{Center: vec{float64(40*region - 20), 30, 0}, Radius: 15, Turn: 0.005}, ecs.Entity{}, nil)
			far = append(far, id)
		}
		p := b.connect(0, netsync.Binary)
		b.play(6 * tickRate)
		paces := []*pace{p.pace(far[0]), p.pace(far[1])}
		walkEast(p)
		b.play(3 * tickRate)
		if p.client.Stats().Moves != 1 {
			t.Fatal("it has not moved")
		}
		for region, pace := range paces {
			pace.within(t, fmt.Sprintf("on the links %s, an entity of region %d", name, region), 1.5, 0.15)
		}
	}
}

// Only the former worker slows the crate, whose last change comes a tick later in each case.
func TestTheNewestValueWinsWhicheverWorkerStampedItLater(t *testing.T) {
	skipSweep(t)
	for stopAt := range 30 {
		var b *border
		b = newBorders(t, pair, []time.Duration{20 * ms, 20 * ms}, func(c *mesh.Config) {
			c.Server.EntityRate = func(p *netsync.Peer, _ ecs.Entity, _ float64) float64 {
				if p == b.letters(netsync.Joined)[0].Peer {
					return 2.5
				}
				return 0
			}
		})
		west := b.nodes[0]
		level := must(systems.NewVar[int](west.worker.Interpolation(), "level", interp.Step, 0))
		must(systems.NewVar[int](b.nodes[1].worker.Interpolation(), "level", interp.Step, 0))
		e, crate := west.spawn(orbit{Center: vec{-10, 5, 0}, Radius: 5, Turn: 0.02}, ecs.Entity{}, nil)
		changes, game := 0, west.game
		west.game = func() {
			game()
			if west.orbits[e] != nil {
				changes++
				ecs.Set(west.Arche, e, cargo{Crates: changes})
				check(level.Set(e, changes))
			}
		}
		b.seat = controlled(vec{-2, 0, 0})
		p := b.connect(0, netsync.Binary)
		check(netsync.ReceiveComponent[cargo](p.client, nil))
		drawnLevel := must(systems.NewVar[int](p.client.Interpolation(), "level", interp.Step, 0))
		b.play(5 * tickRate)
		walkEast(p)
		b.play(10 + stopAt)
		delete(west.orbits, e)
		b.play(4 * tickRate)

		drawn, _ := p.client.Entity(crate)
		gotLevel, _ := drawnLevel.Get(drawn)
		if got := ecs.Get[cargo](p.Arche, drawn); got.Crates != changes || gotLevel != changes || p.client.Stats().Moves != 1 {
			t.Errorf("with the last change at %d, it has %d and %d for %d", stopAt, got.Crates, gotLevel, changes)
		}
		if off := transformOf(p.World, drawn).Position.Sub(transformOf(west.World, e).Position).Len(); off > 0.002 {
			t.Errorf("with the last move at %d, it draws the crate %.3f off", stopAt, off)
		}
	}
}
