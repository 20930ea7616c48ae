// Transport uses driftless with a transport and an arche world of its
// own. It links no sockets.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/go-gl/mathgl/mgl64"
	"github.com/mlange-42/arche/ecs"
	"github.com/mlange-42/arche/generic"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

func main() {
	world := ecs.NewWorld()
	system, err := systems.NewInterpolationSystem(&interp.Config{TickRate: 10})
	if err != nil {
		log.Fatal(err)
	}
	system.Initialize(&world)
	remotes := generic.NewMap2[components.InterpolationComponent, components.Transform](&world)
	player := remotes.New()

	go receive(system.Inbox(1024), player)

	start := time.Now()
	for range 8 {
		time.Sleep(40 * time.Millisecond)
		// Draw a tick and a half behind the sender. On a real link an
		// interp.Clock works this out from the times at which updates arrive.
		system.SetRenderTick(time.Since(start).Seconds()*10 - 1.5)
		system.Update(&world)
		remote, transform := remotes.Get(player)
		fmt.Printf("x = %.1f, %v\n", transform.Position.X(), remote.State)
	}
}

// receive stands for the game's network goroutine: ten updates a second.
func receive(inbox *systems.Inbox, player ecs.Entity) {
	for tick := 0.0; tick < 3; tick++ {
		err := inbox.AddWaypoint(player, &interp.Waypoint{
			Tick:     tick,
			Position: mgl64.Vec3{10 * tick, 0, 0},
			Rotation: interp.ZUp.Yaw(0),
		})
		if err != nil {
			log.Print(err)
		}
		time.Sleep(95 * time.Millisecond)
	}
}
