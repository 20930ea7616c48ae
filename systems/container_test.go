package systems_test

import (
	"errors"
	"math"
	"testing"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

func TestPassengersLandUnderThisFramesPoseWhoeverMovesTheContainer(t *testing.T) {
	g := newGame(t, nil)
	// A remote driver in the player's car on a remote ship, made inside out.
	driver, car, ship := g.remote(), g.own(vec{110}, 90), g.remote()
	g.along(ship, 0, 100, 10, 200)
	g.frame(0).must(g.system.Board(car, ship))
	g.expect(car, vec{110})
	g.add(driver, car, 0, vec{1}, interp.Rest)
	for tick := 0.5; tick < 10; tick++ {
		g.container(car).Local.Position[1] = tick
		g.frame(tick).expect(car, vec{110 + 10*tick, tick})
		g.expect(driver, vec{110 + 10*tick, tick + 1})
	}
	g.must(g.system.Board(car, ecs.Entity{}))
	g.frame(10).expect(driver, vec{205, 10.5})
}

func TestBoardingTheGamesOwnShipIsContinuous(t *testing.T) {
	g := newGame(t, nil)
	guest, ship := g.remote(), g.own(vec{}, 0)
	g.along(guest, 0, 15, 2, 15)
	g.add(guest, ship, 4, vec{-1}, interp.Rest)
	for tick := 0.25; tick < 6; tick += 0.5 {
		g.transform(ship).Position[0] = 10 * tick
		want := 15.0
		if tick > 2 {
			want = 10*tick - 5 + 2*(min(tick, 4)-2)
		}
		g.frame(tick).expect(guest, vec{want})
	}
}

func TestPassengersStayWhereARemovedContainerWas(t *testing.T) {
	g := newGame(t, nil)
	ship, guest, crate := g.own(vec{100}, 90), g.remote(), g.own(vec{100, 3}, 0)
	g.must(g.system.Board(crate, ship))
	g.add(guest, ship, 0, vec{2}, interp.Rest)
	g.frame(1).RemoveEntity(ship)
	g.own(vec{-500}, 0) // takes the ship's index
	g.frame(2).expect(guest, vec{100, 2})
	g.expect(crate, vec{100, 3})
	if !g.container(guest).Entity.IsZero() || !g.container(crate).Entity.IsZero() {
		t.Error("they are still aboard")
	}
}

func TestBoardRefusesACycleAndNestingPastTheLimit(t *testing.T) {
	g := newGame(t, nil)
	chain := []ecs.Entity{g.own(vec{}, 0)}
	for i := range interp.MaxDepth {
		chain = append(chain, g.own(vec{float64(i)}, 10))
		g.must(g.system.Board(chain[i+1], chain[i]))
	}
	if err := g.system.Board(g.own(vec{}, 0), chain[interp.MaxDepth]); !errors.Is(err, interp.ErrTooDeep) {
		t.Errorf("got %v", err)
	}
	if err := g.system.Board(chain[0], chain[3]); !errors.Is(err, interp.ErrCycle) {
		t.Errorf("got %v", err)
	}
	g.transform(chain[0]).Position[2] = 7
	g.frame(0).expect(chain[interp.MaxDepth], vec{interp.MaxDepth - 1, 0, 7})

	g.container(chain[interp.MaxDepth-1]).Entity = chain[interp.MaxDepth]
	g.frame(1).expectEvents("faulted", "faulted")
	g.frame(2).expectEvents()
}

func TestShiftMovesEveryTransformAndNoLocalPose(t *testing.T) {
	g := newGame(t, nil)
	mover, sleeper, own, rider := g.remote(), g.remote(), g.own(vec{3}, 0), g.remote()
	g.along(mover, 0, 0, 10, 10)
	g.add(sleeper, ecs.Entity{}, 0, vec{2}, interp.Rest)
	g.add(rider, mover, 0, vec{3}, interp.Rest)
	g.frame(1).expectEvents()
	g.must(g.system.Inbox(1).AddWaypoint(mover, &interp.Waypoint{Tick: 20, Position: vec{20}, Rotation: yaw(0)}))
	g.must(g.system.Shift(vec{0, 100}))
	for i, e := range []ecs.Entity{mover, sleeper, own, rider} {
		g.expect(e, vec{float64(i + 1), 100})
	}
	g.frame(15).expect(rider, vec{18, 100})
	g.expectEvents("shifted")
	if local := g.container(rider).Local.Position; local != (vec{3}) || g.system.Shift(vec{math.NaN()}) == nil {
		t.Errorf("the local position is %v, or NaN was taken", local)
	}
}

func TestShiftInsideAQueryWaitsForTheSystemToReturn(t *testing.T) {
	g := newGame(t, nil)
	e, checks := g.own(vec{1}, 0), 0
	g.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		for query := w.Query(ecs.All(g.transformID)); query.Next(); {
			g.must(g.system.Shift(vec{10}))
			g.expect(e, vec{1})
			checks++
		}
	}), ecs.SystemFunc(func(*ecs.Arche) {
		g.expect(e, vec{11})
		g.expectEvents("shifted")
		checks++
	}))
	g.Step()
	if checks != 2 {
		t.Errorf("%d checks ran, want one inside the query and one after it", checks)
	}
}

func TestRecenterKeepsItsFocusNearTheOriginAndSaysSo(t *testing.T) {
	g := newGame(t, nil)
	focus := g.remote()
	g.along(focus, 0, 0, 100, 10_000)
	g.AddSystem(&systems.Recenter{System: g.system, Focus: focus, Distance: 500})
	var told vec
	for tick := 0.0; tick < 100; tick++ {
		for _, event := range g.frame(tick).system.Events() {
			told = told.Add(event.Delta)
		}
		g.expect(focus, vec{100 * tick}.Add(told))
		if g.transform(focus).Position.Len() > 601 || told != g.system.Origin() {
			t.Fatalf("at tick %v it is at %v, and the game was told of %v", tick, g.transform(focus).Position, told)
		}
	}
}
