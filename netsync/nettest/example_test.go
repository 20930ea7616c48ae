package nettest_test

import (
	"fmt"
	"log"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync/nettest"
)

// A crate slides for ten seconds and stops. However bad the link, the client
// ends up drawing it where the server left it.
func ExampleHarness() {
	world := ecs.NewWorld(20)
	harness, err := nettest.NewHarness(world, nil, 1)
	if err != nil {
		log.Fatal(err)
	}
	crate := world.NewEntity()
	slide := ecs.SystemFunc(func(w *ecs.Arche) {
		x := min(ecs.TimeOf(w).Elapsed.Seconds(), 10)
		ecs.Set(w, crate, components.At(mgl64.Vec3{x, 0, 0}))
	})
	world.AddSystem(slide, harness.Server)
	id, err := harness.Server.Replicate(crate, nil)
	if err != nil {
		log.Fatal(err)
	}

	view := ecs.NewWorld(60)
	player, err := harness.Join(view, nil, nettest.Link{Latency: 40 * time.Millisecond, Loss: 0.05})
	if err != nil {
		log.Fatal(err)
	}
	view.AddSystem(player.Client)
	harness.Run(5 * time.Second)
	player.Stall(2 * time.Second)
	harness.Run(time.Minute)

	seen, _ := player.Client.Entity(id)
	fmt.Println(ecs.Get[components.Transform](view.Arche, seen).Position)
	// Output: [10 0 0]
}

func ExampleParseLink() {
	link, err := nettest.ParseLink("lossy,latency=80ms")
	fmt.Println(link.Latency, link.Loss, err)
	// Output: 80ms 0.01 <nil>
}
