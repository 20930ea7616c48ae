package systems_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// worldWithPlayer returns a world with one interpolated entity.
func worldWithPlayer() (*ecs.World, *systems.InterpolationSystem, ecs.Entity) {
	world := ecs.NewWorld(20)
	system, err := systems.NewInterpolationSystem(nil)
	if err != nil {
		log.Fatal(err)
	}
	world.AddSystem(system)
	return world, system, world.NewEntity(
		ecs.ComponentID[components.InterpolationComponent](world.Arche),
		ecs.ComponentID[components.Transform](world.Arche),
	)
}

func ExampleNewVar() {
	world, system, player := worldWithPlayer()

	stride, err := systems.NewVar[float64](system, "stride", interp.Loop, interp.Animation)
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(stride.Add(player, 10, 0.8), stride.Add(player, 14, 0.2)); err != nil {
		log.Fatal(err)
	}

	system.SetRenderTick(13)
	world.Step()
	if value, ok := stride.Get(player); ok {
		fmt.Printf("%.1f\n", value) // on through 1, not back through 0.5
	}
	// Output: 0.1
}

func ExampleInterpolationSystem_Explain() {
	world, system, player := worldWithPlayer()
	err := system.AddWaypoint(player, &interp.Waypoint{Tick: 10, Position: mgl64.Vec3{4, 0, 0}, Rotation: mgl64.QuatIdent()})
	if err != nil {
		log.Fatal(err)
	}
	system.SetRenderTick(12)
	world.Step()

	fmt.Println(system.Explain(player))
	// Output:
	// entity 1 at render tick 12 is held: it is starved, 2 ticks past its newest waypoint, and has no velocity to move on by
	//   tick 10: position [4 0 0]
}

// The screen still shows a healthy player, but the hit that is about to be drawn has arrived.
func ExampleVar_Newest() {
	world, system, player := worldWithPlayer()
	health, err := systems.NewVar[int](system, "health", interp.Step, interp.Simulation)
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(health.Add(player, 10, 100), health.Add(player, 14, 35)); err != nil {
		log.Fatal(err)
	}
	system.SetRenderTick(12)
	world.Step()

	drawn, _ := health.Get(player)
	newest, _ := health.Newest(player)
	fmt.Println(drawn, newest)
	// Output: 100 35
}
