package interp_test

import (
	"math"
	"testing"
	"time"

	"github.com/driftless/driftless/interp"
)

// feed sends entity 1 a path, as a batch for each tick up to the last.
func (s *stage) feed(last int, path func(tick float64) vec) {
	s.t.Helper()
	for tick := range last + 1 {
		pose := interp.Pose{Position: path(float64(tick)), Rotation: upright}
		if err := s.PushBatch(&interp.Batch{Tick: float64(tick), IDs: s.IDs[:1], Poses: []interp.Pose{pose}}); err != nil {
			s.t.Fatal(err)
		}
	}
}

func TestTheReachIsLearnedFromKinks(t *testing.T) {
	corner := func(tick float64) vec { return vec{max(tick-5, 0), min(tick, 5)} }
	for _, c := range []struct {
		name  string
		limit time.Duration
		last  int
		path  func(tick float64) vec
		ticks float64
	}{
		{"steady", 0, 10, func(tick float64) vec { return vec{tick} }, 5},
		{"a corner", 0, 10, corner, 1.1},
		{"a corner long ago", 0, 400, corner, 5},
		{"a corner under a limit that the game set", 250 * time.Millisecond, 10, corner, 5},
		{"a hover and then a flight", 0, 40, func(tick float64) vec { return vec{(tick - 10.5) * (tick - 10.5) / 58} }, 5},
	} {
		for _, pureGo := range []bool{false, true} {
			s := newStage(t, 1, &interp.Config{Extrapolation: interp.Estimated, MaxExtrapolation: c.limit, PureGo: pureGo})
			s.feed(c.last, c.path)
			if got := s.MaxExtrapolation(id(1)).Seconds() * 20; math.Abs(got-c.ticks) > 1e-6 {
				t.Errorf("%s: MaxExtrapolation gives %v ticks, want %v", c.name, got, c.ticks)
			}
			last := float64(c.last)
			if got := s.frame(last + 20).position(1)[0] - c.path(last)[0]; math.Abs(got-c.ticks) > 1e-9 {
				t.Errorf("%s: it is guessed for %v ticks, want %v", c.name, got, c.ticks)
			}
		}
	}
}

func TestATeleportIsNoKinkAndClearForgetsKinks(t *testing.T) {
	s := newStage(t, 3, &interp.Config{Extrapolation: interp.Estimated, SnapDistance: 100})
	s.along(1, 0, 0, 1, 1)
	s.push(1, interp.Waypoint{Tick: 2, Position: vec{50}, Marks: interp.Teleport})
	s.along(1, 3, 51)
	s.along(2, 0, 0, 1, 1, 2, 500, 3, 501)
	s.along(3, 0, 0, 1, 1, 2, 0)
	s.Clear(id(3))
	s.along(3, 2, 0, 3, 1)
	s.frame(20).expect(1, interp.Held, vec{56})
	s.expect(2, interp.Held, vec{506})
	s.expect(3, interp.Held, vec{6})
}

func TestAnAbruptEntityIsCorrectedSoonerUnlessTheGameSetsTheTime(t *testing.T) {
	for correction, pace := range map[time.Duration]float64{0: 1.5, 100 * time.Millisecond: 1} {
		for _, pureGo := range []bool{false, true} {
			s := newStage(t, 1, &interp.Config{Extrapolation: interp.Estimated, Correction: correction, PureGo: pureGo})
			s.along(1, 0, 0, 1, -1, 2, 0)
			s.frame(3).push(1, interp.Waypoint{Tick: 2.5, Marks: interp.Rest})
			if got, want := s.frame(4).frame(5).position(1)[0], math.Exp(-pace); math.Abs(got-want) > 0.001 {
				t.Errorf("with a correction of %v, %v is left, want %v", correction, got, want)
			}
		}
	}
}
