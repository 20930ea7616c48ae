package mesh_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

var walks = flag.Uint64("walks", 4, "how many seeds a player walks to and fro across a border with")

// Each worker has a sight and rates of its own for a client, and so ends an entity's stay at a tick of its own.
// newBusyBorder has a crowd of which some are always at the edge of that sight. The seed also chooses rates by distance, and a narrow link.
func newBusyBorder(t *testing.T, random *rand.Rand, seed uint64) (b *border, crowd []uint64) {
	latency := func() time.Duration { return time.Duration(random.IntN(150)) * ms }
	b = newBorders(t, pair, []time.Duration{latency(), latency()}, func(c *mesh.Config) {
		c.Server.Radius, c.Server.FullRateRadius, c.Server.Limits.Bandwidth = 15, float64(seed%2*5), int(seed/2%2*5000)
	})
	for n := range 100 {
		around := orbit{Center: vec{40*random.Float64() - 20, 40*random.Float64() - 20, 0}, Radius: 4, Angle: 7 * random.Float64(), Turn: 0.06}
		spawn := &netsync.Spawn{Kind: "gull"}
		if n%10 == 0 {
			spawn.Kind = "ship" // which the step looks at
		}
		e, id := b.nodes[0].spawn(around, ecs.Entity{}, spawn)
		ecs.Set(b.nodes[0].Arche, e, cargo{})
		crowd = append(crowd, id)
	}
	b.seat = controlled(vec{-2, 0, 0})
	return b, crowd
}

// toAndFro returns the way in which to walk on from an x.
func toAndFro(random *rand.Rand, x, way float64) float64 {
	if x*way > 4+200*random.Float64() {
		return -way
	}
	return way
}

func TestWhatComesAndGoesDuringMovesIsDrawnWholeAndThenGoes(t *testing.T) {
	skipSweep(t)
	for seed := range *walks {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			b, crowd := newBusyBorder(t, random, seed)
			p := b.connect(0, netsync.Binary)
			check(netsync.ReceiveComponent[cargo](p.client, nil))
			checkCargo(t, p, crowd)
			way := 1.0
			p.act = func(e ecs.Entity) {
				way = toAndFro(random, transformOf(p.World, e).Position[0], way)
				check(netsync.SetInput(p.client, e, keys{X: way}))
			}
			b.play(40 * tickRate)
			way = 0
			b.play(16 * tickRate)

			for _, id := range crowd {
				if e, ok := p.client.Entity(id); ok && transformOf(p.World, e) != nil {
					why := p.client.Interpolation().Explain(e)
					if newest := why.Waypoints[len(why.Waypoints)-1]; newest.Tick < why.RenderTick-3*tickRate {
						t.Errorf("it still draws entity %d: %v", id, why)
					}
				}
			}
			if stats := p.client.Stats(); stats.Moves < 3 || stats.Unexplained != 0 {
				t.Errorf("it has %+v", stats)
			}
		})
	}
}

func TestNodeDrawsWholeWhatComesAndGoesDuringMoves(t *testing.T) {
	for seed := range max(*walks/2, 2) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			b, crowd := newBusyBorder(t, random, seed)
			p := b.openTab(t)
			p.next.Keys.X = 1
			p.act = func() { p.next.Keys.X = toAndFro(random, p.last.Places[p.last.Player][0], p.next.Keys.X) }
			b.play(30 * tickRate)
			p.next.Keys.X = 0
			b.play(16 * tickRate)
			before := p.last.Places
			b.play(2 * tickRate)

			for _, id := range crowd {
				if at, drawn := p.last.Places[id]; drawn && at == before[id] {
					t.Errorf("it still draws entity %d", id)
				}
			}
			for _, e := range p.events {
				if e.Type == systems.Spawned && e.Name == "" && slices.Contains(crowd, e.ID) {
					t.Errorf("entity %d has spawned with no kind", e.ID)
				}
			}
			if p.last.Moves < 3 || p.last.Unexplained != 0 {
				t.Errorf("it has moved %d times, with %d unexplained mispredictions", p.last.Moves, p.last.Unexplained)
			}
		})
	}
}

// A shell lives for up to half a second. Its worker may hand it over, and may confirm it as its client moves on.
func TestNoProjectileOutlivesTheMovesOfItsShooter(t *testing.T) {
	skipSweep(t)
	for seed := range *walks {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			b, _ := newBusyBorder(t, random, seed)
			shells := 0
			for region, n := range b.nodes {
				check(errors.Join(netsync.Simulate(n.worker.Server(), stepGunner), netsync.SendComponent[fuse](n.worker.Server(), nil)))
				b.onMail(region, func(l letter) {
					if l.Type == netsync.StepSpawned {
						ecs.Set(n.Arche, l.Entity, fuse{Until: int64(n.tick()) + random.Int64N(tickRate/2)})
						shells++
					}
				})
				game := n.game
				n.game = func() {
					game()
					for _, e := range own[fuse](n.Arche) {
						if int64(n.tick()) >= ecs.Get[fuse](n.Arche, e).Until {
							check(n.worker.Server().Despawn(e))
						}
					}
				}
			}
			b.seat = func(n *node, peer *netsync.Peer) {
				e := avatar(n, vec{-2, 0, 0}, ecs.Entity{})
				ecs.Set(n.Arche, e, gunner{})
				check(n.worker.Server().SetController(e, peer))
			}
			p := b.connect(0, netsync.Binary)
			way := 1.0
			p.act = func(e ecs.Entity) {
				way = toAndFro(random, transformOf(p.World, e).Position[0], way)
				check(netsync.SetInput(p.client, e, trigger{Speed: way * walkSpeed, Fire: way != 0 && random.IntN(6) == 0}))
			}
			b.play(40 * tickRate)
			way = 0
			b.play(16 * tickRate)

			for query := p.Query(ecs.All(ecs.ComponentID[components.Transform](p.Arche))); query.Next(); {
				if e := query.Entity(); p.client.Kind(e) == "shell" {
					t.Errorf("it still draws a shell: %v", p.client.Interpolation().Explain(e))
				}
			}
			if stats := p.client.Stats(); stats.Moves < 3 || shells < 100 {
				t.Errorf("there have been %d shells and %d moves", shells, stats.Moves)
			}
		})
	}
}
