package systems

import (
	"errors"
	"fmt"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/archetype"
	"github.com/driftless/driftless/interp"
)

// ErrDead is wrapped by the error for an entity or a container that has been
// removed or despawned.
var ErrDead = errors.New("it is dead")

// ID returns the name of an entity in the waypoint store.
func ID(e ecs.Entity) interp.ID { return interp.ID{Index: e.ID(), Generation: e.Generation()} }

// Entity is the inverse of [ID].
func Entity(id interp.ID) ecs.Entity {
	// Both are an index and then a generation, which a test holds arche to.
	return *(*ecs.Entity)(unsafe.Pointer(&id))
}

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

// living is false too for an entity that has despawned and awaits removal.
func (s *InterpolationSystem) living(e ecs.Entity) bool {
	return s.world.alive(e) && (len(s.timeline.despawned) == 0 || !s.timeline.despawned[e])
}

// check returns an error if an entity is dead, or its container is.
func (s *InterpolationSystem) check(e ecs.Entity, container interp.ID) error {
	s.ready()
	switch {
	case !s.living(e):
		return fmt.Errorf("entity %v: %w", ID(e), ErrDead)
	case container != interp.ID{} && !s.living(Entity(container)):
		return fmt.Errorf("entity %v: container %v: %w", ID(e), container, ErrDead)
	}
	return nil
}
