package interp_test

import (
	"math"
	"strings"
	"testing"

	"github.com/driftless/driftless/interp"
)

func (s *stage) declare(name string, kind interp.Kind) *interp.Variable {
	s.t.Helper()
	v, err := s.Declare(name, kind, interp.Simulation)
	if err != nil {
		s.t.Fatal(err)
	}
	return v
}

func (s *stage) value(v *interp.Variable, tick, n float64, marks interp.Marks) {
	s.t.Helper()
	if err := v.Push(id(1), tick, interp.NumberValue(n), marks); err != nil {
		s.t.Fatal(err)
	}
}

func (s *stage) expectValue(v *interp.Variable, tick, want float64) {
	s.t.Helper()
	if got, ok := v.Sample(id(1), tick); !ok || !(math.Abs(got.Number()-want) < 1e-9) {
		s.t.Errorf("%s at tick %v is %v, want %v", v.Name(), tick, got, want)
	}
}

func TestEachKindOfVariableMovesInItsOwnWay(t *testing.T) {
	const degree = math.Pi / 180
	for _, c := range []struct {
		kind           interp.Kind
		from, to, want float64
	}{
		{interp.Number, 10, 50, 40}, {interp.Step, 10, 50, 10},
		{interp.Loop, 0.8, 0.2, 0.1}, {interp.Loop, 0.1, 0.7, 0.8}, {interp.Loop, 0.1, 0.5, 0.4},
		{interp.Angle, 340 * degree, 20 * degree, 10 * degree}, {interp.Angle, 160 * degree, -160 * degree, -170 * degree},
	} {
		s := newStage(t, 1, nil)
		v := s.declare(c.kind.String(), c.kind)
		s.value(v, 4, c.to, 0)
		s.value(v, 0, c.from, 0)
		s.expectValue(v, 0, c.from)
		s.expectValue(v, 3, c.want)
		s.expectValue(v, 99, c.to)
		if _, ok := v.Sample(id(1), -1); ok || s.Has(id(1)) {
			t.Error("it has a value before its first, or a pose")
		}
	}
}

func TestAVariableRestsAndTeleports(t *testing.T) {
	s := newStage(t, 1, nil)
	v := s.declare("speed", interp.Number)
	s.value(v, 0, 0, interp.Rest)
	s.value(v, 10, 8, 0)
	s.value(v, 12, 100, interp.Teleport)
	for tick, want := range map[float64]float64{8: 0, 9.25: 2, 11.9: 8, 12: 100} {
		s.expectValue(v, tick, want)
	}
}

func TestConsumedValuesAreDroppedAndTheRestBounded(t *testing.T) {
	s := newStage(t, 1, nil)
	v := s.declare("level", interp.Number)
	for tick := 0.0; tick < 300; tick++ {
		s.value(v, tick+2, tick+2, 0)
		s.frame(tick)
	}
	s.value(v, 298, -1, 0)
	s.expectValue(v, 299.5, 299.5)
	if held := len(s.Explain(id(1)).Variables["level"]); held > 4 || s.Stats().Late != 1 {
		t.Errorf("%d values are held, and %+v", held, s.Stats())
	}
	for tick := 400.0; tick < 4000; tick++ {
		s.value(v, tick, tick, 0)
	}
	if held := len(s.Explain(id(1)).Variables["level"]); held != interp.MaxWaypoints+1 {
		t.Errorf("%d values are held", held)
	}
	s.Clear(id(1))
	if _, _, ok := v.Newest(id(1)); ok {
		t.Error("a cleared entity has a value")
	}
}

func TestABadVariableOrValueIsNamed(t *testing.T) {
	s := newStage(t, 1, nil)
	speed, label := s.declare("speed", interp.Number), s.declare("label", interp.Step)
	_, err := s.Declare("speed", interp.Step, interp.Animation)
	wantError(t, err, `"speed"`, "twice")
	_, err = s.Declare(strings.Repeat("n", interp.MaxName+1), interp.Step, interp.Animation)
	wantError(t, err, "1 to 64 bytes")
	wantError(t, speed.Push(id(1), 0, interp.TextValue("fast"), 0), "entity 1", `"speed"`, "text")
	wantError(t, speed.Push(id(1), 0, interp.NumberValue(math.NaN()), 0), `"speed"`, "finite")
	wantError(t, label.Push(id(1), 0, interp.NumberValue(math.Inf(1)), 0), `"label"`, "finite")
	wantError(t, label.Push(id(1), 0, interp.VectorValue(vec{}), 0), `"label"`, "vector")
	wantError(t, label.Set(id(1), 0, interp.TextValue(strings.Repeat("x", interp.MaxText+1))), "limit")
	if err := label.Set(id(1), 0, interp.TextValue(strings.Repeat("x", interp.MaxText))); err != nil {
		t.Error(err)
	}
	for n := 2; n < interp.MaxVariables; n++ {
		s.declare(strings.Repeat("v", n), interp.Number)
	}
	_, err = s.Declare("one more", interp.Step, interp.Animation)
	wantError(t, err, "at most 64")
}
