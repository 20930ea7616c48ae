package systems_test

import (
	"testing"

	"github.com/mlange-42/arche/ecs/event"
	"github.com/mlange-42/arche/listener"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// shoot schedules a bolt with a network id, which flies from x = 0 to x = 8 between
// two ticks and then says "hit" and despawns.
func (g *game) shoot(id uint64, container ecs.Entity, from, to float64) ecs.Entity {
	e := g.NewEntity(g.interpolatedID)
	g.add(e, container, from, vec{}, 0)
	g.add(e, container, to, vec{8}, 0)
	g.must(g.system.Schedule(systems.Event{Type: systems.Spawned, Tick: from, Entity: e, ID: id}))
	g.must(g.system.Schedule(systems.Event{Type: systems.Despawned, Tick: to, Entity: e, ID: id}))
	g.must(g.system.Schedule(systems.Event{Tick: to, Entity: e, ID: id, Name: "hit"}))
	return e
}

func TestAnEntityIsAtItsFinalPoseInTheFrameOfItsLastEvent(t *testing.T) {
	for _, seen := range []bool{false, true} {
		g := newGame(t, &interp.Config{Extrapolation: interp.Estimated})
		power, err := systems.NewVar[float64](g.system, "power", interp.Number, interp.Simulation)
		g.must(err)
		e := g.shoot(1, ecs.Entity{}, 2, 4)
		g.must(power.Add(e, 2, 30))
		if seen {
			g.frame(3).expectEvents("spawned")
			g.frame(9).expectEvents("emitted hit")
		} else {
			g.frame(9).expectEvents("spawned", "emitted hit")
		}
		g.expect(e, vec{8})
		if got, ok := power.Get(e); !ok || got != 30 || g.state(e).State == interp.Hidden {
			t.Errorf("in its last frame it has the power %v and is %v", got, g.state(e).State)
		}
		g.along(e, 9, 50) // the game cannot know yet that this is too late
		g.frame(9).expectEvents("despawned")
		if g.transform(e) != nil || g.container(e) != nil {
			t.Error("it has despawned and kept its components")
		}
		g.frame(10).expectEvents()
		if g.Alive(e) || g.system.Store().Stats().Waypoints != 0 {
			t.Error("it is still there")
		}
	}
}

func TestAnIDThatIsUsedAgainInOneFrameDespawnsFirst(t *testing.T) {
	g := newGame(t, nil)
	first, second := g.shoot(1, ecs.Entity{}, 1, 2), g.shoot(1, ecs.Entity{}, 3, 4)
	g.frame(5).expectEvents("spawned", "despawned", "emitted hit", "spawned", "emitted hit")
	g.expect(first, vec{8})
	g.expect(second, vec{8})
	g.frame(6).expectEvents("despawned")
	if g.Alive(first) || g.system.Events()[0].Entity != second {
		t.Errorf("the first is alive: %v, and the events are %v", g.Alive(first), g.system.Events())
	}
}

func TestAnEventThatHasOnlyTheIDAlsoKeepsItsEntityForTheFrame(t *testing.T) {
	g := newGame(t, nil)
	e := g.remote()
	g.along(e, 0, 0, 2, 8)
	g.must(g.system.Schedule(systems.Event{Tick: 2, ID: 7, Name: "hit"}))
	g.must(g.system.Schedule(systems.Event{Type: systems.Despawned, Tick: 2, Entity: e, ID: 7}))
	g.frame(3).expectEvents("emitted hit")
	g.expect(e, vec{8})
}

func TestAPassengersLastFrameIsUnderItsShip(t *testing.T) {
	for name, c := range map[string]struct{ sinks, want float64 }{
		"sails on":            {100, 68},
		"sinks after the hit": {5, 48},
		"sinks before it":     {3, 34},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGame(t, nil)
			ship := g.NewEntity(g.interpolatedID)
			g.along(ship, 0, 0, 10, 100)
			g.at(0, systems.Spawned, ship, "")
			g.despawnAt(ship, c.sinks)
			bolt := g.shoot(1, ship, 2, 4)
			g.frame(6).expect(bolt, vec{c.want})
			if aboard := g.container(bolt).Entity == ship; aboard != (c.sinks > 6) {
				t.Errorf("it is aboard: %v", aboard)
			}
		})
	}
}

func TestAShipsLastFrameLeavesItsPassengersAtItsEnd(t *testing.T) {
	g := newGame(t, nil)
	ship, guest, crate := g.shoot(1, ecs.Entity{}, 0, 4), g.remote(), g.own(vec{}, 0)
	g.add(guest, ship, 0, vec{0, 1}, interp.Rest)
	g.frame(0).must(g.system.Board(crate, ship))
	for _, tick := range []float64{5, 6, 7} {
		g.frame(tick).expect(guest, vec{8, 1})
		g.expect(crate, vec{8})
		if tick == 5 {
			g.add(guest, ship, 6, vec{0, 9}, 0)
		}
	}
}

func TestPassengersStayAtTheDespawnWhereverTheFramesFall(t *testing.T) {
	for _, before := range []float64{0, 3.1, 3.6, 3.99} {
		g := newGame(t, nil)
		ship, guest := g.remote(), g.remote()
		g.along(ship, 0, 0, 8, 80)
		g.add(guest, ship, 0, vec{1}, interp.Rest)
		g.despawnAt(ship, 4)
		g.frame(before).frame(4.2).expect(guest, vec{41})
	}
}

func TestAListenerSeesTheRealTransformAtASpawn(t *testing.T) {
	g := newGame(t, nil)
	var seen []components.Transform
	added := listener.NewCallback(func(_ *arche.World, e arche.EntityEvent) {
		seen = append(seen, *g.transform(e.Entity))
	}, event.ComponentAdded, g.transformID)
	g.SetListener(&added)
	g.shoot(1, ecs.Entity{}, 0, 1)
	g.shoot(2, ecs.Entity{}, 0, 4)
	g.frame(2)
	if len(seen) != 2 || seen[0] != components.At(vec{8}) || seen[1] != components.At(vec{4}) {
		t.Errorf("the listener saw %v", seen)
	}
}
