package mesh

import (
	"encoding/json"
	"log/slog"
	"testing"

	"github.com/go-gl/mathgl/mgl64"
	"github.com/nats-io/nats.go"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// unplugged returns a worker of a pair whose messages stay in its outbox.
func unplugged(t testing.TB, region int) *Worker {
	world := ecs.NewWorld(20)
	w, err := newWorker(world, &Config{Grid: Grid{Columns: 2, Cells: 1}, Region: region})
	if err != nil {
		t.Fatal(err)
	}
	w.self.boot = uint64(region + 1)
	w.nats = &natsConn{log: slog.New(slog.DiscardHandler), outbox: make(chan nats.Msg, 256), changes: map[string]bool{}}
	w.nats.payload.Store(1 << 20)
	w.handovers = newHandoverRunner(&w.config, w.nats, &bucket{}, newLedger(nil, w.self, regionRecord{}, 0), w.fail)
	t.Cleanup(w.handovers.cancel)
	w.startListening()
	// With no bucket, nothing may be handed over.
	world.AddSystem(intake{w}, w.server, ecs.SystemFunc(func(*ecs.Arche) { w.publish() }))
	if _, err := systems.NewVar[float64](w.system, "fuel", interp.Number, interp.Simulation); err != nil {
		t.Fatal(err)
	}
	return w
}

// sample returns a worker with a ship and a passenger, and their first frames.
func sample(f *testing.F) (w *Worker, frames [][]byte) {
	w = unplugged(f, 0)
	ship, passenger := w.world.NewEntity(w.entities.TransformID, w.entities.VelocityID), w.world.NewEntity(w.entities.TransformID)
	*w.entities.Transform(ship) = components.Transform{Position: mgl64.Vec3{-9, 0, 0}, Scale: mgl64.Vec3{2, 2, 2}}
	check := func(err error) {
		if err != nil {
			f.Fatal(err)
		}
	}
	check(w.system.Board(passenger, ship))
	for _, e := range []ecs.Entity{ship, passenger} {
		_, err := w.Replicate(e, &netsync.Spawn{Kind: "kind", Data: []byte("data")})
		check(err)
	}
	for tick := range 3 {
		w.entities.Transform(ship).Position[1]++
		check(w.system.Store().Variable("fuel").Set(systems.ID(ship), float64(tick), interp.NumberValue(float64(tick))))
		check(w.Emit(ship, "horn", []byte{1}))
		w.world.Step()
	}
	for range len(w.nats.outbox) {
		if e, err := decodeEnvelope((<-w.nats.outbox).Data, topicCell, w.config.Grid); err == nil {
			frames = append(frames, e.body)
		}
	}
	return w, frames
}

// A checksum would turn away nearly all that a fuzzer makes, so the bodies are
// also sent in good envelopes.
func FuzzFrames(f *testing.F) {
	_, frames := sample(f)
	f.Add(frames[0], frames[1], frames[2], false)
	f.Add(frames[0], frames[0], frames[1], true)
	f.Add((&envelope{parts: 2, body: frames[0]}).encode(), []byte{1, 1, 0, 0}, []byte{}, false)
	f.Fuzz(func(t *testing.T, first, second, third []byte, key bool) {
		w := unplugged(t, 1)
		for tick, body := range [][]byte{first, second, third} {
			e := envelope{from: sender{0, 1}, tick: int64(tick), back: 1, parts: 1, body: body}
			if tick == 0 || tick == 1 && key {
				e.back = 0
			}
			for _, data := range [][]byte{e.encode(), body} {
				w.handleMessage(&nats.Msg{Subject: "driftless.cell.0.0", Data: data})
			}
			w.world.Step()
		}
		for range w.timeout + 2*w.beatSteps {
			w.world.Step()
		}
		if len(w.present)+len(w.readers)+len(w.unforwarded) > 0 || w.server.Stats().Entities > 0 {
			t.Fatalf("after a timeout there are still %d ghosts, %d readers and %+v", len(w.present), len(w.readers), w.server.Stats())
		}
	})
}

func FuzzRecords(f *testing.F) {
	w, _ := sample(f)
	value, err := json.Marshal(&record{Epoch: 1, Owner: 1, Members: []member{w.memberOf(w.sources[0]), w.memberOf(w.sources[1])}})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(value)
	f.Fuzz(func(t *testing.T, value []byte) {
		offer, err := decodeRecord(value)
		if err != nil {
			return
		}
		w := unplugged(t, 1)
		w.skipTo(offer.Tick + 1)
		w.handovers.won = []*claim{{offer: offer}}
		w.world.Step()
		told := 0
		for _, event := range w.Events() {
			if event.Type == systems.Granted || event.Type == systems.Faulted {
				told++
			}
		}
		w.world.Step()
		if told != len(offer.Members) {
			t.Fatalf("the game was told of %d members out of %d", told, len(offer.Members))
		}
	})
}
