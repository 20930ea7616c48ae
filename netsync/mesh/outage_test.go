package mesh_test

import (
	"errors"
	"math"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

func TestAThousandHandoversSurviveARestartAndLostMessages(t *testing.T) {
	const ships = 100
	r := newRig(t, mesh.Config{Grid: mesh.Grid{Columns: 2, Rows: 2, Size: 40, Cells: 2}}, nil)
	r.config.Options = []nats.Option{nats.SetCustomDialer(r)}

	// The ledger knows how often each entity has been simulated, and when last. A
	// copy, or a state that was rolled back, would disagree with it.
	type entry struct {
		steps int
		tick  int64
	}
	ledger, handovers := map[uint64]entry{}, 0
	for region := range 4 {
		n := r.join(region)
		n.simulated = func(id uint64, o *orbit) {
			if last := ledger[id]; last.tick == r.tick || o.Steps != last.steps+1 {
				t.Fatalf("tick %d: entity %d is at step %d in region %d, after %+v", r.tick, id, o.Steps, region, last)
			}
			ledger[id] = entry{o.Steps, r.tick}
		}
		n.game = func() {
			for _, event := range n.worker.Events() {
				if event.Type == systems.Granted && n.seat(event.Entity).Entity.IsZero() {
					handovers++
				}
				if lost := (*mesh.LostError)(nil); event.Err != nil && !errors.As(event.Err, &lost) {
					t.Fatal(event.Err)
				}
			}
		}
	}
	for i := range ships {
		n := r.nodes[3]
		ship, _ := n.spawn(orbit{Radius: 10 + float64(i)/10, Angle: math.Pi / 4, Turn: 0.05 + float64(i)/1000}, ecs.Entity{}, nil)
		n.spawn(orbit{Radius: 1, Turn: 0.1}, ship, nil)
	}
	sum := func(of func(mesh.Stats) int) (total int) {
		for _, n := range r.nodes {
			total += of(n.worker.Stats())
		}
		return total
	}
	departing := func(s mesh.Stats) int { return s.Departing }

	r.until("the first handovers", func() bool { return handovers >= 300 })
	r.loss.Store(10)
	r.until("handovers with loss", func() bool { return handovers >= 500 })
	r.loss.Store(100) // so that some are sure to be under way
	r.until("frozen ships", func() bool { return sum(departing) >= 10 })
	r.broker.Stop()
	r.loss.Store(10)
	r.until("the workers to miss each other", func() bool { return sum(func(s mesh.Stats) int { return s.Workers }) == 0 })
	if frozen := 2*ships - sum(func(s mesh.Stats) int { return s.Entities }); frozen == 0 {
		t.Fatal("no entity is frozen during the outage")
	}
	r.resume()
	r.until("handovers after the restart", func() bool { return handovers >= 800 })
	r.loss.Store(0)
	r.until("a thousand handovers", func() bool { return handovers >= 1000 })

	r.until("every entity to be simulated in one tick", func() bool {
		for _, n := range r.nodes {
			for _, o := range n.orbits {
				o.Turn = 0
			}
		}
		for _, last := range ledger {
			if last.tick != r.tick-1 {
				return false
			}
		}
		return sum(departing) == 0
	})
	r.run(5)
	if owned := sum(func(s mesh.Stats) int { return s.Entities }); owned != 2*ships || len(ledger) != 2*ships {
		t.Errorf("%d entities are owned and %d were ever simulated, want %d", owned, len(ledger), 2*ships)
	}
	for _, n := range r.nodes {
		for e := range n.orbits {
			if aboard := n.seat(e).Entity; n.orbits[e].Radius == 1 && n.orbits[aboard] == nil {
				t.Errorf("passenger %d has been parted from its ship", n.id(e))
			}
		}
	}
	if bad := sum(func(s mesh.Stats) int { return int(s.Malformed) }); bad != 0 || r.dropped.Load() < 100 {
		t.Errorf("%d messages were malformed and %d dropped", bad, r.dropped.Load())
	}
	t.Logf("%d handovers in %d ticks, with %d messages dropped", handovers, r.tick-firstTick, r.dropped.Load())
}

func TestGhostsExpireInAnOutageAndComeBack(t *testing.T) {
	r, west, east := newPair(t)
	_, id := west.place(vec{-3, 0, 0})
	r.run(5)
	r.broker.Stop()
	r.until("the ghost to expire", func() bool { return len(east.listed(systems.Despawned, id)) > 0 })
	var lost *mesh.LostError
	if faults := east.listed(systems.Faulted, id); len(faults) != 1 || !errors.As(faults[0].Err, &lost) || lost.Region != 0 {
		t.Fatalf("the game was told %+v", faults)
	}

	// One that crosses meanwhile stays with the worker that has it.
	_, stray := west.place(vec{5, 0, 0})
	r.run(10)
	if !west.owns(stray) || west.worker.Err() != nil {
		t.Fatal("the entity was frozen though its next worker is not there")
	}
	r.resume()
	r.until("the ghost and the handover", func() bool { return east.sees(id) && east.owns(stray) })
	at, _ := east.at(id)
	near(t, "the ghost", at, vec{-3, 0, 0}, 0.001)
}

func TestADeadWorkersGhostsHoldAndThenExpire(t *testing.T) {
	r, west, east := newPair(t)
	_, id := west.spawn(orbit{Center: vec{-5, 0, 0}, Radius: 2, Turn: 0.1}, ecs.Entity{}, nil)
	r.run(10)
	r.kill(west)
	r.run(tickRate)
	held, _ := east.at(id)
	r.run(tickRate)
	if at, ok := east.at(id); !ok || at != held || len(east.listed(systems.Faulted, id)) > 0 {
		t.Fatalf("after two seconds the ghost is at %v (%v), want it held at %v", at, ok, held)
	}
	r.run(2 * tickRate)
	if east.sees(id) || len(east.listed(systems.Faulted, id)) != 1 || len(east.listed(systems.Faulted, 0)) != 1 ||
		len(east.listed(systems.Despawned, id)) != 1 || len(east.listed(systems.Granted, id)) != 0 {
		t.Fatalf("the game was told %+v", east.events)
	}

	if _, next := r.join(0).place(vec{-5, 0, 0}); next == id {
		t.Fatal("the restarted worker gave out an id again")
	}
}

func TestAnOfferWaitsForItsWorkerThoughTheSenderDies(t *testing.T) {
	r, west, east := newPair(t)
	r.run(1)
	r.kill(east) // the west has not noticed yet
	_, id := west.spawn(orbit{Center: vec{5, 0, 0}, Steps: 41}, ecs.Entity{}, nil)
	r.step()
	await(t, "the offer", func() bool { return r.records()[id].Epoch == 1 })
	r.kill(west)

	east = r.join(1)
	r.until("the offer to be found", func() bool { return east.owns(id) })
	if o := east.orbits[east.entity(id)]; o.Steps != 43 || len(east.listed(systems.Spawned, id)) != 1 {
		t.Fatalf("it came as %+v, with the events %+v", o, east.events)
	}
}
