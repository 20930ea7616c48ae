package netsync_test

import (
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
)

// A server and a client, joined by lines and stepped in virtual time.
func Example() {
	var now time.Time
	clock := func() time.Time { return now }
	serverWorld, clientWorld := ecs.NewWorld(20), ecs.NewWorld(20)
	server, _ := netsync.NewServer(serverWorld, &netsync.ServerConfig{Now: clock})
	client, _ := netsync.NewClient(clientWorld, &netsync.ClientConfig{Now: clock})
	serverWorld.AddSystem(server)
	clientWorld.AddSystem(client)

	crate := serverWorld.NewEntity()
	ecs.Set(serverWorld.Arche, crate, components.At(mgl64.Vec3{1, 2, 3}))
	if _, err := server.Replicate(crate, &netsync.Spawn{Kind: "crate"}); err != nil {
		log.Fatal(err)
	}

	near, hello := client.Connect()
	far, err := server.Accept(hello)
	if err != nil {
		log.Fatal(err)
	}
	carry := func(from, to *netsync.Line) {
		for packet, ok := from.Take(); ok; packet, ok = from.Take() {
			to.Put(packet, now)
		}
	}
	for range 5 {
		serverWorld.Step()
		carry(far, near)
		clientWorld.Step()
		carry(near, far)
		now = now.Add(50 * time.Millisecond)
		for _, event := range client.Events() {
			drawn := ecs.Get[components.Transform](clientWorld.Arche, event.Entity)
			fmt.Println(event.Type, event.Name, "at", drawn.Position)
		}
	}
	// Output: spawned crate at [1 2 3]
}

func ExampleServerConfig() {
	world, secret := ecs.NewWorld(60), "from the environment"
	server, err := netsync.NewServer(world, &netsync.ServerConfig{
		SendRate:     20,
		Radius:       150,
		Authenticate: netsync.RequireToken(secret),
		Origins:      []string{"https://game.example"},
		ServerVars:   []string{"health"},
		CheckPose:    speedLimit(world.Arche, 8),
	})
	if err != nil {
		log.Fatal(err)
	}
	world.AddSystem(server)
	http.NewServeMux().Handle("/ws", server)
	fmt.Println(server.Stats().Clients)
	// Output: 0
}

func ExampleClient_SetPlayback() {
	client, _ := netsync.NewClient(ecs.NewWorld(60), nil)
	fmt.Println(client.SetPlayback(netsync.Playback{SendRate: 10, Clock: interp.ClockConfig{Delay: interp.Safe}}))
	fmt.Println(client.SetPlayback(netsync.Playback{SendRate: -1}))
	// Output:
	// <nil>
	// send rate is -1: it must be 0, for the server's, or more
}
