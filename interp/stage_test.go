package interp_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

type vec = mgl64.Vec3

var upright = mgl64.QuatIdent()

func id(n int) interp.ID { return interp.ID{Index: uint32(n)} }

func yaw(degrees float64) mgl64.Quat { return interp.ZUp.Yaw(mgl64.DegToRad(degrees)) }

// angle is the turn between two rotations, in radians.
func angle(a, b mgl64.Quat) float64 {
	return 4 * math.Asin(min(1, min(a.Sub(b).Len(), a.Add(b).Len())/2))
}

// stage is a store with a row for each of the entities 1 to n.
type stage struct {
	*interp.Store
	interp.Columns
	t testing.TB
}

func newStage(t testing.TB, n int, config *interp.Config) *stage {
	t.Helper()
	store, err := interp.NewStore(config)
	if err != nil {
		t.Fatal(err)
	}
	s := &stage{store, interp.Columns{
		Transforms: make([]interp.Transform, n), States: make([]interp.State, n), Containers: make([]interp.Aboard, n),
	}, t}
	for i := range n {
		s.IDs = append(s.IDs, id(i+1))
	}
	return s
}

// push adds a waypoint, with no rotation unless it has one.
func (s *stage) push(n int, w interp.Waypoint) {
	s.t.Helper()
	if w.Rotation == (mgl64.Quat{}) {
		w.Rotation = upright
	}
	if err := s.Push(s.IDs[n-1], &w); err != nil {
		s.t.Fatal(err)
	}
}

// along pushes a waypoint for each pair of a tick and an x.
func (s *stage) along(n int, pairs ...float64) {
	s.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		s.push(n, interp.Waypoint{Tick: pairs[i], Position: vec{pairs[i+1]}})
	}
}

func (s *stage) frame(tick float64) *stage {
	s.t.Helper()
	s.Update(tick, s.Columns)
	if err := s.Audit(); err != nil {
		s.t.Fatalf("at tick %v: %v", tick, err)
	}
	return s
}

func (s *stage) shift(delta vec) {
	s.t.Helper()
	if err := s.Shift(delta, s.Transforms); err != nil {
		s.t.Fatal(err)
	}
}

func (s *stage) position(n int) vec { return s.Transforms[n-1].Position }

func (s *stage) expect(n int, state interp.State, position vec) {
	s.t.Helper()
	if s.States[n-1] != state || state != interp.Hidden && !(s.position(n).Sub(position).Len() <= 1e-5) {
		s.t.Fatalf("entity %d is %v at %v, want %v at %v\n%v", n, s.States[n-1], s.position(n), state, position, s.Explain(s.IDs[n-1]))
	}
}

func (s *stage) expectRotation(n int, want mgl64.Quat) {
	s.t.Helper()
	if got := s.Transforms[n-1].Rotation; !(angle(got, want) <= 1e-5) {
		s.t.Fatalf("entity %d faces %v, want %v", n, got, want)
	}
}

type dice struct{ *rand.Rand }

func seeded(seed int) dice { return dice{rand.New(rand.NewPCG(uint64(seed), 1))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) vec(size float64) vec {
	return vec{d.Float64()*2 - 1, d.Float64()*2 - 1, d.Float64()*2 - 1}.Mul(size)
}

func (d dice) turn(maxDegrees float64) mgl64.Quat {
	return mgl64.QuatRotate(mgl64.DegToRad(d.Float64()*maxDegrees), d.vec(1).Normalize())
}
