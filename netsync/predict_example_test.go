package netsync_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

type Runner struct{ Stamina float64 }

type Keys struct {
	Forward float64 `net:"precision=0.01"`
	Dash    bool    `net:"press"`
}

func stepRunner(step *netsync.Step, runner *Runner, keys Keys) {
	speed := 5 * min(max(keys.Forward, -1), 1) // a client can send any number
	step.Body.Position[0] += speed * step.Seconds
	if keys.Dash && runner.Stamina >= 1 {
		runner.Stamina--
		step.Body.Position[0] += 3
		step.Emit("dash", nil)
	}
}

// A runner dashes on its own screen at once, and at the server when its command has arrived.
func ExampleSimulate() {
	world := ecs.NewWorld(20)
	harness, _ := nettest.NewHarness(world, nil, 1)
	server := harness.Server
	err := netsync.Simulate(server, stepRunner)
	if err != nil {
		log.Fatal(err)
	}
	world.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		for _, m := range server.Poll() {
			switch m.Type {
			case netsync.Joined:
				player := w.NewEntity()
				ecs.Set(w, player, components.At(mgl64.Vec3{}))
				ecs.Set(w, player, Runner{Stamina: 1})
				_, err := server.Replicate(player, nil)
				if err = errors.Join(err, server.SetController(player, m.Peer)); err != nil {
					m.Peer.Kick(err.Error())
				}
			case netsync.StepEmitted:
				fmt.Println("the server has the", m.Name, "to", ecs.Get[components.Transform](w, m.Entity).Position)
			}
		}
	}), server)

	view := ecs.NewWorld(60)
	connection, err := harness.Join(view, nil, nettest.Link{Latency: 100 * time.Millisecond})
	client := connection.Client
	err = errors.Join(err, netsync.Predict(client, stepRunner))
	if err != nil {
		log.Fatal(err)
	}
	var keys Keys
	view.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
		if player, ok := client.Player(); ok {
			if err := netsync.SetInput(client, player, keys); err != nil {
				log.Fatal(err)
			}
		}
	}), client)
	harness.Run(time.Second)

	keys.Dash = true
	harness.Run(50 * time.Millisecond)
	player, _ := client.Player()
	fmt.Println("the client draws", ecs.Get[components.Transform](view.Arche, player).Position)
	harness.Run(time.Second)
	fmt.Println("mispredictions:", client.Stats().Mispredictions)
	// Output:
	// the client draws [3 0 0]
	// the server has the dash to [3 0 0]
	// mispredictions: 0
}
