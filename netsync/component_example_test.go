package netsync_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

type Vitals struct {
	HP     int32
	Shield float64 `net:"number,precision=0.01"`
}

type Magazine struct{ Rounds uint8 }

// Everybody sees a soldier's vitals, and only its owner sees its magazine.
func ExampleSendComponent() {
	world := ecs.NewWorld(20)
	harness, _ := nettest.NewHarness(world, nil, 1)
	server := harness.Server
	world.AddSystem(server)
	err := errors.Join(
		netsync.SendComponent[Vitals](server, nil),
		netsync.SendComponent[Magazine](server, &netsync.ComponentConfig{OwnerOnly: true}),
	)
	if err != nil {
		log.Fatal(err)
	}

	views, clients := []*ecs.World{ecs.NewWorld(60), ecs.NewWorld(60)}, []*netsync.Client{}
	for _, view := range views {
		connection, _ := harness.Join(view, nil, nettest.Link{})
		client := connection.Client
		err := errors.Join(netsync.ReceiveComponent[Vitals](client, nil), netsync.ReceiveComponent[Magazine](client, nil))
		if err != nil {
			log.Fatal(err)
		}
		view.AddSystem(client)
		clients = append(clients, client)
		harness.Run(time.Second)
	}

	soldier := world.NewEntity()
	ecs.Set(world.Arche, soldier, Vitals{HP: 100})
	ecs.Set(world.Arche, soldier, Magazine{Rounds: 30})
	id, _ := server.Replicate(soldier, &netsync.Spawn{Owner: server.Peers()[0]})
	harness.Run(time.Second)
	ecs.Get[Vitals](world.Arche, soldier).HP -= 25
	harness.Run(time.Second)

	for n, view := range views {
		seen, _ := clients[n].Entity(id)
		fmt.Println(ecs.Get[Vitals](view.Arche, seen), ecs.Get[Magazine](view.Arche, seen))
	}
	// Output:
	// &{75 0} &{30}
	// &{75 0} <nil>
}
