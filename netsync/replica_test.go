package netsync_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

func TestAClientDrawsThePathAtItsRenderTick(t *testing.T) {
	bothProtocols(t, func(t *testing.T, protocol netsync.Protocol) {
		r := newRig(t, netsync.ServerConfig{})
		path := func(tick float64) vec { return vec{1e7 + tick*0.3, -tick * 0.1, 2} }
		e, id := r.spawn(path(0), &netsync.Spawn{Kind: "crate", Data: []byte{0, 1, 255}})
		r.game = func() { r.transform(e).Position, r.transform(e).Rotation = path(r.tick()), interp.ZUp.Yaw(r.tick()/10) }
		r.run(time.Second)
		p, frames := r.join(netsync.ClientConfig{Protocol: protocol}, 30*ms, 0), 0
		p.drawn = func(tick float64) {
			if drawn, ok := p.client.Entity(id); ok {
				near(t, "the crate", p.transform(drawn).Position, path(tick), 0.001)
				near(t, "its nose", p.transform(drawn).Rotation.Rotate(vec{1}), interp.ZUp.Yaw(tick/10).Rotate(vec{1}), 0.003)
				frames++
			}
		}
		r.run(5 * time.Second)
		spawns := p.listed(systems.Spawned)
		if frames < 280 || len(spawns) != 1 || spawns[0].Name != "crate" || string(spawns[0].Data) != "\x00\x01\xff" {
			t.Fatalf("drawn in %d frames, after the spawns %+v", frames, spawns)
		}
		if back, _ := p.client.ID(spawns[0].Entity); back != id || spawns[0].ID != id {
			t.Errorf("the id is %d, want %d", back, id)
		}
	})
}

func TestEntitiesAtRestCostNothing(t *testing.T) {
	bytesPerSecond := func(entities int) uint64 {
		r := newRig(t, netsync.ServerConfig{})
		for i := range entities {
			r.spawn(vec{float64(i)}, nil)
		}
		p := r.joinClean()
		r.run(time.Second)
		before := p.client.Stats().BytesReceived
		r.run(time.Second)
		if e, ok := p.client.Entity(1); entities > 0 && (!ok || p.state(e) != interp.Resting) {
			t.Error("the first entity is not drawn at rest")
		}
		return p.client.Stats().BytesReceived - before
	}
	if none, many := bytesPerSecond(0), bytesPerSecond(1000); many != none || none > 80 {
		t.Errorf("1000 resting entities cost %d bytes a second, and none %d", many, none)
	}
}

func TestAWalkerCostsUnderThreeBytesAnUpdate(t *testing.T) {
	c := newCrowd(1, 100, 100, false)
	before := c.server.Stats()
	for range 200 {
		c.between()
		c.Step()
	}
	after := c.server.Stats()
	if each := float64(after.BytesSent-before.BytesSent) / float64(after.Updates-before.Updates); !(each > 1 && each < 3) {
		t.Errorf("an update costs %.2f bytes", each)
	}
}

func TestErrorDoesNotBuildUpOverAnHourAndACreepArrives(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{History: interp.Off})
	orbit := func(tick float64) vec { return vec{100 * math.Cos(tick/777), 100 * math.Sin(tick/777), tick / 1e4} }
	creep := func(tick float64) vec { return vec{tick * 0.0004} }
	a, orbiter := r.spawn(orbit(0), nil)
	b, creeper := r.spawn(creep(0), nil)
	r.game = func() { r.transform(a).Position, r.transform(b).Position = orbit(r.tick()), creep(r.tick()) }
	p := r.joinClean()
	r.run(time.Second)
	p.drawn = func(tick float64) {
		at, _ := p.at(orbiter)
		near(t, "the orbiter", at, orbit(tick), 0.001)
		at, _ = p.at(creeper)
		near(t, "the creeper", at, creep(tick), 0.001)
	}
	r.run(time.Minute)
	if !racetest.Enabled() {
		r.run(59 * time.Minute)
	}
}

func TestAPassengerCrossesOntoATurningShipThroughShiftsOnBothSides(t *testing.T) {
	bothTransports(t, func(t *testing.T) {
		r := newRig(t, netsync.ServerConfig{})
		system := r.server.Interpolation()
		hull := func(tick float64) interp.Pose {
			return interp.Pose{Position: vec{5e6 + tick*0.2}, Rotation: interp.ZUp.Yaw(tick / 200)}
		}
		walker, walkerID := r.spawn(vec{5e6, 40}, nil)
		ship, _ := r.spawn(hull(0).Position, nil)
		truth := map[float64]vec{}
		r.game = func() {
			r.transform(ship).Position = hull(r.tick()).Position.Add(system.Origin())
			r.transform(ship).Rotation = hull(r.tick()).Rotation
			switch r.tick() {
			case 40:
				check(system.Board(walker, ship))
			case 60, 121:
				check(system.Shift(vec{-5e6, 3, 0}))
			case 80:
				check(r.peer(0).Shift(vec{-1000}))
			case 120:
				check(system.Board(walker, ecs.Entity{}))
			}
		}
		r.AddSystem(ecs.SystemFunc(func(*ecs.Arche) { truth[r.tick()] = r.transform(walker).Position.Sub(system.Origin()) }))
		p := r.join(netsync.ClientConfig{}, 80*ms, 0)
		r.run(time.Second)
		check(p.client.Interpolation().Shift(vec{-5e6}))
		p.drawn = func(tick float64) {
			from, to := truth[math.Floor(tick)], truth[math.Floor(tick)+1]
			at, _ := p.at(walkerID)
			// The crossings cut a corner of the ship's own move in one tick.
			within := 0.003
			if whole := math.Floor(tick); whole == 39 || whole == 119 {
				within = 0.01
			}
			near(t, "the walker", at.Sub(p.client.Interpolation().Origin()), from.Add(to.Sub(from).Mul(tick-math.Floor(tick))), within)
		}
		r.run(7 * time.Second)
		if shifts := p.listed(systems.Shifted); len(shifts) != 2 || shifts[1].Delta != (vec{-1000}) {
			t.Errorf("the shifts were %+v", shifts)
		}
	})
}

func TestAPassengerStaysWhenItsContainerGoes(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	ship, _ := r.spawn(vec{100}, nil)
	walker, id := r.spawn(vec{103}, nil)
	check(r.server.Interpolation().Board(walker, ship))
	early := r.joinClean()
	r.run(time.Second)
	r.RemoveEntity(ship)
	steps := early.watch(id)
	r.run(time.Second)
	late := r.joinClean()
	r.run(time.Second)
	steps.within(t, "the walker", 0, 0)
	at, _ := late.at(id)
	near(t, "the walker, for a later client", at, vec{103}, 0)
}

func TestLifetimesAndEventsKeepTheirOrderAndTheirTicks(t *testing.T) {
	bothProtocols(t, func(t *testing.T, protocol netsync.Protocol) {
		r := newRig(t, netsync.ServerConfig{})
		p := r.join(netsync.ClientConfig{Protocol: protocol}, 50*ms, 20*ms)
		const id = 1<<53 - 1
		var e ecs.Entity
		r.game = func() {
			switch r.tick() {
			case 20:
				e, _ = r.spawn(vec{1}, &netsync.Spawn{ID: id, Kind: "first"})
				check(r.server.Emit(e, "born", nil))
			case 30:
				r.RemoveEntity(e)
				e, _ = r.spawn(vec{500}, &netsync.Spawn{ID: id, Kind: "second"})
			case 40:
				check(r.server.Emit(ecs.Entity{}, "bang", []byte(`{"loud":true}`)))
				check(r.server.Emit(e, "died", nil))
				r.server.Forget(e)
			}
		}
		var got []string
		p.drawn = func(tick float64) {
			for _, ev := range p.client.Events() {
				got = append(got, ev.Type.String()+" "+ev.Name+string(ev.Data))
				if tick < ev.Tick || tick > ev.Tick+1 {
					t.Errorf("%+v came at render tick %v", ev, tick)
				}
				if ev.Entity.IsZero() != (ev.Name == "bang") {
					t.Errorf("%+v has the wrong entity", ev)
				}
			}
			if at, ok := p.at(id); ok && at[0] != 1 && at[0] != 500 {
				t.Errorf("the reused id glided through %v", at)
			}
		}
		r.run(3 * time.Second)
		want := []string{"spawned first", "emitted born", "despawned ", "spawned second", `emitted bang{"loud":true}`, "emitted died", "despawned "}
		if !slices.Equal(got, want) {
			t.Errorf("listed %q, want %q", got, want)
		}
	})
}

func TestATeleportSnapsAndScaleAndVelocityArrive(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	e, id := r.spawn(vec{}, nil)
	r.Add(e, ecs.ComponentID[components.Velocity](r.Arche))
	*(*components.Velocity)(r.Get(e, ecs.ComponentID[components.Velocity](r.Arche))) = components.Velocity{Linear: vec{2}}
	r.game = func() {
		r.transform(e).Position[0] += 0.1
		if r.tick() == 30 {
			r.transform(e).Position[0], r.transform(e).Scale = 500, vec{2, 3, 4}
			check(r.server.Teleport(e))
		}
	}
	p := r.joinClean()
	p.drawn = func(tick float64) {
		if at, ok := p.at(id); ok && (at[0] > 3.001) != (tick >= 30) || at[0] > 4 && at[0] < 500 {
			t.Errorf("at render tick %v it is at %v", tick, at)
		}
	}
	r.run(3 * time.Second)
	late := r.joinClean()
	r.run(time.Second)
	drawn, _ := late.client.Entity(id)
	newest, _ := late.client.Interpolation().Store().Newest(systems.ID(drawn))
	if late.transform(drawn).Scale != (vec{2, 3, 4}) || newest.Velocity != (vec{2}) {
		t.Errorf("a later client has the scale %v and the velocity %v", late.transform(drawn).Scale, newest.Velocity)
	}
}

func TestVariablesShareThePosesTimeline(t *testing.T) {
	bothProtocols(t, func(t *testing.T, protocol netsync.Protocol) {
		r := newRig(t, netsync.ServerConfig{})
		fuel := must(systems.NewVar[float64](r.server.Interpolation(), "fuel", interp.Number, interp.Simulation))
		mode := must(systems.NewVar[string](r.server.Interpolation(), "mode", interp.Step, interp.Animation))
		burn := func(tick float64) float64 { return 100 - min(max(tick-60, 0), 20) }
		rules := r.NewEntity()
		id := must(r.server.Replicate(rules, nil))
		check(mode.Set(rules, "calm"))
		r.game = func() {
			check(fuel.Set(rules, burn(r.tick())))
			if r.tick() == 70 {
				check(mode.Set(rules, "storm"))
			}
		}
		r.run(time.Second)
		p := r.join(netsync.ClientConfig{Protocol: protocol}, 20*ms, 0)
		seenFuel := must(systems.NewVar[float64](p.client.Interpolation(), "fuel", interp.Number, interp.Simulation))
		r.run(time.Second)
		seenMode := must(systems.FindVar[string](p.client.Interpolation(), "mode"))
		p.drawn = func(tick float64) {
			e, _ := p.client.Entity(id)
			got, _ := seenFuel.Get(e)
			if word, _ := seenMode.Get(e); math.Abs(got-burn(tick)) > 1e-9 || (word == "storm") != (tick >= 70) || word == "" {
				t.Fatalf("at render tick %v the fuel is %v and the mode %q", tick, got, word)
			}
		}
		r.run(4 * time.Second)
	})
}

func TestAMismatchOfVariablesIsRefusedInWords(t *testing.T) {
	for name, want := range map[string]string{"fuel": "angle at the client and number at the server", "aim": "not by the server"} {
		r := newRig(t, netsync.ServerConfig{})
		must(systems.NewVar[float64](r.server.Interpolation(), "fuel", interp.Number, interp.Simulation))
		p := r.joinClean()
		must(systems.NewVar[float64](p.client.Interpolation(), name, interp.Angle, interp.Simulation))
		r.run(time.Second)
		left := r.messages(netsync.Left)
		if err := p.client.Err(); err == nil || !strings.Contains(err.Error(), want) || len(left) != 1 || !strings.Contains(left[0].Name, want) {
			t.Errorf("the client says %v and the server %+v", err, left)
		}
		if len(p.listed(systems.Faulted)) != 1 {
			t.Error("the game was not told")
		}
	}
}

func TestAVariableDeclaredLaterReachesConnectedClients(t *testing.T) {
	bothTransports(t, func(t *testing.T) {
		r := newRig(t, netsync.ServerConfig{})
		e, id := r.spawn(vec{}, nil)
		p := r.joinClean()
		r.run(time.Second)
		check(must(systems.NewVar[int](r.server.Interpolation(), "score", interp.Step, interp.Simulation)).Set(e, 1<<40+1))
		r.run(100 * ms)
		p.connect()
		r.run(time.Second)
		drawn, _ := p.client.Entity(id)
		if score, _ := must(systems.FindVar[int](p.client.Interpolation(), "score")).Get(drawn); score != 1<<40+1 || len(p.listed(systems.Spawned)) != 1 {
			t.Errorf("the score is %d, after the events %+v", score, p.events)
		}
	})
}

func TestMisuseIsAnErrorThatNamesIt(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	e, id := r.spawn(vec{}, nil)
	other, dead := r.NewEntity(), r.NewEntity()
	r.RemoveEntity(dead)
	replicate := func(e ecs.Entity, spawn *netsync.Spawn) error {
		_, err := r.server.Replicate(e, spawn)
		return err
	}
	server := func(config netsync.ServerConfig) error {
		_, err := netsync.NewServer(ecs.NewWorld(20), &config)
		return err
	}
	client := func(config netsync.ClientConfig) error {
		_, err := netsync.NewClient(ecs.NewWorld(60), &config)
		return err
	}
	for want, err := range map[string]error{
		"not alive":          replicate(dead, nil),
		"already replicated": replicate(e, nil),
		"is taken":           replicate(other, &netsync.Spawn{ID: id}),
		"below 2^53":         replicate(other, &netsync.Spawn{ID: 1 << 53}),
		"65537 bytes":        replicate(other, &netsync.Spawn{Data: make([]byte, 65537)}),
		"UTF-8":              r.server.Emit(e, "\xff", nil),
		"not replicated":     r.server.Teleport(other),
		"rotation":           r.server.Forward(e, &interp.Waypoint{}),
		"send rate is 15":    server(netsync.ServerConfig{SendRate: 15}),
		"precision is -1":    server(netsync.ServerConfig{Precision: -1}),
		"radius is NaN":      server(netsync.ServerConfig{Radius: math.NaN()}),
		"min ratio is 3":     server(netsync.ServerConfig{MinRatio: 3, MaxRatio: 2}),
		"Limits.Owned is -1": server(netsync.ServerConfig{Limits: netsync.Limits{Owned: -1}}),
		"pose rate is 500":   client(netsync.ClientConfig{PoseRate: 500}),
		"interp ratio is -1": client(netsync.ClientConfig{Playback: netsync.Playback{Clock: interp.ClockConfig{Ratio: -1}}}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestABadPoseStopsOnlyItsOwnEntity(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{Radius: 100})
	bad, badID := r.spawn(vec{1}, nil)
	good, goodID := r.spawn(vec{}, nil)
	p := r.joinClean()
	r.run(time.Second)
	r.transform(bad).Position[0], r.transform(good).Position[0] = math.NaN(), 2
	r.run(time.Second)
	stays, _ := p.at(badID)
	moves, _ := p.at(goodID)
	if stays[0] != 1 || moves[0] != 2 {
		t.Errorf("they are at %v and %v", stays, moves)
	}
}
