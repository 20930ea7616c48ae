// Ship follows a passenger from a dock onto a turning ship, into a lift on that
// ship and off again, 10,000 km from the origin, while the client's origin
// shifts. The server and the client run in virtual time, over a simulated link.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
	"github.com/driftless/driftless/systems"
)

func main() {
	world, view := ecs.NewWorld(20), ecs.NewWorld(60)
	harness, err := nettest.NewHarness(world, nil, 1)
	check(err)
	player, err := harness.Join(view, nil, nettest.Link{Latency: 40 * time.Millisecond})
	check(err)

	simulate(world, harness.Server)
	fastest := watch(view, player.Client)
	harness.Run(12 * time.Second)
	fmt.Printf("it was never drawn faster than %.0f units a second\n", *fastest)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// simulate is the server's side. The passenger goes at up to 6 units a second.
func simulate(world *ecs.World, server *netsync.Server) {
	spawn := func(kind string, y float64) ecs.Entity {
		e := world.NewEntity()
		ecs.Set(world.Arche, e, components.At(mgl64.Vec3{1e7, y, 0}))
		_, err := server.Replicate(e, &netsync.Spawn{Kind: kind})
		check(err)
		return e
	}
	passenger, lift, ship := spawn("passenger", -3), spawn("lift", 2), spawn("ship", 0)
	system := server.Interpolation()
	check(system.Board(lift, ship))
	itinerary := map[int64]ecs.Entity{40: ship, 100: lift, 160: ship, 200: {}}

	world.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		now := ecs.TimeOf(w)
		// The game writes the Transform of what is in the world,
		hull := ecs.Get[components.Transform](w, ship)
		hull.Position[0] += 5 / now.TickRate
		hull.Rotation = interp.ZUp.Yaw(0.1 * now.Elapsed.Seconds())
		// and the local pose of what is aboard.
		ecs.Get[components.Container](w, lift).Local.Position[2] += 0.5 / now.TickRate
		if seat := ecs.Get[components.Container](w, passenger); seat != nil && seat.Entity == ship {
			seat.Local.Position[1] += 1 / now.TickRate
		}
		if next, ok := itinerary[now.Tick]; ok {
			check(system.Board(passenger, next)) // keeps the world pose
		}
	}), server)
}

// watch is the client's side. It returns where it keeps the passenger's top speed.
func watch(view *ecs.World, client *netsync.Client) *float64 {
	recenter := &systems.Recenter{System: client.Interpolation(), Distance: 30}
	kinds := map[ecs.Entity]string{{}: "world"}
	var camera mgl64.Vec3
	var place string
	var fastest float64

	view.AddSystem(client, recenter, ecs.SystemFunc(func(w *ecs.Arche) {
		for _, event := range client.Events() {
			switch event.Type {
			case systems.Spawned:
				kinds[event.Entity] = event.Name
				if event.Name == "passenger" {
					recenter.Focus = event.Entity
				}
			case systems.Shifted:
				camera = camera.Add(event.Delta) // what has no Transform is the game's to move
				fmt.Println("the origin shifts")
			}
		}
		if recenter.Focus.IsZero() {
			return
		}
		position := ecs.Get[components.Transform](w, recenter.Focus).Position
		if place != "" {
			fastest = max(fastest, position.Sub(camera).Len()*60)
		}
		camera = position
		if now := kinds[ecs.Get[components.Container](w, recenter.Focus).Entity]; now != place {
			place = now
			fmt.Println("the passenger is in the", place)
		}
	}))
	return &fastest
}
