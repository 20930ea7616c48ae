package systems_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

func TestTheSystemRunsInABareArcheWorld(t *testing.T) {
	w := arche.NewWorld()
	system, _ := systems.NewInterpolationSystem(nil)
	system.Initialize(&w)
	transform := arche.ComponentID[components.Transform](&w)
	w.RemoveEntity(w.NewEntity())
	e := w.NewEntity(arche.ComponentID[components.InterpolationComponent](&w), transform)
	err := errors.Join(
		system.AddWaypoint(e, &interp.Waypoint{Rotation: yaw(0)}),
		system.AddWaypoint(e, &interp.Waypoint{Tick: 4, Position: vec{8}, Rotation: yaw(0)}),
		system.Shift(vec{0, 1}),
	)
	system.SetRenderTick(1)
	system.Update(&w)
	if got := (*components.Transform)(w.Get(e, transform)).Position; err != nil || got != (vec{2, 1}) || systems.Entity(systems.ID(e)) != e {
		t.Errorf("got %v and %v", got, err)
	}
}

func TestTheRenderTickIsTheWorldsUntilItIsSet(t *testing.T) {
	g := newGame(t, nil)
	e := g.remote()
	g.along(e, 0, 0, 10, 100)
	g.Step()
	g.Step()
	g.expect(e, vec{10})
}

func TestADeadEntityIsAnErrorAndCostsABatchOnlyItsRow(t *testing.T) {
	g := newGame(t, nil)
	first, dead, last := g.remote(), g.remote(), g.remote()
	g.RemoveEntity(dead)
	w := interp.Waypoint{Rotation: yaw(0)}
	for _, e := range []ecs.Entity{dead, {}, systems.Entity(interp.ID{Index: 999})} {
		if err := g.system.AddWaypoint(e, &w); !errors.Is(err, systems.ErrDead) || !strings.Contains(err.Error(), "entity "+systems.ID(e).String()) {
			t.Errorf("for %v got %v", e, err)
		}
	}
	w.Container = systems.ID(dead)
	if err := g.system.AddWaypoint(first, &w); !errors.Is(err, systems.ErrDead) || !strings.Contains(err.Error(), "container 2") {
		t.Errorf("got %v", err)
	}

	pose := interp.Pose{Position: vec{5}, Rotation: yaw(0)}
	err := g.system.AddWaypoints(&interp.Batch{
		IDs: []interp.ID{systems.ID(first), systems.ID(dead), systems.ID(last)}, Poses: []interp.Pose{pose, pose, pose},
	})
	g.frame(0)
	if !errors.Is(err, systems.ErrDead) || g.system.Store().Stats().Waypoints != 2 {
		t.Errorf("got %v and %+v", err, g.system.Store().Stats())
	}
	g.expect(last, vec{5})
}

func TestACopiedComponentStartsEmpty(t *testing.T) {
	g := newGame(t, nil)
	original := g.remote()
	g.add(original, ecs.Entity{}, 0, vec{1}, interp.Rest)
	copied := *g.frame(1).state(original)
	g.RemoveEntity(original)
	twin := g.remote()
	*g.state(twin) = copied
	if state := g.frame(2).state(twin).State; state != interp.Hidden {
		t.Errorf("the copy is %v", state)
	}
}

func TestATransformAddedLaterIsWrittenInFull(t *testing.T) {
	g := newGame(t, nil)
	e := g.remote()
	g.add(e, ecs.Entity{}, 0, vec{1}, interp.Rest)
	g.frame(1).Remove(e, g.transformID)
	g.frame(2).Add(e, g.transformID)
	if got := *g.frame(3).transform(e); got != (components.Transform{Position: vec{1}, Rotation: yaw(0), Scale: vec{1, 1, 1}}) {
		t.Errorf("got %v", got)
	}
}

func TestResettingTheWorldForgetsItsEntities(t *testing.T) {
	g := newGame(t, nil)
	g.along(g.remote(), 100, 1, 101, 2)
	g.frame(100.5).Reset()
	e := g.remote()
	g.along(e, 0, 0, 2, 20)
	g.frame(1).expect(e, vec{10})
}

func TestMemoryStaysFlatOverTenMinutesOfSpawnsAndRemovals(t *testing.T) {
	g, dice := newGame(t, &interp.Config{Extrapolation: interp.Estimated}), rand.New(rand.NewPCG(1, 1))
	entities, resting := make([]ecs.Entity, 200), make([]bool, 200)
	var most [10]interp.Stats
	for tick := range 10 * 60 * 20 {
		switch slot := dice.IntN(len(entities)); {
		case entities[slot].IsZero():
			entities[slot], resting[slot] = g.remote(), false
		case tick%3 == 0:
			g.RemoveEntity(entities[slot])
			entities[slot] = ecs.Entity{}
		case tick%3 == 1:
			g.must(g.system.Schedule(systems.Event{Type: systems.Despawned, Tick: float64(tick), Entity: entities[slot]}))
			entities[slot] = ecs.Entity{}
		default:
			g.add(entities[slot], ecs.Entity{}, float64(tick), vec{}, interp.Rest)
			resting[slot] = !resting[slot]
		}
		for slot, e := range entities {
			if !e.IsZero() && !resting[slot] && (tick+slot)%(1+slot%3) == 0 {
				g.add(e, entities[slot/50*50*min(slot%50, 1)*(slot%2)], float64(tick), vec{float64(tick)}, 0)
			}
		}
		for frame := range 3 {
			g.frame(float64(tick) + float64(frame)/3 - 2)
		}
		stats, minute := g.system.Store().Stats(), &most[tick/1200]
		minute.Waypoints, minute.Pages = max(minute.Waypoints, stats.Waypoints), max(minute.Pages, stats.Pages)
	}
	for minute, stats := range most[2:] {
		if stats.Waypoints > most[1].Waypoints*5/4 || stats.Pages > most[1].Pages+4 {
			t.Errorf("minute %d held %+v, and the second %+v", minute+3, stats, most[1])
		}
	}

	g.Batch().RemoveEntities(ecs.All())
	for range 33 {
		g.Step()
	}
	if held := g.system.Store().Stats().Waypoints; held != 0 {
		t.Errorf("%d waypoints outlive their entities", held)
	}
}

func TestAFrameAllocatesNothing(t *testing.T) {
	for _, curve := range []interp.Curve{interp.Linear, interp.Smooth} {
		g := newGame(t, &interp.Config{Curve: curve, Extrapolation: interp.Estimated})
		speed, err := systems.NewVar[float32](g.system, "speed", interp.Number, interp.Simulation)
		g.must(err)
		var b interp.Batch
		ship := g.own(vec{}, 0)
		for i := range 100 {
			b.IDs, b.Poses = append(b.IDs, systems.ID(g.remote())), append(b.Poses, interp.Pose{Rotation: yaw(0)})
			b.Containers = append(b.Containers, []interp.ID{{}, systems.ID(ship)}[i%2])
		}
		g.must(g.system.Board(g.own(vec{}, 0), ship))
		e := systems.Entity(b.IDs[0])
		second := func() {
			for range 20 {
				b.Tick++
				b.Poses[0].Position[0] = math.Sin(b.Tick)
				g.must(errors.Join(g.system.AddWaypoints(&b), speed.Add(e, b.Tick, 1), g.system.Shift(vec{1})))
				g.frame(b.Tick - 0.5).frame(b.Tick + 0.25)
				if _, ok := speed.Get(e); !ok {
					t.Fatal("no speed")
				}
			}
		}
		for range 20 {
			second()
		}
		if allocs := testing.AllocsPerRun(5, second); allocs != 0 {
			t.Errorf("curve %d: %v allocations a second", curve, allocs)
		}
	}
}

func TestTheInboxTakesWaypointsFromOtherGoroutinesUpToItsCapacity(t *testing.T) {
	g := newGame(t, nil)
	inbox := g.system.Inbox(400)
	entities := []ecs.Entity{g.remote(), g.remote(), g.remote(), g.remote()}
	var senders sync.WaitGroup
	for _, e := range entities {
		senders.Go(func() {
			for tick := 0.0; tick < 100; tick++ {
				if err := inbox.AddWaypoint(e, &interp.Waypoint{Tick: tick, Position: vec{tick}, Rotation: yaw(0)}); err != nil {
					t.Error(err)
				}
			}
		})
		g.frame(0)
	}
	senders.Wait()
	g.frame(98.5).expect(entities[3], vec{98.5})

	g.system.Inbox(1)
	g.RemoveEntity(entities[0])
	if err := inbox.AddWaypoint(entities[1], &interp.Waypoint{}); err == nil || !strings.Contains(err.Error(), "entity 2: rotation") {
		t.Errorf("got %v", err)
	}
	g.must(inbox.AddWaypoint(entities[0], &interp.Waypoint{Rotation: yaw(0)}))
	if err := inbox.AddWaypoint(entities[1], &interp.Waypoint{Rotation: yaw(0)}); !errors.Is(err, systems.ErrInboxFull) {
		t.Errorf("got %v", err)
	}
	g.frame(99).expectEvents("faulted")
}

func TestVarsAreTyped(t *testing.T) {
	type stance uint8
	g := newGame(t, nil)
	e, own := g.remote(), g.own(vec{}, 0)
	aim, err1 := systems.NewVar[vec](g.system, "aim", interp.Vector, interp.Simulation)
	pose, err2 := systems.NewVar[stance](g.system, "stance", interp.Step, interp.Simulation)
	health, err3 := systems.NewVar[int](g.system, "health", interp.Number, interp.Simulation)
	title, err4 := systems.NewVar[string](g.system, "title", interp.Step, interp.Animation)
	g.must(errors.Join(err1, err2, err3, err4))
	g.must(errors.Join(
		aim.Add(e, 0, vec{}), aim.Add(e, 4, vec{8}), pose.Add(e, 0, 2), pose.Add(e, 4, 9), health.Add(e, 0, 0), health.Add(e, 4, -7),
		title.Set(own, "first"), title.Set(own, "second"),
	))
	g.frame(1)
	allocs := testing.AllocsPerRun(1, func() {
		a, _ := aim.Get(e)
		p, _ := pose.Get(e)
		h, _ := health.Get(e)
		s, _ := title.Get(own)
		if _, ok := title.Get(e); a != (vec{2}) || p != 2 || h != -2 || s != "second" || ok {
			t.Error("wrong values")
		}
	})
	if allocs != 0 {
		t.Errorf("reading allocates %v times", allocs)
	}

	_, wrongKind := systems.NewVar[bool](g.system, "crouching", interp.Number, interp.Simulation)
	_, wrongType := systems.FindVar[float64](g.system, "aim")
	_, unknown := systems.FindVar[float64](g.system, "mana")
	for name, err := range map[string]error{"crouching": wrongKind, "aim": wrongType, "mana": unknown} {
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("for %s got %v", name, err)
		}
	}
}
