package systems

import (
	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/archetype"
)

// binding is a system's view of its world.
type binding struct {
	*ecs.Arche
	interpolated, transform, container ecs.ID

	// drawn are the entities that waypoints move, riders the game's own
	// passengers, and placed everything that a shift moves.
	drawn, riders, placed ecs.Filter

	walker archetype.Walker

	epoch           *epoch
	epochID, timeID arche.ResID
	// issued is the highest index that arche is known to have given out.
	issued uint32
}

// epoch is a resource that is only there to vanish when the world is reset,
// after which arche gives out the same entities again.
type epoch struct{ _ byte }

func bind(w *ecs.Arche) binding {
	b := binding{
		Arche:        w,
		interpolated: ecs.ComponentID[components.InterpolationComponent](w),
		transform:    ecs.ComponentID[components.Transform](w),
		container:    ecs.ComponentID[components.Container](w),
		epochID:      arche.ResourceID[epoch](w),
		timeID:       arche.ResourceID[ecs.Time](w),
	}
	riders := ecs.All(b.container, b.transform).Without(b.interpolated)
	b.drawn, b.riders, b.placed = ecs.All(b.interpolated), &riders, ecs.All(b.transform)
	if !w.Resources().Has(b.epochID) {
		w.Resources().Add(b.epochID, &epoch{})
	}
	b.epoch = w.Resources().Get(b.epochID).(*epoch)
	return b
}

func (b *binding) wasReset() bool {
	current, _ := b.Resources().Get(b.epochID).(*epoch)
	return current != b.epoch
}

// time is nil in a world with no schedule.
func (b *binding) time() *ecs.Time {
	time, _ := b.Resources().Get(b.timeID).(*ecs.Time)
	return time
}

func (b *binding) alive(e ecs.Entity) bool {
	if e.ID() <= b.issued {
		return b.Alive(e)
	}
	return b.probe(e)
}

// probe is for an index that arche may never have issued, at which it panics.
func (b *binding) probe(e ecs.Entity) (alive bool) {
	defer func() { _ = recover() }()
	alive = b.Alive(e)
	b.issued = e.ID()
	return alive
}

// These return nil for a component that the living entity lacks.

func (b *binding) stateOf(e ecs.Entity) *components.InterpolationComponent {
	return (*components.InterpolationComponent)(b.GetUnchecked(e, b.interpolated))
}

func (b *binding) transformOf(e ecs.Entity) *components.Transform {
	return (*components.Transform)(b.GetUnchecked(e, b.transform))
}

func (b *binding) containerOf(e ecs.Entity) *components.Container {
	return (*components.Container)(b.GetUnchecked(e, b.container))
}

// ready must start every call that names an entity.
func (s *InterpolationSystem) ready() {
	if s.world.Arche == nil || s.world.wasReset() {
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
