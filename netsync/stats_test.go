package netsync_test

import (
	"maps"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

var _ = netsync.ServerStats{} == netsync.ServerStats{}

func TestTheBucketsOfTheTickTimes(t *testing.T) {
	var now time.Time
	var took time.Duration
	world := ecs.NewWorld(20)
	server := must(netsync.NewServer(world, &netsync.ServerConfig{Now: func() time.Time {
		now = now.Add(took)
		return now
	}}))
	world.AddSystem(server)
	for _, took = range []time.Duration{0, ms, ms + 1, 5 * time.Second, time.Minute} {
		world.Step()
	}
	stats := server.Stats()
	h, buckets := stats.TickTimes, maps.Collect(stats.TickTimes.Buckets())
	if h.Count != 5 || h.Sum != stats.TickTime || buckets[ms/10] != 1 || buckets[ms] != 2 || buckets[3*ms/2] != 3 || buckets[5*time.Second] != 4 {
		t.Errorf("%d ticks took %v, in the buckets %v", h.Count, h.Sum, buckets)
	}
}

func TestStatsShowRoundTripsDelaysInputsAndClampedRewinds(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	p := r.join(netsync.ClientConfig{}, 60*ms, 0)
	r.run(10 * time.Second)
	r.heard = func(m netsync.Message) {
		m.Peer.Rewind(m.RenderTick)
		m.Peer.Rewind(m.RenderTick - 100)
	}
	must(p.client.Input(nil))
	check(p.client.Emit(ecs.Entity{}, "wave", nil))
	r.run(200 * ms)
	s, own := r.server.Stats(), r.peer(0).Stats()
	if s.Inputs != 1 || s.ClampedRewinds != 2 || own.Inputs != 1 || own.ClampedRewinds != 2 {
		t.Errorf("the server has %+v, and the peer %+v", s.Traffic, own.Traffic)
	}
	trips := maps.Collect(s.RoundTrips.Buckets())
	if s.RoundTrips.Count != 10 || trips[100*ms] != 0 || trips[150*ms] != 10 || s.Delays.Count != 10 || (s.Delays.Sum/10-own.Delay).Abs() > 20*ms {
		t.Errorf("the round trips are %v, and the delays %+v, want about %v", trips, s.Delays, own.Delay)
	}
}
