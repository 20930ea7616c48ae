package netsync_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

type sniper struct{}

// stepSniper says where it sees each other entity when it fires.
func stepSniper(step *netsync.Step, _ *sniper, in orders) {
	if !in.Fire {
		return
	}
	for seen := range step.All("") {
		data, _ := binary.Append(nil, binary.LittleEndian, seen.Transform.Position)
		step.Emit(fmt.Sprint(seen.ID), data)
	}
}

func TestAShotIsJudgedAgainstWhatTheShooterDrewEvenWhileStarved(t *testing.T) {
	skipIfShort(t)
	for n, name := range namedLinks {
		s := newSea(t, netsync.ServerConfig{Curve: interp.Curve(n % 2)}, farOut, 6)
		check(netsync.Simulate(s.Server, stepSniper))
		s.join(linkNamed("wifi"), 60, nil).hop()
		s.run(time.Second)
		h := s.joinBare(linkNamed(name), 144, nil)
		check(netsync.Predict(h.Client, stepSailor))
		check(netsync.Predict(h.Client, stepSniper))
		s.run(time.Second)
		gun := s.NewEntity()
		ecs.Set(s.Arche, gun, components.At(vec{}))
		ecs.Set(s.Arche, gun, sniper{})
		gunID := must(s.Server.Replicate(gun, nil))
		check(s.Server.SetController(gun, s.Server.Peers()[1]))
		s.run(time.Second)

		type drawn struct {
			vec
			state     interp.State
			corrected bool
		}
		frames, seen := 0, map[string][]drawn{}
		h.before = func() {
			frames++
			fires := frames%5 == 0
			check(netsync.SetInput(h.Client, h.entity(gunID), orders{Fire: fires}))
			for _, id := range []uint64{s.shipID, s.liftID, s.idOf(0)} {
				if e := h.entity(id); fires {
					state, corrected := ecs.Get[components.InterpolationComponent](h.Arche, e).State, h.Client.Interpolation().Store().Correcting(systems.ID(e))
					seen[fmt.Sprint(id)] = append(seen[fmt.Sprint(id)], drawn{h.place(e), state, corrected})
				}
			}
			if frames%500 == 0 {
				h.Stall(time.Duration(100+frames/500%5*100) * ms)
			}
		}
		s.run(40 * time.Second)
		h.before = nil
		s.run(2 * time.Second)

		worst, counts, corrections := 0.0, map[interp.State]int{}, []float64{}
		for _, m := range s.polled(netsync.StepEmitted) {
			if len(seen[m.Name]) == 0 {
				continue
			}
			var judged vec
			must(binary.Decode(m.Data, binary.LittleEndian, &judged))
			was := seen[m.Name][0]
			seen[m.Name] = seen[m.Name][1:]
			if was.corrected {
				corrections = append(corrections, judged.Sub(was.vec).Len()) // a view leaves those out
			} else {
				worst, counts[was.state] = max(worst, judged.Sub(was.vec).Len()), counts[was.state]+1
			}
		}
		slices.Sort(corrections)
		t.Logf("%s: up to %.2g off in %v. In %d that were being corrected, the median is %.2g and the most %.2g",
			name, worst, counts, len(corrections), corrections[len(corrections)/2], corrections[len(corrections)-1])
		if worst > 0.001 || counts[interp.Extrapolated] == 0 || counts[interp.Held] == 0 || len(seen[fmt.Sprint(s.shipID)]) > 0 {
			t.Error("that is too far, or too few")
		}
		h.faultless()
	}
}

func TestAnEffectPlaysAtOnceAndOnlyOnceThoughItIsReplayed(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 7)
	h, watcher := s.join(linkNamed("mobile"), 60, nil), s.join(linkNamed("clean"), 60, nil)
	s.run(time.Second)
	e, frames := s.sailors[s.indexOf(h)], 0
	s.game = func() { ecs.Get[components.Container](s.Arche, e).Local.Position[0] += 0.01 }
	h.before = func() {
		frames++
		h.orders.Fire = frames%10 == 0 && frames <= 200
	}
	h.after = func() {
		if played := len(h.listed(systems.Emitted, "bang")); played != min(frames/10, 20) {
			t.Fatalf("by frame %d, %d shots have been played", frames, played)
		}
	}
	s.run(5 * time.Second)
	serials := func(kind systems.EventType) (list []uint64) {
		for _, event := range h.listed(kind, "bang") {
			list = append(list, event.Effect)
		}
		return list
	}
	if h.told < 50 || !slices.Equal(serials(systems.Emitted), serials(systems.Confirmed)) || serials(systems.Cancelled) != nil {
		t.Errorf("in %d replays, %v were played and %v confirmed", h.told, serials(systems.Emitted), serials(systems.Confirmed))
	}
	heard := watcher.listed(systems.Emitted, "bang")
	if len(heard) != 20 || heard[19].Data[0] != 20 || heard[0].Entity != watcher.entity(first(s.Server.ID(e))) || len(s.polled(netsync.StepEmitted)) != 20 {
		t.Errorf("the watcher has heard %v, and the game has polled %d", heard, len(s.polled(netsync.StepEmitted)))
	}
}

func TestWhatTheServerNeverDidIsCancelled(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 8)
	h := s.join(linkNamed("clean"), 60, nil)
	s.run(time.Second)
	me := h.me()
	check(s.Server.SetController(s.sailors[0], nil))
	h.orders.Fire = true
	s.run(2 * time.Second)
	shells := h.listed(systems.Spawned, "shell")
	if len(h.listed(systems.Cancelled, "bang")) != 1 || len(h.listed(systems.Cancelled, "shell")) != 1 || len(shells) != 1 || h.Alive(shells[0].Entity) {
		t.Errorf("the client has listed %v", h.events[4:])
	}
	if len(h.listed(systems.Revoked, "sailor")) != 1 || h.playing() || h.Has(me, ecs.ComponentID[sailor](h.Arche)) || len(s.shells) > 0 {
		t.Error("it still has its sailor, or the server has a shell")
	}
}

func TestAProjectileStaysOneEntityAndNeverGoesBack(t *testing.T) {
	for _, name := range namedLinks {
		s := newSea(t, netsync.ServerConfig{}, farOut, 9)
		h, watcher := s.join(linkNamed(name), 60, nil), s.join(linkNamed("clean"), 60, nil)
		s.run(2 * time.Second)
		var shell ecs.Entity
		var places []vec
		h.orders.Fire = true
		h.after = func() {
			shell = h.listed(systems.Spawned, "shell")[0].Entity
			if h.Client.Kind(shell) != "shell" {
				t.Fatalf("its kind is %q", h.Client.Kind(shell))
			}
			places = append(places, h.place(shell))
		}
		muzzle := -1.0
		watcher.after = func() {
			if spawns := watcher.listed(systems.Spawned, "shell"); muzzle < 0 && len(spawns) > 0 {
				muzzle = watcher.place(spawns[0].Entity).Sub(watcher.place(watcher.entity(s.idOf(s.indexOf(h))))).Len()
			}
		}
		s.run(3 * time.Second)
		least, most, way := math.Inf(1), 0.0, places[1].Sub(places[0]).Normalize()
		for n := 1; n < len(places); n++ {
			speed := places[n].Sub(places[n-1]).Dot(way) * 60
			least, most = min(least, speed), max(most, speed)
		}
		t.Logf("%s: its speed is from %.1f to %.1f, and a watcher first sees it %.2f from the shooter", name, least, most, muzzle)
		id := first(s.Server.ID(s.shells[0]))
		if least < shellSpeed/3 || most > 1.2*shellSpeed || muzzle < 0 || muzzle > 2 {
			t.Error("those are out of bounds")
		}
		if len(h.listed(systems.Spawned, "shell")) != 1 || h.entity(id) != shell || ecs.Get[components.InterpolationComponent](h.Arche, shell) == nil {
			t.Errorf("the server's shell is %v, and the predicted one %v", h.entity(id), shell)
		}
		h.after = nil
		check(s.Server.Despawn(s.shells[0]))
		s.run(time.Second)
		if h.Alive(shell) {
			t.Error("it has not despawned")
		}
		h.faultless()
	}
}

func TestAProjectileThatEndsAtOnceDoesNotFlyOn(t *testing.T) {
	for name, end := range map[string]func(*sea, ecs.Entity){
		"Despawn":      func(s *sea, e ecs.Entity) { check(s.Server.Despawn(e)) },
		"RemoveEntity": func(s *sea, e ecs.Entity) { s.RemoveEntity(e) },
	} {
		s := newSea(t, netsync.ServerConfig{}, vec{}, 35)
		h := s.join(linkNamed("wifi"), 60, nil)
		s.run(2 * time.Second)
		s.endShellsAtOnce(end)
		h.orders.Fire = true
		s.run(500 * ms)
		if shells := h.listed(systems.Confirmed, "shell"); len(shells) != 1 || h.Alive(shells[0].Entity) {
			t.Errorf("half a second after %s, the client still has its shell, or has not confirmed it: %v", name, shells)
		}
		h.faultless()
	}
}

// endShellsAtOnce has the game end each shell in the tick that it polls it.
func (s *sea) endShellsAtOnce(end func(*sea, ecs.Entity)) {
	s.game = func() {
		for _, e := range s.shells {
			end(s, e)
		}
		s.shells = nil
	}
}

type lookout struct{ Sightings int }

func stepLookout(step *netsync.Step, l *lookout, _ orders) {
	for range step.All("shell") {
		l.Sightings++
	}
}

func TestBothEndsStopSeeingADespawnedEntityInTheSameCommand(t *testing.T) {
	for _, name := range namedLinks {
		s := newSea(t, netsync.ServerConfig{}, vec{}, 36)
		check(netsync.Simulate(s.Server, stepLookout))
		h := s.join(linkNamed(name), 60, nil)
		check(netsync.Predict(h.Client, stepLookout))
		s.run(time.Second)
		ecs.Set(s.Arche, s.ship, lookout{})
		check(s.Server.SetController(s.ship, s.Server.Peers()[0]))
		s.run(2 * time.Second)
		s.game = func() {
			h.orders.Fire = !h.orders.Fire
			if len(s.shells) > 2 {
				check(s.Server.Despawn(s.shells[0]))
				s.shells = s.shells[1:]
			}
		}
		s.run(10 * time.Second)
		if ecs.Get[lookout](s.Arche, s.ship).Sightings == 0 {
			t.Error("the lookout has seen nothing")
		}
		h.faultless()
	}
}

type drummer struct{ Steps int }

// stepDrummer emits whatever its input, so its idle steps do too.
func stepDrummer(step *netsync.Step, d *drummer, _ orders) {
	d.Steps++
	if d.Steps%10 == 0 {
		step.Emit("beat", nil)
	}
}

func TestAnEffectPlaysOnceThoughAStallTurnsItsCommandIntoAnIdleStep(t *testing.T) {
	for _, length := range []time.Duration{1100 * ms, 1500 * ms, 3 * time.Second} {
		s := newSea(t, netsync.ServerConfig{}, vec{}, 37)
		check(netsync.Simulate(s.Server, stepDrummer))
		h := s.join(linkNamed("wifi"), 60, nil)
		check(netsync.Predict(h.Client, stepDrummer))
		s.run(time.Second)
		ecs.Set(s.Arche, s.ship, drummer{})
		check(s.Server.SetController(s.ship, s.Server.Peers()[0]))
		s.run(2 * time.Second)
		h.Stall(length)
		s.run(800 * ms)
		h.orders.Fire = true
		s.run(length + 2*time.Second)
		played, want := len(h.listed(systems.Emitted, "beat")), ecs.Get[drummer](h.Arche, h.entity(s.shipID)).Steps/10
		if cancelled := len(h.listed(systems.Cancelled, "beat")); played != want || cancelled > 0 {
			t.Errorf("over a stall of %v, %d beats were played as %d, and %d cancelled", length, want, played, cancelled)
		}
		if len(h.listed(systems.Cancelled, "bang")) != 1 || len(h.listed(systems.Cancelled, "shell")) != 1 {
			t.Errorf("a shot in a stall of %v has not been cancelled", length)
		}
	}
}

func TestAnEffectPlaysOnceThoughControlIsTakenAndGivenInOneTick(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 41)
	check(netsync.Simulate(s.Server, stepDrummer))
	h := s.join(linkNamed("mobile"), 60, nil)
	check(netsync.Predict(h.Client, stepDrummer))
	s.run(time.Second)
	s.regiveDrummer()
	if cancelled := h.listed(systems.Cancelled, "beat"); len(cancelled) > 0 || len(h.listed(systems.Confirmed, "beat")) == 0 {
		t.Errorf("%d beats have been cancelled, or none confirmed", len(cancelled))
	}
}

// regiveDrummer makes the ship a drummer, and again and again takes its control and gives it back.
func (s *sea) regiveDrummer() {
	ecs.Set(s.Arche, s.ship, drummer{})
	for range 10 {
		check(s.Server.SetController(s.ship, nil))
		check(s.Server.SetController(s.ship, s.Server.Peers()[0]))
		s.run(550 * ms)
	}
}

// The client's loop hangs while it is given two new sessions, so no frame comes between them.
func TestWhatAnOldSessionPredictedIsCancelledThoughAnotherBeginsAtOnce(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{Limits: netsync.Limits{Resume: interp.Off}}, vec{}, 8)
	h := s.join(linkNamed("clean"), 60, nil)
	s.run(time.Second)
	h.Cut()
	h.orders.Fire = true
	s.run(100 * ms)
	h.Pause(time.Second)
	for range 2 {
		check(h.Reconnect())
		s.run(300 * ms)
		h.Cut()
	}
	check(h.Reconnect())
	h.orders.Fire = false
	s.run(2 * time.Second)
	shells := h.listed(systems.Spawned, "shell")
	if len(shells) != 1 || h.Alive(shells[0].Entity) || len(h.listed(systems.Cancelled, "shell")) != 1 || len(h.listed(systems.Cancelled, "bang")) != 1 {
		t.Errorf("the client has listed %v", h.events[4:])
	}
}
