package mesh_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/broker"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

// Two workers, stepped from one loop. A crate near their border is a ghost on
// the other side.
func ExampleJoin() {
	nats, err := broker.Start(nil) // a game has a NATS server of its own
	if err != nil {
		log.Fatal(err)
	}
	defer nats.Close()

	var workers [2]*mesh.Worker
	seen := false
	for region := range workers {
		world := ecs.NewWorld(20)
		defer world.Close()
		worker, err := mesh.Join(context.Background(), world, &mesh.Config{URL: nats.URL(), Grid: mesh.Grid{Columns: 2}, Region: region})
		if err != nil {
			log.Fatal(err)
		}
		game := ecs.SystemFunc(func(*ecs.Arche) {
			for _, event := range worker.Events() {
				if event.Type == systems.Spawned && !seen {
					fmt.Printf("region %d sees a %s\n", region, event.Name)
					seen = true
				}
			}
		})
		world.AddSystem(game, worker)
		workers[region] = worker
		if region == 0 {
			crate := world.NewEntity()
			ecs.Set(world.Arche, crate, components.At(mgl64.Vec3{-20, 0, 0}))
			if _, err := worker.Replicate(crate, &netsync.Spawn{Kind: "crate"}); err != nil {
				log.Fatal(err)
			}
		}
	}
	for !seen {
		time.Sleep(min(workers[0].Advance(), workers[1].Advance()))
	}
	// Output: region 1 sees a crate
}
