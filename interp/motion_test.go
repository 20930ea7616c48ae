package interp_test

import (
	"math"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

func TestTwoWaypointsMakeAStraightLine(t *testing.T) {
	for _, curve := range []interp.Curve{interp.Linear, interp.Smooth} {
		for _, uptime := range []float64{0, 20 * 86400 * 3650} {
			s := newStage(t, 1, &interp.Config{Curve: curve})
			s.push(1, interp.Waypoint{Tick: uptime + 100, Position: vec{1000, 2000, 500}, Rotation: yaw(350)})
			s.push(1, interp.Waypoint{Tick: uptime + 200, Position: vec{1100, 2050, 550}, Rotation: yaw(10)})
			s.frame(uptime+50).expect(1, interp.Held, vec{1000, 2000, 500})
			s.frame(uptime+125).expect(1, interp.Interpolated, vec{1025, 2012.5, 512.5})
			s.frame(uptime+150).expect(1, interp.Interpolated, vec{1050, 2025, 525})
			s.expectRotation(1, yaw(0))
			s.frame(uptime+200).expect(1, interp.Interpolated, vec{1100, 2050, 550})
			s.frame(uptime+201).expect(1, interp.Held, vec{1100, 2050, 550})
		}
	}
}

func TestWaypointsMayComeLateOrTwice(t *testing.T) {
	s := newStage(t, 1, nil)
	s.along(1, 14, 40, 12, 99, 11, 10, 12, 20)
	s.frame(12.5).expect(1, interp.Interpolated, vec{25})
	s.along(1, 13, 21, 11.5, 777)
	s.frame(12.5).expect(1, interp.Interpolated, vec{20.5})
	s.along(1, 12, 19)
	s.frame(12.5).expect(1, interp.Interpolated, vec{20})
	if stats := s.Stats(); stats.Late != 1 || stats.Waypoints != 3 {
		t.Errorf("got %+v, want one late and three held", stats)
	}
}

func TestSamplingChangesNothing(t *testing.T) {
	s := newStage(t, 1, nil)
	s.along(1, 0, 0, 1, 1, 2, 4, 3, 9)
	for _, c := range [][2]float64{{2.5, 6.5}, {0.5, 0.5}, {99, 9}, {-5, 0}} {
		if got := s.Sample(id(1), c[0]).Transform.Position[0]; got != c[1] {
			t.Errorf("at tick %v x is %v, want %v", c[0], got, c[1])
		}
	}
	s.frame(2.5)
	if got := s.Sample(id(1), 0).Transform.Position[0]; got != 4 {
		t.Errorf("before the oldest waypoint held x is %v, want that one's 4", got)
	}
}

func TestTheRenderTickMayGoBack(t *testing.T) {
	s := newStage(t, 1, nil)
	s.along(1, 0, 0, 2, 2, 4, 8, 6, 9)
	s.frame(3.5).frame(2.5).expect(1, interp.Interpolated, vec{3.5})
	s.frame(0).expect(1, interp.Held, vec{2})
	s.frame(5).expect(1, interp.Interpolated, vec{8.5})
}

func TestATeleportHoldsAndThenSnaps(t *testing.T) {
	s := newStage(t, 2, &interp.Config{Curve: interp.Smooth, Extrapolation: interp.Estimated, SnapDistance: 100})
	s.along(1, 0, 0, 1, 1)
	s.push(1, interp.Waypoint{Tick: 2, Position: vec{50}, Marks: interp.Teleport})
	s.along(2, 0, 0, 1, 1, 2, 102)
	s.frame(1.99).expect(1, interp.Interpolated, vec{1})
	s.expect(2, interp.Interpolated, vec{1})
	s.frame(3).expect(1, interp.Held, vec{50})
	s.expect(2, interp.Held, vec{102})
}

func TestLeavingRestTakesOneSendInterval(t *testing.T) {
	s := newStage(t, 1, &interp.Config{TickRate: 60, SendRate: 15})
	s.push(1, interp.Waypoint{Tick: 5, Position: vec{1}, Velocity: vec{9}, Marks: interp.Rest})
	s.frame(50).frame(60).expect(1, interp.Resting, vec{1})
	s.along(1, 100, 9)
	s.frame(95).expect(1, interp.Resting, vec{1})
	s.frame(97).expect(1, interp.Interpolated, vec{3})
	if stats := s.Stats(); stats.Starved != 0 {
		t.Errorf("rest counted as starved: %+v", stats)
	}
}

func TestScaleIsInterpolatedAndKept(t *testing.T) {
	s := newStage(t, 1, nil)
	s.along(1, 0, 0, 2, 0, 3, 0, 4, 0, 5, 0)
	s.push(1, interp.Waypoint{Tick: 1, Scale: vec{3, 1, 2}})
	s.push(1, interp.Waypoint{Tick: 6, Marks: interp.HasScale})
	for _, c := range []struct {
		tick float64
		want vec
	}{{0.5, vec{2, 1, 1.5}}, {2.5, vec{3, 1, 2}}, {3.5, vec{3, 1, 2}}, {4.5, vec{3, 1, 2}}, {5.5, vec{1.5, 0.5, 1}}, {7, vec{}}} {
		if got := s.frame(c.tick).Transforms[0].Scale; got != c.want {
			t.Errorf("at tick %v the scale is %v, want %v", c.tick, got, c.want)
		}
	}
}

func TestExtrapolationIsCapped(t *testing.T) {
	tilted := mgl64.QuatRotate(1, vec{1, 0, 0})
	for _, c := range []struct {
		mode                interp.Extrapolation
		reported, estimated float64
	}{{interp.Reported, 1, 0}, {interp.Estimated, 1, 1}, {interp.NoExtrapolation, 0, 0}} {
		s := newStage(t, 2, &interp.Config{Extrapolation: c.mode, MaxExtrapolation: time.Second / 2})
		s.push(1, interp.Waypoint{Tick: 1, Rotation: tilted, Velocity: vec{40}, AngularVelocity: vec{0, 0, mgl64.DegToRad(300)}})
		s.push(2, interp.Waypoint{Position: vec{-2}, Rotation: yaw(-15).Mul(tilted)})
		s.push(2, interp.Waypoint{Tick: 1, Rotation: tilted})
		for _, past := range []float64{1, 2, 3, 9, 10, 500} {
			s.frame(1 + past)
			for i, moves := range []float64{c.reported, c.estimated} {
				state := interp.Held
				if moves == 1 && past < 10 {
					state = interp.Extrapolated
				}
				s.expect(i+1, state, vec{2 * min(past, 10) * moves})
				s.expectRotation(i+1, yaw(15*min(past, 10)*moves).Mul(tilted))
			}
		}
		if stats := s.Stats(); stats.Samples != 12 || stats.Starved != 12 || stats.MaxOvershoot != 500 {
			t.Errorf("got %+v, want 12 samples, all starved, by at most 500 ticks", stats)
		}
		s.ResetStats()
		if s.Stats().Samples != 0 || s.Stats().Waypoints == 0 {
			t.Errorf("after a reset got %+v", s.Stats())
		}
	}
}

func TestAWrongGuessFadesToExactlyNothing(t *testing.T) {
	for _, pureGo := range []bool{false, true} {
		s := newStage(t, 1, &interp.Config{PureGo: pureGo})
		s.push(1, interp.Waypoint{Velocity: vec{20}, AngularVelocity: vec{0, 0, mgl64.DegToRad(200)}})
		s.frame(3).expect(1, interp.Extrapolated, vec{3})
		s.push(1, interp.Waypoint{Tick: 1, Marks: interp.Rest})
		s.frame(3).expect(1, interp.Resting, vec{3})
		s.expectRotation(1, yaw(30))
		for tick := 3.5; tick < 16.9; tick += 0.5 {
			want := 3 * math.Exp(-(tick-3)/2)
			if got := s.frame(tick).position(1)[0]; math.Abs(got-want) > 0.003 || !s.Correcting(id(1)) {
				t.Fatalf("at tick %v x is %v, want about %v and correcting", tick, got, want)
			}
		}
		s.frame(17.1)
		if s.Transforms[0].Pose() != (interp.Pose{Rotation: upright}) || s.Correcting(id(1)) {
			t.Errorf("it ends at %v, want exactly the truth", s.Transforms[0])
		}
	}
}

func TestARightGuessAndATeleportAreNotCorrected(t *testing.T) {
	s := newStage(t, 2, nil)
	s.push(1, interp.Waypoint{Velocity: vec{20}})
	s.push(2, interp.Waypoint{Velocity: vec{20}})
	s.frame(3)
	s.along(1, 10, 10)
	s.push(2, interp.Waypoint{Tick: 3.05, Position: vec{500}, Marks: interp.Teleport | interp.Rest})
	s.frame(3.1).expect(1, interp.Interpolated, vec{3.1})
	s.expect(2, interp.Resting, vec{500})
	if s.Correcting(id(1)) || s.Correcting(id(2)) {
		t.Error("a correction began")
	}
}

func TestTheSmoothCurveFollowsAParabolaExactly(t *testing.T) {
	path := func(tick float64) vec { return vec{10 * tick, tick * tick / 4} }
	s := newStage(t, 2, &interp.Config{Curve: interp.Smooth})
	for _, tick := range []float64{0, 1, 2, 3.5, 4, 6, 7, 8, 9.25, 10} {
		s.push(1, interp.Waypoint{Tick: tick, Position: path(tick)})
		s.push(2, interp.Waypoint{Tick: tick, Position: path(tick), Velocity: vec{10, tick / 2}.Mul(20)})
	}
	for tick := 0.0; tick < 10; tick += 0.13 {
		s.frame(tick).expect(2, interp.Interpolated, path(tick))
		if tick >= 2 {
			s.expect(1, interp.Interpolated, path(tick))
		}
	}
}

func TestTheSmoothCurveDoesNotOvershootAStopOrABounce(t *testing.T) {
	s := newStage(t, 2, &interp.Config{Curve: interp.Smooth})
	for tick := 0.0; tick < 14; tick++ {
		s.along(1, tick, max(7-tick, 0))
		s.along(2, tick, math.Abs(7-tick))
	}
	for tick := 0.0; tick < 13; tick += 0.05 {
		s.frame(tick)
		if stop, bounce := s.position(1)[0], s.position(2)[0]; stop < 0 || bounce < 0 || tick > 7 && stop != 0 {
			t.Fatalf("at tick %v they are at %v and %v", tick, stop, bounce)
		}
	}
}

func TestASegmentDoesNotDependOnLaterWaypoints(t *testing.T) {
	d := seeded(3)
	config := &interp.Config{Curve: interp.Smooth}
	eager, lazy := newStage(t, 1, config), newStage(t, 1, config)
	var path []interp.Waypoint
	for tick, at := 0.0, (vec{}); tick < 200; tick, at = tick+1, at.Add(vec{1}).Add(d.vec(1)) {
		path = append(path, interp.Waypoint{Tick: tick, Position: at})
		eager.push(1, path[len(path)-1])
	}
	lazy.push(1, path[0])
	for _, w := range path[1:] {
		lazy.push(1, w)
		lazy.frame(w.Tick-0.4).expect(1, interp.Interpolated, eager.Sample(id(1), w.Tick-0.4).Transform.Position)
	}
}

func TestAPausedEntityIsLeftAloneAndResumesWithNoGlide(t *testing.T) {
	s := newStage(t, 1, &interp.Config{Extrapolation: interp.Estimated})
	s.along(1, 0, 0, 1, -5)
	s.frame(2).Pause(id(1), true)
	for tick := 2.0; tick < 500; tick++ {
		s.along(1, tick+1, tick+1)
		s.frame(tick).expect(1, interp.Paused, vec{-10})
	}
	if held := s.Stats().Waypoints; held > 40 {
		t.Errorf("%d waypoints piled up", held)
	}
	s.Pause(id(1), false)
	s.frame(499.5).expect(1, interp.Interpolated, vec{499.5})
}
