package netsync_test

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

func TestAClientSeesJustWhatIsNearItsFocus(t *testing.T) {
	for _, up := range []interp.Axis{interp.ZUp, interp.YUp} {
		r := newRig(t, netsync.ServerConfig{Radius: 30, Up: up})
		random := rand.New(rand.NewPCG(7, 7))
		anywhere := func() vec { return vec{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}.Mul(60) }
		places := map[uint64]vec{}
		for range 500 {
			at := anywhere()
			_, id := r.spawn(at, nil)
			places[id] = at
		}
		_, beacon := r.spawn(vec{1e9}, &netsync.Spawn{Always: true})
		camera, _ := r.spawn(vec{}, nil)
		r.server.Forget(camera)
		p := r.joinClean()
		r.run(100 * ms)
		r.peer(0).SetFocus(camera)
		for range 10 {
			check(r.server.Interpolation().Shift(anywhere()))
			focus := anywhere()
			r.transform(camera).Position = focus.Add(r.server.Interpolation().Origin())
			r.run(300 * ms)
			for id, at := range places {
				apart := at.Sub(focus)
				apart[2-up] = 0
				if d := apart.Len(); p.sees(id) && d > 33.01 || !p.sees(id) && d < 29.99 {
					t.Fatalf("at a distance of %v, seen is %v", d, p.sees(id))
				}
			}
		}
		if !p.sees(beacon) {
			t.Error("what is always sent was not")
		}
	}
}

func TestTheEdgeDoesNotFlickerAndComingBackDoesNotGlide(t *testing.T) {
	bothTransports(t, func(t *testing.T) {
		r := newRig(t, netsync.ServerConfig{Radius: 100})
		mode := must(systems.NewVar[string](r.server.Interpolation(), "mode", interp.Step, interp.Simulation))
		e, id := r.spawn(vec{}, nil)
		check(mode.Set(e, "old"))
		r.transform(e).Scale = vec{2, 2, 2}
		r.game = func() {
			switch tick := int(r.tick()); {
			case tick < 40:
				r.transform(e).Position = vec{float64(95 + tick%2*10)}
			case tick == 40:
				r.transform(e).Position = vec{500}
			default:
				r.transform(e).Position = vec{-50, float64(tick) / 100}
			}
		}
		p := r.join(netsync.ClientConfig{}, 30*ms, 0)
		r.run(time.Second)
		seenMode := must(systems.FindVar[string](p.client.Interpolation(), "mode"))
		p.drawn = func(tick float64) {
			drawn, ok := p.client.Entity(id)
			if !ok {
				return
			}
			word, _ := seenMode.Get(drawn)
			if at := p.transform(drawn); at.Position[0] != -50 && (at.Position[0] < 95 || at.Position[0] > 105) || at.Scale[0] != 2 || word != "old" {
				t.Fatalf("at render tick %v it is %+v, in the mode %q", tick, at, word)
			}
		}
		r.run(2 * time.Second)
		if spawns, despawns := len(p.listed(systems.Spawned)), len(p.listed(systems.Despawned)); spawns != 2 || despawns != 1 {
			t.Errorf("it spawned %d times and despawned %d times", spawns, despawns)
		}
	})
}

func TestAPassengerBringsItsContainers(t *testing.T) {
	bothTransports(t, func(t *testing.T) {
		var walker ecs.Entity
		r := newRig(t, netsync.ServerConfig{Visible: func(_ *netsync.Peer, e ecs.Entity) bool { return e == walker }})
		ship, shipID := r.spawn(vec{500}, nil)
		lift, liftID := r.spawn(vec{400}, nil)
		walker, id := r.spawn(vec{3}, nil)
		check(r.server.Interpolation().Board(lift, ship))
		check(r.server.Interpolation().Board(walker, lift))
		p := r.joinClean()
		r.run(time.Second)
		steps := p.watch(id)
		if !p.sees(shipID) || !p.sees(liftID) {
			t.Error("the containers are not seen")
		}
		check(r.server.Interpolation().Board(walker, ecs.Entity{}))
		r.run(2 * time.Second)
		steps.within(t, "the walker", 0, 0)
		if p.sees(shipID) || p.sees(liftID) || steps.last != 3 {
			t.Error("the containers are still seen, or the walker has moved")
		}
	})
}

func TestNothingOfAHiddenEntityIsOnTheWire(t *testing.T) {
	hidden := false
	r := newRig(t, netsync.ServerConfig{Visible: func(*netsync.Peer, ecs.Entity) bool { return !hidden }})
	e, id := r.spawn(vec{1}, nil)
	p := r.join(netsync.ClientConfig{Protocol: netsync.JSON}, 0, 0)
	var wire []byte
	p.down.tap = func(packet netsync.Packet) { wire = append(wire, packet.Data...) }
	r.run(time.Second)
	r.transform(e).Position, hidden = vec{777.777}, true
	check(r.server.Emit(e, "whisper", nil))
	r.run(time.Second)
	r.transform(e).Position, hidden = vec{888.888}, false
	r.run(time.Second)
	if at, _ := p.at(id); bytes.Contains(wire, []byte("777.777")) || bytes.Contains(wire, []byte("whisper")) || at[0] != 888.888 {
		t.Errorf("it ends at %v, after\n%s", at, wire)
	}
}

func TestTheNearestGetTheLastPlacesInSight(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{Radius: 100, Limits: netsync.Limits{Visible: 3}})
	for x := 10; x > 0; x-- {
		r.spawn(vec{float64(x)}, &netsync.Spawn{ID: uint64(100 + x)})
	}
	p := r.joinClean()
	r.run(time.Second)
	if r.peer(0).Stats().Visible != 3 || !p.sees(101) || !p.sees(102) || !p.sees(103) {
		t.Errorf("it saw %+v", p.events)
	}
}

func TestACrowdArrivesOverSeveralSnapshots(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	for range 2000 {
		r.spawn(vec{}, &netsync.Spawn{Data: make([]byte, 1000)})
	}
	p, largest := r.joinClean(), 0
	p.down.tap = func(packet netsync.Packet) { largest = max(largest, len(packet.Data)) }
	r.run(time.Second)
	if spawns := len(p.listed(systems.Spawned)); spawns != 2000 || largest > 260<<10 {
		t.Errorf("%d spawned, in snapshots of up to %d bytes", spawns, largest)
	}
}

func TestAClientGetsFewerUpdatesWithinTheBoundsAndItsDelayFollows(t *testing.T) {
	bothTransports(t, func(t *testing.T) {
		r := newRig(t, netsync.ServerConfig{MinSendRate: 5})
		e, id := r.spawn(vec{}, nil)
		r.game = func() { r.transform(e).Position[0] = r.tick() * 0.3 }
		p, other := r.join(netsync.ClientConfig{}, 20*ms, 0), r.joinClean()
		r.run(2 * time.Second)
		steps := p.watch(id)
		for _, c := range []struct{ asked, granted float64 }{{12, 10}, {0.1, 5}, {1000, 20}} {
			check(p.client.SetPlayback(netsync.Playback{SendRate: c.asked}))
			r.run(25 * time.Second)
			before, others := p.client.Stats().Snapshots, other.client.Stats().Snapshots
			r.run(2 * time.Second)
			stats, interval := r.peer(0).Stats(), time.Second/time.Duration(c.granted)
			if got := p.client.Stats().Snapshots - before; got != 2*uint64(c.granted) || stats.SendRate != c.granted || other.client.Stats().Snapshots-others != 40 {
				t.Errorf("asking for %v gave %d snapshots in 2 s", c.asked, got)
			}
			if (stats.Delay - interval).Abs() > 25*ms {
				t.Errorf("at %v a second the server knows of a delay of %v", c.granted, stats.Delay)
			}
		}
		steps.within(t, "the entity", 0.085, 0.115)
	})
}

func TestTheServerBoundsTheDelay(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{MinRatio: 3, MaxRatio: 4})
	eager := r.joinClean()
	lazy := r.join(netsync.ClientConfig{Playback: netsync.Playback{Clock: interp.ClockConfig{Delay: interp.Fixed, Interp: time.Second}}}, 0, 0)
	r.run(2 * time.Second)
	if a, b := eager.client.Stats().Delay, lazy.client.Stats().Delay; (a-150*ms).Abs() > ms || (b-200*ms).Abs() > ms {
		t.Errorf("the delays are %v and %v", a, b)
	}
}

func TestAStepBetweenTwoSlowSendsIsDrawnWhole(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	e, id := r.spawn(vec{}, nil)
	p := r.join(netsync.ClientConfig{Playback: netsync.Playback{SendRate: 5}}, 0, 0)
	r.game = func() {
		if r.tick() == 201 {
			r.transform(e).Position[0] = 12
		}
	}
	r.run(9 * time.Second)
	steps := p.watch(id)
	r.run(2 * time.Second)
	steps.within(t, "the entity", 0, 1.05) // an interval has 12 frames
	near(t, "the entity", vec{steps.last}, vec{12}, 0)
}
