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

// A rocket lives from tick 1 to tick 4, however early its messages arrived.
func ExampleInterpolationSystem_Schedule() {
	world := ecs.NewWorld(20)
	system, _ := systems.NewInterpolationSystem(nil)
	world.AddSystem(system)

	rocket := world.NewEntity()
	ecs.Set(world.Arche, rocket, components.InterpolationComponent{})
	if err := errors.Join(
		system.AddWaypoint(rocket, &interp.Waypoint{Tick: 1, Rotation: mgl64.QuatIdent()}),
		system.AddWaypoint(rocket, &interp.Waypoint{Tick: 3, Position: mgl64.Vec3{8, 0, 0}, Rotation: mgl64.QuatIdent()}),
		system.Schedule(systems.Event{Type: systems.Spawned, Tick: 1, Entity: rocket}),
		system.Schedule(systems.Event{Type: systems.Despawned, Tick: 4, Entity: rocket}),
	); err != nil {
		log.Fatal(err)
	}

	for tick := range 6 {
		world.Step()
		for _, event := range system.Events() {
			fmt.Println(tick, event.Type)
		}
		if transform := ecs.Get[components.Transform](world.Arche, rocket); transform != nil {
			fmt.Println(tick, transform.Position)
		}
	}
	// Output:
	// 1 spawned
	// 1 [0 0 0]
	// 2 [4 0 0]
	// 3 [8 0 0]
	// 4 despawned
}

// A sailor boards, the ship sails on, and the origin follows it.
func ExampleInterpolationSystem_Board() {
	world := ecs.NewWorld(20)
	system, _ := systems.NewInterpolationSystem(nil)
	world.AddSystem(system)
	ship, sailor := world.NewEntity(), world.NewEntity()
	ecs.Set(world.Arche, ship, components.At(mgl64.Vec3{}))
	ecs.Set(world.Arche, sailor, components.At(mgl64.Vec3{0, 2, 0}))

	if err := system.Board(sailor, ship); err != nil {
		log.Fatal(err)
	}
	ecs.Get[components.Transform](world.Arche, ship).Position[0] = 5000
	world.Step()
	fmt.Println(ecs.Get[components.Transform](world.Arche, sailor).Position)

	if err := system.Shift(mgl64.Vec3{-5000, 0, 0}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(ecs.Get[components.Transform](world.Arche, sailor).Position)
	// Output:
	// [5000 2 0]
	// [0 2 0]
}

// A player that must never be drawn inside a wall stops at its newest waypoint.
func ExampleInterpolationSystem_SetMaxExtrapolation() {
	world, system, player := worldWithPlayer()
	last := interp.Waypoint{Tick: 10, Rotation: mgl64.QuatIdent(), Velocity: mgl64.Vec3{20, 0, 0}, Marks: interp.HasVelocity}
	if err := errors.Join(system.SetMaxExtrapolation(player, interp.Off), system.AddWaypoint(player, &last)); err != nil {
		log.Fatal(err)
	}
	system.SetRenderTick(13)
	world.Step()

	fmt.Println(ecs.Get[components.Transform](world.Arche, player).Position) // it would be guessed at [3 0 0]
	// Output: [0 0 0]
}
