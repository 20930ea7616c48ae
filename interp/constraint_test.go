package interp_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/driftless/driftless/interp"
)

// wallAt keeps guesses at or below an x, and counts them.
func wallAt(x float64, calls *int) func(interp.Guess) interp.Pose {
	return func(g interp.Guess) interp.Pose {
		*calls++
		g.Pose.Position[0] = min(g.Pose.Position[0], x)
		return g.Pose
	}
}

func TestAConstraintKeepsGuessesAndCorrectionsOutOfAWall(t *testing.T) {
	deepest := func(constrained bool) (depth float64, calls int) {
		s := newStage(t, 1, &interp.Config{Extrapolation: interp.Estimated, Curve: interp.Smooth})
		if constrained {
			s.Constrain(wallAt(0, &calls))
		}
		d, sent := seeded(1), 0.0
		for tick := 0.0; tick < 600; tick += 0.34 {
			for arrives := d.oneIn(9); arrives && sent < tick+1; sent++ {
				s.along(1, sent, -math.Abs(math.Remainder(sent, 8)))
			}
			depth = max(depth, s.frame(tick).position(1)[0])
		}
		return depth, calls
	}
	if free, _ := deepest(false); free < 0.5 {
		t.Fatalf("with no constraint it goes only %v into the wall", free)
	}
	if depth, calls := deepest(true); depth != 0 || calls == 0 {
		t.Errorf("it goes %v into the wall, after %d calls", depth, calls)
	}
}

func TestAConstraintSeesEachGuessInItsOwnSpace(t *testing.T) {
	s := newStage(t, 3, nil)
	var seen []interp.Guess
	s.Constrain(func(g interp.Guess) interp.Pose {
		seen = append(seen, g)
		return g.Known
	})
	s.push(1, interp.Waypoint{Position: vec{10}, Velocity: vec{20}})
	s.push(2, interp.Waypoint{Position: vec{0, 1}, Velocity: vec{0, 20}, Container: id(1)})
	s.along(3, 0, 0, 9, 9)
	s.shift(vec{100})
	s.frame(2).expect(1, interp.Extrapolated, vec{110})
	s.expect(2, interp.Extrapolated, vec{110, 1})
	at := func(position vec) interp.Pose { return interp.Pose{Position: position, Rotation: upright} }
	if want := []interp.Guess{
		{ID: id(1), Known: at(vec{110}), Pose: at(vec{112})},
		{ID: id(2), Container: id(1), Known: at(vec{0, 1}), Pose: at(vec{0, 3})},
	}; !slices.Equal(seen, want) {
		t.Errorf("it saw %v, want %v", seen, want)
	}

	// The truth is where the game had put them, so there is nothing to correct.
	s.push(1, interp.Waypoint{Tick: 1, Position: vec{110}, Marks: interp.Rest})
	s.push(2, interp.Waypoint{Tick: 1, Position: vec{0, 1}, Container: id(1), Marks: interp.Rest})
	s.frame(2.1)
	if s.Correcting(id(2)) || len(seen) != 2 {
		t.Errorf("a correction began, or it saw %v", seen[2:])
	}
}

func TestAConstraintRunsOnOneGoroutineAndMayComeAndGo(t *testing.T) {
	const n = 20_000
	s := newStage(t, n, &interp.Config{Goroutines: 3, Correction: interp.Off})
	for i := range n {
		s.push(i+1, interp.Waypoint{Velocity: vec{20}})
	}
	calls := 0
	s.frame(1).Constrain(wallAt(1.5, &calls))
	s.frame(2).frame(3).expect(n, interp.Extrapolated, vec{1.5})
	s.Constrain(nil)
	s.frame(4).expect(n, interp.Extrapolated, vec{4})
	if calls != 2*n {
		t.Errorf("it ran %d times, want %d", calls, 2*n)
	}
}

func TestABadConstrainedPoseIsAFault(t *testing.T) {
	s := newStage(t, 1, nil)
	s.Constrain(func(interp.Guess) interp.Pose { return interp.Pose{Position: vec{math.NaN()}} })
	s.push(1, interp.Waypoint{Velocity: vec{20}})
	s.frame(1).expect(1, interp.Extrapolated, vec{1})
	if faults := s.Faults(); len(faults) != 1 || !strings.Contains(faults[0].Err.Error(), "Constrain gave: position") {
		t.Errorf("got %v", faults)
	}
}
