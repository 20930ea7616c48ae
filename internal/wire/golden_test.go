package wire

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

var rewriteVectors = flag.Bool("rewrite-vectors", false, "write testdata/wire/vectors.json from the encoder")

const vectorsPath = "../../testdata/wire/vectors.json"

// vector is one connection. Clients in other languages read the same file.
type vector struct {
	Name     string          `json:"name"`
	Greeting string          `json:"greeting"`
	Messages []vectorMessage `json:"messages"`
}

type vectorMessage struct {
	Hex     string            `json:"hex"`
	Lines   []json.RawMessage `json:"lines,omitempty"`
	Refused bool              `json:"refused,omitempty"`
}

func (s *stream) vector(name string) vector {
	v := vector{Name: name, Greeting: string(s.greeting)}
	for i, frame := range s.frames {
		m := vectorMessage{Hex: hex.EncodeToString(frame)}
		for line := range bytes.Lines(s.want[i]) {
			m.Lines = append(m.Lines, bytes.TrimSpace(line))
		}
		v.Messages = append(v.Messages, m)
	}
	return v
}

func goodVectors(t testing.TB) []vector {
	walk := newStream(t, 0, 0)
	walk.send(0, 0, func() { walk.keyframe(0, 1, "", nil, walk.at(0, 0.001, 0, 0)) })
	walk.send(1, 0, func() { walk.update(0, walk.at(1, 0.003, 0, 0)) })
	walk.send(2, 0, func() { walk.update(0, walk.at(2, 0.005, 0, 0)) })

	life := newStream(t, 0.01, 8)
	life.send(100, 0, func() {
		life.keyframe(0, 7, "ship", []byte(`{"flag":"red"}`), life.at(98, 1, 2, 3), life.at(99, 2, 2, 3), life.at(100, 3, 2, 3))
		life.keyframe(5, 1<<53-1, "båt", []byte{0, 255}, life.at(100, -5e11, 5e11, 0))
		life.message(Message{Type: TypeEvent, ID: 7, Tick: 99.5, Name: "horn", Data: []byte("3")})
	})
	life.send(101, 2, func() {
		life.update(5, life.at(100.25, -5e11, 5e11, 1), life.at(101.5, -5e11, 5e11, 6))
		life.message(Message{Type: TypeEvent, Tick: 101, Name: "dawn"})
		life.message(Message{Type: TypeDespawn, ID: 7, Tick: 101})
		life.message(Message{Type: TypeShift, Delta: mgl64.Vec3{-1000, 0, 0}})
		life.message(Message{Type: TypeDisown, ID: 9, Tick: 101})
		life.message(Message{Type: TypePlayback, Playback: &Playback{SendRate: 10}})
	})

	vars := newStream(t, 0, 0)
	vars.send(1, 0, func() {
		vars.keyframe(0, 2, "", nil, onlyVars(0.5, Setting{0, interp.NumberValue(1.5)},
			Setting{1, interp.VectorValue(mgl64.Vec3{1, -2, 0.25})}, Setting{3, interp.TextValue("run")}))
	})
	for i, value := range []interp.Value{{}, interp.BoolValue(false), interp.BoolValue(true), interp.NumberValue(-1 << 40), interp.NumberValue(0.1)} {
		vars.send(float64(2+i), 0, func() { vars.update(0, onlyVars(float64(2+i), Setting{3, value})) })
	}

	up := newStream(t, 0, 0)
	up.send(40.5, 0, func() {
		up.message(Message{Type: TypeOwn, ID: 1, Seq: 2})
		up.message(Message{Type: TypeInput, Seq: 1, Tick: 1200.25, Data: []byte{1, 2}})
		up.message(Message{Type: TypeEvent, ID: 1, Seq: 2, Tick: 1200.25, Name: "wave"})
		pose := interp.Waypoint{Tick: 40.5, Position: mgl64.Vec3{1, 2, 3}, Rotation: interp.ZUp.Yaw(2), Marks: interp.Rest}
		up.keyframe(0, 1, "", nil, up.item(pose, 7, false, Setting{0, interp.NumberValue(0)}))
	})
	return []vector{
		walk.vector("a walk"), life.vector("lifetimes and events"), vars.vector("variables"),
		up.vector("from a client"), randomStream(t, 1, 120).vector("random"),
	}
}

func badVectors(t testing.TB) (list []vector) {
	bad := func(name string, write func(w *bitWriter)) {
		var w bitWriter
		w.int(0)
		w.uint(0)
		write(&w)
		list = append(list, vector{name, string(newStream(t, 0, 0).greeting), []vectorMessage{{Hex: hex.EncodeToString(w.align()), Refused: true}}})
	}
	numbers := func(name string, all ...uint64) {
		bad(name, func(w *bitWriter) {
			for _, n := range all {
				w.uint(n)
			}
		})
	}
	numbers("no end")
	numbers("an unknown record", 99, opEnd)
	numbers("bytes after the end", opEnd, 0, 0, 0, 0, 0, 0, 0, 0, 0)
	numbers("an update with no keyframe", opUpdate, 0, 0, 0, 0, 0, 0, 0, opEnd)
	numbers("a slot out of range", opKeyframe, MaxSlots, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, opEnd)
	numbers("the id 0", opKeyframe, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, opEnd)
	numbers("unknown flags", opKeyframe, 0, 1, 0, 0, flagLimit, 0, 0, 0, 0, 0, 0, opEnd)
	numbers("a position out of range", opKeyframe, 0, 1, 0, 0, 0, 1<<50, 0, 0, 0, 0, 0, opEnd)
	numbers("an undeclared variable", opKeyframe, 0, 1, 0, 0, flagNoPose|flagVars, 4, 15, opEnd)
	numbers("a number above 2^53", opDespawn, 1<<54, 0, opEnd)
	numbers("a payload longer than the message", opEvent, 0, 0, 0, 0, 100, opEnd)
	return list
}

func loadVectors(t testing.TB) (list []vector) {
	file, err := os.ReadFile(vectorsPath)
	if err == nil {
		err = json.Unmarshal(file, &list)
	}
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestTheEncoderWritesTheGoldenBytes(t *testing.T) {
	made := slices.Concat(goodVectors(t), badVectors(t), partVectors(t))
	if *rewriteVectors {
		text, _ := json.Marshal(made)
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte(`{"hex"`), []byte("\n  {\"hex\"")), []byte(`{"name"`), []byte("\n{\"name\""))
		if err := os.WriteFile(vectorsPath, append(text, '\n'), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	golden := loadVectors(t)
	if len(golden) != len(made) {
		t.Fatalf("the file has %d vectors, and the encoder made %d", len(golden), len(made))
	}
	for i, v := range golden {
		if len(v.Messages) != len(made[i].Messages) {
			t.Fatalf("%s: the file has %d messages, and the encoder made %d", v.Name, len(v.Messages), len(made[i].Messages))
		}
		for j, m := range v.Messages {
			// The random waypoints pass through sines, whose last bit depends on the CPU.
			if got := made[i].Messages[j].Hex; got != m.Hex && v.Name != "random" {
				t.Errorf("%s, message %d: wrote %s, want %s", v.Name, j, got, m.Hex)
			}
		}
	}
}

func TestTheDecoderReadsTheGoldenBytes(t *testing.T) {
	for _, v := range loadVectors(t) {
		r := newReader(t, []byte(v.Greeting), false)
		for i, m := range v.Messages {
			frame, _ := hex.DecodeString(m.Hex)
			got, err := r.read(frame)
			var want []byte
			for _, line := range m.Lines {
				want = append(append(want, line...), '\n')
			}
			if (err != nil) != m.Refused || !m.Refused && !bytes.Equal(got, want) {
				t.Fatalf("%s, message %d: error %v, lines\n%swant\n%s", v.Name, i, err, got, want)
			}
		}
	}
}

// These are the bytes that docs/protocol.md works out bit by bit.
func TestTheWorkedExample(t *testing.T) {
	for i, want := range []string{"c958105bfa", "00403cbf40", "00403e7d00"} {
		if got := goodVectors(t)[0].Messages[i].Hex; got != want {
			t.Errorf("message %d is %s, want %s", i, got, want)
		}
	}
}
