package netsync_test

import (
	"fmt"
	"log"
	"math"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
	"github.com/driftless/driftless/systems"
)

// A client boards a moving ship with the player that it owns.
func ExampleClient_Player() {
	world, view := ecs.NewWorld(20), ecs.NewWorld(60)
	harness, _ := nettest.NewHarness(world, &netsync.ServerConfig{Relay: true}, 1)
	connection, _ := harness.Join(view, nil, nettest.Link{Latency: 40 * time.Millisecond})
	server, client := harness.Server, connection.Client

	hull := world.NewEntity()
	shipID, _ := server.Replicate(hull, &netsync.Spawn{Kind: "ship"})
	world.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		ecs.Set(w, hull, components.At(mgl64.Vec3{5 * ecs.TimeOf(w).Elapsed.Seconds(), 0, 0}))
	}), server)

	view.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		me, playing := client.Player()
		ship, seen := client.Entity(shipID)
		if !playing || !seen {
			return
		}
		if seat := ecs.Get[components.Container](w, me); seat.Entity == ship {
			seat.Local.Position = mgl64.Vec3{0, 2, 1}
		} else if err := client.Interpolation().Board(me, ship); err != nil {
			log.Fatal(err)
		}
	}), client)

	harness.Run(2 * time.Second)
	seat := ecs.Get[components.Container](world.Arche, server.Peers()[0].Owned()[0])
	fmt.Println(seat.Entity == hull, seat.Local.Position)
	// Output: true [0 2 1]
}

// The server learns how far through its stride a runner was on the screen of the
// client that shot at it.
func ExampleView_Value() {
	world, view := ecs.NewWorld(20), ecs.NewWorld(60)
	harness, _ := nettest.NewHarness(world, nil, 1)
	server := harness.Server
	stride, _ := systems.NewVar[float64](server.Interpolation(), "stride", interp.Loop, interp.Animation)
	runner := world.NewEntity()
	ecs.Set(world.Arche, runner, components.At(mgl64.Vec3{}))
	id, _ := server.Replicate(runner, nil)

	var drawn float64
	world.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		now := math.Mod(ecs.TimeOf(w).Elapsed.Seconds(), 1)
		if err := stride.Set(runner, now); err != nil {
			log.Fatal(err)
		}
		for _, m := range server.Poll() {
			if m.Type == netsync.Input {
				seen, ok := stride.From(m.Peer.Rewind(m.RenderTick).Value(runner, stride.Variable()))
				fmt.Println("as drawn:", ok && math.Abs(seen-drawn) < 1e-6, "as it is now:", math.Abs(seen-now) < 0.1)
			}
		}
	}), server)

	connection, _ := harness.Join(view, nil, nettest.Link{Latency: 80 * time.Millisecond})
	client := connection.Client
	view.AddSystem(client)
	harness.Run(1500 * time.Millisecond)

	target, _ := client.Entity(id)
	cycle, _ := systems.FindVar[float64](client.Interpolation(), "stride")
	drawn, _ = cycle.Get(target)
	if _, err := client.Input([]byte("fire")); err != nil {
		log.Fatal(err)
	}
	harness.Run(time.Second)
	// Output: as drawn: true as it is now: false
}
