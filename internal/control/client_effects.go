package control

import (
	"slices"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/predict"
	"github.com/driftless/driftless/systems"
)

// This file is how a client lists its predicted effects, and makes the entities of its projectiles.

// tell lists what has become of an effect.
func (c *Client) tell(verdict predict.Verdict, entry *predict.Entry) {
	event := systems.Event{Name: entry.Name, Data: entry.Data, Effect: entry.Serial}
	event.Type = [...]systems.EventType{systems.Emitted, systems.Confirmed, systems.Cancelled}[verdict]
	if entry.Projectile == nil {
		event.Entity, _ = c.receiver.Entity(entry.ID)
		event.ID = entry.ID
		c.list(event)
		return
	}
	if verdict == predict.Played {
		event.Type, event.Entity = systems.Spawned, c.launch(entry)
		c.list(event)
		return
	}
	n := slices.IndexFunc(c.puppets, func(p *puppet) bool { return p.serial == entry.Serial })
	if n < 0 || !c.world.Living(c.puppets[n].entity) {
		return // the game has removed it
	}
	p := c.puppets[n]
	event.Entity, event.ID = p.entity, entry.Spawned
	c.list(event)
	if verdict == predict.Confirmed && c.receiver.Claim(entry.Spawned, p.entity, entry.Name) == nil {
		p.Confirm(entry.Spawned)
		return
	}
	c.list(systems.Event{Type: systems.Despawned, Entity: p.entity, Effect: entry.Serial})
	c.puppets = slices.Delete(c.puppets, n, n+1)
}

func (c *Client) launch(entry *predict.Entry) ecs.Entity {
	from := entry.Projectile
	e := c.world.NewEntityFn(func(e ecs.Entity) {
		*c.world.Transform(e) = components.Transform{Position: from.Position.Add(c.system.Origin()), Rotation: from.Rotation, Scale: mgl64.Vec3{1, 1, 1}}
	}, c.world.TransformID, c.world.ContainerID)
	c.puppets = append(c.puppets, &puppet{Avatar: predict.NewProjectile(from), entity: e, serial: entry.Serial, kind: entry.Name})
	return e
}
