package control

import (
	"fmt"
	"slices"

	"github.com/driftless/driftless/internal/predict"
	"github.com/driftless/driftless/internal/send"
)

// This file is how a controller follows its entities to another server.

// Pack returns what the next server needs. See [predict.Host.Pack].
func (c *Controller) Pack(gap float64) *predict.HostState {
	state := c.Host.Pack(gap)
	for n, e := range c.entities {
		state.Pawns[n].ShownTeleports, state.Pawns[n].LentVelocity = e.shownTeleports, e.lentVelocity
	}
	return state
}

// CanMove says whether the client has been told all, and the game has changed nothing since.
func (c *Controller) CanMove() bool {
	return c.Host.CanMove() && !slices.ContainsFunc(c.entities, func(e *controlled) bool { return e.teleports || !c.set.living(e.index, e.ID) })
}

// Abandon lets go of the entities, and tells the client nothing.
func (c *Controller) Abandon() {
	s := c.set
	for _, e := range c.entities {
		s.byIndex.Delete(e.index)
		s.Replicas.Reinstate(e.index)
		c.takeBackVelocity(e)
	}
	c.entities = nil
	s.controllers = slices.DeleteFunc(s.controllers, func(other *Controller) bool { return other == c })
	c.Host.Abandon()
}

// Unpack has a new controller carry on from a state, some seconds after that was packed. It may add components.
// An entity that it cannot control stays the game's, and the first such error is returned.
func (c *Controller) Unpack(state *predict.HostState, seconds float64) (first error) {
	if err := c.Host.Unpack(state, seconds); err != nil {
		return err
	}
	for n := range state.Pawns {
		if err := c.unpackPawn(&state.Pawns[n]); err != nil && first == nil {
			first = fmt.Errorf("entity %d cannot be controlled: %w", state.Pawns[n].ID, err)
		}
	}
	return first
}

func (c *Controller) unpackPawn(p *predict.PawnState) error {
	s := c.set
	i, rule := s.Sender.Entities.Find(p.ID), s.rules.named(p.Rule)
	switch {
	case rule == nil:
		return fmt.Errorf("there is no step function for %s: call Simulate on every worker", p.Rule)
	case i == send.None || !s.Replicas.Living(i) || s.Replicas.World().Interpolated(s.Replicas.Entity(i)) != nil:
		return fmt.Errorf("it has not come with its state %s", p.Rule)
	}
	pawn, err := c.UnpackPawn(p, s.Sender.Entities.Kind(i), &rule.Rule)
	if err != nil {
		return err
	}
	if world, entity := s.Replicas.World(), s.Replicas.Entity(i); !world.Has(entity, rule.Component) {
		world.Add(entity, rule.Component)
	}
	e := &controlled{HostedPawn: pawn, controller: c, index: i, rule: rule, shownTeleports: p.ShownTeleports, lentVelocity: p.LentVelocity}
	c.hold(e)
	c.write(e)
	return nil
}
