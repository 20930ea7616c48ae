package control

import (
	"slices"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/predict"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// stampSlack is how much older than the grace and the client's delay a stamp may be. After a stall,
// snapshots start again only once a ping has been answered.
const stampSlack = 250 * time.Millisecond

// Controller is one client as a giver of commands. A turn goes [Controller.Begin], any number
// of [Controller.Take], and [Controller.Finish]. The turns of two controllers must not overlap.
type Controller struct {
	*predict.Host
	// Peer is the client's id.
	Peer uint64

	set      *Set
	reader   *send.Reader
	entities []*controlled
	// turnedAt is when its last turn was, and ran how many steps it had run by then.
	turnedAt time.Time
	ran      uint64
}

// controlled is an entity that a client controls.
type controlled struct {
	*predict.HostedPawn
	controller *Controller
	index      send.Index
	rule       *Rule
	// teleports says that the game's next change is a jump. shownTeleports is the count that other clients have.
	teleports      bool
	shownTeleports int64
	// lentVelocity says that its Velocity component is only there while it is controlled.
	lentVelocity bool
}

// NewController returns a client that controls nothing yet.
func (s *Set) NewController(peer uint64, reader *send.Reader, now time.Time) *Controller {
	c := &Controller{Host: predict.NewHost(s.StepRate, &s.stepper), Peer: peer, set: s, reader: reader, turnedAt: now}
	c.Impure, c.Vanished = s.reportImpure, c.vanished
	return c
}

func (c *Controller) vanished(id uint64) bool {
	if _, lives := c.set.entityOf(id); lives {
		return false
	}
	_, sent := c.reader.Path(id, timeline.Never, timeline.Never, c.reader.Sent())
	return !sent
}

// Entities yields those that the client controls, in the order that it got them.
func (c *Controller) Entities(yield func(send.Index) bool) {
	for n := 0; c != nil && n < len(c.entities); n++ {
		if e := c.entities[n]; c.set.living(e.index, e.ID) && !yield(e.index) {
			return
		}
	}
}

// Give hands the client an entity that nobody controls. It may add a component.
func (c *Controller) Give(i send.Index, rule *Rule) {
	s := c.set
	world, entity := s.Replicas.World(), s.Replicas.Entity(i)
	e := &controlled{HostedPawn: c.Add(s.Sender.Entities.ID(i), s.Sender.Entities.Kind(i), &rule.Rule), controller: c, index: i, rule: rule}
	if n := slices.IndexFunc(s.easing, func(other *eased) bool { return other.index == i }); n >= 0 {
		e.Easer = s.easing[n].Easer // others go on seeing the seam that it has
		e.Easer.Break(predict.SeamSeconds)
		e.Easer.Recount(0)
		s.StopEasing(i)
	}
	e.lentVelocity = world.Velocity(entity) == nil
	if e.lentVelocity {
		world.Add(entity, world.VelocityID)
	}
	c.hold(e)
	c.read(e, e.State)
	c.Rewrite(e.HostedPawn)
}

func (c *Controller) hold(e *controlled) {
	s := c.set
	if len(c.entities) == 0 {
		s.controllers = append(s.controllers, c)
	}
	c.entities, *s.byIndex.Ensure(e.index) = append(c.entities, e), e
	s.Sender.Components.Reassign(e.index)
}

func (c *Controller) takeBackVelocity(e *controlled) {
	if world, entity := c.set.Replicas.World(), c.set.Replicas.Entity(e.index); e.lentVelocity && world.Velocity(entity) != nil {
		world.Remove(entity, world.VelocityID)
	}
}

// Release gives all of the client's entities back to the game.
func (c *Controller) Release() {
	for len(c.entities) > 0 {
		c.remove(c.entities[0])
	}
}

func (c *Controller) remove(e *controlled) {
	s := c.set
	c.Remove(e.HostedPawn)
	c.entities = slices.DeleteFunc(c.entities, func(other *controlled) bool { return other == e })
	if len(c.entities) == 0 {
		s.controllers = slices.DeleteFunc(s.controllers, func(other *Controller) bool { return other == c })
	}
	if held := s.byIndex.Find(e.index); held != nil && *held == e {
		s.byIndex.Delete(e.index)
	}
	if !s.living(e.index, e.ID) {
		return
	}
	c.takeBackVelocity(e)
	s.Sender.Components.Reassign(e.index)
	s.easeBack(e)
}

// Begin takes in the time, and what the game has changed. delay is how far the client draws behind its snapshots.
func (c *Controller) Begin(now time.Time, delay time.Duration) {
	s := c.set
	c.Pass(now.Sub(c.turnedAt).Seconds())
	c.turnedAt, c.ran = now, c.Commands+c.IdleSteps
	for n := len(c.entities) - 1; n >= 0; n-- {
		c.absorb(c.entities[n])
	}
	stream, schedule := s.Stream, s.Sender.Schedule()
	stream.SnapDistance = min(stream.SnapDistance*float64(c.reader.Divisor()), interp.MaxMagnitude)
	s.stepper.View.Configure(&stream)
	s.sent.use(c.reader)
	s.whole.use(c.reader)
	present := schedule.Present(s.Replicas.Now()).Tick()
	reach := min(s.Replicas.Passing(time.Duration(predict.Grace*float64(time.Second))+stampSlack+delay), schedule.Seconds(predict.History))
	s.sight.Newest, s.sight.Oldest = float64(c.reader.Sent()), float64(present.Plus(-reach))
	s.sight.Present = wire.Stamp{Tick: float64(present.Plus(-schedule.Interval)), Horizon: float64(present), Curve: stream.Curve}
}

// absorb makes what the game has written to an entity its state.
func (c *Controller) absorb(e *controlled) {
	s := c.set
	if world, entity := s.Replicas.World(), s.Replicas.Entity(e.index); !s.living(e.index, e.ID) || world.Transform(entity) == nil || !world.Has(entity, e.rule.Component) {
		c.remove(e)
		return
	}
	s.words = append(s.words[:0], e.State...)
	c.read(e, s.words)
	if e.teleports {
		predict.CountTeleport(s.words)
	}
	if slices.Equal(s.words, e.State) {
		return
	}
	copy(e.State, s.words)
	c.Change(e.HostedPawn)
	if e.teleports {
		e.teleports = false
		c.Rewrite(e.HostedPawn)
	}
}

// read fills in a state from the world. What is not finite there keeps its words.
func (c *Controller) read(e *controlled, state []int64) {
	s := c.set
	world, entity := s.Replicas.World(), s.Replicas.Entity(e.index)
	var b predict.Body
	b.Position, b.Rotation = world.Transform(entity).Position.Sub(s.System.Origin()), world.Transform(entity).Rotation
	b.Container = s.Replicas.Components.IDOf(world.Carrier(entity))
	if b.Container != 0 {
		local := &world.Container(entity).Local
		b.Position, b.Rotation = local.Position, local.Rotation
	}
	if v := world.Velocity(entity); v != nil {
		b.Velocity, b.AngularVelocity = v.Linear, v.Angular
	}
	b.Write(state)
	e.rule.Binding.Read(world.Get(entity, e.rule.Component), state[predict.BodyParts:], nil, func(int, float64) {})
	predict.Clamp(e.rule.State, state[predict.BodyParts:])
}

// Take runs a command. An error means that the client is broken.
func (c *Controller) Take(command *wire.Command) error { return c.Host.Take(command, &c.set.sight) }

// Finish runs any idle steps, and writes the entities. It returns the effects of the turn's steps,
// which are valid until the next turn.
func (c *Controller) Finish() []predict.Effect {
	s := c.set
	c.Wait(&s.sight)
	if s.sent.partial {
		c.Excuse()
	}
	if c.Commands+c.IdleSteps != c.ran {
		for _, e := range slices.Backward(c.entities) {
			c.write(e)
		}
	}
	effects := s.stepper.Effects
	s.stepper.Effects = effects[:0]
	return effects
}

func (c *Controller) write(e *controlled) {
	s := c.set
	var b predict.Body
	b.Read(e.State)
	world, entity := s.Replicas.World(), s.Replicas.Entity(e.index)
	container, ok := s.entityOf(b.Container)
	if !ok || c.rides(container, entity) {
		// The client has boarded what it still saw. The entity stays in the world, where that was.
		place, placed := b.Place().Into(0, &s.stepper.View)
		if !placed {
			place.Pose = world.Transform(entity).Pose()
			place.Position = place.Position.Sub(s.System.Origin())
		}
		b.Position, b.Rotation, b.Container, container = place.Position, place.Rotation, 0, ecs.Entity{}
		b.Write(e.State)
		b.Read(e.State)
		c.Change(e.HostedPawn)
	}
	world.WritePose(entity, container, s.System.Origin(), &interp.Waypoint{Position: b.Position, Rotation: b.Rotation})
	if world.Velocity(entity) == nil {
		world.Add(entity, world.VelocityID)
	}
	*world.Velocity(entity) = components.Velocity{Linear: b.Velocity, Angular: b.AngularVelocity}
	e.rule.Write(world.Get(entity, e.rule.Component), e.State[predict.BodyParts:])
}

// rides reports whether an entity is in another, or is nested too deep to tell.
func (c *Controller) rides(e, in ecs.Entity) bool {
	for depth := 0; !e.IsZero(); depth++ {
		if e == in || depth == interp.MaxDepth {
			return true
		}
		e = c.set.Replicas.World().Carrier(e)
	}
	return false
}

// TickOf returns the tick at which other clients will see the step of a command.
func (c *Controller) TickOf(command int64) timeline.Tick {
	s := c.set
	return s.Replicas.Now().Plus(s.Replicas.Passing(time.Duration(c.Lead(command) * float64(time.Second)))).Rounded()
}
