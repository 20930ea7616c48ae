package mesh_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
)

// These are moves in which the two workers disagree for long: over a hitch, a broken visit or a narrow link.

// shortReach has a ball of the east's, and a player that walks east. put moves the ball, wherever it is simulated.
func shortReach(t *testing.T, at vec) (b *border, p *player, ball uint64, put func(vec)) {
	b = newBorders(t, pair, []time.Duration{20 * ms, 20 * ms}, func(c *mesh.Config) { c.Reach, c.Server.Radius = 9, 27 })
	b.seat = controlled(vec{-2, 0, 0})
	east := b.nodes[1]
	e, ball := east.spawn(orbit{Center: at}, ecs.Entity{}, &netsync.Spawn{Kind: "ball"})
	delete(east.orbits, e)
	p = b.connect(0, netsync.Binary)
	walkEast(p)
	return b, p, ball, func(to vec) { transformOf(east.World, e).Position = to }
}

func standStill(p *player) {
	p.act = func(e ecs.Entity) { _ = netsync.SetInput(p.client, e, keys{}) }
}

func TestAGhostThatTheFormerWorkerLosesAfterTheHandoverStays(t *testing.T) {
	for _, moving := range []bool{false, true} {
		t.Run(fmt.Sprint("moving=", moving), func(t *testing.T) {
			b, p, ball, put := shortReach(t, vec{5, 0, 0})
			b.untilHandedOver()
			standStill(p)
			b.players = nil // a hitch
			put(vec{22, 0, 0})
			b.play(2 * tickRate)
			b.players = []*player{p}
			for n := range 5 * tickRate {
				b.play(1)
				if moving {
					put(vec{22, float64(n) / 50, 0})
				}
			}
			if e, drawn := p.client.Entity(ball); !drawn || p.client.Kind(e) != "ball" || p.client.Stats().Moves != 1 {
				t.Errorf("drawn %v, kind %q, moves %d", drawn, p.client.Kind(e), p.client.Stats().Moves)
			}
		})
	}
}

func TestADespawnFromBeforeTheFormerWorkersLifeEndsIt(t *testing.T) {
	b, p, ball, put := shortReach(t, vec{22, 0, 0})
	b.untilHandedOver()
	standStill(p)
	b.network.change(func() { b.hosts[1].unreachable = true; b.hosts[1].cut() })
	b.play(tickRate / 2)
	put(vec{5, 0, 0}) // the former worker sends it
	b.play(tickRate)
	if _, drawn := p.client.Entity(ball); !drawn || p.client.Stats().Moves != 0 {
		t.Fatalf("the set-up: drawn %v, moves %d", drawn, p.client.Stats().Moves)
	}
	put(vec{-35, 0, 0}) // out of both sights
	b.play(tickRate / 2)
	b.network.change(func() { b.hosts[1].unreachable = false })
	await(t, "the move", func() bool {
		time.Sleep(20 * ms) // the client's backoff is in real time, and the visit must not run out meanwhile
		b.play(1)
		return p.client.Stats().Moves != 0 || b.tick >= firstTick+14*tickRate
	})
	b.play(tickRate)
	check(b.nodes[0].worker.Server().Despawn(b.nodes[0].entity(ball)))
	b.play(20 * tickRate)
	if e, drawn := p.client.Entity(ball); drawn || p.client.Stats().Moves != 1 {
		t.Errorf("it still draws the %q after %d moves: %v", p.client.Kind(e), p.client.Stats().Moves, p.client.Interpolation().Explain(e))
	}
}

func TestPassengersStayAboardThroughMoves(t *testing.T) {
	skipSweep(t)
	for seed := range max(*walks/2, 2) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			b, crowd := newBusyBorder(t, random, seed*4+seed%2)
			west, ships := b.nodes[0], map[uint64]uint64{}
			for _, ship := range crowd {
				e, id := west.spawn(orbit{Center: vec{1, 0, 0}}, west.entity(ship), &netsync.Spawn{Kind: "crate"})
				delete(west.orbits, e)
				ships[id] = ship
			}
			p := b.connect(0, netsync.Binary)
			way, wrong, aboard := 1.0, map[uint64]int{}, 0
			p.act = func(e ecs.Entity) {
				way = toAndFro(random, transformOf(p.World, e).Position[0], way)
				check(netsync.SetInput(p.client, e, keys{X: way}))
			}
			p.drawn = func() {
				for id, ship := range ships {
					e, drawn := p.client.Entity(id)
					hull, shown := p.client.Entity(ship)
					if !drawn || !shown || transformOf(p.World, e) == nil {
						wrong[id] = 0
					} else if seat := ecs.Get[components.Container](p.Arche, e); seat != nil && seat.Entity == hull {
						wrong[id] = 0
						aboard++
					} else {
						wrong[id]++
					}
					if wrong[id] == tickRate*framesPerTick/2 {
						t.Errorf("crate %d has been off its ship for half a second, after %d moves: %v", id, p.client.Stats().Moves, p.client.Interpolation().Explain(e))
					}
				}
			}
			b.play(30 * tickRate)
			if aboard == 0 || p.client.Stats().Moves < 2 {
				t.Errorf("it has drawn %d passengers in %d moves", aboard, p.client.Stats().Moves)
			}
		})
	}
}

// On a narrow link the next worker first sends most entities well after the move.
func TestAComponentRemovedBeforeTheNextWorkerHasSentItsEntityGoes(t *testing.T) {
	skipSweep(t)
	for _, bandwidth := range []int{0, 3000} {
		t.Run(fmt.Sprint("bandwidth=", bandwidth), func(t *testing.T) {
			b := newBorders(t, pair, []time.Duration{20 * ms, 20 * ms}, func(c *mesh.Config) { c.Server.Limits.Bandwidth = bandwidth })
			b.seat = controlled(vec{-2, 0, 0})
			west, crates := b.nodes[0], []uint64{}
			for n := range 600 {
				e, id := west.spawn(orbit{Center: vec{-5 - float64(n%30), float64(n/30) - 10, 0}}, ecs.Entity{}, &netsync.Spawn{Kind: "crate"})
				delete(west.orbits, e)
				ecs.Set(west.Arche, e, cargo{Crates: 1})
				crates = append(crates, id)
			}
			p := b.connect(0, netsync.Binary)
			check(netsync.ReceiveComponent[cargo](p.client, nil))
			b.play(30 * tickRate)
			walkEast(p)
			b.playUntil("the move", func() bool { return p.client.Stats().Moves == 1 })
			standStill(p)
			for _, id := range crates {
				west.Remove(west.entity(id), ecs.ComponentID[cargo](west.Arche))
			}
			b.play(30 * tickRate)
			kept, seen := 0, 0
			for _, id := range crates {
				e, drawn := p.client.Entity(id)
				if !drawn {
					continue
				}
				seen++
				if ecs.Get[cargo](p.Arche, e) != nil {
					kept++
				}
			}
			if kept > 0 || seen < len(crates)/2 {
				t.Errorf("%d of %d crates still have their cargo", kept, seen)
			}
		})
	}
}

// The visit starts again, and the client moves as soon as it is welcomed. That connection breaks with its first snapshots
// on their way, while the former worker's for the same ticks have come.
func TestAClientThatMovesBeforeAnySnapshotResumesFromNone(t *testing.T) {
	for pause := range 4 {
		b := newBorders(t, pair, []time.Duration{0, 200 * ms}, func(c *mesh.Config) { c.Reach = 9 })
		b.seat = controlled(vec{-2, 0, 0})
		_, tower := b.nodes[1].spawn(orbit{Center: vec{70, 0, 0}}, ecs.Entity{}, &netsync.Spawn{Kind: "tower"})
		p := b.connect(0, netsync.Binary)
		check(p.client.SetPlayback(netsync.Playback{SendRate: 5}))
		walkEast(p)
		b.untilHandedOver()
		standStill(p)
		b.network.change(b.hosts[1].cut)
		b.play(1 + pause)
		p.drawn = func() {
			if p.client.Stats().Moves == 1 {
				b.network.change(b.hosts[1].cut)
				p.drawn = nil
			}
		}
		b.playUntil("the second connection", func() bool { return p.client.Stats().Reconnects == 1 })
		b.play(2 * tickRate)
		if e, _ := p.client.Entity(tower); p.client.Kind(e) != "tower" {
			t.Errorf("after a pause of %d ticks, the tower is a %q", pause, p.client.Kind(e))
		}
	}
}

func TestAMoveOntoALinkThatIsSecondsBehindLosesNothing(t *testing.T) {
	for _, behind := range []time.Duration{600 * ms, 2500 * ms, 6000 * ms} {
		b := newBorder(t, links["near"])
		b.seat = controlled(vec{-2, 0, 0})
		p := b.connect(0, netsync.Binary)
		walkEast(p)
		b.untilHandedOver()
		p.act = func(ecs.Entity) {}
		b.network.change(func() { b.hosts[1].stalledUntil = b.network.now.Load() + int64(behind) })
		b.play(10 * tickRate)
		b.checkUnbroken(p, 1, 3)
		if stats := p.client.Stats(); stats.Unexplained != 0 {
			t.Errorf("%v behind: %v", behind, stats.LastMisprediction)
		}
	}
}

// The next worker never lets the client have the badges, so only the former knows that there are some to take away.
func TestAPrivateComponentThatOnlyTheFormerWorkerSentGoes(t *testing.T) {
	skipSweep(t)
	type badge struct{ Team int }
	for _, bandwidth := range []int{0, 3000} {
		b := newBorders(t, pair, []time.Duration{20 * ms, 20 * ms}, func(c *mesh.Config) { c.Server.Limits.Bandwidth = bandwidth })
		b.seat = controlled(vec{-2, 0, 0})
		west, east := b.nodes[0], b.nodes[1]
		keeps := func(e ecs.Entity) bool { return ecs.Get[badge](east.Arche, e).Team == 0 }
		check(netsync.SendComponent[badge](west.worker.Server(), &netsync.ComponentConfig{Visible: func(*netsync.Peer, ecs.Entity) bool { return true }}))
		check(netsync.SendComponent[badge](east.worker.Server(), &netsync.ComponentConfig{Visible: func(_ *netsync.Peer, e ecs.Entity) bool { return keeps(e) }}))
		teams := map[uint64]int{}
		for n := range 300 {
			e, id := west.spawn(orbit{Center: vec{-5 - float64(n%30), float64(n/30) - 5, 0}}, ecs.Entity{}, &netsync.Spawn{Kind: "crate"})
			delete(west.orbits, e)
			teams[id] = n % 2
			ecs.Set(west.Arche, e, badge{n % 2})
		}
		p := b.connect(0, netsync.Binary)
		check(netsync.ReceiveComponent[badge](p.client, nil))
		b.play(15 * tickRate)
		walkEast(p)
		b.playUntil("the move", func() bool { return p.client.Stats().Moves == 1 })
		standStill(p)
		b.play(15 * tickRate)
		wrong := 0
		for id, team := range teams {
			if e, drawn := p.client.Entity(id); !drawn || (ecs.Get[badge](p.Arche, e) != nil) != (team == 0) {
				wrong++
			}
		}
		if wrong > 0 {
			t.Errorf("with a bandwidth of %d, %d crates are missing, or have or lack a badge wrongly", bandwidth, wrong)
		}
	}
}
