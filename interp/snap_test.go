package interp_test

import (
	"testing"

	"github.com/driftless/driftless/interp"
)

func TestAGapIsNoTeleportAndAJumpIs(t *testing.T) {
	for _, c := range []struct {
		name     string
		path     []float64 // pairs of a tick and an x
		reported float64
		want     float64 // at tick 6
	}{
		{"a gap", []float64{0, 0, 1, 1, 2, 2, 10, 10}, 0, 6},
		{"two gaps", []float64{-9, -9, -8, -8, 2, 2, 10, 10}, 0, 6},
		{"a gap after the first waypoint", []float64{2, 2, 10, 10}, 20, 6},
		{"a speed over the snap distance", []float64{5.5, 0, 6.5, 10}, 200, 5},
		{"a jump in a gap", []float64{0, 0, 1, 1, 2, 2, 10, 16}, 0, 2},
		{"a jump in a gap, with velocities", []float64{2, 2, 10, 16}, 20, 2},
		{"a jump after a jump", []float64{1, -50, 2, 2, 10, 50}, 0, 2},
	} {
		for _, curve := range []interp.Curve{interp.Linear, interp.Smooth} {
			// Entity 1 has its waypoints ahead of time, and entity 2 starves for each.
			s := newStage(t, 2, &interp.Config{Curve: curve, SnapDistance: 5, Correction: interp.Off})
			at := func(i int) interp.Waypoint {
				return interp.Waypoint{Tick: c.path[i], Position: vec{c.path[i+1]}, Velocity: vec{c.reported}}
			}
			for i := 0; i < len(c.path); i += 2 {
				s.push(1, at(i))
			}
			for i := 0; i < len(c.path); i += 2 {
				s.push(2, at(i))
				s.frame(min(c.path[i]+0.25, 6))
			}
			for n := 1; n <= 2; n++ {
				if got := s.position(n)[0]; !(got > c.want-1e-9 && got < c.want+1e-9) {
					t.Errorf("%s, curve %d: entity %d is at %v, want %v", c.name, curve, n, got, c.want)
				}
			}
		}
	}
}

func TestAnEntityMayTurnBackDuringAGap(t *testing.T) {
	s := newStage(t, 1, &interp.Config{SnapDistance: 5})
	s.along(1, 1, 1, 2, 2, 10, -6)
	s.frame(6).expect(1, interp.Interpolated, vec{-2})
}
