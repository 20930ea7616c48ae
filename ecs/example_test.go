package ecs_test

import (
	"fmt"
	"time"

	"github.com/driftless/driftless/ecs"
)

func ExampleWorld() {
	type Age struct{ Ticks int }
	world := ecs.NewWorld(20)
	age := ecs.ComponentID[Age](world.Arche)
	e := world.NewEntity(age)
	world.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		for query := w.Query(ecs.All(age)); query.Next(); {
			(*Age)(query.Get(age)).Ticks++
		}
	}))

	world.Advance(time.Second)
	fmt.Println((*Age)(world.Get(e, age)).Ticks)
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
