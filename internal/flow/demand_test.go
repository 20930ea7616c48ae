package flow_test

import (
	"slices"
	"testing"

	"github.com/driftless/driftless/internal/flow"
)

// fit returns the levels of a hundred entities, nearest first, that have some now.
func fit(d *flow.Demand, budget float64, now []flow.Level) []flow.Level {
	var present flow.Census
	for _, level := range now {
		present[level]++
	}
	d.Fit(budget, &present, make([]flow.Level, len(now)), 20)
	levels := make([]flow.Level, len(now))
	for n := range levels {
		levels[n] = d.Level(now[n], float64(n)/float64(len(now)))
	}
	return levels
}

// measured returns the demand of a hundred entities that take 3 bytes each.
func measured() *flow.Demand {
	var d flow.Demand
	for range 20 {
		d.Observe(300, true, false, false, 0.05)
	}
	return &d
}

func TestTheFurthestAreLoweredFirst(t *testing.T) {
	for budget, want := range map[float64][2]flow.Level{400: {0, 0}, 320: {0, 2}, 200: {0, 3}, 100: {3, 4}, 10: {5, 5}} {
		levels := fit(measured(), budget, make([]flow.Level, 100))
		if got := [2]flow.Level{levels[0], levels[99]}; got != want || !slices.IsSorted(levels) {
			t.Errorf("for %v bytes the levels are %v, want them from %d to %d", budget, levels, want[0], want[1])
		}
	}
}

func TestASmallChangeOfBudgetChangesNoRate(t *testing.T) {
	d := measured()
	levels := fit(d, 200, make([]flow.Level, 100))
	for _, budget := range []float64{180, 230, 190} {
		if got := fit(d, budget, levels); !slices.Equal(got, levels) {
			t.Errorf("for %v bytes they went from %v to %v", budget, levels, got)
		}
	}
	if got := fit(d, 400, levels); slices.Max(got) != 0 || d.Pressed() {
		t.Errorf("with room for all they are %v", got)
	}
}
