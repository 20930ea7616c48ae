package interp_test

import (
	"slices"
	"testing"

	"github.com/driftless/driftless/interp"
)

func TestWaypointsInRandomOrderAreLaidOutInOrderAndDrawnTheSame(t *testing.T) {
	const n = 5000
	d := seeded(1)
	ordered, shuffled := newStage(t, n, nil), newStage(t, n, nil)
	for tick := range 14 {
		// Some entities miss each tick, and from tick 8 on nearly all do. One comes twice, with a clear between.
		share := 0.9
		if tick >= 8 {
			share = 0.01
		}
		rows := slices.DeleteFunc(d.Perm(n), func(int) bool { return d.Float64() > share })
		for s, order := range map[*stage][]int{ordered: slices.Sorted(slices.Values(rows)), shuffled: rows} {
			for _, row := range order {
				s.along(row+1, float64(tick), float64(row+tick*tick))
			}
			s.Clear(s.IDs[rows[0]])
			s.push(rows[0]+1, interp.Waypoint{Tick: float64(tick) - 1})
			s.along(rows[0]+1, float64(tick), 7)
		}
		if tick >= 2 && tick < 8 && shuffled.InOrder() < n*3/4 {
			t.Errorf("at tick %d, %d of %d records are in order", tick, shuffled.InOrder(), n)
		}
		for frame := range 3 {
			at := float64(tick) - 2 + float64(frame)/3
			if ordered.frame(at); !slices.Equal(ordered.Transforms, shuffled.frame(at).Transforms) || ordered.Stats().Waypoints != shuffled.Stats().Waypoints {
				t.Fatalf("at tick %v they differ, and hold %d and %d waypoints", at, ordered.Stats().Waypoints, shuffled.Stats().Waypoints)
			}
		}
	}
}
