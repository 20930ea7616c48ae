package systems_test

import (
	"fmt"
	"log"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

func ExampleHistory() {
	world := ecs.NewWorld(20)
	system, err := systems.NewInterpolationSystem(nil)
	if err != nil {
		log.Fatal(err)
	}
	world.AddSystem(system)
	history, err := systems.NewHistory(system, time.Second)
	if err != nil {
		log.Fatal(err)
	}

	runner := world.NewEntity()
	for tick := 0.0; tick <= 100; tick++ {
		sent := interp.Waypoint{Tick: tick, Position: mgl64.Vec3{2 * tick, 0, 0}, Rotation: mgl64.QuatIdent()}
		if err := history.AddWaypoint(runner, &sent); err != nil {
			log.Fatal(err)
		}
		history.Advance(tick)
	}

	seen, _ := history.Sample(runner, 96.25)
	fmt.Println("the shooter saw x =", seen.Transform.Position.X())
	fmt.Println("a claim of tick 3 counts as", history.Clamp(3))
	// Output:
	// the shooter saw x = 192.5
	// a claim of tick 3 counts as 80
}
