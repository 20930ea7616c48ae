package bots

import (
	"cmp"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

// Pilot is the system that moves a client's player along a path. Schedule it
// before the client. The path's time is the world's.
type Pilot struct {
	// NoGait has it send poses alone, whatever variables the server has.
	NoGait bool

	client    *netsync.Client
	variables *variables
	walker    Walker
	transform ecs.ID
	err       error
}

// NewPilot returns a pilot. Its player carries a gait if the server has the
// variables for one.
func NewPilot(client *netsync.Client, b *Bot) *Pilot {
	return &Pilot{client: client, walker: Walker{Bot: b}}
}

// Err returns the first error that moving the player met.
func (p *Pilot) Err() error { return p.err }

// Initialize binds the pilot to a world.
func (p *Pilot) Initialize(w *ecs.Arche) { p.transform = ecs.ComponentID[components.Transform](w) }

// Finalize does nothing.
func (*Pilot) Finalize(*ecs.Arche) {}

// Update moves the player, once the client has one.
func (p *Pilot) Update(w *ecs.Arche) {
	e, ok := p.client.Player()
	if !ok {
		return
	}
	if !p.walker.started && !p.NoGait {
		p.variables = findVariables(p.client.Interpolation())
	}
	teleported := p.walker.Advance(secondsOf(w))
	t := (*components.Transform)(w.Get(e, p.transform))
	t.Position, t.Rotation = p.walker.Place.Position.Add(p.client.Interpolation().Origin()), p.walker.Place.Rotation
	if teleported {
		p.err = cmp.Or(p.err, p.client.Teleport(e))
	}
	p.err = cmp.Or(p.err, p.variables.set(e, &p.walker.Gait))
}
