package systems_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

func (g *game) at(tick float64, what systems.EventType, e ecs.Entity, name string) {
	g.t.Helper()
	g.must(g.system.Schedule(systems.Event{Type: what, Tick: tick, Entity: e, Name: name}))
}

func TestALifeHappensOnceAndInOrderAsTheRenderTickReachesIt(t *testing.T) {
	g := newGame(t, nil)
	e := g.NewEntity(g.interpolatedID)
	g.along(e, 10, 0, 20, 10)
	g.at(20, systems.Despawned, e, "")
	g.at(10, systems.Spawned, e, "crate")
	g.at(10, systems.Emitted, e, "thud")
	g.frame(9.9).expectEvents()
	if g.transform(e) != nil {
		t.Error("it has a Transform before it spawns")
	}
	g.frame(11).expectEvents("spawned crate", "emitted thud")
	g.expect(e, vec{1})
	g.frame(12).expectEvents()
	g.expect(e, vec{2})
	g.frame(20).expectEvents("despawned")
	if !g.Alive(e) || g.transform(e) != nil {
		t.Error("it should be there for the game to read, with no Transform")
	}
	if g.frame(21).Alive(e) || g.system.Store().Stats().Waypoints != 0 {
		t.Error("it is still there")
	}
}

func TestALifeShorterThanAFrameIsStillTold(t *testing.T) {
	g := newGame(t, nil)
	e := g.NewEntity(g.interpolatedID)
	g.along(e, 1, 0)
	g.at(1, systems.Spawned, e, "spark")
	g.at(1.5, systems.Despawned, e, "")
	g.frame(2).expectEvents("spawned spark")
	g.frame(2).expectEvents("despawned")
}

func TestASpawnWaitsForItsContainerButNotForAPose(t *testing.T) {
	g := newGame(t, nil)
	ship, guest, gauge := g.remote(), g.NewEntity(g.interpolatedID), g.NewEntity(g.interpolatedID)
	g.add(guest, ship, 0, vec{1}, interp.Rest)
	g.at(0, systems.Spawned, guest, "guest")
	g.at(0, systems.Spawned, gauge, "gauge")
	g.frame(1).expectEvents("spawned gauge")
	if g.transform(guest) != nil || g.transform(gauge) != nil {
		t.Error("one has a Transform")
	}
	g.along(ship, 0, 100)
	g.along(gauge, 2, 7)
	g.frame(2).expectEvents("spawned guest")
	g.expect(guest, vec{101})
	g.expect(gauge, vec{7})
}

func TestEventsComeByTickAndThenByArrival(t *testing.T) {
	g, dice := newGame(t, nil), rand.New(rand.NewPCG(1, 1))
	for id := range uint64(1000) {
		g.must(g.system.Schedule(systems.Event{Tick: float64(dice.IntN(50)), ID: id + 1}))
	}
	last, count := systems.Event{}, 0
	for tick := 0.0; tick < 60; tick += 7 {
		for _, e := range g.frame(tick).system.Events() {
			if e.Tick > tick || e.Tick <= tick-7 || e.Tick < last.Tick || e.Tick == last.Tick && e.ID <= last.ID {
				t.Fatalf("at tick %v, %v follows %v", tick, e, last)
			}
			last, count = e, count+1
		}
	}
	if count != 1000 {
		t.Errorf("%d events came", count)
	}
	g.must(g.system.Schedule(systems.Event{Data: make([]byte, systems.MaxPayload)}))
	if g.system.Schedule(systems.Event{Data: make([]byte, systems.MaxPayload+1)}) == nil || g.system.Schedule(systems.Event{Tick: math.NaN()}) == nil {
		t.Error("a bad event was taken")
	}
}

func TestAWatchedEntityTellsOfEachNewerWaypoint(t *testing.T) {
	g := newGame(t, nil)
	watched, other := g.remote(), g.remote()
	g.system.Watch(watched, true)
	g.along(other, 5, 0)
	g.frame(0).expectEvents()
	g.along(watched, 5, 0)
	g.frame(1).expectEvents("updated")
	g.frame(2).expectEvents()
	g.system.Watch(watched, false)
	g.along(watched, 6, 0)
	g.frame(3).expectEvents()
}
