package netsync_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// mover returns the world that moves a new entity, which is the server's or an owner's, and the entity there.
func (r *rig) mover(owned bool) (w *stage, system *systems.InterpolationSystem, e ecs.Entity, id uint64) {
	e, id = r.spawn(vec{}, nil)
	if !owned {
		return r.stage, r.server.Interpolation(), e, id
	}
	owner := r.joinClean()
	r.run(200 * ms)
	check(r.server.SetOwner(e, r.peer(len(r.players)-1)))
	r.run(time.Second)
	me, _ := owner.client.Player()
	return owner.stage, owner.client.Interpolation(), me, id
}

func TestAnEntityWithNoPoseStopsWhereItWas(t *testing.T) {
	for name, spoil := range map[string]func(*stage, ecs.Entity){
		"no Transform": func(w *stage, e ecs.Entity) { w.Remove(e, ecs.ComponentID[components.Transform](w.Arche)) },
		"NaN":          func(w *stage, e ecs.Entity) { w.transform(e).Position[1] = math.NaN() },
	} {
		for _, owned := range []bool{false, true} {
			r := newRig(t, netsync.ServerConfig{})
			watcher := r.joinClean()
			w, _, e, id := r.mover(owned)
			var x float64
			run := func() {
				x += 6 / ecs.TimeOf(w.Arche).TickRate
				w.transform(e).Position[0] = x
			}
			w.game = run
			r.run(time.Second)
			w.game = nil
			spoil(w, e)
			steps := watcher.watch(id)
			r.run(time.Second)
			name := fmt.Sprintf("%s, owned %v", name, owned)
			steps.within(t, name, 0, 0.11)
			// An owner may have moved for two frames since its last pose.
			near(t, name, vec{steps.last}, vec{x - 0.1}, 0.101)

			ecs.Set(w.Arche, e, components.At(vec{x}))
			w.game = run
			r.run(time.Second)
			steps.within(t, name+", with a pose again", 0, 0.2)
			near(t, name+", with a pose again", vec{steps.last}, vec{x}, 1)
		}
	}
}

func TestAVelocityAboardWhatIsNotReplicatedIsSentInTheWorldsSpace(t *testing.T) {
	for _, owned := range []bool{false, true} {
		var sent interp.Waypoint
		r := newRig(t, netsync.ServerConfig{Sent: func(_ ecs.Entity, w *interp.Waypoint) { sent = *w }})
		w, system, e, _ := r.mover(owned)
		ship, turret := w.NewEntity(), w.NewEntity()
		ecs.Set(w.Arche, ship, components.Transform{Rotation: interp.ZUp.Yaw(math.Pi / 2)})
		ecs.Set(w.Arche, turret, components.Transform{Position: vec{0, 2, 0}, Rotation: interp.ZUp.Yaw(math.Pi)})
		w.transform(e).Position = vec{0, 5, 0}
		check(system.Board(turret, ship))
		check(system.Board(e, turret))
		ecs.Set(w.Arche, ship, components.Velocity{Linear: vec{10, 0, 0}, Angular: vec{0, 0, 1}})
		ecs.Set(w.Arche, turret, components.Velocity{Linear: vec{1, 0, 0}, Angular: vec{0, 0, 2}})
		ecs.Set(w.Arche, e, components.Velocity{Linear: vec{0, 4, 1}, Angular: vec{3, 0, 0}})
		w.game = func() { w.container(e).Local.Position[2] += 0.01 }
		r.run(time.Second)
		// Along x: the ship's 10, less its turn at 5 units and the turret's at 3.
		near(t, "the velocity", sent.Velocity, vec{10 - 5 - 6, 1 - 4, 1}, 0.01)
		near(t, "the angular velocity", sent.AngularVelocity, vec{-3, 0, 3}, 0.01)

		w.Remove(ship, ecs.ComponentID[components.Velocity](w.Arche))
		r.run(time.Second)
		if sent.Marks&(interp.HasVelocity|interp.HasAngularVelocity) != 0 {
			t.Errorf("owned %v: aboard a ship of unknown speed it was sent as %+v", owned, sent)
		}
	}
}

func TestAnOwnerGetsTheServersVariableBack(t *testing.T) {
	bothProtocols(t, func(t *testing.T, protocol netsync.Protocol) {
		r := newRig(t, netsync.ServerConfig{Relay: true, ServerVars: []string{"health"}})
		health := must(systems.NewVar[int](r.server.Interpolation(), "health", interp.Step, interp.Simulation))
		owner := r.join(netsync.ClientConfig{Protocol: protocol}, 30*ms, 0)
		r.run(time.Second)
		me, _ := owner.client.Player()
		mine := must(systems.FindVar[int](owner.client.Interpolation(), "health"))
		for _, want := range []int{80, 5} {
			check(mine.Set(me, 100))
			check(health.Set(r.peer(0).Owned()[0], want))
			r.run(time.Second)
			check(mine.Set(me, 999))
			owner.Step()
			if got, _ := mine.Get(me); got != want {
				t.Errorf("the owner has %d, want %d", got, want)
			}
		}
	})
}

func TestAMisspeltServerVariableIsReportedAndProtected(t *testing.T) {
	var log bytes.Buffer
	r := newRig(t, netsync.ServerConfig{Relay: true, ServerVars: []string{"heatlh", "score"}, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	r.run(time.Second)
	system := r.server.Interpolation()
	health, heading := must(systems.NewVar[int](system, "health", interp.Step, 0)), must(systems.NewVar[int](system, "heading", interp.Step, 0))
	must(systems.NewVar[int](system, "score", interp.Step, 0))
	owner, _ := r.joinClean(), r.joinClean()
	r.run(time.Second)
	me, _ := owner.client.Player()
	for _, name := range []string{"health", "heading"} {
		check(must(systems.FindVar[int](owner.client.Interpolation(), name)).Set(me, 7))
	}
	r.run(time.Second)
	_, cheated := health.Get(r.peer(0).Owned()[0])
	if got, _ := heading.Get(r.peer(0).Owned()[0]); cheated || got != 7 {
		t.Errorf("health was set: %v, and the heading is %d", cheated, got)
	}
	if strings.Count(log.String(), "ServerVars") != 1 || !strings.Contains(log.String(), "name=heatlh protected_in_its_place=[health]") {
		t.Errorf("the log is:\n%s", &log)
	}
}
