package webtransport_test

import (
	"context"
	"log"
	"net/http"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/webtransport"
)

func ExampleListen() {
	world := ecs.NewWorld(20)
	server, err := netsync.NewServer(world, nil)
	if err != nil {
		log.Fatal(err)
	}
	world.AddSystem(server)

	datagrams, err := webtransport.Listen(server, &webtransport.Config{Address: "127.0.0.1:7777"})
	if err != nil {
		log.Fatal(err)
	}
	defer datagrams.Close()

	go func() { log.Print(http.ListenAndServe("127.0.0.1:7777", server)) }()
	log.Print(world.Run(context.Background()))
}

func ExampleEnable() {
	world := ecs.NewWorld(60)
	client, err := netsync.NewClient(world, nil)
	if err != nil {
		log.Fatal(err)
	}
	world.AddSystem(client)

	webtransport.Enable(client, nil)
	if err := client.Dial(context.Background(), "ws://127.0.0.1:7777/"); err != nil {
		log.Fatal(err)
	}
	log.Print(world.Run(context.Background()))
}
