package bots

import (
	"cmp"
	"slices"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

// Crowd is the system that moves a server's own bots. Schedule it before the
// server. A path's time is the world's.
type Crowd struct {
	world     *ecs.World
	server    *netsync.Server
	variables *variables

	// members is in the order of adding. It keeps a removed bot until the next update.
	members              []*member
	entities             map[*Bot]ecs.Entity
	docks                []ecs.Entity
	transform, container ecs.ID
	// removed says that members has a removed bot.
	removed bool
	err     error
}

type member struct {
	Walker
	entity, ship ecs.Entity
}

// NewCrowd returns an empty crowd. Its bots carry a gait if [Declare] has been
// called for the server.
func NewCrowd(world *ecs.World, server *netsync.Server) *Crowd {
	return &Crowd{
		world: world, server: server, variables: findVariables(server.Interpolation()), entities: map[*Bot]ecs.Entity{},
		transform: ecs.ComponentID[components.Transform](world.Arche),
		container: ecs.ComponentID[components.Container](world.Arche),
	}
}

// Add replicates a bot, after its ship if it has one, and returns its network
// id. always sends it to every client, however far away.
func (c *Crowd) Add(b *Bot, always bool) (uint64, error) {
	m := &member{Walker: Walker{Bot: b}, entity: c.world.NewEntity(c.transform), ship: c.entities[b.Ship]}
	if b.Ship != nil {
		c.world.Add(m.entity, c.container)
	}
	(*components.Transform)(c.world.Get(m.entity, c.transform)).Scale = [3]float64{1, 1, 1}
	c.members, c.entities[b] = append(c.members, m), m.entity
	if err := c.move(m); err != nil {
		return 0, err
	}
	return c.server.Replicate(m.entity, &netsync.Spawn{Kind: b.Kind, Always: always})
}

// Remove takes a bot that carries no passengers out of the world.
func (c *Crowd) Remove(b *Bot) {
	c.world.RemoveEntity(c.entities[b])
	delete(c.entities, b)
	c.removed = true
}

// Err returns the first error that moving a bot met.
func (c *Crowd) Err() error { return c.err }

// Initialize does nothing.
func (*Crowd) Initialize(*ecs.Arche) {}

// Finalize does nothing.
func (*Crowd) Finalize(*ecs.Arche) {}

// Update moves every bot to its place at this tick.
func (c *Crowd) Update(*ecs.Arche) {
	if c.removed {
		c.members = slices.DeleteFunc(c.members, func(m *member) bool { return !c.world.Alive(m.entity) })
		c.removed = false
	}
	for _, m := range c.members {
		c.err = cmp.Or(c.err, c.move(m))
	}
	c.measureBerths()
}

func (c *Crowd) move(m *member) error {
	teleported := m.Advance(secondsOf(c.world.Arche))
	t := (*components.Transform)(c.world.Get(m.entity, c.transform))
	t.Position, t.Rotation = m.Place.Position.Add(c.server.Interpolation().Origin()), m.Place.Rotation
	if m.Ship != nil {
		container := (*components.Container)(c.world.Get(m.entity, c.container))
		*container = components.Container{}
		if m.Place.Aboard {
			*container = components.Container{Entity: m.ship, Local: m.Local}
		}
	}
	if m.ReportsVelocity {
		ecs.Set(c.world.Arche, m.entity, m.velocity())
	}
	if teleported {
		if err := c.server.Teleport(m.entity); err != nil {
			return err
		}
	}
	return c.variables.set(m.entity, &m.Gait)
}

func secondsOf(w *ecs.Arche) float64 {
	now := ecs.TimeOf(w)
	return float64(now.Tick) / now.TickRate
}
