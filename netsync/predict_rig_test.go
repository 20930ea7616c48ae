package netsync_test

import (
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
	"github.com/driftless/driftless/systems"
)

// The game of these tests has a ship with a lift aboard, and sailors who walk, jump and shoot.
// web/test/sailor.js has the same step.

type sailor struct {
	Grounded     bool
	Jumps, Shots int32
	Luck         float64
}

type orders struct {
	Move       [2]float64 `net:"precision=0.01"`
	Aim        float64
	Jump, Fire bool `net:"press"`
}

const sailorSpeed, jumpSpeed, gravity, shellSpeed = 5.0, 6.0, 12.0, 30.0

var decks = []struct {
	kind          string
	length, width float64
}{{"lift", 2, 2}, {"ship", 12, 7}}

func stepSailor(step *netsync.Step, s *sailor, in orders) {
	b := step.Body
	b.Rotation = interp.ZUp.Yaw(in.Aim)
	if in.Fire {
		s.Shots, s.Luck = s.Shots+1, step.Random()
		step.Emit("bang", []byte{byte(s.Shots)})
		from := step.World()
		step.Spawn(netsync.Projectile{Kind: "shell", Position: from.Position, Velocity: from.Rotation.Rotate(vec{shellSpeed, 0, 0})})
	}
	if s.Grounded {
		b.Velocity = vec{in.Move[0] * sailorSpeed, in.Move[1] * sailorSpeed, 0}
	}
	if in.Jump && s.Grounded {
		s.Grounded, s.Jumps, b.Velocity[2] = false, s.Jumps+1, jumpSpeed
		step.Board(0)
	}
	if !s.Grounded {
		b.Velocity[2] -= gravity * step.Seconds
	}
	b.Position = b.Position.Add(b.Velocity.Mul(step.Seconds))
	if !s.Grounded && b.Velocity[2] < 0 {
		land(step, s)
	}
}

func land(step *netsync.Step, s *sailor) {
	b := step.Body
	for _, deck := range decks {
		for seen := range step.All(deck.kind) {
			at := seen.Transform.Pose().Local(step.World()).Position
			if math.Abs(at[0]) < deck.length && math.Abs(at[1]) < deck.width && at[2] <= 0 && at[2] > -0.5 && step.Board(seen.ID) {
				s.Grounded, b.Position[2], b.Velocity = true, 0, vec{}
				return
			}
		}
	}
	if b.Position[2] < -2 {
		s.Grounded, b.Position[2], b.Velocity = true, -2, vec{}
	}
}

type hull struct{ Heading float64 }

type helm struct{ Throttle, Rudder float64 }

func stepHull(step *netsync.Step, h *hull, in helm) {
	b := step.Body
	h.Heading += in.Rudder * step.Seconds
	b.Rotation, b.AngularVelocity = interp.ZUp.Yaw(h.Heading), vec{0, 0, in.Rudder}
	b.Velocity = b.Rotation.Rotate(vec{in.Throttle, 0, 0})
	b.Position = b.Position.Add(b.Velocity.Mul(step.Seconds))
}

// sea is that game's server, in virtual time.
type sea struct {
	*nettest.Harness
	*ecs.World
	t      testing.TB
	log    strings.Builder
	centre vec
	// ship sails a circle at 10 units a second, and turns at 0.3 radians a second.
	ship, lift     ecs.Entity
	shipID, liftID uint64
	// ashore puts new sailors on the ground, and not on the ship.
	ashore   bool
	sailors  []ecs.Entity
	messages []netsync.Message
	shells   []ecs.Entity
	game     func()
}

func newSea(t testing.TB, config netsync.ServerConfig, centre vec, seed uint64) *sea {
	s := &sea{World: ecs.NewWorld(20), t: t, centre: centre}
	config.Logger = slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	s.Harness = must(nettest.NewHarness(s.World, &config, seed))
	check(netsync.Simulate(s.Server, stepSailor))
	check(netsync.Simulate(s.Server, stepHull))
	s.ship, s.lift = s.NewEntity(), s.NewEntity()
	s.sail()
	s.shipID = must(s.Server.Replicate(s.ship, &netsync.Spawn{Kind: "ship"}))
	s.liftID = must(s.Server.Replicate(s.lift, &netsync.Spawn{Kind: "lift"}))
	s.AddSystem(ecs.SystemFunc(func(*ecs.Arche) { s.update() }), s.Server)
	return s
}

func (s *sea) run(d time.Duration) { s.Harness.Run(d) }

func (s *sea) sail() {
	if !s.Alive(s.ship) {
		return
	}
	seconds := float64(ecs.TimeOf(s.Arche).Tick) / 20
	if s.Server.Controller(s.ship) == nil {
		pose := components.At(s.centre.Add(s.Server.Interpolation().Origin()))
		pose.Rotation = interp.ZUp.Yaw(0.3 * seconds)
		pose.Position = pose.Position.Add(pose.Rotation.Rotate(vec{0, -10 / 0.3, 0}))
		ecs.Set(s.Arche, s.ship, pose)
	}
	if !s.Has(s.lift, ecs.ComponentID[components.Transform](s.Arche)) {
		ecs.Set(s.Arche, s.lift, components.At(vec{}))
	}
	ecs.Set(s.Arche, s.lift, components.Container{Entity: s.ship, Local: interp.Pose{Position: vec{5, 0, 0.6 + 0.5*math.Sin(seconds)}}})
}

func (s *sea) update() {
	s.sail()
	for _, e := range s.shells {
		if s.Alive(e) {
			t := ecs.Get[components.Transform](s.Arche, e)
			t.Position = t.Position.Add(ecs.Get[components.Velocity](s.Arche, e).Linear.Mul(1.0 / 20))
		}
	}
	for _, m := range s.Server.Poll() {
		s.messages = append(s.messages, m)
		switch m.Type {
		case netsync.Joined:
			s.enlist(m.Peer)
		case netsync.StepSpawned:
			s.shells = append(s.shells, m.Entity)
		}
	}
	if s.game != nil {
		s.game()
	}
}

func (s *sea) enlist(p *netsync.Peer) {
	e := s.NewEntity()
	ecs.Set(s.Arche, e, components.At(s.centre.Add(s.Server.Interpolation().Origin()).Add(vec{0, 0, -2})))
	ecs.Set(s.Arche, e, sailor{Grounded: true})
	if !s.ashore {
		ecs.Set(s.Arche, e, components.Container{Entity: s.ship})
	}
	must(s.Server.Replicate(e, &netsync.Spawn{Kind: "sailor"}))
	check(s.Server.SetController(e, p))
	s.sailors = append(s.sailors, e)
}

func (s *sea) idOf(n int) uint64 { return first(s.Server.ID(s.sailors[n])) }

func (s *sea) polled(kind netsync.MessageType) (list []netsync.Message) {
	for _, m := range s.messages {
		if m.Type == kind {
			list = append(list, m)
		}
	}
	return list
}

// hand is one of that game's Go clients.
type hand struct {
	*nettest.Connection
	*ecs.World
	sea    *sea
	orders orders
	events []systems.Event
	// causes counts its mispredictions.
	causes map[string]int
	told   uint64
	// before and after run in each frame, around the client.
	before, after func()
}

func linkNamed(name string) nettest.Link { return must(nettest.ParseLink(name)) }

func (s *sea) join(link nettest.Link, framesPerSecond float64, config *netsync.ClientConfig) *hand {
	h := s.joinBare(link, framesPerSecond, config)
	check(netsync.Predict(h.Client, stepSailor))
	check(netsync.Predict(h.Client, stepHull))
	return h
}

// joinBare leaves the step functions to the test.
func (s *sea) joinBare(link nettest.Link, framesPerSecond float64, config *netsync.ClientConfig) *hand {
	h := &hand{World: ecs.NewWorld(framesPerSecond), sea: s, causes: map[string]int{}}
	h.Connection = must(s.Join(h.World, config, link))
	h.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
		if h.before != nil {
			h.before()
		}
		if me, ok := h.Client.Player(); ok && h.Has(me, ecs.ComponentID[sailor](h.Arche)) {
			check(netsync.SetInput(h.Client, me, h.orders))
		}
	}), h.Client, ecs.SystemFunc(func(*ecs.Arche) {
		h.events = append(h.events, h.Client.Events()...)
		if stats := h.Client.Stats(); stats.Mispredictions > h.told {
			h.told = stats.Mispredictions
			h.causes[stats.LastMisprediction.Cause]++
		}
		if h.after != nil {
			h.after()
		}
	}))
	return h
}

func (h *hand) me() ecs.Entity { return first(h.Client.Player()) }

func (h *hand) playing() bool { return !h.me().IsZero() }

func (h *hand) entity(id uint64) ecs.Entity { return first(h.Client.Entity(id)) }

// place returns an entity's absolute position, as it is drawn.
func (h *hand) place(e ecs.Entity) vec {
	return ecs.Get[components.Transform](h.Arche, e).Position.Sub(h.Client.Interpolation().Origin())
}

func (h *hand) seat(e ecs.Entity) components.Container {
	return *ecs.Get[components.Container](h.Arche, e)
}

func (h *hand) listed(kind systems.EventType, name string) (list []systems.Event) {
	for _, e := range h.events {
		if e.Type == kind && e.Name == name {
			list = append(list, e)
		}
	}
	return list
}

// faultless fails the test if the client has had an error, or has mispredicted.
func (h *hand) faultless() {
	h.sea.t.Helper()
	if stats := h.Client.Stats(); stats.Mispredictions > 0 || h.Client.Err() != nil || h.sea.log.Len() > 0 {
		h.sea.t.Errorf("mispredictions: %v, the last %v. The client's error: %v. The server's log: %s", h.causes, stats.LastMisprediction, h.Client.Err(), &h.sea.log)
	}
}

// hopper walks a sailor between the lift and the stern, and jumps. It counts its landings.
type hopper struct {
	*hand
	frames, landings, onLift int
	aboard                   bool
}

func (h *hand) hop() *hopper {
	p := &hopper{hand: h}
	h.before = p.steer
	return p
}

func (p *hopper) steer() {
	ship := p.entity(p.sea.shipID)
	if !p.playing() || ship.IsZero() {
		return
	}
	seat := p.seat(p.me())
	if aboard := !seat.Entity.IsZero(); aboard != p.aboard {
		p.aboard, p.frames = aboard, 0
		if aboard {
			p.landings++
		}
		if seat.Entity == p.entity(p.sea.liftID) {
			p.onLift++
		}
	}
	at := ecs.Get[components.Transform](p.Arche, ship).Pose().Local(ecs.Get[components.Transform](p.Arche, p.me()).Pose()).Position
	p.frames++
	p.orders = hopOrders(at, p.landings, p.frames)
}

// hopOrders takes a sailor's place on the ship, and the frames since it last landed or jumped.
func hopOrders(at vec, landings, frames int) orders {
	// A jump drifts outwards, so each starts from the inner side.
	way := vec{float64(landings%3-1) * 5, 1.5, 0}.Sub(at)
	o := orders{Aim: float64(frames) / 50, Jump: frames%40 == 39 && math.Hypot(way[0], way[1]) < 0.5}
	if !o.Jump {
		o.Move = [2]float64{mgl64.Clamp(2*way[0], -1, 1), mgl64.Clamp(2*way[1], -1, 1)}
	}
	return o
}
