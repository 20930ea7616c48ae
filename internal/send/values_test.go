package send

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// Each line is a send, from tick 0: the value that it finds, with the tick at which
// that was set unless it goes with the pose, and what a client at the full rate and
// one at half of it hear.
func TestValueTranscripts(t *testing.T) {
	for _, c := range []struct {
		name       string
		variable   wire.Declaration
		transcript string
	}{
		{"a number that has stood is repeated where it starts to change", wire.Declaration{Kind: interp.Number}, `
			1 | 1@0 v=1          | 1@0 v=1
			1 |                  |
			1 |                  |
			2 | 1@2 v=1, 1@3 v=2 |
			3 | 1@4 v=3          | 1@2 v=1, 1@4 v=3
			4 | 1@5 v=4          |
			4 |                  | 1@6 v=4`},
		{"and so is one that was not read meanwhile", wire.Declaration{Kind: interp.Number}, `
			1 | 1@0 v=1          | 1@0 v=1
			- |                  |
			- |                  |
			2 | 1@2 v=1, 1@3 v=2 |`},
		{"a step is never repeated", wire.Declaration{Kind: interp.Step}, `
			1 | 1@0 v=1 | 1@0 v=1
			1 |         |
			1 |         |
			1 |         |
			2 | 1@4 v=2 | 1@4 v=2`},
		{"an animation keeps its own ticks", wire.Declaration{Kind: interp.Number, Latch: interp.Animation}, `
			1 at 0   | 1@0 v=1            | 1@0 v=1
			1 at 1   |                    |
			1 at 1   |                    |
			2 at 2.5 | 1@1 v=1, 1@2.5 v=2 |
			2 at 2.5 |                    | 1@1 v=1, 1@2.5 v=2
			3 at 5   | 1@5 v=3            |
			3 at 5   |                    | 1@5 v=3`},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.variable.Name = "v"
			r := newRig(c.variable)
			i := r.spawn(1)
			full, half := r.join(1, i), r.join(2, i)
			r.Log.Offer(i, r.point(interp.Waypoint{Marks: interp.Rest}), false)
			eachLine(c.transcript, func(cells []string) {
				r.send(func() {
					var value, tick float64
					reading := Reading{Tick: r.tick, WithPose: !scans(cells[0], "%g at %g", &value, &tick)}
					reading.Value = interp.NumberValue(value)
					if !reading.WithPose {
						reading.Tick = timeline.Tick(tick)
					}
					if cells[0] != "-" {
						r.Values.Offer(0, i, &reading)
					}
				})
				expect(t, cells[0], strings.ReplaceAll(full.heard()+" | "+half.heard(), " x=0 rest", ""), cells[1]+" | "+cells[2])
			})
		})
	}
}

func TestEveryTypeOfValueComesBackFromItsRecord(t *testing.T) {
	for _, value := range []interp.Value{
		{}, interp.BoolValue(true), interp.BoolValue(false), interp.NumberValue(-0.5), interp.NumberValue(0.1), interp.NumberValue(1<<52 - 1),
		interp.VectorValue(mgl64.Vec3{1, -2.5, 1e10}), interp.TextValue(""), interp.TextValue(strings.Repeat("é", interp.MaxText/2)),
	} {
		if got := readValue(append(appendValue(nil, value), "more"...)); got != value {
			t.Errorf("%v came back as %v", value, got)
		}
	}
}

// A slower stream moves some keys in time. Whatever mix of keys it meets, each must
// come after the one before, or the client ends with a stale value or cannot decode.
func TestASlowerClientEndsWithTheNewestValue(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		r := newRigWith(20, timeline.Ticks(seed%3*2), wire.Declaration{Name: "v", Latch: interp.Latch(seed % 2)})
		i := r.spawn(1)
		r.Log.Offer(i, r.point(interp.Waypoint{Marks: interp.Rest}), false)
		steady, visitor := r.join(2+int(seed%4), i), r.join(2+int(seed%4))
		value, newestTick, newestValue := 0.0, math.Inf(-1), -1.0
		for range 80 {
			r.send(func() {
				visitor.wants[i] = random.IntN(3) > 0
				if r.tick < 60 && random.IntN(3) == 0 {
					value++
				}
				reading := Reading{Value: interp.NumberValue(value), Tick: r.tick, WithPose: random.IntN(2) == 0}
				if !reading.WithPose {
					reading.Tick -= timeline.Tick(random.IntN(4))
				}
				r.Values.Offer(0, i, &reading)
			})
			for _, m := range steady.got {
				if len(m.Vars) > 0 && m.Tick <= newestTick {
					t.Fatalf("seed %d: %v came for tick %v, after %v for tick %v", seed, m.Vars, m.Tick, newestValue, newestTick)
				} else if len(m.Vars) > 0 {
					newestTick, newestValue = m.Tick, m.Vars[0].Value.Number()
				}
			}
		}
		if newestValue != value {
			t.Fatalf("seed %d: the client ends with %v, want %v", seed, newestValue, value)
		}
	}
}

func TestAJumpOfTheWorldsTickMovesNothingThatWasSent(t *testing.T) {
	r := newRig(wire.Declaration{Name: "v"})
	i := r.spawn(1)
	c := r.join(2, i)
	for sends := range 14 {
		if sends == 10 {
			r.tick += 4
		}
		r.send(func() {
			r.put(i, 0)
			r.Values.Offer(0, i, &Reading{Value: interp.NumberValue(float64(r.tick)), Tick: r.tick, WithPose: true})
		})
	}
	view := c.Rewind(7, interp.Linear)
	if got, _ := view.Value(i, 0); got.Number() != 7 {
		t.Errorf("the value at tick 7 is %v", got)
	}
}
