package main

import (
	"context"
	"math"
	"net"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

func TestAClientGetsAPlayerAndSeesTheBeacon(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	served := make(chan error)
	go func() { served <- serve(ctx, listener) }()

	world := ecs.NewWorld(60)
	defer world.Close()
	client, _ := netsync.NewClient(world, nil)
	if err := client.Dial(ctx, "ws://"+listener.Addr().String()+"/ws"); err != nil {
		t.Fatal(err)
	}
	radius := 0.0
	world.AddSystem(client, ecs.SystemFunc(func(w *ecs.Arche) {
		beacon, seen := client.Entity(1)
		if _, owns := client.Player(); seen && owns {
			radius = (*components.Transform)(w.Get(beacon, ecs.ComponentID[components.Transform](w))).Position.Len()
			stop()
		}
	}))
	_ = world.Run(ctx)
	// A stall on a loaded machine makes it extrapolate off the circle a little.
	if err := <-served; err != nil || math.Abs(radius-5) > 0.5 {
		t.Errorf("the beacon is %v from the centre, and the server ended with %v", radius, err)
	}
}
