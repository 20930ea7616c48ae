package netsync_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// lag returns how long after a walker at 6 units a second was somewhere the
// observer draws it there.
func lag(observer *player, id uint64, x float64) time.Duration {
	at, _ := observer.at(id)
	return time.Duration((x - at[0]) / 6 * float64(time.Second))
}

func TestARelayedPoseIsDrawnWithin60msOfTheServersOwn(t *testing.T) {
	for beats := range beatsPerTick {
		r := newRig(t, netsync.ServerConfig{Relay: true})
		e, own := r.spawn(vec{}, nil)
		r.game = func() { r.transform(e).Position[0] = r.tick() * 0.3 }
		observer := r.joinClean()
		r.run(time.Second + time.Duration(beats)*3334*time.Microsecond)
		owner := r.join(netsync.ClientConfig{Protocol: netsync.Protocol(beats % 2)}, 0, 0)
		owner.phase = beats % beatsPerFrame
		owner.walk(6)
		var x float64
		var when time.Time
		owner.drawn = func(float64) {
			if me, ok := owner.client.Player(); ok {
				x, when = owner.transform(me).Position[0], r.now
			}
		}
		r.run(3 * time.Second)
		observer.drawn = func(float64) {
			relayed := lag(observer, r.peer(1).ID(), x+6*r.now.Sub(when).Seconds())
			if extra := relayed - lag(observer, own, 6*float64(r.beat)/beatsPerSecond); extra > 60*ms || extra < 0 {
				t.Fatalf("at phase %d it is drawn %v later", beats, extra)
			}
			if drawn, _ := observer.client.Entity(r.peer(1).ID()); observer.state(drawn) != interp.Interpolated {
				t.Fatalf("at phase %d it is %v", beats, observer.state(drawn))
			}
		}
		r.run(2 * time.Second)
	}
}

func TestASlowOrJitteryOwnerLooksSmoothAndDelaysNobodyElse(t *testing.T) {
	offsets := map[string]float64{}
	for name, other := range map[string]struct {
		rate   float64
		jitter time.Duration
	}{"clean": {}, "5 Hz": {rate: 5}, "60 Hz": {rate: 60}, "jittery": {jitter: 120 * ms}} {
		r := newRig(t, netsync.ServerConfig{Relay: true})
		observer, good := r.joinClean(), r.joinClean()
		bad := r.join(netsync.ClientConfig{PoseRate: other.rate}, 60*ms, other.jitter)
		good.walk(6)
		bad.walk(6)
		r.run(5 * time.Second)
		steps := observer.watch(r.peer(2).ID())
		observer.client.Interpolation().Store().ResetStats()
		updates := observer.client.Stats().Updates
		r.run(20 * time.Second)
		steps.within(t, name, 0.09, 0.11)
		if stats := observer.client.Interpolation().Store().Stats(); stats.Starved*100 > stats.Samples {
			t.Errorf("%s: %d of %d samples starved", name, stats.Starved, stats.Samples)
		}
		updates = observer.client.Stats().Updates - updates
		if updates > 20*(20+40) {
			t.Errorf("%s: the observer got %d updates", name, updates)
		}
		offsets[name] = r.peer(1).Stats().RelayOffset + observer.client.Stats().Delay.Seconds()*20
	}
	for name, offset := range offsets {
		if offset != offsets["clean"] {
			t.Errorf("beside a %s owner a good one is drawn %v ticks late, and not %v", name, offset, offsets["clean"])
		}
	}
}

func TestASlowOwnerStartsAndStopsAtItsOwnSpeed(t *testing.T) {
	bothTransports(t, func(t *testing.T) {
		r := newRig(t, netsync.ServerConfig{Relay: true})
		observer, owner := r.joinClean(), r.join(netsync.ClientConfig{PoseRate: 5}, 20*ms, 0)
		owner.walk(6)
		r.run(3 * time.Second)
		steps := observer.watch(r.peer(1).ID())
		for _, speed := range []float64{0, 6, 0} {
			owner.walk(speed)
			r.run(2 * time.Second)
		}
		steps.within(t, "the owner", 0, 0.11)
		me, _ := owner.client.Player()
		at, _ := observer.at(r.peer(1).ID())
		near(t, "the owner", at, owner.transform(me).Position, 0.001)
	})
}

func TestOwnershipGoesRoundWithNoTwitch(t *testing.T) {
	bothProtocols(t, func(t *testing.T, protocol netsync.Protocol) {
		r := newRig(t, netsync.ServerConfig{})
		e, id := r.spawn(vec{}, nil)
		r.game = func() {
			if r.server.Owner(e) == nil {
				r.transform(e).Position[0] += 0.3
			}
		}
		config := netsync.ClientConfig{Protocol: protocol}
		a, b, observer := r.join(config, 20*ms, 0), r.join(config, 40*ms, 0), r.joinClean()
		a.walk(6)
		b.walk(6)
		r.run(2 * time.Second)
		forA, forB, forObserver := a.watch(id), b.watch(id), observer.watch(id)
		for _, owner := range []*netsync.Peer{r.peer(0), r.peer(1), nil, r.peer(0), nil} {
			check(r.server.SetOwner(e, owner))
			r.run(2 * time.Second)
		}
		// It may pause, but never jumps or turns back.
		forObserver.within(t, "the observer", 0, 0.11)
		forA.within(t, "a", -0.001, 0.13)
		forB.within(t, "b", -0.001, 0.13)
		if x := r.transform(e).Position[0]; x < 6*11 {
			t.Errorf("it got only to %v", x)
		}
		if granted, revoked := len(a.listed(systems.Granted)), len(a.listed(systems.Revoked)); granted != 2 || revoked != 2 || len(a.client.Owned()) > 0 {
			t.Errorf("a was granted it %d times and lost it %d times", granted, revoked)
		}
	})
}

func TestAGrantNamesTheKind(t *testing.T) {
	bothTransports(t, func(t *testing.T) {
		r := newRig(t, netsync.ServerConfig{Relay: true})
		owner := r.joinClean()
		r.run(time.Second)
		if granted := owner.listed(systems.Granted); len(granted) != 1 || granted[0].Name != "player" {
			t.Errorf("the grants are %v", granted)
		}
	})
}

func TestTheServersTeleportBeatsPosesInFlight(t *testing.T) {
	bothTransports(t, func(t *testing.T) {
		r := newRig(t, netsync.ServerConfig{Relay: true})
		owner, observer := r.join(netsync.ClientConfig{}, 150*ms, 0), r.joinClean()
		owner.walk(6)
		r.run(3 * time.Second)
		e := r.peer(0).Owned()[0]
		r.transform(e).Position = vec{1000}
		check(r.server.Teleport(e))
		r.game = func() {
			if x := r.transform(e).Position[0]; x < 1000 {
				t.Fatalf("a pose in flight took it back to %v", x)
			}
		}
		steps := observer.watch(r.peer(0).ID())
		r.run(2 * time.Second)
		if steps.least < 0 || steps.most < 980 || steps.last < 1005 || r.peer(0).Stats().RefusedPoses < 5 {
			t.Errorf("the observer saw %+v, and %d poses were refused", steps, r.peer(0).Stats().RefusedPoses)
		}
	})
}

func TestAnOwnersTeleportSnaps(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{Relay: true})
	owner, observer := r.joinClean(), r.joinClean()
	owner.walk(6)
	r.run(time.Second)
	steps := observer.watch(r.peer(0).ID())
	me, _ := owner.client.Player()
	owner.transform(me).Position[0] += 500
	check(owner.client.Teleport(me))
	r.run(time.Second)
	if steps.most < 500 || steps.least < 0 {
		t.Errorf("the observer saw %+v", steps)
	}
}

func TestTheHookEditsOrRefusesAnOwnersPose(t *testing.T) {
	bothTransports(t, func(t *testing.T) {
		r := newRig(t, netsync.ServerConfig{Relay: true, CheckPose: func(_ *netsync.Peer, _ ecs.Entity, w *interp.Waypoint) bool {
			w.Position[2] = 7
			return w.Position[0] <= 110
		}})
		check(r.server.Interpolation().Shift(vec{100}))
		owner, observer := r.join(netsync.ClientConfig{}, 30*ms, 0), r.joinClean()
		owner.walk(6)
		r.run(4 * time.Second)
		owner.walk(0)
		r.run(time.Second)
		me, _ := owner.client.Player()
		at, _ := observer.at(r.peer(0).ID())
		near(t, "for the observer it", at, vec{10, 0, 7}, 0.3)
		near(t, "for the owner it", owner.transform(me).Position, at, 0.001)
	})
}

func TestAnOwnerBoardsAShipAndCarriesAPassenger(t *testing.T) {
	bothTransports(t, func(t *testing.T) {
		r := newRig(t, netsync.ServerConfig{Relay: true})
		ship, shipID := r.spawn(vec{10}, nil)
		parrot, parrotID := r.spawn(vec{0, 0, 2}, nil)
		owner, observer := r.join(netsync.ClientConfig{}, 30*ms, 0), r.joinClean()
		r.run(time.Second)
		me, _ := owner.client.Player()
		deck, _ := owner.client.Entity(shipID)
		check(owner.client.Interpolation().Board(me, deck))
		check(r.server.Interpolation().Board(parrot, r.peer(0).Owned()[0]))
		r.run(time.Second)
		r.game = func() { r.transform(ship).Position[1] += 1 }
		for _, p := range []*player{owner, observer} {
			p.drawn = func(float64) {
				hull, _ := p.at(shipID)
				at, _ := p.at(parrotID)
				near(t, "the parrot", at, hull.Add(vec{-10, 0, 2}), 0.001)
			}
		}
		r.run(2 * time.Second)
		near(t, "on the server the parrot", r.transform(parrot).Position, vec{0, 40, 2}, 0.001)
	})
}

func TestAnOwnerSetsItsVariablesButNotTheServers(t *testing.T) {
	bothTransports(t, func(t *testing.T) {
		r := newRig(t, netsync.ServerConfig{Relay: true, ServerVars: []string{"health"}})
		health := must(systems.NewVar[int](r.server.Interpolation(), "health", interp.Step, interp.Simulation))
		speed := must(systems.NewVar[float64](r.server.Interpolation(), "speed", interp.Number, interp.Simulation))
		owner, observer := r.join(netsync.ClientConfig{}, 30*ms, 0), r.joinClean()
		r.run(time.Second)
		read := func(p *player) string {
			e, _ := p.client.Entity(r.peer(0).ID())
			health, _ := must(systems.FindVar[int](p.client.Interpolation(), "health")).Get(e)
			speed, _ := must(systems.FindVar[float64](p.client.Interpolation(), "speed")).Get(e)
			return fmt.Sprint(health, speed)
		}
		me, _ := owner.client.Player()
		check(must(systems.FindVar[float64](owner.client.Interpolation(), "speed")).Set(me, 2.5))
		check(health.Set(r.peer(0).Owned()[0], 80))
		r.run(time.Second)
		if got, _ := speed.Get(r.peer(0).Owned()[0]); got != 2.5 || read(owner) != "80 2.5" || read(observer) != "80 2.5" {
			t.Errorf("the server has %v, the owner %s and the observer %s", got, read(owner), read(observer))
		}
		check(must(systems.FindVar[int](owner.client.Interpolation(), "health")).Set(me, 999))
		r.run(time.Second)
		if read(observer) != "80 2.5" {
			t.Errorf("the observer has %s", read(observer))
		}
	})
}

func TestAWorldSteppedAtAnotherRateStillSendsSmoothly(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{Relay: true})
	observer, owner := r.joinClean(), r.joinClean()
	owner.walk(6)
	// The owner's world of 60 steps a second gets only 30.
	observer.game = func() { owner.frozen = !owner.frozen }
	r.run(15 * time.Second)
	steps := observer.watch(r.peer(1).ID())
	r.run(5 * time.Second)
	steps.within(t, "the owner", 0.045, 0.055)
}

func TestInputsAreAcknowledgedAndARelayPassesEventsOn(t *testing.T) {
	bothProtocols(t, func(t *testing.T, protocol netsync.Protocol) {
		r := newRig(t, netsync.ServerConfig{Relay: true})
		sender, other := r.join(netsync.ClientConfig{Protocol: protocol}, 50*ms, 0), r.joinClean()
		must(sender.client.Input([]byte("early")))
		r.run(time.Second)
		drawn, _ := sender.client.RenderTick()
		seq := must(sender.client.Input([]byte{0, 255}))
		me, _ := sender.client.Player()
		check(sender.client.Emit(me, "wave", []byte("1")))
		r.run(60 * ms)
		if sender.client.Acked() != 1 {
			t.Errorf("input %d was acknowledged within the round trip", sender.client.Acked())
		}
		r.run(time.Second)
		inputs, events := r.messages(netsync.Input), r.messages(netsync.Emitted)
		if len(inputs) != 2 || !slices.Equal(inputs[1].Data, []byte{0, 255}) || math.Abs(inputs[1].RenderTick-drawn) > 0.002 || sender.client.Acked() != seq+1 {
			t.Errorf("the inputs were %+v, and %d is acknowledged", inputs, sender.client.Acked())
		}
		waves := other.listed(systems.Emitted)
		if len(events) != 1 || events[0].Entity != r.peer(0).Owned()[0] || len(waves) != 1 || waves[0].ID != r.peer(0).ID() || len(sender.listed(systems.Emitted)) > 0 {
			t.Errorf("the server got %+v and the other client %+v", events, waves)
		}
	})
}

func TestAClientOwnsNoMoreThanTheLimit(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{Limits: netsync.Limits{Owned: 2}})
	p := r.joinClean()
	r.run(time.Second)
	r.spawn(vec{}, &netsync.Spawn{Owner: r.peer(0)})
	second, _ := r.spawn(vec{}, &netsync.Spawn{Owner: r.peer(0)})
	third, _ := r.spawn(vec{}, nil)
	if r.server.SetOwner(third, r.peer(0)) == nil {
		t.Error("a third was granted")
	}
	r.run(time.Second)
	r.RemoveEntity(second)
	r.run(time.Second)
	if err := r.server.SetOwner(third, r.peer(0)); err != nil || len(p.client.Owned()) != 1 {
		t.Errorf("after one was removed: %v, and it owns %d", err, len(p.client.Owned()))
	}
}

func TestARelayPassesOnNoEventAboutAnotherPlayer(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{Relay: true})
	sender, other := r.joinClean(), r.joinClean()
	r.run(time.Second)
	victim, _ := sender.client.Entity(r.peer(1).ID())
	check(sender.client.Emit(victim, "surrender", nil))
	r.run(time.Second)
	if got := r.messages(netsync.Emitted); len(got) != 1 || got[0].Entity != r.peer(1).Owned()[0] {
		t.Errorf("the server got %+v", got)
	}
	if got := other.listed(systems.Emitted); len(got) > 0 {
		t.Errorf("the other client got %+v", got)
	}
}

func TestARespawnBeatsTheOwnersPosesInFlight(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{Relay: true})
	r.join(netsync.ClientConfig{}, 100*ms, 0).walk(6)
	r.run(2 * time.Second)
	player := r.peer(0).Owned()[0]
	check(r.server.SetOwner(player, nil))
	r.transform(player).Position = vec{1000}
	check(r.server.Teleport(player))
	check(r.server.SetOwner(player, r.peer(0)))
	for range 40 {
		r.run(50 * ms)
		near(t, "the player", r.transform(player).Position, vec{1006}, 6.1)
	}
	near(t, "the player, which walks on,", r.transform(player).Position, vec{1010}, 2)
}
