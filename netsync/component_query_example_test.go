package netsync_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/go-gl/mathgl/mgl64"
	"github.com/mlange-42/arche/generic"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

// registerAtServer sends vitals to everybody, and a magazine only to its owner.
func registerAtServer(server *netsync.Server) error {
	if err := netsync.SendComponent[Vitals](server, nil); err != nil {
		return err
	}
	return netsync.SendComponent[Magazine](server, &netsync.ComponentConfig{OwnerOnly: true})
}

func registerAtClient(client *netsync.Client) error {
	if err := netsync.ReceiveComponent[Vitals](client, nil); err != nil {
		return err
	}
	return netsync.ReceiveComponent[Magazine](client, nil)
}

// A client's query finds the soldier, which has vitals, and not the crate.
func ExampleReceiveComponent_query() {
	serverWorld, world := ecs.NewWorld(20), ecs.NewWorld(60)
	harness, err := nettest.NewHarness(serverWorld, nil, 1)
	if err != nil {
		log.Fatal(err)
	}
	server := harness.Server
	if err := registerAtServer(server); err != nil {
		log.Fatal(err)
	}
	connection, err := harness.Join(world, nil, nettest.Link{})
	if err != nil {
		log.Fatal(err)
	}
	client := connection.Client
	if err := registerAtClient(client); err != nil {
		log.Fatal(err)
	}
	serverWorld.AddSystem(server)
	world.AddSystem(client)

	soldier, crate := serverWorld.NewEntity(), serverWorld.NewEntity()
	ecs.Set(serverWorld.Arche, soldier, Vitals{HP: 75})
	ecs.Set(serverWorld.Arche, crate, components.At(mgl64.Vec3{}))
	_, soldierErr := server.Replicate(soldier, &netsync.Spawn{Kind: "soldier"})
	_, crateErr := server.Replicate(crate, &netsync.Spawn{Kind: "crate"})
	if err := errors.Join(soldierErr, crateErr); err != nil {
		log.Fatal(err)
	}
	harness.Run(time.Second)

	query := generic.NewFilter1[Vitals]().Query(world.Arche)
	for query.Next() {
		fmt.Println(client.Kind(query.Entity()), query.Get().HP)
	}
	// Output: soldier 75
}
