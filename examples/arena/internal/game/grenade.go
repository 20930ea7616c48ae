package game

import (
	"slices"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
)

const blastDamage, blastRadius, blastSpeed = 45, 4.0, 8.0

// A grenade is made by a sailor's step. From then on it is the server's to move.
type grenade struct{ entity, thrower ecs.Entity }

func (g *game) flyGrenades() {
	const seconds = 1.0 / TickRate
	g.grenades = slices.DeleteFunc(g.grenades, func(flying grenade) bool {
		at, velocity := &g.transform(flying.entity).Position, &ecs.Get[components.Velocity](g.Arche, flying.entity).Linear
		*at = at.Add(velocity.Mul(seconds)).Sub(mgl64.Vec3{0, 0, gravity * seconds * seconds / 2})
		velocity[2] -= gravity * seconds
		if at[2] > 0 {
			return false
		}
		at[2] = 0
		g.explode(*at, flying.thrower)
		report(g.server.Despawn(flying.entity))
		return true
	})
}

// explode throws the sailors near a point into the air, and hurts them.
func (g *game) explode(centre mgl64.Vec3, thrower ecs.Entity) {
	for _, peer := range g.server.Peers() {
		sailor, ok := g.sailors[peer]
		if !ok {
			continue
		}
		away := g.transform(sailor).Position.Sub(centre)
		if away.Len() > blastRadius {
			continue
		}
		push := away.Mul(blastSpeed / max(away.Len(), 0.1))
		ecs.Set(g.Arche, sailor, components.Container{})
		ecs.Set(g.Arche, sailor, components.Velocity{Linear: mgl64.Vec3{push[0], push[1], jumpSpeed}})
		ecs.Get[Sailor](g.Arche, sailor).Airborne = true
		g.hurt(sailor, thrower, blastDamage)
	}
}
