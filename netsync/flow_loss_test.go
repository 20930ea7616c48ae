package netsync_test

import (
	"math"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync/nettest"
)

// Losses in a row look like a queue that grows. The link's capacity then seems to be the little that was sent meanwhile.
func TestLossesDoNotSlowAStreamThatAnyLinkCarries(t *testing.T) {
	for seed := range uint64(8) {
		world, view := ecs.NewWorld(20), ecs.NewWorld(20)
		h := must(nettest.NewHarness(world, nil, seed))
		drone := world.NewEntity()
		world.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
			ecs.Set(w, drone, components.At(vec{math.Sin(ecs.TimeOf(w).Elapsed.Seconds()), 0, 0}))
		}), h.Server)
		ecs.Set(world.Arche, drone, components.At(vec{}))
		must(h.Server.Replicate(drone, nil))
		view.AddSystem(must(h.Join(view, nil, linkNamed("lossy,loss=3%"))).Client)
		h.Run(5 * time.Minute)
		if stats := h.Server.Stats(); stats.Lowered != 0 || stats.Snapshots < 5000 {
			t.Errorf("with seed %d the rate was lowered %d times in %d snapshots", seed, stats.Lowered, stats.Snapshots)
		}
	}
}
