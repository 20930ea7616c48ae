package benchmark_test

import (
	"github.com/driftless/driftless/cmd/bench/benchmark"
	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
)

// This is the whole of a command that times a system of its own in every
// scenario, with all of bench's flags.
func ExampleMain() {
	benchmark.Main(func(world *ecs.World) {
		transform := ecs.ComponentID[components.Transform](world.Arche)
		highest := 0.0
		world.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
			for query := w.Query(ecs.All(transform)); query.Next(); {
				highest = max(highest, (*components.Transform)(query.Get(transform)).Position.Z())
			}
		}))
	})
}
