package netsync_test

import (
	"fmt"
	"math"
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

// patrols runs a test with a guard that steps 4 times a second as it said, at both
// tick rates, and for a client at the full rate and at half of it.
func patrols(t *testing.T, test func(*testing.T, *patrol)) {
	racetest.Skip(t)
	for _, tickRate := range []float64{20, 60} {
		for _, clientRate := range []float64{20, 10} {
			t.Run(fmt.Sprintf("%v ticks %v snapshots", tickRate, clientRate), func(t *testing.T) {
				test(t, newPatrol(t, patrolSetup{tickRate: tickRate, said: 4, real: 4, clientRate: clientRate}))
			})
		}
	}
}

func TestWithNoMoveRateASlowMoverIsFrozenInMostFrames(t *testing.T) {
	p := newPatrol(t, patrolSetup{tickRate: 20, real: 4})
	p.run(time.Second)
	if g := p.gaitOf(p.run(5*time.Second), 4); g.frozen < 0.7 || g.fastest < 4 {
		t.Errorf("it is drawn with %+.3v", g)
	} else {
		t.Logf("%+.3v", g)
	}
}

func TestASlowMoverKeepsAnEvenSpeed(t *testing.T) {
	racetest.Skip(t)
	for name, c := range map[string]struct {
		patrolSetup
		within float64
	}{
		"at 20 ticks":             {patrolSetup{tickRate: 20, said: 4, real: 4}, 0.001},
		"at 60 ticks":             {patrolSetup{tickRate: 60, said: 4, real: 4}, 0.001},
		"once a second":           {patrolSetup{tickRate: 60, said: 1, real: 1}, 0.001},
		"on the smooth curve":     {patrolSetup{tickRate: 60, said: 4, real: 4, curve: interp.Smooth}, 0.001},
		"at half the rate":        {patrolSetup{tickRate: 60, said: 4, real: 4, clientRate: 10}, 0.001},
		"at a tenth of the rate":  {patrolSetup{tickRate: 60, said: 4, real: 4, clientRate: 2}, 0.001},
		"between sends":           {patrolSetup{tickRate: 60, said: 6, real: 6}, 0.05},
		"between ticks":           {patrolSetup{tickRate: 20, said: 3, real: 3}, 0.05},
		"nearly at every send":    {patrolSetup{tickRate: 60, said: 15, real: 15}, 0.05},
		"with jitter at 20 ticks": {patrolSetup{tickRate: 20, said: 4, real: 4, jitter: true}, 0.05},
		"with jitter at 60 ticks": {patrolSetup{tickRate: 60, said: 4, real: 4, jitter: true}, 0.05},
		"a little more often":     {patrolSetup{tickRate: 60, said: 4, real: 4.5}, 0.05},
		"twice as often":          {patrolSetup{tickRate: 60, said: 4, real: 8}, 0.05},
		"at every tick":           {patrolSetup{tickRate: 60, said: 4, real: 60}, 0.001},
		"a little less often":     {patrolSetup{tickRate: 60, said: 4, real: 3.5}, 0.05},
		"half as often":           {patrolSetup{tickRate: 20, said: 4, real: 2}, 0.01},
		"a third as often":        {patrolSetup{tickRate: 60, said: 6, real: 2}, 0.01},
		"less often, with jitter": {patrolSetup{tickRate: 60, said: 4, real: 2.5, jitter: true}, 0.05},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPatrol(t, c.patrolSetup)
			p.run(4 * time.Second)
			p.wantSpeeds(p.run(15*time.Second), c.real, 1-c.within, 1+c.within)
		})
	}
}

func TestASlowMoverStartsAndStopsAtItsOwnSpeed(t *testing.T) {
	patrols(t, func(t *testing.T, p *patrol) {
		for _, x := range []float64{1, 6, 8} {
			p.stepsPerSecond = 4
			p.at(x, func() { p.stepsPerSecond = 0 })
			frames := p.run(3*time.Second + 50*ms)
			p.wantSpeeds(frames, 4, 0, 1.001)
			for _, f := range frames {
				if math.Abs(f.paces-f.x) > 0.002 {
					t.Fatalf("the variable is out of step: %+v", f)
				}
			}
			if last := frames[len(frames)-1]; last.x != x || last.state != interp.Resting {
				t.Errorf("it ends as %+v, want it at rest at %v", last, x)
			}
		}
	})
}

func TestASlowMoversDelayComesBackWithItsRate(t *testing.T) {
	p := newPatrol(t, patrolSetup{tickRate: 20, said: 4, real: 4})
	behind := func() (least float64) {
		least = math.Inf(1)
		for range 20 {
			frames := p.run(50 * ms)
			least = min(least, p.transform(p.guard).Position[0]-frames[len(frames)-1].x)
		}
		return least
	}
	p.run(2 * time.Second)
	before := behind()
	p.stepsPerSecond = 2
	p.run(5 * time.Second)
	p.stepsPerSecond = 4
	p.wantSpeeds(p.run(8*time.Second), 4, 0.45, 1.1)
	if after := behind(); math.Abs(after-before) > 0.1 {
		t.Errorf("it is drawn %v steps behind, and was %v", after, before)
	}
}

func TestASlowMoversEventAndTeleportComeWhenItIsDrawnThere(t *testing.T) {
	patrols(t, func(t *testing.T, p *patrol) {
		p.at(5, func() { check(p.server.Emit(p.guard, "shout", nil)) })
		frames := p.run(2 * time.Second)
		if f := frames[p.eventFrame(frames, systems.Emitted)]; math.Abs(f.x-5) > 0.07 {
			t.Errorf("it shouts at %v", f.x)
		}
		p.at(10, func() {
			p.transform(p.guard).Position[0] = 100
			check(p.server.Teleport(p.guard))
			check(p.server.Emit(p.guard, "flash", nil))
		})
		frames = p.run(3 * time.Second)
		jump := p.eventFrame(frames, systems.Emitted)
		if before, after := frames[jump-1].x, frames[jump].x; before != 9 || after < 100 {
			t.Errorf("the flash comes between %v and %v", before, after)
		}
		p.wantSpeeds(frames[:jump], 4, 0, 1.001)
		p.wantSpeeds(frames[jump:], 4, 0.999, 1.001)
	})
}

func TestASlowMoversAnimationKeepsInStepWithIt(t *testing.T) {
	p := newPatrol(t, patrolSetup{tickRate: 20, said: 4, real: 4})
	p.game = func() { check(p.cycle.Set(p.guard, p.tick())) }
	var steppedAt []float64
	p.stepped = func() { steppedAt = append(steppedAt, p.tick()) }
	for _, f := range p.run(3 * time.Second)[60:] {
		if want := steppedAt[0] + 5*(f.x-1); math.Abs(f.cycle-want) > 0.01 {
			t.Fatalf("it is drawn as %+v, want the cycle at %v", f, want)
		}
	}
}

func TestASlowMoverIsDrawnToItsEnd(t *testing.T) {
	for name, end := range map[string]struct {
		remove func(*patrol)
		x      float64
	}{
		"Despawn": {func(p *patrol) { check(p.server.Despawn(p.guard)) }, 5},
		"removed": {func(p *patrol) { p.RemoveEntity(p.guard) }, 4},
	} {
		t.Run(name, func(t *testing.T) {
			patrols(t, func(t *testing.T, p *patrol) {
				p.at(5, func() {
					p.stepsPerSecond = 0
					end.remove(p)
				})
				frames := p.run(3 * time.Second)
				frames = frames[:p.eventFrame(frames, systems.Despawned)]
				p.wantSpeeds(frames, 4, 0, 1.001)
				if last := frames[len(frames)-1]; last.x > end.x || last.x < end.x-0.07 {
					t.Errorf("it was last drawn at %v, want %v", last.x, end.x)
				}
			})
		})
	}
}

func TestASlowMoverCanBeRewoundUntilItsEnd(t *testing.T) {
	p := newPatrol(t, patrolSetup{tickRate: 20, said: 1, real: 1})
	p.at(3, func() {
		p.stepsPerSecond = 0
		check(p.server.Despawn(p.guard))
	})
	p.eventFrame(p.run(5*time.Second), systems.Despawned)
}

func TestASlowMoverReportsItsVelocity(t *testing.T) {
	p := newPatrol(t, patrolSetup{tickRate: 60, said: 4, real: 4, curve: interp.Smooth})
	ecs.Set(p.Arche, p.guard, components.Velocity{Linear: vec{4, 0, 0}})
	p.at(12, func() { p.stepsPerSecond = 0 }) // and the game leaves the velocity as it is
	p.run(time.Second)
	p.wantSpeeds(p.run(1500*ms), 4, 0.999, 1.001)
	frames := p.run(2 * time.Second)
	p.wantSpeeds(frames, 4, 0, 1.001)
	if last := frames[len(frames)-1]; last.x != 12 {
		t.Errorf("it ends at %v", last.x)
	}
}

func TestASlowMoverRidesAShipAndOutlivesIt(t *testing.T) {
	patrols(t, func(t *testing.T, p *patrol) {
		ship := p.NewEntity()
		ecs.Set(p.Arche, ship, components.At(vec{}))
		must(p.server.Replicate(ship, nil))
		p.at(3, func() { check(p.server.Interpolation().Board(p.guard, ship)) })
		p.run(time.Second)
		p.wantSpeeds(p.run(time.Second), 4, 0.999, 1.001)

		p.game = func() { p.transform(ship).Position[0] += 20 / ecs.TimeOf(p.Arche).TickRate }
		p.run(time.Second)
		p.wantSpeeds(p.run(2*time.Second), 24, 0.999, 1.001)

		p.game = nil
		p.run(time.Second)
		p.RemoveEntity(ship)
		p.wantSpeeds(p.run(2*time.Second), 4, 0, 2)
		p.run(2 * time.Second)
		p.wantSpeeds(p.run(2*time.Second), 4, 0.95, 1.05)
	})
}

func TestASlowShipSailsEvenlyWhenItIsBoarded(t *testing.T) {
	patrols(t, func(t *testing.T, p *patrol) {
		p.run(time.Second + 100*ms)
		sailor := p.NewEntity()
		ecs.Set(p.Arche, sailor, components.At(p.transform(p.guard).Position))
		check(p.server.Interpolation().Board(sailor, p.guard))
		id := must(p.server.Replicate(sailor, nil))
		frames := p.run(2 * time.Second)
		p.wantSpeeds(frames, 4, 0.999, 1.001)
		at, _ := p.viewer.at(id)
		near(t, "the sailor", at, vec{frames[len(frames)-1].x, 0, 0}, 0.002)
	})
}

func TestASlowMoverIsLentToAClientAndTakenBack(t *testing.T) {
	patrols(t, func(t *testing.T, p *patrol) {
		borrower := &guest{stage: newStage(60)}
		borrower.client = must(p.harness.Join(borrower.World, nil, patrolLink)).Client
		borrower.AddSystem(borrower.client)
		borrower.walk(4)
		p.at(5, func() {
			p.stepsPerSecond = 0
			check(p.server.SetOwner(p.guard, p.server.Peers()[1]))
		})
		p.wantSpeeds(p.run(3*time.Second), 4, 0, 1.4)
		p.wantSpeeds(p.run(time.Second), 4, 0.9, 1.1)

		check(p.server.SetOwner(p.guard, nil))
		p.stepsPerSecond = 4
		p.wantSpeeds(p.run(3*time.Second), 4, 0, 1.4)
		p.wantSpeeds(p.run(time.Second), 4, 0.94, 1.06)
	})
}

func TestAMoveRateMustBeOneOrMore(t *testing.T) {
	h := newHost(netsync.ServerConfig{})
	for _, rate := range []float64{-1, 0.99, math.NaN(), math.Inf(1)} {
		if _, err := h.server.Replicate(h.NewEntity(), &netsync.Spawn{MoveRate: rate}); err == nil || !strings.Contains(err.Error(), fmt.Sprint("move rate is ", rate)) {
			t.Errorf("a rate of %v gives %v", rate, err)
		}
	}
	for _, rate := range []float64{0, 1, 1000} {
		must(h.server.Replicate(h.NewEntity(), &netsync.Spawn{MoveRate: rate}))
	}
}

// Each of 10,000 entities takes a step at every fifth send.
func BenchmarkSlowMovers(b *testing.B) {
	for _, rate := range []float64{0, 4} {
		b.Run(fmt.Sprint("MoveRate=", rate), func(b *testing.B) {
			f := newField(1, 0, netsync.ServerConfig{})
			for n := range 10_000 {
				e, _ := f.spawn(f.home(n, 10_000), &netsync.Spawn{MoveRate: rate})
				f.entities = append(f.entities, e)
			}
			f.game = func() {
				for n := int(f.tick()) % 5; n < len(f.entities); n += 5 {
					f.transform(f.entities[n]).Position[0]++
				}
			}
			for range 60 {
				f.Step()
			}
			b.ReportAllocs()
			for b.Loop() {
				f.Step()
			}
		})
	}
}
