package netsync

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/predict"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/systems"
)

// Simulate has a server move controlled entities with a step function. An entity is moved by it if it has
// the arche component S, which is its state beside the [Body]. I is one command's input. A Go client gives
// the same function to [Predict].
//
// S and I may hold booleans, integers, floats, mathgl's vectors and quaternions, and arrays and structs of those.
// Floats are rounded to 1/65536, or as a tag says:
//
//	`net:"precision=0.01"`  rounded to that step
//	`net:"press"`           a bool of the input that is true in one command for each time that it turns true
//
// The zero input is what an idle player gives. A client can send any value that fits a field's type, so the
// step must bound what matters.
func Simulate[S, I any](s *Server, step func(step *Step, state *S, input I)) error {
	if s == nil {
		return errors.New("the server is nil")
	}
	rule, err := newRule(s.world, step)
	if err != nil {
		return err
	}
	return s.controls.AddRule(rule)
}

// SetController has a client's commands move an entity, or with nil gives it back to the game. The entity
// needs a Transform, and the state of a function that was given to [Simulate]. Any owner loses it.
//
// Steps run in [Server.Poll] and in Update, and write the entity's Transform or Container, its Velocity and
// its state. What the game writes to those wins, and the client is corrected. Other clients see the entity a
// little later than it is, and at an even pace.
//
// SetController may add or remove a Velocity, so it cannot be called inside a query.
func (s *Server) SetController(e ecs.Entity, controller *Peer) error {
	i, err := s.replicas.Require(e)
	if err != nil || s.Controller(e) == controller {
		return err
	}
	if controller == nil {
		s.release(i)
		return nil
	}
	if err := s.checkOwner(controller, i); err != nil {
		return err
	}
	rule, err := s.controls.RuleFor(i)
	if err != nil {
		return fmt.Errorf("entity %v cannot be controlled: %w", systems.ID(e), err)
	}
	s.release(i)
	s.hand(i, nil)
	if controller.controller == nil {
		controller.controller = s.controls.NewController(controller.ID(), controller.reader, s.config.Now())
	}
	controller.controller.Give(i, rule)
	controller.viewer.Refresh()
	return nil
}

// reportNoPrediction is for a controller that cannot give commands. One of a version with no features may be there on purpose.
func (p *Peer) reportNoPrediction() {
	if s := p.server; !s.toldNoPrediction && p.playback.Features != 0 {
		s.toldNoPrediction = true
		s.config.misuseLogger().Warn("a client controls an entity and does not predict, which is not reported again: "+
			"call Predict before Dial, or give the browser client a Prediction in its option use", "peer", p.ID())
	}
}

func (s *Server) release(i send.Index) {
	if c := s.controls.Of(i); c != nil {
		s.peers.byID[c.Peer].viewer.Refresh()
		s.controls.Release(i)
	}
}

// Controller returns the client whose commands move an entity, or nil.
func (s *Server) Controller(e ecs.Entity) *Peer {
	if c := s.controls.Of(s.replicas.Find(e)); c != nil {
		return s.peers.byID[c.Peer]
	}
	return nil
}

// Controlled returns the entities that the client's commands move, or did when it left.
func (p *Peer) Controlled() []ecs.Entity { return slices.Collect(p.controlled) }

func (p *Peer) controlled(yield func(ecs.Entity) bool) {
	replicas := p.server.replicas
	for i := range p.controller.Entities {
		if !yield(replicas.Entity(i)) {
			return
		}
	}
	for _, e := range p.leftControlled {
		if replicas.World().Living(e) && !yield(e) {
			return
		}
	}
}

func (p *Peer) controls(i send.Index) bool {
	return p.controller != nil && p.server.controls.Of(i) == p.controller
}

// takeCommand comes between beginSteps and finishSteps.
func (p *Peer) takeCommand(command *wire.Command) {
	if p.controller == nil {
		p.end(closeMalformed, "a command came, and the client has never controlled an entity")
	} else if err := p.controller.Take(command); err != nil {
		p.end(closeMalformed, err.Error())
	}
}

func (p *Peer) beginSteps(now time.Time) {
	if p.controller != nil {
		p.controller.Begin(now, min(p.delay(), time.Second))
	}
}

func (p *Peer) finishSteps() {
	c := p.controller
	if c == nil {
		return
	}
	effects := c.Finish()
	if c.Commands+c.IdleSteps+c.Dropped > 0 {
		p.count(Traffic{Commands: c.Commands, IdleSteps: c.IdleSteps, DroppedCommands: c.Dropped})
		c.Commands, c.IdleSteps, c.Dropped = 0, 0, 0
	}
	for n := range effects {
		if effect := &effects[n]; effect.Projectile != nil {
			p.spawnProjectile(effect)
		} else {
			p.emitEffect(effect)
		}
	}
	clear(effects)
}

func (p *Peer) emitEffect(effect *predict.Effect) {
	s := p.server
	i, tick := s.sender.Entities.Find(effect.ID), p.controller.TickOf(effect.Number)
	if !s.replicas.Living(i) {
		return
	}
	p.controller.Confirm(&effect.Effect)
	s.queueEvent(send.Event{About: i, From: p.reader}, tick, effect.Name, effect.Data)
	if s.replicas.Sharer != nil {
		s.replicas.Sharer.Emitted(s.replicas.Entity(i), tick, effect.Name, effect.Data)
	}
	s.post(Message{Type: StepEmitted, Peer: p, Entity: s.replicas.Entity(i), Name: effect.Name, Data: slices.Clone(effect.Data), RenderTick: effect.Tick}, 0)
}

func (p *Peer) spawnProjectile(effect *predict.Effect) {
	s, from := p.server, effect.Projectile
	world := s.replicas.World()
	e := world.NewEntityFn(func(e ecs.Entity) {
		*world.Transform(e) = components.At(from.Position.Add(s.system.Origin()))
		world.Transform(e).Rotation, world.Velocity(e).Linear = from.Rotation, from.Velocity
	}, world.TransformID, world.VelocityID)
	var err error
	if s.replicas.Sharer != nil {
		effect.Spawned, err = s.replicas.Sharer.Replicate(e, from.Kind)
	} else {
		effect.Spawned, err = s.Replicate(e, &Spawn{Kind: from.Kind})
	}
	if err != nil {
		world.RemoveEntity(e)
		s.config.Logger.Error("a projectile cannot be spawned", "peer", p.ID(), "kind", from.Kind, "error", err)
		return
	}
	p.controller.Confirm(&effect.Effect)
	s.controls.Launch(s.replicas.Find(e), effect)
	s.post(Message{Type: StepSpawned, Peer: p, Entity: e, Name: from.Kind, RenderTick: effect.Tick}, 0)
}
