package access

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
)

// WorldVelocity takes the Velocity of an entity, which also has a Transform, from its
// container's space to the world's. That needs the Velocity of every container around
// it: if one has none, the result is zero, which is not sent. A part that the entity
// leaves zero stays so, since the game may never have meant to report it.
func (w *World) WorldVelocity(e ecs.Entity) components.Velocity {
	at, own := w.Transform(e).Position, w.Velocity(e)
	var sum components.Velocity
	// The loop goes outwards, and adds what each entity's motion gives to that spot.
	for depth := 0; !e.IsZero(); depth++ {
		v, container, turn := w.Velocity(e), w.Carrier(e), mgl64.QuatIdent()
		if v == nil || depth > interp.MaxDepth || !container.IsZero() && w.Transform(container) == nil {
			return components.Velocity{}
		}
		if !container.IsZero() {
			turn = w.Transform(container).Rotation.Normalize()
		}
		spin, arm := turn.Rotate(v.Angular), at.Sub(w.Transform(e).Position)
		sum.Linear = sum.Linear.Add(turn.Rotate(v.Linear)).Add(spin.Cross(arm))
		sum.Angular = sum.Angular.Add(spin)
		e = container
	}
	if own.Linear == (mgl64.Vec3{}) {
		sum.Linear = mgl64.Vec3{}
	}
	if own.Angular == (mgl64.Vec3{}) {
		sum.Angular = mgl64.Vec3{}
	}
	return sum
}
