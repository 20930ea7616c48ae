// Command mesh splits a world between two workers, and sails a ship with a
// passenger back and forth across their border. Each worker would be a process
// of its own; here they share one, with a NATS server.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"

	"github.com/go-gl/mathgl/mgl64"
	"github.com/mlange-42/arche/generic"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/broker"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

// sailing is the game's own component. Only the worker that simulates a ship has it.
type sailing struct {
	Speed     float64
	Crossings int
}

func main() {
	nats, err := broker.Start(nil)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	for region := range 2 {
		go func() {
			err := work(ctx, nats.URL(), region, stop)
			stop()
			ended <- err
		}()
	}
	err = errors.Join(<-ended, <-ended)
	nats.Close()
	if err != nil {
		log.Fatal(err)
	}
}

func work(ctx context.Context, url string, region int, finish func()) error {
	world := ecs.NewWorld(20)
	defer world.Close()

	worker, err := mesh.Join(ctx, world, &mesh.Config{
		URL:    url,
		Grid:   mesh.Grid{Columns: 2, Size: 100}, // they meet at x = 0
		Region: region,
		Save: func(e ecs.Entity) []byte {
			state, _ := json.Marshal(ecs.Get[sailing](world.Arche, e))
			return state
		},
	})
	if err != nil {
		return err
	}

	inward := float64(2*region - 1)
	ships := generic.NewFilter2[sailing, components.Transform]()
	game := ecs.SystemFunc(func(w *ecs.Arche) {
		for _, event := range worker.Events() {
			switch {
			case event.Type == systems.Granted && event.Name == "ship":
				var state sailing
				if err := json.Unmarshal(event.Data, &state); err != nil {
					log.Print(err)
				}
				ecs.Set(w, event.Entity, state)
			case event.Type == systems.Revoked && event.Name == "ship":
				w.Remove(event.Entity, ecs.ComponentID[sailing](w))
			}
			if event.Type == systems.Granted {
				fmt.Printf("region %d takes over the %s\n", region, event.Name)
			}
		}
		for query := ships.Query(w); query.Next(); {
			ship, hull := query.Get()
			// It turns round once it is well inside this worker's region.
			hull.Position[0] += ship.Speed / 20
			if hull.Position[0]*inward > 5 && ship.Speed*inward > 0 {
				ship.Speed, ship.Crossings = -ship.Speed, ship.Crossings+1
			}
			if ship.Crossings == 2 {
				finish()
			}
		}
	})
	world.AddSystem(game, worker)
	if region == 0 {
		if err := launch(world, worker); err != nil {
			return err
		}
	}
	if err := worker.Run(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func launch(world *ecs.World, worker *mesh.Worker) error {
	ship, passenger := world.NewEntity(), world.NewEntity()
	ecs.Set(world.Arche, ship, sailing{Speed: 20})
	ecs.Set(world.Arche, ship, components.At(mgl64.Vec3{}))
	ecs.Set(world.Arche, passenger, components.At(mgl64.Vec3{0, 1, 2}))

	_, shipErr := worker.Replicate(ship, &netsync.Spawn{Kind: "ship"})
	_, passengerErr := worker.Replicate(passenger, &netsync.Spawn{Kind: "passenger"})
	return errors.Join(shipErr, passengerErr, worker.Interpolation().Board(passenger, ship))
}
