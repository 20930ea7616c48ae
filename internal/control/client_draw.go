package control

import (
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/predict"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// This file is how a client takes entities over from its receiver, draws them, and hands them back.

// puppet is an entity whose pose the client writes.
type puppet struct {
	*predict.Avatar
	entity ecs.Entity
	// pawn and rule are set while it is controlled.
	pawn *predict.PredictedPawn
	rule *Rule
	// A projectile has the serial of its effect.
	serial uint64
	kind   string
	done   bool
}

// PlaceOf returns where this frame draws an entity.
func (c *Client) PlaceOf(id uint64) (predict.Place, bool) {
	if p := c.puppetOf(id); p != nil {
		return p.Place, true
	}
	return c.Stepper.View.Received(id)
}

// Draw makes the frame's commands and writes the predicted entities. It comes before the receiver draws the others.
func (c *Client) Draw(renderTick, seconds float64) {
	config := c.system.Store().Config()
	c.tick = renderTick
	c.Stepper.View.Configure(&config)
	c.Frame(&predict.Frame{Seconds: seconds, Stamp: wire.Stamp{Tick: renderTick, Horizon: c.Tape.Horizon(), Curve: config.Curve, Extrapolation: config.Extrapolation}})
	for _, p := range c.puppets {
		if p.pawn != nil && !c.follows(p) {
			c.revoke(p)
		}
	}
	for _, pawn := range c.Pawns {
		c.takeOver(pawn)
	}
	// A crossing needs this frame's places of the containers, which may be predicted too.
	for _, p := range c.puppets {
		if p.Crosses(p.pawn) {
			c.crossing = append(c.crossing, p)
		} else {
			c.draw(p, seconds)
		}
	}
	for _, p := range c.crossing {
		c.draw(p, seconds)
	}
	c.crossing = slices.Delete(c.crossing, 0, len(c.crossing))
	c.sweep()
}

// follows reports whether a puppet's pawn is still the client's, and still that of its entity. An id gets a
// new pawn each time that control is given, and may have gone to a new entity.
func (c *Client) follows(p *puppet) bool {
	latest, _ := c.receiver.Latest(p.ID)
	return p.pawn == c.pawnOf(p.ID) && p.entity == latest
}

// takeOver gives a pawn its puppet, once its entity has spawned.
func (c *Client) takeOver(pawn *predict.PredictedPawn) {
	p := c.puppetOf(pawn.ID)
	if p != nil && p.pawn != nil {
		return
	}
	e, spawned := c.receiver.Entity(pawn.ID)
	if latest, _ := c.receiver.Latest(pawn.ID); !spawned || e != latest {
		return
	}
	if p != nil && p.entity != e {
		p.done, p = true, nil // it is the id's last life
	}
	if p == nil {
		if c.receiver.Predict(e, true) != nil {
			return
		}
		p = &puppet{Avatar: &predict.Avatar{ID: pawn.ID}, entity: e}
		c.puppets = append(c.puppets, p)
	}
	p.pawn, p.rule = pawn, c.Rules.of(&pawn.Pawn)
	c.list(systems.Event{Type: systems.Granted, Entity: e, ID: pawn.ID, Name: c.receiver.Kind(e)})
}

func (c *Client) draw(p *puppet, seconds float64) {
	if e, shown := c.receiver.Entity(p.ID); p.ID != 0 && (!shown || e != p.entity) || !c.world.Living(p.entity) {
		p.done = true
		return
	}
	outcome := p.Draw(p.pawn, c.Broken, seconds, &c.Stepper.View, c)
	if outcome == predict.Returned {
		c.handBack(p) // which starts from the last frame's pose
		return
	}
	if container, ok := c.receiver.Entity(p.Place.Container); ok || p.Place.Container == 0 {
		pose := interp.Waypoint{Position: p.Place.Position, Rotation: p.Place.Rotation}
		if scale, scaled := c.Tape.Scale(p.ID); scaled {
			pose.Scale, pose.Marks = scale, interp.HasScale
		}
		c.world.WritePose(p.entity, container, c.system.Origin(), &pose)
	}
	switch {
	case p.pawn != nil:
		c.writeState(p)
	case outcome == predict.Lost:
		_ = c.receiver.Apply(&wire.Message{Type: wire.TypeDespawn, ID: p.ID, Tick: c.tick}) // the id is known
		p.done = true
	}
}

func (c *Client) writeState(p *puppet) {
	id, state := p.rule.Component, p.pawn.State[predict.BodyParts:]
	if c.world.Has(p.entity, id) {
		p.rule.Write(c.world.Get(p.entity, id), state)
	} else {
		c.world.AddFn(p.entity, func(e ecs.Entity) { p.rule.Write(c.world.Get(e, id), state) }, id)
	}
}

func (c *Client) revoke(p *puppet) {
	if id := p.rule.Component; c.receiver.Receives(id) {
		c.receiver.RewriteComponents() // the server's value takes the place of the predicted one
	} else if c.world.Living(p.entity) && c.world.Has(p.entity, id) {
		c.world.Remove(p.entity, id)
	}
	p.pawn, p.rule = nil, nil
	c.list(systems.Event{Type: systems.Revoked, Entity: p.entity, ID: p.ID, Name: c.receiver.Kind(p.entity)})
}

// handBack has the receiver draw an entity again, and gives it the waypoints that it has left out.
func (c *Client) handBack(p *puppet) {
	if p.rule != nil {
		c.revoke(p)
	}
	p.done = true
	drawn := c.system.RenderTick()
	if c.receiver.Predict(p.entity, false) != nil || !c.Tape.Read(p.ID, c.tick, drawn, c.Tape.Horizon(), &c.path) {
		return
	}
	for n, point := range c.path.Points {
		// No waypoint follows a rest, so the newest counts however old it is.
		if point.Tick > drawn || n == len(c.path.Points)-1 && point.Marks&interp.Rest != 0 {
			m := wire.Message{Type: wire.TypeWaypoint, ID: p.ID, Tick: max(point.Tick, drawn+wire.TickStep), HasPose: true, Pose: point.Waypoint, Container: point.Carrier}
			_ = c.receiver.Apply(&m) // it was checked as it came
		}
	}
}
