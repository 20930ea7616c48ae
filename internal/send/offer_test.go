package send

import (
	"math/rand/v2"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// drawnPath returns where a client that has some points draws the entity, at every
// eighth of a tick in the two ticks up to one.
func (r *rig) drawnPath(t *testing.T, points []Entry, curve interp.Curve, until float64) (path [17]float64) {
	t.Helper()
	store, err := interp.NewStore(&interp.Config{TickRate: 20, Curve: curve})
	if err != nil {
		t.Fatal(err)
	}
	id := interp.ID{Index: 1}
	for _, point := range points {
		var m wire.Message
		r.precision.Restore(&point.Point, &m)
		m.Pose.Tick = m.Tick
		if err := store.Push(id, &m.Pose); err != nil {
			t.Fatal(err)
		}
	}
	for n := range path {
		sample := store.Sample(id, until-float64(n)/8)
		path[n] = sample.Transform.Position[0]
	}
	return path
}

func TestANewPointLeavesTheAnnouncedPathAlone(t *testing.T) {
	compared := 0
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 3))
		r := newRigWith(100, timeline.Ticks(seed%3))
		i, curve, x := r.spawn(1), interp.Curve(seed%2), 0.0
		r.send(func() { r.put(i, x) })
		for range 60 {
			before, announced := r.kept(i), r.clock.previous.Tick()
			fed := !r.Log.Moving(i) || r.Log.NewestTick(i) >= announced
			r.send(func() {
				for range random.IntN(3) * random.IntN(4) {
					tick := r.tick.Plus(timeline.Ticks(random.Float64()*7 - 5)).Rounded()
					x += float64(random.IntN(3))
					marks := []interp.Marks{0, 0, interp.Rest, interp.Rest, interp.Teleport}[random.IntN(5)]
					if random.IntN(3) == 0 {
						r.Log.Wake(i, tick, timeline.Ticks(1+random.IntN(4)))
					}
					r.Log.Offer(i, r.point(interp.Waypoint{Tick: float64(tick), Position: mgl64.Vec3{x}, Marks: marks}), random.IntN(4) == 0)
					if r.Log.Moving(i) && random.IntN(6) == 0 {
						r.Log.Stop(i, tick)
					}
				}
				r.Log.Thin(i)
			})
			if !fed || announced < 2 {
				continue
			}
			compared++
			was, is := r.drawnPath(t, before, curve, float64(announced)), r.drawnPath(t, r.kept(i), curve, float64(announced))
			for n := range was {
				if !mgl64.FloatEqualThreshold(was[n], is[n], 1e-9) {
					t.Fatalf("seed %d: up to tick %v the path was\n%v, and is\n%v", seed, announced, was, is)
				}
			}
		}
	}
	if compared < 1000 {
		t.Errorf("only %d paths were compared", compared)
	}
}

func TestALatePoseIsGivenAnIntervalToGetThere(t *testing.T) {
	for name, marks := range map[string][2]interp.Marks{"a move after a rest": {interp.Rest, 0}, "a rest after a move": {0, interp.Rest}} {
		r := newRig()
		i := r.spawn(1)
		r.send(func() { r.Log.Offer(i, r.point(interp.Waypoint{Tick: 2, Marks: marks[0]}), false) })
		r.Log.Offer(i, r.point(interp.Waypoint{Tick: 1, Position: mgl64.Vec3{1}, Marks: marks[1]}), false)
		if got := r.Log.NewestTick(i); got != 3 {
			t.Errorf("%s is at tick %v, want 3", name, got)
		}
	}
}

func TestAFloodOfLatePosesStaysNearThePresent(t *testing.T) {
	r := newRig()
	i := r.spawn(1)
	for range 100 {
		r.send(func() {
			for n := range 50 {
				r.Log.Offer(i, r.point(interp.Waypoint{Position: mgl64.Vec3{float64(n)}, Marks: interp.Marks(n%2) * interp.Rest}), false)
			}
		})
		if ahead := r.Log.NewestTick(i).Since(r.tick); ahead > 6 {
			t.Fatalf("it is %v ticks ahead", ahead)
		}
	}
}
