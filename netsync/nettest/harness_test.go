package nettest

import (
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

type relay struct {
	t *testing.T
	*Harness
	world *ecs.World
}

func newRelay(t *testing.T, seed uint64) relay {
	world := ecs.NewWorld(20)
	h, err := NewHarness(world, &netsync.ServerConfig{Relay: true}, seed)
	if err != nil {
		t.Fatal(err)
	}
	world.AddSystem(h.Server)
	return relay{t, h, world}
}

// join returns a client, its world, and the transit of each message to it.
func (r relay) join(link Link) (*Connection, *ecs.World, *[]time.Duration) {
	world, took := ecs.NewWorld(60), new([]time.Duration)
	c, err := r.Join(world, nil, link)
	if err != nil {
		r.t.Fatal(err)
	}
	world.AddSystem(c.Client)
	c.Delivered = func(transit time.Duration) { *took = append(*took, transit) }
	return c, world, took
}

func TestEachWorldStepsAtItsOwnRate(t *testing.T) {
	r := newRelay(t, 1)
	start := r.Now()
	c, world, took := r.join(Link{Latency: 40 * ms})
	r.Run(10 * time.Second)
	if server, client := ecs.TimeOf(r.world.Arche).Tick, ecs.TimeOf(world.Arche).Tick; server != 200 || client != 600 || r.Now().Sub(start) != 10*time.Second {
		t.Errorf("%d ticks and %d frames in %v", server, client, r.Now().Sub(start))
	}
	if slices.Min(*took) != 40*ms || slices.Max(*took) != 40*ms || c.Client.Stats().Snapshots < 198 {
		t.Errorf("%d snapshots took from %v to %v", c.Client.Stats().Snapshots, slices.Min(*took), slices.Max(*took))
	}
	if got := r.Server.Peers()[0].Stats().RoundTrip; got != 80*ms {
		t.Errorf("the server measures a round trip of %v", got)
	}
}

func TestALinkDependsOnTheSeedAndNotOnLaterClients(t *testing.T) {
	first := func(seed uint64, others int) []time.Duration {
		r, link := newRelay(t, seed), Link{Latency: 20 * ms, Jitter: 10 * ms}
		_, _, took := r.join(link)
		for range others {
			r.join(link)
		}
		r.Run(5 * time.Second)
		return *took
	}
	if alone := first(1, 0); !slices.Equal(alone, first(1, 3)) || slices.Equal(alone, first(2, 0)) {
		t.Error("the transits do not follow from the seed alone")
	}
}

func TestAStallHoldsEverythingAndThenLetsItThrough(t *testing.T) {
	r := newRelay(t, 1)
	c, _, took := r.join(Link{})
	r.Run(time.Second)
	before := len(*took)
	c.Stall(2 * time.Second)
	r.Run(1990 * ms)
	if len(*took) != before {
		t.Errorf("%d messages arrived during the stall", len(*took)-before)
	}
	r.Run(time.Second)
	if slices.Max(*took) != 2*time.Second || c.Client.Stats().Tick < 78 {
		t.Errorf("the longest took %v, and the client is at tick %v", slices.Max(*took), c.Client.Stats().Tick)
	}
}

func TestAClientCanBeCutResumeAndLeave(t *testing.T) {
	r := newRelay(t, 1)
	c, _, _ := r.join(Link{Latency: 30 * ms})
	r.Run(time.Second)
	c.Cut()
	r.Run(time.Second)
	if c.Client.Connected() {
		t.Error("it is connected after the cut")
	}
	if err := c.Reconnect(); err != nil {
		t.Fatal(err)
	}
	r.Run(time.Second)
	if stats := r.Server.Stats(); !c.Client.Connected() || stats.Joined != 1 || stats.Resumed != 1 {
		t.Errorf("after reconnecting: %+v", stats)
	}
	if err := c.Leave(); err != nil {
		t.Fatal(err)
	}
	r.Run(time.Second)
	if len(r.Server.Peers()) != 0 || len(r.fromServer) != 0 || len(r.scheduler.tasks) != 1 {
		t.Errorf("%d peers, %d pipes and %d tasks remain", len(r.Server.Peers()), len(r.fromServer), len(r.scheduler.tasks))
	}
}

func TestStallsThatOverlapEndWithTheLastToEnd(t *testing.T) {
	r := newRelay(t, 1)
	c, _, took := r.join(Link{})
	r.Run(time.Second)
	before := len(*took)
	c.Stall(2 * time.Second)
	c.Stall(100 * ms)
	r.Run(1990 * ms)
	if len(*took) != before {
		t.Errorf("%d messages arrived during the longer stall", len(*took)-before)
	}
}
