package control

import (
	"fmt"
	"slices"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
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

// puppet is an entity whose pose the client writes.
type puppet struct {
	*predict.Avatar
	entity ecs.Entity
	// rule is set while it is controlled.
	rule *Rule
	// A projectile has the serial of its effect.
	serial uint64
	kind   string
	done   bool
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
			return c.pawnOf(p.ID), p.rule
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
	for _, pawn := range c.Pawns {
		c.takeOver(pawn)
	}
	// A crossing needs this frame's places of the containers, which may be predicted too.
	for _, p := range c.puppets {
		if p.Crosses(c.pawnOf(p.ID)) {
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

// takeOver gives a pawn its puppet, once its entity has spawned.
func (c *Client) takeOver(pawn *predict.PredictedPawn) {
	p := c.puppetOf(pawn.ID)
	if p != nil && p.rule != nil {
		return
	}
	e, spawned := c.receiver.Entity(pawn.ID)
	if latest, _ := c.receiver.Latest(pawn.ID); !spawned || e != latest {
		return
	}
	if p == nil {
		if c.receiver.Predict(e, true) != nil {
			return
		}
		p = &puppet{Avatar: &predict.Avatar{ID: pawn.ID}, entity: e}
		c.puppets = append(c.puppets, p)
	}
	p.rule = c.Rules.of(&pawn.Pawn)
	c.list(systems.Event{Type: systems.Granted, Entity: e, ID: pawn.ID, Name: c.receiver.Kind(e)})
}

func (c *Client) draw(p *puppet, seconds float64) {
	if e, shown := c.receiver.Entity(p.ID); p.ID != 0 && (!shown || e != p.entity) || !c.world.Living(p.entity) {
		p.done = true
		return
	}
	pawn := c.pawnOf(p.ID)
	if p.rule != nil && (pawn == nil || pawn.Rule != &p.rule.Rule) {
		c.revoke(p)
	}
	if p.rule == nil {
		pawn = nil
	}
	outcome := p.Draw(pawn, c.Broken, seconds, &c.Stepper.View, c)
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
	case pawn != nil:
		c.writeState(p, pawn)
	case outcome == predict.Lost:
		_ = c.receiver.Apply(&wire.Message{Type: wire.TypeDespawn, ID: p.ID, Tick: c.tick}) // the id is known
		p.done = true
	}
}

func (c *Client) writeState(p *puppet, pawn *predict.PredictedPawn) {
	id, state := p.rule.Component, pawn.State[predict.BodyParts:]
	if c.world.Has(p.entity, id) {
		p.rule.Write(c.world.Get(p.entity, id), state)
	} else {
		c.world.AddFn(p.entity, func(e ecs.Entity) { p.rule.Write(c.world.Get(e, id), state) }, id)
	}
}

func (c *Client) revoke(p *puppet) {
	if id := p.rule.Component; !c.receiver.Receives(id) && c.world.Living(p.entity) && c.world.Has(p.entity, id) {
		c.world.Remove(p.entity, id)
	}
	p.rule = nil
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
