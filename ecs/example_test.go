package ecs_test

import (
	"fmt"
	"time"

	"github.com/mlange-42/arche/generic"

	"github.com/driftless/driftless/ecs"
)

func ExampleWorld() {
	type Age struct{ Ticks int }
	world := ecs.NewWorld(20)
	e := world.NewEntity()
	ecs.Set(world.Arche, e, Age{})
	aging := generic.NewFilter1[Age]()
	world.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		for query := aging.Query(w); query.Next(); {
			query.Get().Ticks++
		}
	}))

	world.Advance(time.Second)
	fmt.Println(ecs.Get[Age](world.Arche, e).Ticks)
	// Output: 20
}

func ExampleWorld_Measure() {
	world := ecs.NewWorld(20)
	world.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {}))

	world.Measure(time.Now)
	world.Advance(time.Second)
	for _, t := range world.Timings() {
		fmt.Printf("%T ran %d times\n", t.System, t.Steps) // see also t.Total and t.Worst
	}
	// Output: ecs.SystemFunc ran 20 times
}
