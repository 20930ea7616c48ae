package mesh_test

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

func TestAnEntityBeyondThePrecisionIsHandedOverAndComesBack(t *testing.T) {
	r, west, east := newPair(t)
	e, id := west.place(vec{-5, 0, 0})
	r.run(5)
	west.orbits[e].Center = vec{1e17, 0, 0}
	r.run(5)
	if !east.owns(id) {
		t.Fatalf("the game was told %+v", east.events)
	}
	east.orbits[east.entity(id)].Center = vec{-7, 0, 0}
	r.run(5)
	if !west.owns(id) {
		t.Fatalf("the game was told %+v", west.events)
	}
}

func TestAnEntityArrivesThoughTheGameRemovedItsGhost(t *testing.T) {
	for wait := range 6 {
		r, west, east := newPair(t)
		e, id := west.place(vec{-5, 0, 0})
		r.run(5)
		east.RemoveEntity(east.entity(id))
		r.run(wait)
		west.orbits[e].Center = vec{5, 0, 0}
		r.run(10)
		if !east.owns(id) || !west.sees(id) {
			t.Fatalf("%d steps after the removal, the game was told %+v", wait, east.events)
		}
	}
}

func TestARecordOverTheBucketsLimitStaysWithItsWorker(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: pair, Save: func(ecs.Entity) []byte { return make([]byte, 4000) }}, nil)
	must(must(jetstream.New(r.connect())).CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "driftless", MaxValueSize: 4096}))
	west := r.join(0)
	r.join(1)
	_, id := west.place(vec{5, 0, 0})
	r.until("a fault or a handover", func() bool { return len(west.listed(systems.Faulted, id)) > 0 || !west.owns(id) })
	if faults := west.listed(systems.Faulted, id); len(faults) != 1 || !strings.Contains(faults[0].Err.Error(), "the bucket") || !west.owns(id) {
		t.Fatalf("the game was told %+v", faults)
	}
}

// logged keeps the last line of a log.
type logged struct{ atomic.Value }

func (l *logged) Write(line []byte) (int, error) {
	l.Store(string(line))
	return len(line), nil
}

func TestAFullBucketIsLoggedAndTheHandoverWaitsForRoom(t *testing.T) {
	var log logged
	r := newRig(t, mesh.Config{Grid: pair, Save: func(ecs.Entity) []byte { return make([]byte, 4000) }}, nil)
	r.config.Server.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelError}))
	js := must(jetstream.New(r.connect()))
	must(js.CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "driftless", MaxBytes: 4096}))
	west, east := r.join(0), r.join(1)
	_, id := west.place(vec{5, 0, 0})
	r.until("the complaint", func() bool { return log.Load() != nil })
	if line := fmt.Sprint(log.Load()); !strings.Contains(line, "the bucket refuses") {
		t.Fatalf("the log says %s", line)
	}
	must(js.UpdateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "driftless"}))
	r.until("the handover", func() bool { return len(east.listed(systems.Granted, id)) == 1 })
}

func TestNoEntityIsLostWhileAllJumpAndBoardAtRandom(t *testing.T) {
	const count = 40
	r := newRig(t, mesh.Config{Grid: mesh.Grid{Columns: 3, Size: 40, Cells: 4}}, nil)
	random := rand.New(rand.NewPCG(1, 2))
	for region := range 3 {
		r.join(region)
	}
	var ids []uint64
	for range count {
		_, id := r.nodes[1].place(vec{})
		ids = append(ids, id)
	}
	for range 150 {
		for _, n := range r.nodes {
			for i, id := range ids {
				e := n.entity(id)
				switch roll := random.IntN(40); {
				case !n.sees(id):
				case !n.owns(id) && roll == 0:
					n.RemoveEntity(e)
				case n.owns(id) && roll < 10:
					n.seat(e).Entity, n.orbits[e].Center = ecs.Entity{}, vec{120*random.Float64() - 60, 0, 0}
				case n.owns(id) && roll < 14 && i >= 10 && n.sees(ids[i%10]):
					n.seat(e).Entity, n.orbits[e].Center = n.entity(ids[i%10]), vec{1, 0, 0}
				}
			}
		}
		r.run(1)
	}
	r.run(10)
	owned := 0
	for _, n := range r.nodes {
		owned += n.worker.Stats().Entities
		for _, event := range n.events {
			if event.Type == systems.Faulted {
				t.Errorf("tick %v: entity %d: %v", event.Tick, event.ID, event.Err)
			}
		}
	}
	if owned != count {
		t.Errorf("%d entities are owned, want %d", owned, count)
	}
}
