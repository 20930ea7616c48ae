package mesh_test

import (
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

// checkCargo fails in each frame in which a client draws one of some entities without its cargo.
func checkCargo(t *testing.T, p *player, ids []uint64) {
	p.drawn = func() {
		for _, id := range ids {
			if e, ok := p.client.Entity(id); ok && transformOf(p.World, e) != nil && ecs.Get[cargo](p.Arche, e) == nil {
				t.Fatalf("after %d moves it draws entity %d without its component: %v", p.client.Stats().Moves, id, p.client.Interpolation().Explain(e))
			}
		}
	}
}

// newCrowdedBorder has a crowd that takes the next worker longer to send than a move waits for.
func newCrowdedBorder(t *testing.T) (b *border, crowd []uint64) {
	b = newBorders(t, pair, []time.Duration{20 * ms, 20 * ms}, func(c *mesh.Config) { c.Server.Limits.Bandwidth = 4000 })
	for n := range 150 {
		e, id := b.nodes[0].spawn(orbit{Center: vec{-5 - float64(n%10), float64(n/10 - 7), 0}, Radius: 1, Turn: 0.05}, ecs.Entity{}, &netsync.Spawn{Kind: "ship"})
		ecs.Set(b.nodes[0].Arche, e, cargo{})
		crowd = append(crowd, id)
	}
	b.seat = controlled(vec{-2, 0, 0})
	return b, crowd
}

func TestACrowdStaysOnTheScreenThroughAMoveOnANarrowLink(t *testing.T) {
	skipSweep(t)
	b, crowd := newCrowdedBorder(t)
	p := b.connect(0, netsync.Binary)
	check(netsync.ReceiveComponent[cargo](p.client, nil))
	b.play(12 * tickRate)
	checkCargo(t, p, crowd)
	walkEast(p)
	b.play(12 * tickRate)
	if moves := p.client.Stats().Moves; moves != 1 || p.listed(systems.Spawned) != len(crowd)+3 || p.listed(systems.Despawned) != 0 {
		t.Errorf("after %d moves it has listed %d spawns and %d despawns", moves, p.listed(systems.Spawned), p.listed(systems.Despawned))
	}
	if stats := p.client.Stats(); stats.Unexplained != 0 {
		t.Errorf("its step is blamed for looking at the crowd: %v", stats.LastMisprediction)
	}
}

// The crate is in the tenth beyond the radius, where the former worker keeps it in sight and the next does not take it in.
// It comes closer a tick later in each case, so that in one it does just as the client despawns it.
func TestWhatOnlyTheFormerWorkerSentComesBackWithItsComponents(t *testing.T) {
	despawns := 0
	for hiddenFor := 3; hiddenFor < 9; hiddenFor++ {
		b := newBorders(t, pair, []time.Duration{20 * ms, 20 * ms}, func(c *mesh.Config) {
			c.Server.Radius, c.Reach = 100, 150
			c.Server.Lag = 50 * ms // so that a keyframe of a ghost reaches back past the last snapshot
		})
		west := b.nodes[0]
		e, crate := west.spawn(orbit{Center: vec{-5, 95, 0}, Radius: 0.1, Turn: 0.05}, ecs.Entity{}, nil)
		ecs.Set(west.Arche, e, cargo{})
		b.seat = controlled(vec{-2, 0, 0})
		p := b.connect(0, netsync.Binary)
		check(netsync.ReceiveComponent[cargo](p.client, nil))
		b.play(tickRate)
		checkCargo(t, p, []uint64{crate})
		west.orbits[e].Center[1] = 101
		walkEast(p)
		b.untilHandedOver()
		b.play(hiddenFor)
		west.orbits[e].Center[1] = 98
		b.play(tickRate)
		if _, ok := p.client.Entity(crate); !ok {
			t.Errorf("hidden for %d ticks, the crate does not come back", hiddenFor)
		}
		despawns += p.listed(systems.Despawned)
	}
	if despawns == 0 {
		t.Error("the crate has never despawned")
	}
}

func TestNodeKeepsACrowdThroughAMoveOnANarrowLinkAndDropsWhatIsGone(t *testing.T) {
	b, crowd := newCrowdedBorder(t)
	west := b.nodes[0]
	local := west.NewEntity()
	ecs.Set(west.Arche, local, components.At(vec{-3, 0, 0}))
	gone := must(west.worker.Server().Replicate(local, nil)) // which no other worker hears of
	p := b.openTab(t)
	b.play(12 * tickRate)
	p.next.Keys.X = 1
	b.play(12 * tickRate)
	if p.last.Moves != 1 || p.listed(systems.Spawned) != len(crowd)+4 || p.listed(systems.Despawned) != 1 {
		t.Errorf("after %d moves it has listed %d spawns and %d despawns", p.last.Moves, p.listed(systems.Spawned), p.listed(systems.Despawned))
	}
	if _, drawn := p.last.Places[gone]; drawn {
		t.Error("it still draws what the next worker does not have")
	}
}
