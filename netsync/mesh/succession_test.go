package mesh_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/replica"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

func (r *rig) bucket() jetstream.KeyValue {
	return must(must(jetstream.New(r.connect())).KeyValue(context.Background(), "driftless"))
}

func newSavingPair(t *testing.T) (r *rig, west, east *node) {
	r = newRig(t, mesh.Config{Grid: pair, SaveEvery: time.Second}, nil)
	return r, r.join(0), r.join(1)
}

// untilSaved steps until a worker has stored a save that was taken after the call.
func (r *rig) untilSaved(n *node) {
	r.run(2)
	for saves := n.worker.Stats().Saves; n.worker.Stats().Saves == saves; {
		r.run(1)
	}
}

func TestASuccessorStartsFromTheLastSave(t *testing.T) {
	r, west, east := newSavingPair(t)
	ship, shipID := west.spawn(orbit{Center: vec{-5, 0, 0}, Radius: 2, Turn: 0.1}, ecs.Entity{}, &netsync.Spawn{Kind: "ship", Data: []byte("oak")})
	_, crewID := west.spawn(orbit{Radius: 1, Turn: 0.2}, ship, nil)
	envoy, envoyID := west.place(vec{5, 0, 0})
	check(west.worker.Pin(envoy, true))
	leaver, leaverID := west.place(vec{-3, 0, 0})
	doomed, doomedID := west.place(vec{-4, 0, 0})
	broken, _ := west.place(vec{-6, 0, 0})
	ecs.Set(west.Arche, broken, components.Velocity{Linear: vec{math.NaN()}})
	r.untilSaved(west)
	steps := west.orbits[ship].Steps

	west.orbits[leaver].Center[0] = 5
	delete(west.orbits, doomed)
	west.RemoveEntity(doomed)
	_, newbornID := west.place(vec{-7, 0, 0})
	r.run(8)
	r.kill(west)
	west = r.join(0)
	r.run(1)

	granted := west.listed(systems.Granted, shipID)
	if !west.worker.Restored() || east.worker.Restored() || len(granted) != 1 || granted[0].Name != "ship" || west.orbits[granted[0].Entity].Steps != steps {
		t.Fatalf("the ship was saved at step %d, and the game was told %+v", steps-1, west.events)
	}
	r.run(2)
	if why := east.worker.Interpolation().Explain(east.entity(shipID)); why.Waypoints[len(why.Waypoints)-2].Marks&interp.Teleport == 0 {
		t.Errorf("its ghost glides to where it is now: %v", why)
	}
	r.run(5)
	if west.seat(west.entity(crewID)).Entity != west.entity(shipID) || !west.owns(envoyID) || !west.owns(doomedID) || !east.sees(doomedID) {
		t.Error("the passenger, the pinned entity or the one that was removed after the save is not as it was")
	}
	if west.owns(leaverID) || !east.owns(leaverID) || west.sees(newbornID) || west.worker.Stats().Entities != 4 {
		t.Errorf("it has one that left or was born after the save, or one that could not be saved: %+v", west.worker.Stats())
	}
	drawnAs(t, east, west, shipID)
}

// The successor has no ghosts yet as it begins.
func TestAPassengerOfAGhostIsRestoredInTheWorld(t *testing.T) {
	r, west, east := newSavingPair(t)
	_, shipID := east.place(vec{5, 0, 0})
	r.run(10)
	crew, crewID := west.spawn(orbit{Center: vec{1, 0, 0}}, west.entity(shipID), nil)
	delete(west.orbits, crew)
	check(west.worker.Pin(crew, true))
	r.untilSaved(west)
	want := transformOf(east.World, east.entity(shipID)).Pose().Place(west.seat(crew).Local).Position
	r.kill(west)
	west = r.join(0)
	r.run(1)
	at, _ := west.at(crewID)
	near(t, "the passenger", at, want, 0.001)
	if seat := west.seat(west.entity(crewID)); seat != nil && !seat.Entity.IsZero() {
		t.Error("it is aboard")
	}
}

func TestAWorkerThatIsClosedLosesNoStep(t *testing.T) {
	r, west, _ := newSavingPair(t)
	e, id := west.place(vec{-3, 0, 0})
	r.run(7)
	steps := west.orbits[e].Steps
	west.Close()
	r.kill(west)

	r.config.SaveEvery = 0
	careless := r.join(0)
	r.run(3)
	if careless.worker.Restored() || careless.owns(id) {
		t.Error("a worker that does not save started from a save")
	}
	r.kill(careless)
	r.config.SaveEvery = time.Second
	west = r.join(0)
	r.run(1)
	if !west.owns(id) || west.orbits[west.entity(id)].Steps != steps+1 {
		t.Errorf("it was closed at step %d, and the game was told %+v", steps, west.events)
	}
	r.untilSaved(west)
	await(t, "the older saves to go", func() bool {
		return len(must(r.bucket().Keys(t.Context()))) == len([]string{"charter", "boots", "region.0", "region.1", "save.0", "save.1"})
	})
}

func TestASaveThatCannotBeReadIsRefused(t *testing.T) {
	r, west, _ := newSavingPair(t)
	r.untilSaved(west)
	r.kill(west)
	for _, key := range must(r.bucket().Keys(t.Context())) {
		if strings.HasPrefix(key, "save.0.") {
			must(r.bucket().PutString(t.Context(), key, "not a save"))
		}
	}
	refused(t, r.config, "delete the bucket's key region.0")
	check(r.bucket().Delete(t.Context(), "region.0"))
	if r.join(0).worker.Restored() {
		t.Error("it has a save")
	}
}

func TestWhatWasOnItsWayWaitsForTheSuccessorAndTheOtherRecordsGo(t *testing.T) {
	r, west, east := newPair(t)
	_, settled := west.place(vec{5, 0, 0})
	r.run(3)
	_, id := west.spawn(orbit{Center: vec{5, 0, 0}, Steps: 41}, ecs.Entity{}, nil)
	r.run(1) // the east has claimed it, and has not stepped since
	if !east.owns(settled) || east.owns(id) || r.records()[id].Boot == 0 {
		t.Fatalf("the records are %+v", r.records())
	}
	r.kill(east)
	east = r.join(1)
	r.run(1)
	if !east.owns(id) || east.orbits[east.entity(id)].Steps != 43 || east.owns(settled) || east.worker.Restored() {
		t.Fatalf("the game was told %+v", east.events)
	}
	await(t, "the dead worker's record to go", func() bool { return len(r.records()) == 1 })
}

func TestAWorkerThatWakesAfterItWasReplacedIsToldAndHandsNothingOver(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: pair, SaveEvery: time.Second}, nil)
	east := r.join(1)
	r.config.Options = []nats.Option{nats.SetCustomDialer(r)}
	old := r.join(0)
	r.config.Options = nil
	e, id := old.place(vec{-3, 0, 0})
	r.untilSaved(old)

	r.loss.Store(100)
	old.orbits[e].Center[0] = 5
	r.step()
	if old.worker.Stats().Departing != 1 {
		t.Fatal("it has not begun a handover")
	}
	r.nodes = r.nodes[:1]
	west := r.join(0)
	r.run(2)
	r.loss.Store(0)
	await(t, "the old worker to notice", func() bool { return old.worker.Err() != nil })
	old.Step()
	if faults := old.listed(systems.Faulted, 0); len(faults) != 1 || !errors.Is(faults[0].Err, mesh.ErrReplaced) || !errors.Is(old.worker.Run(t.Context()), mesh.ErrReplaced) {
		t.Errorf("its game was told %+v", faults)
	}
	r.run(10)
	if !west.owns(id) || east.owns(id) {
		t.Error("the entity is not the successor's alone")
	}
	drawnAs(t, east, west, id)
}

func TestAReplacedWorkersMessagesAreIgnored(t *testing.T) {
	r, west, east := newPair(t)
	conn := r.connect()
	frames := must(conn.SubscribeSync("driftless.cell.>"))
	check(conn.Flush())
	west.place(vec{-5, 5, 0})
	r.run(3)
	r.kill(west)
	r.join(0)
	r.run(3)

	old, faults := must(frames.NextMsg(forever)), len(east.listed(systems.Faulted, 0))
	check(conn.Publish(old.Subject, old.Data))
	check(conn.Flush())
	r.run(3)
	if s := east.worker.Stats(); s.Stale != 1 || len(east.listed(systems.Faulted, 0)) != faults {
		t.Errorf("the neighbour has %+v, and its game was told %+v", s, east.events)
	}
}

func TestASaveDoesNotCountUntilTheBucketHasWhatLeftBeforeIt(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: pair, SaveEvery: time.Hour}, nil)
	west, bucket := r.join(0), r.bucket()
	r.run(2)
	region := func() string { return string(must(bucket.Get(t.Context(), "region.0")).Value()) }
	before, first, second := region(), make(chan struct{}), make(chan struct{})
	west.worker.AwaitInNextSave(first)
	west.worker.AwaitInNextSave(second)
	west.worker.TakeSave()
	await(t, "the save to wait or to end", func() bool {
		select {
		case first <- struct{}{}:
			return true
		default:
			return !west.worker.Busy()
		}
	})
	if now := region(); now != before {
		t.Errorf("the region's record has become %s already", now)
	}
	close(second)
	r.run(1)
	if region() == before {
		t.Errorf("the region's record is still %s", before)
	}
}

func TestMoreLeaveBetweenTwoSavesThanTheRegionsRecordHolds(t *testing.T) {
	const count, limit = 150, 1024
	r := newRig(t, mesh.Config{Grid: pair, SaveEvery: time.Hour, Save: func(ecs.Entity) []byte { return nil }}, nil)
	must(must(jetstream.New(r.connect())).CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "driftless", MaxValueSize: limit}))
	west, east := r.join(0), r.join(1)
	r.run(2)
	for range count {
		west.place(vec{5, 0, 0})
	}
	r.step()
	if left := west.worker.Stats().Revoked; left == 0 || left == count {
		t.Fatalf("%d of %d leave at once, and the record has %d bytes to list them in", left, count, limit)
	}
	r.until("all to arrive", func() bool { return east.worker.Stats().Granted == count })
}

func TestAStartOfYearOneIsRepaired(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: pair}, nil)
	r.kill(r.join(0))
	charter := string(must(r.bucket().Get(t.Context(), "charter")).Value())
	settings, _, _ := strings.Cut(charter, `"start"`)
	must(r.bucket().PutString(t.Context(), "charter", settings+`"start":"0001-01-01T00:00:00Z"}`))
	n := must(join(r.config))
	defer n.Close()
	if n.tick() > forever.Seconds()*tickRate {
		t.Errorf("it starts at tick %v", n.tick())
	}
}

func TestAClockThatWasPutBackWhileNoWorkerRanStartsTheTicksAgain(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: pair}, nil)
	r.kill(r.join(0))
	charter := string(must(r.bucket().Get(t.Context(), "charter")).Value())
	settings, _, _ := strings.Cut(charter, `"start"`)
	must(r.bucket().PutString(t.Context(), "charter", settings+`"start":"`+time.Now().Add(time.Hour).Format(time.RFC3339)+`"}`))
	for region := range 2 {
		r.config.Region = region
		n := must(join(r.config))
		defer n.Close()
		if n.tick() < 0 || n.tick() > forever.Seconds()*tickRate {
			t.Errorf("the worker of region %d starts at tick %v", region, n.tick())
		}
	}
}

func TestALastSaveBeforeAnEntitysFirstSendKeepsItsMoveRate(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: pair, SaveEvery: time.Hour}, nil)
	west := r.join(0)
	r.run(2)
	_, id := west.spawn(orbit{Center: vec{-20, 0, 0}}, ecs.Entity{}, &netsync.Spawn{MoveRate: 5})
	west.Close()
	r.kill(west)
	successor := r.join(0)
	r.run(1)
	replicas := replica.Of(successor.worker.Server())
	if rate := replicas.MoveRate(replicas.Find(successor.entity(id))); !successor.owns(id) || rate != 5 {
		t.Errorf("the successor has the entity: %v, with a move rate of %v", successor.owns(id), rate)
	}
}

func TestClosingAWorldEndsAWorkerThatWasNeverScheduled(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: pair}, nil)
	world := ecs.NewWorld(tickRate)
	worker := must(mesh.Join(t.Context(), world, &r.config))
	world.Close()
	await(t, "the connection to close", func() bool { return !worker.Stats().Connected })
}

func BenchmarkSave(b *testing.B) {
	const count = 10_000
	r := newRig(b, mesh.Config{Grid: pair, SaveEvery: time.Hour}, nil)
	west := r.join(0)
	for range count {
		west.place(vec{-20, 0, 0})
	}
	for r.run(3); b.Loop(); {
		west.worker.TakeSave()
		b.StopTimer()
		r.run(1)
		b.StartTimer()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/entity")
}
