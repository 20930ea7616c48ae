package wire

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

func TestAKeyframePutsAReaderInStepAtAnyMoment(t *testing.T) {
	for seed := range uint64(20) {
		s := randomStream(t, seed, 300)
		r := newReader(t, s.greeting, seed%2 == 0)
		for i, frame := range s.frames {
			if got, err := r.read(frame); err != nil || !slices.EqualFunc(sorted(got), sorted(s.want[i]), bytes.Equal) {
				t.Fatalf("seed %d, frame %d: error %v, lines\n%swant\n%s", seed, i, err, got, s.want[i])
			}
		}
	}
}

func ignore(*Message) error { return nil }

// sorted allows for rows, which come after the other entities' messages.
func sorted(lines []byte) [][]byte { return slices.SortedFunc(bytes.Lines(lines), bytes.Compare) }

func TestAPoseComesBackWithinThePrecision(t *testing.T) {
	s, g := newStream(t, 0, 0), newWanderer(1)
	for i := range 5000 {
		fine := i%2 == 0
		w := interp.Waypoint{Position: g.vector(1e7), Rotation: mgl64.Quat{W: g.NormFloat64(), V: g.vector(1)}}
		it := s.item(w, 0, fine)
		var m Message
		s.precision.Restore(&it.Point, &m)
		// Each of three parts is off by half a step, the fourth by three times
		// that at worst, and the angle is twice the length of the difference.
		bound := 2 * math.Sqrt(12) * 0.5 / (1023 * math.Sqrt2)
		if fine {
			bound /= 256
		}
		angle := 2 * math.Asin(m.Pose.Rotation.Mul(w.Rotation.Normalize().Conjugate()).V.Len())
		if off := m.Pose.Position.Sub(w.Position).Len(); off > 0.00087 || angle > bound {
			t.Fatalf("%v came back off by %v and %v rad", w, off, angle)
		}
	}
}

func TestWhatTheWireCannotHoldIsRefusedByName(t *testing.T) {
	precision, _ := NewPrecision(0, 0)
	for want, w := range map[string]interp.Waypoint{
		"position": {Position: mgl64.Vec3{7.1e10}, Rotation: mgl64.QuatIdent()},
		"tick":     {Tick: 1 << 41, Rotation: mgl64.QuatIdent()},
		"velocity": {Velocity: mgl64.Vec3{math.NaN()}, Rotation: mgl64.QuatIdent()},
		"rotation": {},
	} {
		if _, err := precision.Quantise(&w, 0, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a bad %s gave %v", want, err)
		}
	}
}

func TestEveryCutOfAMessageIsRefused(t *testing.T) {
	for _, v := range goodVectors(t) {
		frame, _ := hex.DecodeString(v.Messages[0].Hex)
		for n := range len(frame) {
			if _, err := newReader(t, []byte(v.Greeting), true).read(frame[:n]); err == nil {
				t.Errorf("%s: the first %d of %d bytes were accepted", v.Name, n, len(frame))
			}
		}
	}
}

// FuzzBinary holds that whatever the decoder lets through is also a valid line,
// so a recording of it can be replayed.
func FuzzBinary(f *testing.F) {
	vectors := loadVectors(f)
	for _, v := range vectors {
		first, _ := hex.DecodeString(v.Messages[0].Hex)
		second, _ := hex.DecodeString(v.Messages[min(1, len(v.Messages)-1)].Hex)
		f.Add(first, second, false)
		f.Add(first, second, true)
	}
	f.Fuzz(func(t *testing.T, first, second []byte, fromPeer bool) {
		r := newReader(t, []byte(vectors[0].Greeting), true)
		r.fromPeer, r.Slots = fromPeer, 64
		for _, frame := range [][]byte{first, second} {
			lines, err := r.read(frame)
			var again Decoder
			if bad := again.Text(lines, ignore); bad != nil {
				t.Fatalf("%v in\n%s", bad, lines)
			}
			if err != nil {
				return
			}
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	const entities, frames = 10_000, 50
	s := newStream(b, 0, 0)
	g := newWanderer(1)
	for tick := range frames {
		s.send(float64(tick), 0, func() {
			for i := range entities {
				u := float64(tick + i)
				it := s.item(interp.Waypoint{Tick: float64(tick), Position: g.vector(0.003).Add(mgl64.Vec3{u, u / 2}), Rotation: interp.ZUp.Yaw(u / 100)}, 0, false)
				if tick == 0 {
					s.keyframe(i, uint64(i+1), "", nil, it)
				} else {
					s.frame.Update(i, &s.updates, s.updates.Add(s.tracks[i], []Item{it}))
				}
			}
		})
	}
	r := newReader(b, s.greeting, false)
	r.Rows = func(*Snapshot) error { return nil }
	b.ReportAllocs()
	for b.Loop() {
		r.tick = 0
		for _, frame := range s.frames {
			if err := r.Binary(frame, ignore); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*entities*frames), "ns/update")
}

// FuzzRows holds the fast reader of plain updates equal to the plain one.
func FuzzRows(f *testing.F) {
	const entities = rowsAtOnce + 40
	crowd := func(t testing.TB, seed uint64, frames int) *stream {
		s, all := newStream(t, 0, 0), make([]*wanderer, entities)
		for tick := range frames {
			s.send(float64(tick), 0, func() {
				for i := range all {
					if tick > 0 {
						s.update(i, all[i].next(s, float64(tick)))
						continue
					}
					all[i] = newWanderer(seed + uint64(i))
					s.keyframe(i, uint64(i+1), "", nil, all[i].next(s, 0))
				}
			})
		}
		return s
	}
	s := crowd(f, 1, 6)
	for _, last := range [][]byte{s.frames[5], s.frames[4], append(s.frames[5][:3:3], bytes.Repeat([]byte{0xff, 0xb7}, 200)...)} {
		f.Add(last)
	}
	f.Fuzz(func(t *testing.T, last []byte) {
		fast, plain := newReader(t, s.greeting, true), newReader(t, s.greeting, false)
		for _, frame := range s.frames[:5] {
			if err := errors.Join(fast.Binary(frame, ignore), plain.Binary(frame, ignore)); err != nil {
				t.Fatal(err)
			}
		}
		got, fastErr := fast.read(last)
		want, plainErr := plain.read(last)
		if (fastErr == nil) != (plainErr == nil) || fastErr == nil && !slices.EqualFunc(sorted(got), sorted(want), bytes.Equal) {
			t.Fatalf("in rows: %v\n%s\none by one: %v\n%s", fastErr, got, plainErr, want)
		}
	})
}
