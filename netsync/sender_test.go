package netsync_test

import (
	"math"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

func TestAskingForACurveChangesRewindAndNoByte(t *testing.T) {
	f := newField(100, 2, netsync.ServerConfig{})
	f.run(30, func() { f.move(1) })
	f.lines[0].Put(netsync.Packet{Type: netsync.TextPacket, Data: []byte(`{"type":"playback","curve":"smooth"}`)}, f.now)
	f.run(30, func() { f.move(1) })
	smooth, straight := f.peer(0), f.peer(1)
	if a, b := smooth.Stats().BytesSent, straight.Stats().BytesSent; a != b || a == 0 {
		t.Errorf("the client that asked got %d bytes, and the other %d", a, b)
	}
	view := smooth.Rewind(f.tick() - 3.5)
	a, _ := view.Sample(f.entities[49])
	b, _ := straight.Rewind(view.Tick).Sample(f.entities[49])
	if a.Transform == b.Transform || view.Skipped {
		t.Errorf("both rewind to %v, or the view is skipped: %v", a.Transform.Position, view.Skipped)
	}
}

func TestEachLifeOfAPooledEntityRewinds(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	e, _ := r.spawn(vec{3}, nil)
	r.joinClean()
	r.run(time.Second)
	r.server.Forget(e)
	ended := r.tick()
	r.run(100 * ms)
	r.transform(e).Position[0] = 8
	must(r.server.Replicate(e, nil))
	r.run(100 * ms)
	for after, want := range map[float64]float64{-0.5: 3, 1: 0, 2.5: 8} {
		view := r.peer(0).Rewind(ended + after)
		if got, ok := view.Sample(e); view.Clamped || ok != (want != 0) || got.Transform.Position[0] != want {
			t.Errorf("%v ticks after its first life it is at %v (%v), want %v", after, got.Transform.Position, ok, want)
		}
	}
}

// It has ships, passengers, velocities, a variable, entities that stop and start,
// entities that come and go out of sight, a slower client and a rewind.
func TestABusyTickAllocatesNothing(t *testing.T) {
	f := newField(900, 0, netsync.ServerConfig{Radius: 56})
	speed := must(systems.NewVar[float64](f.server.Interpolation(), "speed", interp.Number, interp.Simulation))
	f.connect(3)
	f.lines[0].Put(netsync.Packet{Type: netsync.TextPacket, Data: []byte(`{"type":"playback","send_rate":10}`)}, f.now)
	for i, e := range f.entities {
		switch i % 10 {
		case 1:
			check(f.server.Interpolation().Board(e, f.entities[i-1]))
		case 2:
			ecs.Set(f.Arche, e, components.Velocity{Linear: vec{1}})
		}
	}
	shooter, rewound := f.peer(1), 0
	game := func() {
		f.move(1 + int(f.tick())/5%2)
		for i := 0; i < len(f.entities); i += 3 {
			check(speed.Set(f.entities[i], math.Sin(f.tick())))
		}
		view := shooter.Rewind(f.tick() - 3.5)
		for _, e := range f.entities {
			if _, ok := view.Sample(e); ok {
				rewound++
			}
			view.Value(e, speed.Variable())
		}
	}
	f.run(200, game)
	if n := testing.AllocsPerRun(100, func() { f.run(1, game) }); n > 0 || rewound == 0 {
		t.Errorf("a tick allocates %v times, and %d poses were rewound", n, rewound)
	}
}

// Nothing else changes here, so the server would have no reason to look again.
func TestANewOwnerSeesItsEntityPastAFullCap(t *testing.T) {
	f := newField(3, 1, netsync.ServerConfig{Limits: netsync.Limits{Visible: 1}})
	f.run(2, func() {})
	check(f.server.SetOwner(f.entities[2], f.peer(0)))
	f.run(1, func() {})
	if f.peer(0).Stats().Visible != 2 {
		t.Errorf("it sees %d entities, want the first and its own", f.peer(0).Stats().Visible)
	}
}
