package access

import (
	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
)

// World is an arche world with the ids of driftless's components. Its methods
// that return a component take a living entity, and return nil if it has none.
// The pointer is stale once any entity or component is added or removed.
type World struct {
	*ecs.Arche
	InterpolatedID, TransformID, ContainerID, VelocityID ecs.ID

	epoch           *epoch
	epochID, timeID arche.ResID
	// issued is the highest index that arche is known to have given out.
	issued uint32
}

// epoch is a resource that is only there to vanish when the world is reset,
// after which arche gives out the same entities again.
type epoch struct{ _ byte }

// Bind registers the components. Bind again after [World.WasReset].
func Bind(w *ecs.Arche) World {
	bound := World{
		Arche:          w,
		InterpolatedID: ecs.ComponentID[components.InterpolationComponent](w),
		TransformID:    ecs.ComponentID[components.Transform](w),
		ContainerID:    ecs.ComponentID[components.Container](w),
		VelocityID:     ecs.ComponentID[components.Velocity](w),
		epochID:        arche.ResourceID[epoch](w),
		timeID:         arche.ResourceID[ecs.Time](w),
	}
	if !w.Resources().Has(bound.epochID) {
		w.Resources().Add(bound.epochID, &epoch{})
	}
	bound.epoch = w.Resources().Get(bound.epochID).(*epoch)
	return bound
}

// WasReset reports whether the world has been reset since it was bound. Every
// entity from before is then dead, though its handle may name a new one.
func (w *World) WasReset() bool {
	current, _ := w.Resources().Get(w.epochID).(*epoch)
	return current != w.epoch
}

// Time returns nil in a world with no schedule.
func (w *World) Time() *ecs.Time {
	time, _ := w.Resources().Get(w.timeID).(*ecs.Time)
	return time
}

// Living reports whether an entity is alive. Unlike arche's Alive it takes any
// handle, such as one that the world never gave out.
func (w *World) Living(e ecs.Entity) bool {
	if w.Issued(e) {
		return w.Alive(e)
	}
	return w.probe(e)
}

// Issued reports whether arche's Alive is known not to panic for an entity.
func (w *World) Issued(e ecs.Entity) bool { return e.ID() <= w.issued }

// probe is for an index that arche may never have issued, at which it panics.
func (w *World) probe(e ecs.Entity) (alive bool) {
	defer func() { _ = recover() }()
	alive = w.Alive(e)
	w.issued = e.ID()
	return alive
}

// The casts below are sound because Bind took each id from that very type.

// Interpolated returns an entity's InterpolationComponent.
func (w *World) Interpolated(e ecs.Entity) *components.InterpolationComponent {
	return (*components.InterpolationComponent)(w.GetUnchecked(e, w.InterpolatedID))
}

// Transform returns an entity's Transform.
func (w *World) Transform(e ecs.Entity) *components.Transform {
	return (*components.Transform)(w.GetUnchecked(e, w.TransformID))
}

// Container returns an entity's Container.
func (w *World) Container(e ecs.Entity) *components.Container {
	return (*components.Container)(w.GetUnchecked(e, w.ContainerID))
}

// Velocity returns an entity's Velocity.
func (w *World) Velocity(e ecs.Entity) *components.Velocity {
	return (*components.Velocity)(w.GetUnchecked(e, w.VelocityID))
}

// Carrier returns the living entity that e rides in, or the zero entity.
func (w *World) Carrier(e ecs.Entity) ecs.Entity {
	if c := w.Container(e); c != nil && w.Living(c.Entity) {
		return c.Entity
	}
	return ecs.Entity{}
}
