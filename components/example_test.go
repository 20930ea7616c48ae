package components_test

import (
	"fmt"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
)

func ExampleAt() {
	world := ecs.NewWorld(20)
	crate := world.NewEntity()
	ecs.Set(world.Arche, crate, components.At(mgl64.Vec3{1, 2, 3}))

	transform := ecs.Get[components.Transform](world.Arche, crate)
	fmt.Println(transform.Position, transform.Rotation.W, transform.Scale)
	// Output: [1 2 3] 1 [1 1 1]
}

func ExampleInterpolationComponent() {
	world := ecs.NewWorld(60)
	remote := world.NewEntity()
	ecs.Set(world.Arche, remote, components.InterpolationComponent{})
	ecs.Set(world.Arche, remote, components.Transform{})

	// It has no waypoints yet, so there is nothing to draw.
	fmt.Println(ecs.Get[components.InterpolationComponent](world.Arche, remote).State)
	// Output: hidden
}
