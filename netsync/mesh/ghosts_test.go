package mesh_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

// lag is how many ticks behind ghosts are drawn.
const lag = 2

// drawnAs checks a ghost against the orbit that its owner has after the same step.
func drawnAs(t *testing.T, viewer, owner *node, id uint64) {
	t.Helper()
	at, _ := viewer.at(id)
	near(t, fmt.Sprint("the ghost at tick ", viewer.tick()), at, owner.orbits[owner.entity(id)].after(-lag).Position, 0.001)
}

func TestAGhostHasItsOwnersPathValuesEventsAndLifetime(t *testing.T) {
	r, west, east := newPair(t)
	check(west.worker.Interpolation().Shift(vec{5e6, 0, 0}))
	must(systems.NewVar[bool](west.worker.Interpolation(), "only here", interp.Step, interp.Simulation))
	mine := must(systems.NewVar[float64](west.worker.Interpolation(), "fuel", interp.Number, interp.Simulation))
	theirs := must(systems.NewVar[float64](east.worker.Interpolation(), "fuel", interp.Number, interp.Simulation))
	// It passes from cell to cell as it goes.
	e, id := west.spawn(orbit{Center: vec{-5, 0, 0}, Radius: 4, Turn: 0.2}, ecs.Entity{}, &netsync.Spawn{Kind: "drone", Data: []byte{0}})
	_, far := west.place(vec{-25, 0, 0})
	born := float64(r.tick)
	fuel := func(tick float64) float64 { return 100 - max(tick-born-20, 0) }
	west.game = func() { check(mine.Set(e, fuel(west.tick()))) }
	r.run(lag)
	if east.sees(id) {
		t.Fatal("the ghost came before its tick")
	}
	for range 40 {
		r.run(1)
		drawnAs(t, east, west, id)
		if got, _ := theirs.Get(east.entity(id)); got != fuel(east.tick()-1-lag) {
			t.Fatalf("fuel is %v at tick %v", got, east.tick()-born)
		}
	}

	check(west.worker.Emit(e, "boom", []byte("loud")))
	west.game = nil
	delete(west.orbits, e)
	west.RemoveEntity(e)
	died := float64(r.tick)
	r.run(lag + 2) // the despawn waits a step for the event
	var story string
	for _, event := range east.events {
		story += fmt.Sprintf("%v %s %q %v; ", event.Type, event.Name, event.Data, event.Tick-born)
	}
	want := fmt.Sprintf(`spawned drone "\x00" 0; emitted boom "loud" %v; despawned  "" %[1]v; `, died-born)
	if story != want || east.sees(far) || east.worker.Stats().Malformed != 0 {
		t.Fatalf("the neighbour was told: %s\nwant: %s", story, want)
	}
}

func TestAClientGetsTheValuesAndEventsOfGhosts(t *testing.T) {
	var now atomic.Int64
	r := newRig(t, mesh.Config{Grid: pair, Server: netsync.ServerConfig{Now: virtual(&now), Spread: interp.Off}}, nil)
	west, east := r.join(0), r.join(1)
	o := observe(east, &now)
	var ages [3]*systems.Var[float64]
	for i, s := range []*systems.InterpolationSystem{west.worker.Interpolation(), east.worker.Interpolation(), o.client.Interpolation()} {
		ages[i] = must(systems.NewVar[float64](s, "age", interp.Number, interp.Simulation))
	}
	_, id := west.spawn(orbit{Radius: 5, Angle: math.Pi, Turn: 0.1}, ecs.Entity{}, nil)
	for i, n := range r.nodes {
		n.game = func() {
			if e := n.entity(id); n.owns(id) {
				check(ages[i].Set(e, n.tick()-firstTick))
				check(n.worker.Emit(e, "tick", fmt.Append(nil, n.tick()-firstTick)))
			}
		}
	}
	next := 0
	o.drawn = func(tick float64) {
		for _, event := range o.client.Events() {
			if event.Type == systems.Emitted {
				if string(event.Data) != fmt.Sprint(next) || event.Tick-firstTick-float64(next) > 1 {
					t.Fatalf("got event %s for tick %v, want event %d", event.Data, event.Tick-firstTick, next)
				}
				next++
			}
		}
		e, _ := o.client.Entity(id)
		if age, _ := ages[2].Get(e); tick > firstTick+5 && math.Abs(age-(tick-firstTick)) > 1e-3 {
			t.Fatalf("age is %v at tick %v", age, tick-firstTick)
		}
	}
	for range 70 {
		r.run(1)
		o.draw()
	}
	if next < 60 || east.worker.Stats().Granted != 1 || east.worker.Stats().Revoked != 1 {
		t.Fatalf("%d events, with %+v", next, east.worker.Stats())
	}
}

func TestAGhostLeavesAndComesBackIntoReach(t *testing.T) {
	r, west, east := newPair(t)
	_, id := west.spawn(orbit{Center: vec{-10, 5, 0}, Radius: 4, Turn: 2 * math.Pi / 30}, ecs.Entity{}, nil)
	for range 90 {
		r.run(1)
		if east.sees(id) {
			drawnAs(t, east, west, id)
		}
	}
	if came, went := len(east.listed(systems.Spawned, id)), len(east.listed(systems.Despawned, id)); came != 4 || went != 3 {
		t.Fatalf("in three laps it came %d times and went %d", came, went)
	}
}

func TestALateJoinerGetsAKeyframeAndNoOldEvents(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: pair}, nil)
	west := r.join(0)
	e, resting := west.place(vec{-2, 15, 0})
	transformOf(west.World, e).Scale = vec{7, 7, 7}
	_, moving := west.spawn(orbit{Center: vec{-5, -5, 0}, Radius: 2, Turn: 0.1}, ecs.Entity{}, nil)
	r.run(30)
	check(west.worker.Emit(e, "early", nil))
	r.run(1)
	east := r.join(1)
	r.run(12)
	drawnAs(t, east, west, moving)
	drawnAs(t, east, west, resting)
	if scale := transformOf(east.World, east.entity(resting)).Scale; scale[0] != 7 || len(east.listed(systems.Emitted, resting)) > 0 {
		t.Fatalf("the scale is %v, and the events %+v", scale, east.events)
	}
}

func TestAGapLosesNoEventOrDespawn(t *testing.T) {
	r, west, east := newPair(t)
	e, id := west.spawn(orbit{Center: vec{-5, 5, 0}, Radius: 2, Turn: 0.1}, ecs.Entity{}, nil)
	doomed, doomedID := west.place(vec{-5, -5, 0})
	check(west.worker.Emit(e, "before", nil))
	r.run(10)
	r.step()
	r.loss.Store(100)
	check(west.worker.Emit(e, "during", nil))
	delete(west.orbits, doomed)
	west.RemoveEntity(doomed)
	r.run(6)
	r.loss.Store(0)
	r.run(2 * tickRate) // for the correction to end, too
	drawnAs(t, east, west, id)
	signals := east.listed(systems.Emitted, id)
	if len(signals) != 2 || signals[1].Name != "during" || len(east.listed(systems.Spawned, id)) != 1 || east.sees(doomedID) {
		t.Fatalf("the neighbour was told %+v", east.events)
	}
	if s := east.worker.Stats(); s.Gaps != 2 || s.Malformed != 0 {
		t.Fatalf("want a gap in each of two cells, got %+v", s)
	}
}

func TestAnOldOwnersLateFrameIsDropped(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: mesh.Grid{Columns: 3, Size: 40, Cells: 4}, Reach: 80}, nil)
	west, middle := r.join(0), r.join(1)
	conn := r.connect()
	frames := must(conn.SubscribeSync("driftless.cell.>"))
	check(conn.Flush())
	e, id := west.place(vec{-22, 5, 0})
	r.run(3)
	west.orbits[e].Center = vec{-15, 5, 0}
	r.run(2 * tickRate)

	// A worker that has only heard the new owner is sent the old one's keyframe.
	east := r.join(2)
	r.run(12)
	old := must(frames.NextMsg(forever))
	check(conn.Publish(old.Subject, old.Data))
	check(conn.Flush())
	r.run(5)
	drawnAs(t, east, middle, id)
	if s := east.worker.Stats(); s.Stale != 1 {
		t.Fatalf("want one stale waypoint, got %+v", s)
	}
}

func TestALateKeyframeDoesNotReviveWhatWasRemoved(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: pair}, nil)
	west, conn := r.join(0), r.connect()
	frames := must(conn.SubscribeSync("driftless.cell.>"))
	check(conn.Flush())
	e, id := west.place(vec{-5, 5, 0})
	r.run(3)
	west.orbits[e].Center = vec{-5, -5, 0}
	r.run(2 * tickRate)

	// A worker that has seen it only in its second cell is sent the keyframe of its first.
	east := r.join(1)
	r.run(12)
	delete(west.orbits, e)
	west.RemoveEntity(e)
	r.run(5)
	old := must(frames.NextMsg(forever))
	check(conn.Publish(old.Subject, old.Data))
	check(conn.Flush())
	r.run(5)
	if s := east.worker.Stats(); s.Stale != 1 || s.Ghosts != 0 || len(east.listed(systems.Spawned, id)) != 1 {
		t.Errorf("the neighbour has %+v, and its game was told %+v", s, east.events)
	}
}

func TestAFrameOverThePayloadLimitComesInParts(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: pair}, &server.Options{MaxPayload: 1024})
	west, east := r.join(0), r.join(1)
	data := bytes.Repeat([]byte("large"), 1000)
	_, id := west.spawn(orbit{Center: vec{-5, 5, 0}}, ecs.Entity{}, &netsync.Spawn{Data: data})
	for i := range 1000 {
		west.spawn(orbit{Center: vec{-5, 5, 0}, Radius: 3, Angle: float64(i), Turn: 0.3}, ecs.Entity{}, nil)
	}
	r.run(6)
	for e := range west.orbits {
		drawnAs(t, east, west, west.id(e))
	}
	if !bytes.Equal(east.listed(systems.Spawned, id)[0].Data, data) || west.worker.Stats().Unsent != 0 {
		t.Fatalf("the payload was changed, or refused: %+v", west.worker.Stats())
	}
}

func TestMalformedAndForeignMessagesAreCountedAndDropped(t *testing.T) {
	r, west, east := newPair(t)
	conn := r.connect()
	frames := must(conn.SubscribeSync("driftless.cell.3.2"))
	check(conn.Flush())
	_, id := west.spawn(orbit{Center: vec{-5, 5, 0}, Radius: 2, Turn: 0.1}, ecs.Entity{}, nil)
	r.run(5)
	good := must(frames.NextMsg(forever)).Data
	flipped := bytes.Clone(good)
	flipped[len(flipped)/2] ^= 4

	sent := uint64(0)
	for _, subject := range []string{"cell.3.2", "beat.0", "key.1", "offer.1"} {
		bad := [][]byte{nil, []byte(`{"hello":"world"}`), good[:len(good)-1], flipped}
		if subject != "cell.3.2" {
			bad = append(bad, good)
		}
		for _, data := range bad {
			check(conn.Publish("driftless."+subject, data))
			sent++
		}
	}
	check(conn.Flush())
	r.until("all to be counted", func() bool { return east.worker.Stats().Malformed >= sent })
	r.run(3)
	drawnAs(t, east, west, id)
	if s := east.worker.Stats(); s.Malformed != sent || s.Gaps != 0 {
		t.Fatalf("after %d bad messages: %+v", sent, s)
	}
}

func TestTrafficGrowsWithTheBorderAndNotWithTheWorld(t *testing.T) {
	const cells, steps = 3, 30
	// The worker watched has the region at 1, 1. Only its border differs.
	traffic := func(side int) float64 {
		grid := mesh.Grid{Columns: side, Rows: side, Size: 60, Cells: cells}
		r, random := newRig(t, mesh.Config{Grid: grid, Server: netsync.ServerConfig{History: interp.Off}}, nil), rand.New(rand.NewPCG(1, uint64(side)))
		for region := range side * side {
			n := r.join(region)
			for i := range 2 * cells * cells {
				at := vec{float64(i%cells)*20 - 20, float64(i/cells%cells)*20 - 20, 0}.Add(grid.Center(region, interp.ZUp))
				n.spawn(orbit{Center: at, Radius: 1 + 8*random.Float64(), Angle: 7 * random.Float64(), Turn: 0.02}, ecs.Entity{}, nil)
			}
		}
		r.run(6)
		watched := r.nodes[side+1].worker
		before := watched.Stats().BytesReceived
		r.run(steps)
		for len(r.nodes) > 0 {
			r.kill(r.nodes[0])
		}
		rate := float64(watched.Stats().BytesReceived-before) * tickRate / steps
		t.Logf("%d workers: %.0f bytes a second for %d ghosts", side*side, rate, watched.Stats().Ghosts)
		return rate
	}
	four, nine, sixteen := traffic(2), traffic(3), traffic(4)
	const corner, inner = 2*cells + 1, 4*cells + 4 // cells along the border
	if ratio := (sixteen / inner) / (four / corner); math.Abs(ratio-1) > 0.15 {
		t.Errorf("from 4 to 16 workers, the traffic for a cell of border changed %.2f times", ratio)
	}
	if ratio := sixteen / nine; math.Abs(ratio-1) > 0.15 {
		t.Errorf("from 9 to 16 workers, with the same border, the traffic changed %.2f times", ratio)
	}
}

// Other workers get what clients get, so a ghost's values follow the same rules.
func TestAGhostKeepsAnAnimationsOwnTicks(t *testing.T) {
	r, west, east := newPair(t)
	mine := must(systems.NewVar[float64](west.worker.Interpolation(), "stride", interp.Number, interp.Animation))
	theirs := must(systems.NewVar[float64](east.worker.Interpolation(), "stride", interp.Number, interp.Animation))
	e, id := west.place(vec{-5, 0, 0})
	born := float64(r.tick)
	west.game = func() {
		if age := west.tick() - born; int(age)%2 == 0 {
			check(mine.Set(e, age))
		}
	}
	r.run(6)
	for range 10 {
		r.run(1)
		if got, _ := theirs.Get(east.entity(id)); got != east.tick()-1-lag-born {
			t.Fatalf("a value that is set at every other tick is %v at tick %v", got, east.tick()-1-lag-born)
		}
	}
}

func TestAPassengerOfAContainerThatOnlyClientsKnowIsAGhostInTheWorld(t *testing.T) {
	r, west, east := newPair(t)
	raft := west.NewEntity()
	ecs.Set(west.Arche, raft, components.At(vec{-5, 2, 0}))
	must(west.worker.Server().Replicate(raft, nil))
	e, id := west.spawn(orbit{Radius: 1, Turn: 0.2}, raft, nil)
	r.run(lag)
	for range 10 {
		r.run(1)
		at, _ := east.at(id)
		near(t, "the ghost", at, west.orbits[e].after(-lag).Position.Add(vec{-5, 2, 0}), 0.001)
	}
	west.seat(e).Entity, west.orbits[e].Center = ecs.Entity{}, vec{-5, 2, 0}
	r.run(lag)
	for range 10 {
		r.run(1)
		drawnAs(t, east, west, id)
	}
}

func TestSuchAPassengerMovesRestsAndJumpsWithItsContainer(t *testing.T) {
	r, west, east := newPair(t)
	raft := west.NewEntity()
	ecs.Set(west.Arche, raft, components.At(vec{-5, 0, 0}))
	must(west.worker.Server().Replicate(raft, nil))
	e, id := west.spawn(orbit{Center: vec{1, 0, 0}}, raft, nil)
	transformOf(west.World, e).Scale = vec{2, 2, 2}
	ghost := func() interp.Explanation { return east.worker.Interpolation().Explain(east.entity(id)) }
	marks := func() interp.Marks { return ghost().Waypoints[len(ghost().Waypoints)-1].Marks }
	r.run(10)
	if ghost().State != interp.Resting || transformOf(east.World, east.entity(id)).Scale != (vec{2, 2, 2}) {
		t.Fatalf("it does not rest at its size: %v", ghost())
	}
	updates := east.worker.Stats().Updates
	r.run(10)
	if east.worker.Stats().Updates != updates {
		t.Error("it is sent while it rests")
	}

	west.game = func() { transformOf(west.World, raft).Position[1] += 0.1 }
	r.run(10)
	at, _ := east.at(id)
	near(t, "the ghost", at, vec{-4, 0.1 * (10 - lag), 0}, 0.001)

	west.game = nil
	transformOf(west.World, raft).Position[1] = -3
	check(west.worker.Server().Teleport(raft))
	r.run(2)
	if marks()&interp.Teleport == 0 {
		t.Errorf("it does not jump: %v", ghost())
	}
	r.run(5)
	at, _ = east.at(id)
	near(t, "the ghost", at, vec{-4, -3, 0}, 0.001)
	if ghost().State != interp.Resting {
		t.Errorf("it does not rest again: %v", ghost())
	}
}
