package wire

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// crowdStream has frames that are long enough for the kernel, in which most updates are plain.
func crowdStream(t testing.TB, seed uint64) *stream {
	s := newStream(t, [...]float64{0, 1e-7, 3}[seed%3], [...]int{0, 8, 16}[seed/3%3])
	var all []*wanderer
	for slot := range uint64(300) {
		all = append(all, newWanderer(seed<<16+slot))
	}
	for tick := range 12 {
		s.send(float64(tick), 0, func() {
			for slot, g := range all {
				g.velocity = g.velocity.Add(g.vector(math.Pow(10, float64(slot%7-5))))
				g.w.Position = g.w.Position.Add(g.velocity)
				g.w.Rotation = g.w.Rotation.Mul(mgl64.QuatRotate(0.1, g.vector(1).Normalize()))
				g.w.Tick = float64(tick) + float64(slot%50/49)/4
				var vars []Setting
				for _, index := range []int{0, 2} {
					if g.IntN(3) == 0 {
						vars = append(vars, Setting{index, Narrow(interp.Number, interp.NumberValue(g.NormFloat64()))})
					}
				}
				switch it := s.item(g.w, uint64(slot%5/4), slot%3 == 0, vars...); {
				case tick == 0:
					s.keyframe(slot, uint64(slot+1), "", nil, it)
				case g.IntN(40) > 0:
					s.update(slot, it)
				}
			}
		})
	}
	return s
}

// readInParts is read, so many bytes at a time.
func (r *reader) readInParts(frame []byte, size int) (lines []byte, parts int, err error) {
	r.lines = nil
	for err = r.Begin(frame, r.visit); r.Unread() > 0; parts++ {
		err = r.Continue(size, r.visit)
	}
	return r.lines, parts, err
}

func TestAMessageInPartsIsReadAsAWholeOne(t *testing.T) {
	for seed := range uint64(18) {
		s, rows, size := crowdStream(t, seed), seed%2 == 0, [...]int{0, 7, 500}[seed%3]
		whole, parted := newReader(t, s.greeting, rows), newReader(t, s.greeting, rows)
		last := len(s.frames) - 1
		s.frames[last] = s.frames[last][:len(s.frames[last])-int(seed)-1]
		for n, frame := range s.frames {
			want, wantErr := whole.read(frame)
			got, parts, err := parted.readInParts(frame, size)
			if (err != nil) != (n == last) || (wantErr != nil) != (n == last) {
				t.Fatalf("seed %d, frame %d: the error is %v in parts, and %v whole", seed, n, err, wantErr)
			}
			if parts < 2 || err == nil && !sameLines(got, want) {
				t.Fatalf("seed %d: frame %d is not read the same in %d parts", seed, n, parts)
			}
		}
	}
}

// sameLines ignores the order, since a pause delivers the rows that wait.
func sameLines(a, b []byte) bool {
	return slices.EqualFunc(slices.SortedFunc(bytes.Lines(a), bytes.Compare), slices.SortedFunc(bytes.Lines(b), bytes.Compare), bytes.Equal)
}
