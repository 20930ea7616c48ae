package netsync_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// harbour has a turning ship, a walker who boards and leaves it, a sprinter who
// stops, starts and teleports, and a relayed player.
func harbour(r *rig) (ids []uint64, cycle *systems.Var[float64]) {
	system := r.server.Interpolation()
	cycle = must(systems.NewVar[float64](system, "cycle", interp.Loop, interp.Simulation))
	ship, shipID := r.spawn(vec{}, nil)
	walker, walkerID := r.spawn(vec{30, 5}, nil)
	sprinter, sprinterID := r.spawn(vec{}, nil)
	check(system.Board(walker, ship))
	r.game = func() {
		tick := r.tick()
		r.transform(ship).Position = vec{50 * math.Sin(tick/100), -50 * math.Cos(tick/100)}.Add(system.Origin())
		r.transform(ship).Rotation = interp.ZUp.Yaw(tick / 100)
		r.container(walker).Local.Position[0] += 0.05 * math.Sin(tick/9)
		r.transform(walker).Position[1] += 0.03
		if int(tick)%40 < 25 {
			r.transform(sprinter).Position[0] += 3 + math.Sin(tick/3)
		}
		switch int(tick) % 150 {
		case 70:
			check(system.Board(walker, ecs.Entity{}))
		case 100:
			check(system.Board(walker, ship))
			check(system.Shift(vec{1000}))
		case 130:
			r.transform(sprinter).Position[1] += 500
			check(r.server.Teleport(sprinter))
		}
		check(cycle.Set(walker, math.Mod(tick/17, 1)))
	}
	other := r.join(netsync.ClientConfig{PoseRate: 12}, 30*ms, 20*ms)
	other.walk(5)
	r.run(time.Second)
	return []uint64{shipID, walkerID, sprinterID, r.peer(0).ID()}, cycle
}

func TestRewindAgreesWithWhatTheClientDrew(t *testing.T) {
	skipIfShort(t)
	for name, playback := range map[string]netsync.Playback{
		"linear":        {},
		"smooth":        {Motion: &interp.Config{Curve: interp.Smooth, Extrapolation: interp.Estimated}},
		"at half rate":  {SendRate: 10},
		"smooth at 5Hz": {SendRate: 5, Motion: &interp.Config{Curve: interp.Smooth}},
	} {
		t.Run(name, func(t *testing.T) {
			bothTransports(t, func(t *testing.T) { rewindAgrees(t, playback) })
		})
	}
}

func rewindAgrees(t *testing.T, playback netsync.Playback) {
	r := newRig(t, netsync.ServerConfig{Relay: true})
	ids, cycle := harbour(r)
	p := r.join(netsync.ClientConfig{Playback: playback}, 40*ms, 60*ms)
	r.run(4 * time.Second)
	seenCycle := must(systems.FindVar[float64](p.client.Interpolation(), "cycle"))
	type drawing struct {
		pose  interp.Pose
		cycle float64
	}
	var frames []map[uint64]drawing
	p.drawn = func(float64) {
		frame, store := map[uint64]drawing{}, p.client.Interpolation().Store()
		exact := func(e ecs.Entity) bool {
			return e.IsZero() || (p.state(e) == interp.Interpolated || p.state(e) == interp.Resting) && !store.Correcting(systems.ID(e))
		}
		for _, id := range ids {
			// What rests may have started again in a snapshot that is late.
			if e, _ := p.client.Entity(id); exact(e) && exact(p.container(e).Entity) && p.client.Stats().Tick >= p.client.Interpolation().RenderTick() {
				value, _ := seenCycle.Get(e)
				frame[id] = drawing{p.transform(e).Pose(), value}
			}
		}
		must(p.client.Input(binary.AppendUvarint(nil, uint64(len(frames)))))
		frames = append(frames, frame)
	}
	compared := 0
	r.heard = func(m netsync.Message) {
		frame, _ := binary.Uvarint(m.Data)
		view := m.Peer.Rewind(m.RenderTick)
		if view.Clamped || view.Skipped {
			t.Fatalf("an honest claim of %v gave %+v", m.RenderTick, view)
		}
		for id, drawn := range frames[frame] {
			e, _ := r.server.Entity(id)
			seen, _ := view.Sample(e)
			what := fmt.Sprintf("at render tick %v, entity %d", view.Tick, id)
			near(t, what, seen.Transform.Position.Sub(r.server.Interpolation().Origin()), drawn.pose.Position, 0.001)
			near(t, what+"'s nose", seen.Transform.Rotation.Rotate(vec{1}), drawn.pose.Rotation.Rotate(vec{1}), 0.0001)
			if value, _ := view.Value(e, cycle.Variable()); math.Abs(value.Number()-drawn.cycle) > 1e-4 {
				t.Fatalf("%s has the cycle %v, and was drawn with %v", what, value, drawn.cycle)
			}
			compared++
		}
	}
	r.run(20 * time.Second)
	if compared < 2*len(frames) {
		t.Errorf("only %d poses were compared in %d frames", compared, len(frames))
	}
}

func TestRewindClampsAClaimAndKnowsLifetimesAndSight(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{Radius: 100})
	runner, _ := r.spawn(vec{}, nil)
	victim, _ := r.spawn(vec{0, 1}, nil)
	far, _ := r.spawn(vec{5000}, nil)
	var newborn ecs.Entity
	r.game = func() {
		r.transform(runner).Position[0] = r.tick()
		if r.tick() == 57 {
			r.RemoveEntity(victim)
			newborn, _ = r.spawn(vec{}, nil)
		}
	}
	r.join(netsync.ClientConfig{}, 100*ms, 0)
	r.run(3 * time.Second)
	drew := func(view netsync.View) map[ecs.Entity]float64 {
		all := map[ecs.Entity]float64{}
		for e, sample := range view.All() {
			all[e] = sample.Transform.Position[0]
		}
		return all
	}
	// At tick 60, an input that took 200 ms there and back was drawn at about 54.5.
	before, after := drew(r.peer(0).Rewind(54.5)), drew(r.peer(0).Rewind(58))
	if _, alive := before[victim]; len(before) != 2 || before[runner] != 54.5 || !alive {
		t.Errorf("before, it drew %v", before)
	}
	if _, born := after[newborn]; len(after) != 2 || !born {
		t.Errorf("after, it drew %v", after)
	}
	if _, ok := r.peer(0).Rewind(54.5).Sample(far); ok {
		t.Error("it drew what it could not see")
	}
	// The slack is 300 ms, a round trip and half a tick.
	for claim, want := range map[float64]float64{42: 44, 1e9: 59, math.Inf(-1): 44} {
		if view := r.peer(0).Rewind(claim); !view.Clamped || math.Abs(view.Tick-want) > 0.5 {
			t.Errorf("a claim of %v gave %+v", claim, view)
		}
	}
	if r.transform(runner).Position[0] != 59 {
		t.Error("rewinding moved the live world")
	}
}

func TestRewindSaysWhenTheClientWasSkipped(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	p := r.joinClean()
	skipped := func() bool { return r.peer(0).Rewind(r.tick() - 3).Skipped }
	r.run(time.Second)
	before := skipped()
	p.up.stalled = true
	r.run(2 * time.Second)
	during := skipped()
	p.up.stalled = false
	r.run(time.Second)
	if before || !during || skipped() {
		t.Errorf("skipped was %v before, %v during and %v after", before, during, skipped())
	}
}

func TestAShotThatWasSentAgainIsNotClamped(t *testing.T) {
	for _, c := range []struct {
		oneWay, slack time.Duration
		clamped       bool
	}{{10 * ms, 0, false}, {120 * ms, 0, false}, {10 * ms, 100 * ms, true}, {10 * ms, interp.Off, true}} {
		r := newRig(t, netsync.ServerConfig{RewindSlack: c.slack})
		p := r.join(netsync.ClientConfig{}, c.oneWay, 0)
		r.run(3 * time.Second)
		var views []netsync.View
		r.heard = func(m netsync.Message) { views = append(views, m.Peer.Rewind(m.RenderTick)) }
		// Linux waits for a round trip and 200 ms.
		p.up.latency += 200*ms + 2*c.oneWay
		must(p.client.Input(nil))
		r.run(20 * ms)
		p.up.latency = c.oneWay
		r.run(time.Second)
		if len(views) != 1 || views[0].Clamped != c.clamped {
			t.Errorf("%+v gave %+v", c, views)
		}
	}
}

func TestAPooledEntityCanBeHitInEachOfItsLives(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	e, _ := r.spawn(vec{1}, nil)
	r.joinClean()
	r.run(time.Second)
	r.server.Forget(e)
	r.run(100 * ms)
	r.transform(e).Position[0] = 2
	must(r.server.Replicate(e, nil))
	r.run(150 * ms)
	for tick, want := range map[float64]float64{19: 1, 21: 0, 23: 2} {
		if seen, ok := r.peer(0).Rewind(tick).Sample(e); seen.Transform.Position[0] != want || ok != (want > 0) {
			t.Errorf("at tick %v it is at %v (%v), want %v", tick, seen.Transform.Position, ok, want)
		}
	}
}
