package mesh_test

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

type stored struct{ Epoch, Owner, Boot int }

// records reads the bucket as an operator would.
func (r *rig) records() map[uint64]stored {
	ctx, conn := context.Background(), r.connect()
	defer conn.Close()
	stream := must(must(jetstream.New(conn)).Stream(ctx, "KV_driftless"))
	const prefix = "$KV.driftless.entity."
	records := map[uint64]stored{}
	for subject := range must(stream.Info(ctx, jetstream.WithSubjectFilter(prefix+"*"))).State.Subjects {
		if m, err := stream.GetLastMsgForSubject(ctx, subject); err == nil {
			var s stored
			check(json.Unmarshal(m.Data, &s))
			records[must(strconv.ParseUint(strings.TrimPrefix(subject, prefix), 10, 64))] = s
		}
	}
	return records
}

func TestAHandoverKeepsEverythingAboutAnEntity(t *testing.T) {
	r, west, east := newPair(t)
	check(east.worker.Interpolation().Shift(vec{1000, 0, 0}))
	var health [2]*systems.Var[float64]
	var name [2]*systems.Var[string]
	for i, n := range r.nodes {
		health[i] = must(systems.NewVar[float64](n.worker.Interpolation(), "health", interp.Number, interp.Simulation))
		name[i] = must(systems.NewVar[string](n.worker.Interpolation(), "name", interp.Step, interp.Simulation))
	}
	e, id := west.spawn(orbit{Center: vec{-3, 0, 0}}, ecs.Entity{}, &netsync.Spawn{Kind: "crate", Data: []byte("oak")})
	transformOf(west.World, e).Scale = vec{2, 3, 4}
	velocity := ecs.ComponentID[components.Velocity](west.Arche)
	west.Add(e, velocity)
	(*components.Velocity)(west.Get(e, velocity)).Linear = vec{1.0 / 3, 0, 0}
	check(health[0].Set(e, 1.0/3))
	check(name[0].Set(e, ""))
	r.run(5)
	ghost := east.entity(id)

	west.orbits[e].Center = vec{1.0000001, 0.25, 0}
	r.run(1)
	east.game = func() { delete(east.orbits, ghost) }
	frozenAt := r.tick - 1
	r.run(1)

	granted := east.listed(systems.Granted, id)
	if len(granted) != 1 || granted[0].Entity != ghost || granted[0].Tick != float64(frozenAt) || granted[0].Name != "crate" {
		t.Fatalf("granted %+v, want the ghost %v as of tick %d", granted, ghost, frozenAt)
	}
	if spawned := east.listed(systems.Spawned, id); len(spawned) != 1 || string(spawned[0].Data) != "oak" {
		t.Errorf("spawned %+v", spawned)
	}
	at, _ := east.at(id)
	near(t, "the entity", at, vec{1.0000001, 0.25, 0}, 1e-12)
	h, _ := health[1].Get(ghost)
	text, named := name[1].Get(ghost)
	v := (*components.Velocity)(east.Get(ghost, ecs.ComponentID[components.Velocity](east.Arche)))
	if scale := transformOf(east.World, ghost).Scale; h != 1.0/3 || text != "" || !named || scale != (vec{2, 3, 4}) || v.Linear[0] != 1.0/3 {
		t.Errorf("health %v, name %q (%v), scale %v, velocity %v", h, text, named, scale, v)
	}

	r.run(10)
	if len(west.listed(systems.Revoked, id)) != 1 || west.entity(id) != e || west.worker.Pin(e, true) == nil {
		t.Errorf("the sender should keep the entity as a ghost, and was told %+v", west.events)
	}
	if got := r.records()[id]; got.Epoch != 1 || got.Owner != 1 || got.Boot == 0 {
		t.Errorf("the record is %+v", got)
	}
	east.RemoveEntity(ghost)
	r.until("the record to go", func() bool { return len(r.records()) == 0 && !west.Alive(e) })
}

func TestAWorkerThatIsBehindSimulatesNoTickAgain(t *testing.T) {
	r, west, east := newPair(t)
	ecs.TimeOf(west.Arche).Tick += 5
	var ticks []float64
	for _, n := range r.nodes {
		n.simulated = func(uint64, *orbit) { ticks = append(ticks, n.tick()-firstTick) }
	}
	_, id := west.place(vec{5, 0, 0})
	r.run(10)
	for n := range ticks {
		if ticks[n] != ticks[0]+float64(n) {
			t.Fatalf("it is simulated for the ticks %v", ticks)
		}
	}
	if !east.owns(id) {
		t.Error("it has not been handed over")
	}
}

func TestAnEntityOnTheBorderDoesNotFlap(t *testing.T) {
	r, west, east := newPair(t)
	_, id := west.spawn(orbit{Radius: 0.95, Turn: 0.5}, ecs.Entity{}, nil)
	r.run(60)
	if s := west.worker.Stats(); s.Revoked != 0 || len(east.listed(systems.Spawned, id)) != 1 || !east.sees(id) {
		t.Fatalf("after crossing x = 0 nine times: %+v, and the neighbour was told %+v", s, east.events)
	}
}

func TestAPassengerFollowsTheGhostThatItBoards(t *testing.T) {
	r, west, east := newPair(t)
	_, ship := east.place(vec{3, 0, 0})
	e, id := west.place(vec{-1, 0, 0})
	r.run(5)
	check(west.worker.Interpolation().Board(e, west.entity(ship)))
	west.orbits[e].Center = west.seat(e).Local.Position
	r.run(8)
	if !east.owns(id) || east.seat(east.entity(id)).Entity != east.entity(ship) {
		t.Fatal("the passenger is not aboard, with the ship's worker")
	}
	for _, n := range r.nodes {
		at, _ := n.at(id)
		near(t, "the passenger", at, vec{-1, 0, 0}, 0.002)
	}
}

func TestAPinnedEntityStaysAndSeesAroundIt(t *testing.T) {
	r, west, east := newPair(t)
	ship, shipID := west.place(vec{-5, 0, 0})
	rider, riderID := west.spawn(orbit{Center: vec{0, 0, 2}}, ship, nil)
	check(west.worker.Pin(rider, true))
	_, far := east.place(vec{35, 0, 0})
	r.run(5)
	cells := west.worker.Stats().Cells
	if west.sees(far) {
		t.Fatal("a ghost came from beyond reach")
	}
	for x := -5.0; x <= 28; x++ {
		for _, n := range r.nodes {
			if n.owns(shipID) {
				n.orbits[n.entity(shipID)].Center[0] = x
			}
		}
		r.run(1)
	}
	r.run(15)
	if !east.owns(shipID) || !west.owns(riderID) || !west.sees(far) {
		t.Fatal("want the ship handed over, and its pinned rider kept with ghosts around it")
	}
	for _, n := range r.nodes {
		at, _ := n.at(riderID)
		near(t, "the rider", at, vec{28, 0, 2}, 0.002)
	}

	check(west.worker.Pin(rider, false))
	r.run(5 * tickRate)
	if !east.owns(riderID) || west.sees(far) || west.worker.Stats().Cells != cells || len(west.listed(systems.Faulted, far)) > 0 {
		t.Fatalf("after letting go: %+v, %+v", west.worker.Stats(), west.events)
	}
}

func TestAClientsEntityStaysWithItsWorkerAndIsSeenByOthers(t *testing.T) {
	var now atomic.Int64
	r := newRig(t, mesh.Config{Grid: pair, Server: netsync.ServerConfig{Now: virtual(&now), Spread: interp.Off}}, nil)
	west, east := r.join(0), r.join(1)
	o := observe(west, &now)
	r.run(1)
	e, id := west.spawn(orbit{Center: vec{-5, 0, 0}}, ecs.Entity{}, &netsync.Spawn{Owner: west.worker.Server().Peers()[0]})
	delete(west.orbits, e)
	o.drawn = func(float64) {
		if player, ok := o.client.Player(); ok {
			transformOf(o.World, player).Position[0] += 0.1
		}
	}
	var last vec
	for step := range 60 {
		r.run(1)
		o.draw()
		at, _ := east.at(id)
		if moved := at[0] - last[0]; step > 25 && (moved < 0.28 || moved > 0.32) {
			t.Fatalf("step %d: the ghost moved by %v, want 0.3", step, moved)
		}
		last = at
	}
	if last[0] < 5 || west.worker.Stats().Revoked != 0 {
		t.Fatalf("the player is at %v, with %+v", last, west.worker.Stats())
	}
}

func TestATeleportToAFarRegionIsHandedOver(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: mesh.Grid{Columns: 5, Size: 40, Cells: 4}}, nil)
	first, last := r.join(0), r.join(4)
	e, id := first.place(vec{-80, 0, 0})
	r.run(2)
	first.orbits[e].Center = vec{1e6, -1e6, 0} // the outer regions have no end
	check(first.worker.Server().Teleport(e))
	r.run(6 * tickRate)
	if !last.owns(id) || first.sees(id) || len(first.listed(systems.Faulted, id)) > 0 {
		t.Fatalf("the sender was told %+v", first.events)
	}
}

func TestARecordOverThePayloadLimitStaysWithItsWorker(t *testing.T) {
	size := 4000
	r := newRig(t, mesh.Config{Grid: pair, Save: func(ecs.Entity) []byte { return make([]byte, size) }}, &server.Options{MaxPayload: 4096})
	west, east := r.join(0), r.join(1)
	_, id := west.place(vec{5, 0, 0})
	r.run(tickRate)
	if faults := west.listed(systems.Faulted, id); len(faults) != 1 || !strings.Contains(faults[0].Err.Error(), "max_payload") || !west.owns(id) {
		t.Fatalf("the game was told %+v", faults)
	}
	size = 2500
	r.run(3 * tickRate)
	if granted := east.listed(systems.Granted, id); len(granted) != 1 || len(granted[0].Data) != size {
		t.Fatalf("a state that fits was granted %d times", len(granted))
	}
}

// crowd sends entities across the border at every step, half each way, and
// returns how many were handed over.
func crowd(t testing.TB, count int, more func(crossed int) bool) (crossed int) {
	r := newRig(t, mesh.Config{Grid: pair}, nil)
	for region, x := range []float64{5, -5} {
		n := r.join(region)
		n.game = func() {
			for e := range n.orbits {
				transformOf(n.World, e).Position[0] = x
			}
		}
		for range count / 2 {
			n.place(vec{})
		}
	}
	for more(crossed) {
		r.run(1)
		crossed = int(r.nodes[0].worker.Stats().Granted + r.nodes[1].worker.Stats().Granted)
	}
	return crossed
}

func TestTwoCrowdsPassEachOther(t *testing.T) {
	steps := 0
	if crossed := crowd(t, 200, func(int) bool { steps++; return steps <= 3 }); crossed < 200 {
		t.Fatalf("%d handovers in three steps", crossed)
	}
}

// It covers both workers and the NATS server, with 100 handovers at a time.
func BenchmarkHandover(b *testing.B) {
	crowd(b, 100, func(crossed int) bool {
		if crossed == 0 {
			b.ResetTimer()
		}
		return crossed < b.N
	})
}
