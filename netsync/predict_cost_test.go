package netsync_test

import (
	"math"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
)

func TestACommandTakesUnderTwelveBytes(t *testing.T) {
	for _, rate := range []float64{30, 60, 144} {
		s := newSea(t, netsync.ServerConfig{}, farOut, 27)
		p := s.join(linkNamed("wifi"), rate, nil).hop() // it turns in every frame, and mostly steers too
		s.run(2 * time.Second)
		before := p.Client.Stats()
		s.run(30 * time.Second)
		after := p.Client.Stats()
		size := float64(after.BytesSent-before.BytesSent) / float64(after.Commands-before.Commands)
		t.Logf("%v frames a second: %.1f bytes a command, with all else that the client sends", rate, size)
		if size >= 12 {
			t.Error("that is too many")
		}
	}
}

// dock is a server and some predicting clients on perfect lines, which allocate nothing.
type dock struct {
	*ecs.World
	server  *netsync.Server
	now     time.Time
	clients []*dockClient
	// inServer is the time in the server's ticks, and in reading what clients have sent.
	inServer time.Duration
}

type dockClient struct {
	*ecs.World
	*netsync.Client
	near, far *netsync.Line
}

type drifter struct{ Steps, Near int32 }

func stepAlone(step *netsync.Step, d *drifter, in orders) {
	d.Steps++
	step.Body.Position[0] += in.Aim * step.Seconds
}

func stepLooking(step *netsync.Step, d *drifter, in orders) {
	stepAlone(step, d, in)
	for ship := range step.All("ship") {
		d.Near = int32(ship.Transform.Position[0])
	}
}

// newDock gives each client an entity, which with no step the game moves itself.
func newDock(clients int, step func(*netsync.Step, *drifter, orders)) *dock {
	d := &dock{World: ecs.NewWorld(20)}
	clock := func() time.Time { return d.now }
	d.server = must(netsync.NewServer(d.World, &netsync.ServerConfig{Now: clock, Radius: 1000, Spread: interp.Off}))
	if step != nil {
		check(netsync.Simulate(d.server, step))
	}
	ship, moved := d.NewEntity(), []ecs.Entity{}
	must(d.server.Replicate(ship, &netsync.Spawn{Kind: "ship", Always: true}))
	d.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		tick := float64(ecs.TimeOf(w).Tick)
		ecs.Set(w, ship, components.At(vec{tick / 2, math.Sin(tick / 20), 0}))
		for _, e := range moved {
			ecs.Get[components.Transform](w, e).Position[0] += math.Sin(tick) / 20
		}
		for _, m := range d.server.Poll() {
			e := d.NewEntity()
			ecs.Set(w, e, components.At(vec{0, 1e4 * float64(m.Peer.ID()), 0}))
			ecs.Set(w, e, drifter{})
			must(d.server.Replicate(e, nil))
			m.Peer.SetFocus(e)
			if step == nil {
				moved = append(moved, e)
			} else {
				check(d.server.SetController(e, m.Peer))
			}
		}
	}), d.server)
	for range clients {
		c := &dockClient{World: ecs.NewWorld(60)}
		c.Client = must(netsync.NewClient(c.World, &netsync.ClientConfig{Now: clock}))
		if step != nil {
			check(netsync.Predict(c.Client, step))
		}
		c.AddSystem(c.Client)
		near, hello := c.Connect()
		c.near, c.far = near, must(d.server.Accept(hello))
		d.clients = append(d.clients, c)
	}
	for range 200 {
		d.tick()
	}
	return d
}

func (d *dock) carry(from, to *netsync.Line) {
	for p, ok := from.Take(); ok; p, ok = from.Take() {
		to.Put(p, d.now)
	}
}

// tick runs one of the server's, and three frames of each client.
func (d *dock) tick() {
	for range 3 {
		d.now = d.now.Add(time.Second / 60)
		for _, c := range d.clients {
			d.carry(c.far, c.near)
			if me, ok := c.Player(); ok {
				check(netsync.SetInput(c.Client, me, orders{Aim: math.Sin(float64(ecs.TimeOf(c.Arche).Tick))}))
			}
			c.Step()
		}
	}
	began := time.Now()
	for _, c := range d.clients {
		d.carry(c.near, c.far)
	}
	d.Step()
	d.inServer += time.Since(began)
}

func TestPredictionsThatHoldAllocateNothingAtEitherEnd(t *testing.T) {
	if racetest.Enabled() {
		t.Skip("the race detector empties the pools of encoding/json at random")
	}
	d := newDock(2, stepLooking)
	got := testing.AllocsPerRun(20, func() {
		for range 10 {
			d.tick()
		}
	})
	if stats := d.clients[0].Stats(); got > 0 || stats.Commands < 1000 || stats.Mispredictions > 0 {
		t.Errorf("half a second allocates %v times. The client has %+v", got, stats)
	}
}

// The time is what commands add to a server whose game moves the same entities itself: reading
// them, stepping, writing the world, pacing the poses for others, and answering. The two take turns.
func BenchmarkCommands(b *testing.B) {
	for name, step := range map[string]func(*netsync.Step, *drifter, orders){"alone": stepAlone, "looking at a ship": stepLooking} {
		b.Run(name, func(b *testing.B) {
			with, without := newDock(100, step), newDock(100, nil)
			with.inServer, without.inServer = 0, 0
			before := with.server.Stats().Commands
			for b.Loop() {
				with.tick()
				without.tick()
			}
			b.ReportMetric(float64(with.inServer-without.inServer)/float64(with.server.Stats().Commands-before), "added-ns/command")
		})
	}
}
