package nettest_test

import (
	"fmt"
	"log"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync/nettest"
)

// oneClient returns a server at 20 ticks a second, and a client at 60 frames a second that has
// been connected to it for a second.
func oneClient(link nettest.Link) (harness *nettest.Harness, player *nettest.Connection, world, view *ecs.World) {
	world, view = ecs.NewWorld(20), ecs.NewWorld(60)
	harness, err := nettest.NewHarness(world, nil, 1)
	if err != nil {
		log.Fatal(err)
	}
	world.AddSystem(harness.Server)
	player, err = harness.Join(view, nil, link)
	if err != nil {
		log.Fatal(err)
	}
	view.AddSystem(player.Client)
	harness.Run(time.Second)
	return harness, player, world, view
}

// Each end's loop can run off its declared rate, or hang.
func ExampleHarness_SetStepRate() {
	harness, player, world, view := oneClient(nettest.Link{})
	second := func() {
		ticks, frames := ecs.TimeOf(world.Arche).Tick, ecs.TimeOf(view.Arche).Tick
		harness.Run(time.Second)
		fmt.Println(ecs.TimeOf(world.Arche).Tick-ticks, "ticks,", ecs.TimeOf(view.Arche).Tick-frames, "frames")
	}

	harness.SetStepRate(16)
	player.SetStepRate(144)
	second()

	harness.Pause(500 * time.Millisecond)
	player.Pause(750 * time.Millisecond)
	second()

	harness.SetStepRate(0)
	player.SetStepRate(0)
	second()
	// Output:
	// 16 ticks, 144 frames
	// 8 ticks, 36 frames
	// 20 ticks, 60 frames
}

// A tab in the background reads nothing, and catches up when it wakes.
func ExampleConnection_Freeze() {
	harness, player, _, _ := oneClient(nettest.Link{Latency: 30 * time.Millisecond})

	player.Freeze(2 * time.Second)
	harness.Run(2 * time.Second)
	fmt.Println("frozen at tick", player.Client.Stats().Tick)

	harness.Run(100 * time.Millisecond)
	fmt.Println("awake at tick", player.Client.Stats().Tick)
	// Output:
	// frozen at tick 19
	// awake at tick 61
}

// A player moves to a network that blocks UDP and is narrow too.
func ExampleConnection_BlockDatagrams() {
	harness, player, _, _ := oneClient(nettest.Link{Latency: 30 * time.Millisecond, Datagrams: true})
	var transit time.Duration
	player.Delivered = func(took time.Duration) { transit = took }
	report := func() {
		harness.Run(5 * time.Second)
		fmt.Printf("datagrams: %v, a message takes %v\n", player.Client.Stats().Datagrams, transit.Round(10*time.Millisecond))
	}
	report()

	player.BlockDatagrams(time.Hour)
	report()

	player.SetBandwidth(16_000)
	report()
	// Output:
	// datagrams: true, a message takes 30ms
	// datagrams: false, a message takes 30ms
	// datagrams: false, a message takes 60ms
}
