package systems_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

type historyRig struct {
	*testing.T
	*systems.History
	world  *ecs.World
	system *systems.InterpolationSystem
}

func newHistoryRig(t *testing.T, config *interp.Config, span time.Duration) historyRig {
	t.Helper()
	r := historyRig{T: t, world: ecs.NewWorld(0)}
	var err error
	r.system, err = systems.NewInterpolationSystem(config)
	r.must(err)
	r.world.AddSystem(r.system)
	r.History, err = systems.NewHistory(r.system, span)
	r.must(err)
	return r
}

func (r historyRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r historyRig) add(e ecs.Entity, tick, x float64) {
	r.Helper()
	r.must(r.AddWaypoint(e, &interp.Waypoint{Tick: tick, Position: mgl64.Vec3{x}, Rotation: mgl64.QuatIdent()}))
}

func (r historyRig) wantX(e ecs.Entity, tick, want float64) {
	r.Helper()
	if got, ok := r.Sample(e, tick); !ok || math.Abs(got.Transform.Position.X()-want) > 1e-9 {
		r.Errorf("at tick %v got %+v, %v, want x = %v", tick, got, ok, want)
	}
}

func TestHistoryKeepsASecondByDefault(t *testing.T) {
	r := newHistoryRig(t, nil, 0)
	e := r.world.NewEntity()
	for tick := range 100 {
		r.add(e, float64(tick), float64(2*tick))
		r.Advance(float64(tick))
	}
	for asked, want := range map[float64]float64{-5: 79, 79.5: 79.5, 500: 99, math.NaN(): 99} {
		if got := r.Clamp(asked); got != want {
			t.Errorf("Clamp(%v) is %v, want %v", asked, got, want)
		}
		r.wantX(e, asked, 2*want)
	}
	if _, err := systems.NewHistory(r.system, -time.Second); err == nil {
		t.Error("a negative span was accepted")
	}
}

func TestHistoryReachesNoFurtherThanItHolds(t *testing.T) {
	r := newHistoryRig(t, nil, time.Hour)
	e := r.world.NewEntity()
	for tick := range 3001 {
		r.add(e, float64(tick), float64(tick))
	}
	r.Advance(3000)
	if r.Clamp(0) != 2000 {
		t.Errorf("the oldest tick is %v", r.Clamp(0))
	}
	r.wantX(e, 0, 2000)
}

func TestHistoryTellsApartEntitiesThatShareAnIndex(t *testing.T) {
	r := newHistoryRig(t, nil, 0)
	dead := r.world.NewEntity()
	r.add(dead, 0, 1)
	r.End(dead, 5)
	r.world.RemoveEntity(dead)
	heir := r.world.NewEntity()
	r.add(heir, 5, 2)
	r.Advance(10)
	for tick, want := range map[float64][]ecs.Entity{-1: nil, 4.9: {dead}, 5: {heir}} {
		if got := slices.Collect(r.All(tick)); !slices.Equal(got, want) {
			t.Errorf("at tick %v there are %v, want %v", tick, got, want)
		}
	}
	r.wantX(dead, 3, 1)
	r.wantX(heir, 7, 2)

	r.Advance(30)
	later := r.world.NewEntity()
	r.add(later, 20, 3)
	r.wantX(later, 25, 3)
	if _, ok := r.Sample(dead, 25); ok {
		t.Error("a forgotten entity has the pose of the one that took its place")
	}
}

func TestHistoryFollowsTheOrigin(t *testing.T) {
	r := newHistoryRig(t, nil, 0)
	e := r.world.NewEntity()
	r.add(e, 0, 1000)
	r.must(r.system.Shift(mgl64.Vec3{-1000}))
	r.add(e, 2, 4)
	r.wantX(e, 1, 2)
}

func TestHistoryAgreesWithWhatWasDrawn(t *testing.T) {
	for seed := range uint64(10) {
		dice := rand.New(rand.NewPCG(seed, 0))
		r := newHistoryRig(t, &interp.Config{Curve: interp.Curve(seed % 2)}, 0)
		transform := ecs.ComponentID[components.Transform](r.world.Arche)
		interpolated := ecs.ComponentID[components.InterpolationComponent](r.world.Arche)
		ship, passenger := r.world.NewEntity(transform, interpolated), r.world.NewEntity(transform, interpolated)
		lean, err := r.system.Store().Declare("lean", interp.Angle, interp.Simulation)
		r.must(err)
		var container interp.ID
		var drawn []components.Transform
		var leaned []interp.Value
		for n := range 300 {
			tick := float64(n)
			if dice.IntN(10) == 0 {
				container = []interp.ID{{}, systems.ID(ship)}[dice.IntN(2)]
			}
			for i, e := range []ecs.Entity{ship, passenger} {
				w := interp.Waypoint{Tick: tick, Position: mgl64.Vec3{tick, dice.Float64()}, Rotation: interp.ZUp.Yaw(tick / 9)}
				w.Container = []interp.ID{{}, container}[i]
				w.Marks = []interp.Marks{interp.Rest, interp.Teleport, 0}[min(dice.IntN(20), 2)]
				r.must(r.system.AddWaypoint(e, &w))
				r.must(r.AddWaypoint(e, &w))
			}
			value := interp.NumberValue(6 * dice.Float64())
			r.must(lean.Push(systems.ID(passenger), tick, value, 0))
			r.must(r.AddValue(passenger, lean, tick, value, 0))
			r.Advance(tick)
			r.system.SetRenderTick(tick - 0.4)
			r.world.Step()
			value, _ = lean.Sample(systems.ID(passenger), tick-0.4)
			drawn, leaned = append(drawn, *(*components.Transform)(r.world.Get(passenger, transform))), append(leaned, value)

			for back := max(n-19, 1); back <= n; back++ {
				got, _ := r.Sample(passenger, float64(back)-0.4)
				value, _ = r.Value(passenger, lean, float64(back)-0.4)
				if !(got.Transform.Position.Sub(drawn[back].Position).Len() <= 1e-5) || value != leaned[back] {
					t.Fatalf("seed %d: %d ticks back from %d gives %v and %v, but %v and %v were drawn", seed, n-back, n, got, value, drawn[back], leaned[back])
				}
			}
		}
	}
}
