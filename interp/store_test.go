package interp_test

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func TestABadWaypointIsNamedAndChangesNothing(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1.1 * interp.MaxMagnitude} {
		for field, w := range map[string]interp.Waypoint{
			"tick":             {Tick: bad, Rotation: upright},
			"position":         {Tick: 2, Position: vec{0, 0, bad}, Rotation: upright},
			"rotation":         {Tick: 2, Rotation: mgl64.Quat{V: vec{0, bad * 1e300}}},
			"zero length":      {Tick: 2},
			"scale":            {Tick: 2, Scale: vec{bad}, Rotation: upright},
			": velocity":       {Tick: 2, Velocity: vec{bad}, Rotation: upright},
			"angular velocity": {Tick: 2, AngularVelocity: vec{bad}, Rotation: upright},
			"container":        {Tick: 2, Container: id(interp.MaxIndex + 1), Rotation: upright},
		} {
			s := newStage(t, 7, nil)
			s.along(7, 0, 0, 1, 1)
			before := s.Explain(id(7))
			wantError(t, s.Push(id(7), &w), "entity 7", field)
			if !reflect.DeepEqual(s.Explain(id(7)), before) || s.Stats().Invalid != 1 {
				t.Errorf("a bad %s left %v", field, s.Explain(id(7)))
			}
		}
	}
}

func TestABadRowCostsABatchOnlyThatRow(t *testing.T) {
	for _, pureGo := range []bool{false, true} {
		for _, bad := range []interp.Pose{
			{}, {Position: vec{math.NaN()}, Rotation: upright}, {Position: vec{0, 0, -2e18}, Rotation: upright},
			{Rotation: mgl64.Quat{W: 1, V: vec{0, 0, math.NaN()}}}, {Rotation: mgl64.Quat{W: math.Inf(1)}},
		} {
			s := newStage(t, 3, &interp.Config{PureGo: pureGo})
			good := interp.Pose{Rotation: upright}
			b := interp.Batch{IDs: s.IDs, Poses: []interp.Pose{good, good, good}}
			if err := s.PushBatch(&b); err != nil {
				t.Fatal(err)
			}
			b.Tick, b.Poses[1] = 1, bad
			wantError(t, s.PushBatch(&b), "entity 2")
			if held := s.Stats().Waypoints; held != 5 {
				t.Errorf("after %v, %d waypoints are held, want 5", bad, held)
			}
			b.Marks = make([]interp.Marks, 2)
			wantError(t, s.PushBatch(&b), "3 IDs and 2 Marks")
		}
	}
}

func TestARotationOfAnyLengthIsNormalised(t *testing.T) {
	for _, length := range []float64{1e-200, 0.5, 1.00001, 1e200} {
		s := newStage(t, 1, nil)
		s.along(1, 0, 0)
		if err := s.PushBatch(&interp.Batch{Tick: 1, IDs: s.IDs, Poses: []interp.Pose{{Rotation: yaw(40).Scale(length)}}}); err != nil {
			t.Fatal(err)
		}
		s.frame(1).expectRotation(1, yaw(40))
	}
}

func TestAnIndexUsedAgainIsANewEntity(t *testing.T) {
	s := newStage(t, 1, nil)
	s.push(1, interp.Waypoint{Tick: 50, Scale: vec{2, 2, 2}})
	s.frame(50).IDs[0].Generation++
	s.frame(50).expect(1, interp.Hidden, vec{})
	s.along(1, 3, 7)
	s.frame(50).expect(1, interp.Held, vec{7})
	if s.Transforms[0].Scale != (vec{1, 1, 1}) || s.Has(id(1)) {
		t.Error("the old entity's past remains")
	}
	wantError(t, s.Push(id(1), &interp.Waypoint{Rotation: upright}), "entity 1", "dead")
	wantError(t, s.Push(interp.ID{}, &interp.Waypoint{Rotation: upright}), "index")
	wantError(t, s.Push(id(interp.MaxIndex+1), &interp.Waypoint{Rotation: upright}), "index")
}

func TestNewestSaysWhatWasReported(t *testing.T) {
	s := newStage(t, 1, nil)
	s.push(1, interp.Waypoint{Tick: 2, Position: vec{1}, Velocity: vec{3}, Marks: interp.HasAngularVelocity})
	s.push(1, interp.Waypoint{Tick: 1, Scale: vec{2, 2, 2}})
	s.shift(vec{10})
	want := interp.Waypoint{
		Tick: 2, Position: vec{11}, Rotation: upright, Scale: vec{2, 2, 2}, Velocity: vec{3},
		Marks: interp.HasVelocity | interp.HasAngularVelocity,
	}
	if got, ok := s.Newest(id(1)); !ok || got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	s.Clear(id(1))
	if _, ok := s.Newest(id(1)); ok || s.Has(id(1)) || s.Stats().Waypoints != 0 {
		t.Error("a cleared entity has waypoints")
	}
}

func TestAWorldThatIsNotSteppedStaysBoundedAndRecovers(t *testing.T) {
	s := newStage(t, 2, nil)
	s.aboard(2, 1, 0, vec{}, interp.Rest)
	for tick := 0.0; tick <= 5000; tick++ {
		s.along(1, tick, tick)
		if err := s.PushBatch(&interp.Batch{Tick: tick, IDs: s.IDs[1:], Poses: []interp.Pose{{Rotation: upright}}, Containers: s.IDs[:1]}); err != nil {
			t.Fatal(err)
		}
	}
	const each = interp.MaxWaypoints + 1
	if stats := s.Stats(); stats.Waypoints != 2*each || stats.Overflowed != 2*(5001-each) || stats.Pages > 12 {
		t.Errorf("got %+v", stats)
	}
	s.frame(4998.5).expect(2, interp.Interpolated, vec{4998.5})
}

func TestRestingEntitiesDoNotPinPagesAndABurstIsGivenBack(t *testing.T) {
	s := newStage(t, 600, nil)
	for tick := range 300 {
		for n := tick + 1; n <= 600; n++ {
			w := interp.Waypoint{Tick: float64(tick), Position: vec{float64(n)}, Velocity: vec{1}, Scale: vec{2, 2, float64(n)}}
			if n == tick+1 || tick == 299 {
				w.Marks = interp.Rest
			}
			s.push(n, w)
		}
	}
	burst := s.Stats().Pages
	for frame := range 800 {
		s.Update(300+float64(frame), s.Columns)
	}
	// The page that is open for new waypoints may keep its slab of 128.
	if stats := s.frame(2000).Stats(); stats.Waypoints != 600 || stats.Pages > 10+128 || burst < 500 {
		t.Errorf("after a burst of %d pages got %+v", burst, stats)
	}
	for n := 1; n <= 600; n++ {
		if w, _ := s.Newest(id(n)); w.Position[0] != float64(n) || w.Scale[2] != float64(n) || w.Velocity[0] != 1 {
			t.Fatalf("entity %d was moved as %+v", n, w)
		}
	}
}

func TestASettingOutOfRangeIsNamed(t *testing.T) {
	for name, config := range map[string]interp.Config{
		"tick rate": {TickRate: -1}, "send rate": {SendRate: math.NaN()}, "curve": {Curve: 2}, "extrapolation is": {Extrapolation: 3},
		"max extrapolation": {MaxExtrapolation: -time.Second}, "correction": {Correction: 2 * time.Hour},
		"snap distance": {SnapDistance: -1}, "goroutines": {Goroutines: 257},
	} {
		_, err := interp.NewStore(&config)
		wantError(t, err, name)
	}
	wantError(t, newStage(t, 0, nil).Shift(vec{math.NaN()}), "shift")
}

func TestSettingsCanChangeWhileDrawing(t *testing.T) {
	s := newStage(t, 1, nil)
	for tick := 0.0; tick < 60; tick++ {
		s.along(1, tick, 2*tick)
	}
	for frame := range 200 {
		if err := s.Configure(&interp.Config{Curve: interp.Curve(frame / 30 % 2), PureGo: frame%50 > 25}); err != nil {
			t.Fatal(err)
		}
		s.frame(float64(frame)/4).expect(1, interp.Interpolated, vec{float64(frame) / 2})
	}
}

func TestExplainSaysWhy(t *testing.T) {
	s := newStage(t, 6, nil)
	s.along(2, 0, 0, 9, 9)
	s.along(3, 0, 0)
	s.aboard(4, 1, 0, vec{}, 0)
	s.push(5, interp.Waypoint{Marks: interp.Rest})
	s.along(6, 8, 0)
	s.frame(5)
	for i, want := range []string{"no waypoints", "between", "starved, 5 ticks", "container 1", "at rest", "before its oldest"} {
		if got := s.Explain(id(i + 1)); !strings.Contains(got.String(), want) || got.State != s.States[i] {
			t.Errorf("got %v, want %q", got, want)
		}
	}
}
