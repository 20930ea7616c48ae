package netsync_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/receive"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

var rewriteCapture = flag.Bool("rewrite-capture", false, "write testdata/wire/v1-capture.txt, which a released version must still read")

// capturePath holds both directions of one connection of version 1. Each line
// is the millisecond, the direction, the packet's type and its bytes.
const capturePath = "../testdata/wire/v1-capture.txt"

func captureStage(t *testing.T) *rig {
	r := newRig(t, netsync.ServerConfig{Relay: true})
	level := must(systems.NewVar[float64](r.server.Interpolation(), "level", interp.Number, interp.Simulation))
	ship, _ := r.spawn(vec{100}, &netsync.Spawn{ID: 100, Kind: "ship"})
	walker, _ := r.spawn(vec{103}, &netsync.Spawn{ID: 101, Kind: "walker", Data: []byte("red")})
	crate, _ := r.spawn(vec{}, &netsync.Spawn{ID: 102, Kind: "crate"})
	check(r.server.Interpolation().Board(walker, ship))
	r.game = func() {
		tick := min(r.tick(), 20)
		r.transform(ship).Position[1], r.transform(ship).Rotation = tick, interp.ZUp.Yaw(tick/20*math.Pi/2)
		check(level.Set(walker, tick/4))
		if tick == 10 {
			check(r.server.Emit(crate, "sank", []byte("1")))
			check(r.peer(0).Shift(vec{-100}))
			r.RemoveEntity(crate)
		}
	}
	return r
}

func writeCapture(t *testing.T) {
	r := captureStage(t)
	p := r.joinClean()
	var text []byte
	for name, way := range map[string]*pipe{"up": &p.up, "down": &p.down} {
		way.tap = func(packet netsync.Packet) {
			text = fmt.Appendf(text, "%d %s %d %x\n", r.beat*1000/beatsPerSecond, name, packet.Type, packet.Data)
		}
	}
	r.run(700 * ms)
	me, _ := p.client.Player()
	p.transform(me).Position = vec{-93, 8, 9}
	must(p.client.Input([]byte("jump")))
	check(p.client.Emit(me, "wave", nil))
	r.run(800 * ms)
	check(os.WriteFile(capturePath, text, 0o644))
}

// replayCapture calls put with each packet that went one way, and step 60 times
// a second, for two seconds.
func replayCapture(way string, put func(netsync.Packet), step func()) {
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile(capturePath)))), "\n")
	for frame := range 120 {
		for ; len(lines) > 0; lines = lines[1:] {
			var at int
			var direction, data string
			var packet netsync.Packet
			must(fmt.Sscan(lines[0], &at, &direction, &packet.Type, &data))
			if at > frame*1000/60 {
				break
			}
			packet.Data = must(hex.DecodeString(data))
			if direction == way {
				put(packet)
			}
		}
		step()
	}
}

func TestAClientReadsAVersion1Server(t *testing.T) {
	if *rewriteCapture {
		writeCapture(t)
	}
	var now time.Time
	g := newGuest(netsync.ClientConfig{Now: func() time.Time { return now }})
	line, _ := g.client.Connect()
	replayCapture("down", func(p netsync.Packet) { line.Put(p, now) }, func() {
		g.Step()
		now = now.Add(time.Second / 60)
	})
	walker, _ := g.client.Entity(101)
	level, _ := must(systems.FindVar[float64](g.client.Interpolation(), "level")).Get(walker)
	// The ship has turned a quarter, and the origin has moved by 100.
	near(t, "the walker", g.transform(walker).Position, vec{0, 23, 0}, 0.001)
	_, owns := g.client.Player()
	if events := g.listed(systems.Emitted); level != 5 || !owns || g.sees(102) || len(events) != 1 || events[0].Name != "sank" || g.client.Acked() != 2 {
		t.Errorf("the level is %v, after %+v", level, g.events)
	}
}

func TestAServerReadsAVersion1Client(t *testing.T) {
	r := captureStage(t)
	line := must(r.server.Accept(netsync.Hello{}))
	replayCapture("up", func(p netsync.Packet) { line.Put(p, r.now) }, func() { r.run(17 * ms) })
	near(t, "the player", r.transform(r.peer(0).Owned()[0]).Position, vec{7, 8, 9}, 0)
	if len(r.mail) != 3 || string(r.mail[1].Data) != "jump" || r.mail[2].Name != "wave" {
		t.Errorf("the server heard %+v", r.mail)
	}
}

func TestARecordingReplaysToTheVeryFramesThatWereDrawn(t *testing.T) {
	replayWithCrowd(t, 0, func(a, b components.Transform) bool { return a == b })
}

func TestALargeRecordingReplaysToWithinRounding(t *testing.T) {
	replayWithCrowd(t, 700, func(a, b components.Transform) bool {
		return a.Position.Sub(b.Position).Len() < 1e-6 && a.Rotation.Sub(b.Rotation).Len() < 1e-6 && a.Scale == b.Scale
	})
}

// replayWithCrowd records the harbour and some more entities that go round it, and replays that.
func replayWithCrowd(t *testing.T, size int, same func(a, b components.Transform) bool) {
	t.Helper()
	r := newRig(t, netsync.ServerConfig{Relay: true})
	ids, _ := harbour(r)
	var crowd []ecs.Entity
	for range size {
		e, id := r.spawn(vec{}, nil)
		crowd, ids = append(crowd, e), append(ids, id)
	}
	game := r.game
	r.game = func() {
		game()
		for n, e := range crowd {
			angle := r.tick()/50 + float64(n)
			r.transform(e).Position = vec{50 * math.Sin(angle), 50 * math.Cos(angle)}.Add(r.server.Interpolation().Origin())
			r.transform(e).Rotation = interp.ZUp.Yaw(angle)
		}
	}
	var recording bytes.Buffer
	p := r.join(netsync.ClientConfig{Record: &recording}, 40*ms, 90*ms)
	frame := func(w *stage, entity func(uint64) (ecs.Entity, bool)) map[uint64]*components.Transform {
		poses := map[uint64]*components.Transform{}
		for _, id := range ids {
			if e, ok := entity(id); ok {
				poses[id] = nil
				if transform := w.transform(e); transform != nil {
					poses[id] = new(*transform)
				}
			}
		}
		return poses
	}
	alike := func(a, b *components.Transform) bool { return a == b || a != nil && b != nil && same(*a, *b) }
	var drawn []map[uint64]*components.Transform
	p.drawn = func(float64) { drawn = append(drawn, frame(p.stage, p.client.Entity)) }
	r.run(3 * time.Second)
	check(p.client.Interpolation().Shift(vec{77}))
	check(p.client.SetPlayback(netsync.Playback{SendRate: 10}))
	r.run(2 * time.Second)
	p.cut()
	p.connect()
	r.run(3 * time.Second)

	w, system := newStage(60), must(systems.NewInterpolationSystem(nil))
	system.Initialize(w.Arche)
	receiver, frames := receive.New(w.Arche, system, nil), 0
	check(new(wire.Decoder).Text(recording.Bytes(), func(m *wire.Message) error {
		err := receiver.Apply(m)
		if _, ticking := receiver.Clock().Newest(); m.Type == wire.TypeFrame && ticking {
			if got := frame(w, receiver.Entity); !maps.EqualFunc(got, drawn[frames], alike) {
				t.Fatalf("frame %d replays as\n%s\nand was drawn as\n%s", frames, must(json.Marshal(got)), must(json.Marshal(drawn[frames])))
			}
			frames++
		}
		return err
	}))
	if frames != len(drawn) || frames < 400 {
		t.Errorf("%d of %d frames were replayed", frames, len(drawn))
	}
}
