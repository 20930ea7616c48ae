package control

import (
	"fmt"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/internal/predict"
	"github.com/driftless/driftless/internal/receive"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// Client is a client's predicted entities.
type Client struct {
	predict.Predictor
	Rules Rules

	world    *access.World
	system   *systems.InterpolationSystem
	receiver *receive.Receiver
	puppets  []*puppet
	// tick is the render tick of the last frame.
	tick float64
	// These are working memory.
	crossing []*puppet
	row      wire.Message
	path     predict.Path
}

// NewClient returns a client with no rules. It keeps the pointer to the world, which may be bound again.
func NewClient(world *access.World, system *systems.InterpolationSystem, receiver *receive.Receiver) *Client {
	c := &Client{world: world, system: system, receiver: receiver}
	c.Tape.Reach, c.Ledger.Tell, c.Stepper.Misuse = c.reach, c.tell, c.reportMisuse
	c.Reset()
	receiver.ExpectMispredictions()
	return c
}

func (c *Client) reach(id uint64) float64 {
	e, _ := c.receiver.Latest(id)
	store := c.system.Store()
	return store.MaxExtrapolation(systems.ID(e)).Seconds() * store.Config().TickRate
}

func (c *Client) reportMisuse(pawn *predict.Pawn, err error) {
	if err := c.Rules.firstMisuse(pawn, err); err != nil {
		e, _ := c.receiver.Entity(pawn.ID)
		c.list(systems.Event{Type: systems.Faulted, Entity: e, ID: pawn.ID, Err: err})
	}
}

// list puts an event in the next frame.
func (c *Client) list(event systems.Event) {
	event.Tick = c.tick
	_ = c.system.Schedule(event) // it fails only if the queue is full
}

// Note sees each message from the server before the receiver does, and reports whether it is for prediction alone.
func (c *Client) Note(m *wire.Message) (taken bool, err error) {
	switch m.Type {
	case wire.TypeTick:
		c.Tape.Snapshot(m.Tick)
	case wire.TypeWaypoint:
		c.Tape.Add(m)
	case wire.TypeDespawn:
		c.Tape.End(m.ID, m.Tick)
	case wire.TypeOwn:
		if p := c.puppetOf(m.ID); p != nil {
			c.handBack(p)
			c.sweep()
		}
	case wire.TypeControl:
		rule := c.Rules.named(m.Control.State.Name)
		if rule == nil {
			return true, fmt.Errorf("the server moves an entity of this client's with a step function for %s: give that to Predict", m.Control.State.Name)
		}
		return true, c.Declare(m.Control, &rule.Rule)
	case wire.TypeState:
		return true, c.Hear(m.State)
	case wire.TypeEffect:
		c.Ledger.Confirm(m.Effect)
		return true, nil
	}
	return false, nil
}

// NoteRows is [Client.Note] for a run of plain updates.
func (c *Client) NoteRows(rows *wire.Snapshot) {
	for row := range rows.IDs {
		rows.Message(row, &c.row)
		c.Tape.Add(&c.row)
	}
}

// Reset is for a new session, in which the old entities despawn.
func (c *Client) Reset() {
	c.tick = -interp.MaxMagnitude
	c.Predictor.Reset()
	c.puppets = nil
}

// Rename follows a reset of the world. A projectile with no id is gone, and the rest have new entities.
func (c *Client) Rename(successors map[ecs.Entity]ecs.Entity) {
	for _, p := range c.puppets {
		p.entity = successors[p.entity]
		p.done = p.entity.IsZero()
		if p.rule != nil && !p.done {
			c.list(systems.Event{Type: systems.Granted, Entity: p.entity, ID: p.ID, Name: c.receiver.Kind(p.entity)})
		}
	}
	c.sweep()
}

func (c *Client) sweep() {
	c.puppets = slices.DeleteFunc(c.puppets, func(p *puppet) bool { return p.done })
}

func (c *Client) puppetOf(id uint64) *puppet {
	if n := slices.IndexFunc(c.puppets, func(p *puppet) bool { return p.ID == id && !p.done }); n >= 0 {
		return c.puppets[n]
	}
	return nil
}

func (c *Client) pawnOf(id uint64) *predict.PredictedPawn {
	if n := slices.IndexFunc(c.Pawns, func(pawn *predict.PredictedPawn) bool { return pawn.ID == id }); n >= 0 {
		return c.Pawns[n]
	}
	return nil
}

// Entities yields those that the client controls and draws, in the order that it got them.
func (c *Client) Entities(yield func(ecs.Entity) bool) {
	for n := 0; c != nil && n < len(c.Pawns); n++ {
		if p := c.puppetOf(c.Pawns[n].ID); p != nil && c.controls(p) && !yield(p.entity) {
			return
		}
	}
}

// controls is false too from a reset of the world until the next frame.
func (c *Client) controls(p *puppet) bool {
	e, shown := c.receiver.Entity(p.ID)
	return p.rule != nil && shown && e == p.entity
}

// Find returns the pawn and the rule of an entity that the client controls, or nil.
func (c *Client) Find(e ecs.Entity) (*predict.PredictedPawn, *Rule) {
	for _, p := range c.puppets {
		if p.entity == e && c.controls(p) {
			return p.pawn, p.rule
		}
	}
	return nil, nil
}

// Kind returns that of a projectile, or "".
func (c *Client) Kind(e ecs.Entity) string {
	if n := slices.IndexFunc(c.puppets, func(p *puppet) bool { return p.entity == e }); n >= 0 {
		return c.puppets[n].kind
	}
	return ""
}
