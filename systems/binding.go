package systems

import (
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
)

// binding is a system's view of its world.
type binding struct {
	access.World
	// drawn are the entities that waypoints move, riders the game's own
	// passengers, and placed everything that a shift moves.
	drawn, riders, placed ecs.Filter
	walker                access.Walker
}

func bind(w *ecs.Arche) binding {
	b := binding{World: access.Bind(w)}
	riders := ecs.All(b.ContainerID, b.TransformID).Without(b.InterpolatedID)
	b.drawn, b.riders, b.placed = ecs.All(b.InterpolatedID), &riders, ecs.All(b.TransformID)
	return b
}

// ready must start every call that names an entity.
func (s *InterpolationSystem) ready() {
	if s.world.Arche == nil || s.world.WasReset() {
		s.rebind()
	}
}

func (s *InterpolationSystem) rebind() {
	if s.world.Arche == nil {
		panic("systems: the InterpolationSystem has no world: add it to one, or call Initialize, first")
	}
	s.world = bind(s.world.Arche)
	s.timeline = timeline{}
	s.Reset()
}
