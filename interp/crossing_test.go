package interp_test

import (
	"testing"

	"github.com/driftless/driftless/internal/despawn"
	"github.com/driftless/driftless/interp"
)

func TestACrossingOutlastsAContainerFurtherOut(t *testing.T) {
	const ship, raft, sailor = 1, 2, 3
	s := newStage(t, 3, nil)
	s.along(ship, 0, 10) // it starves, so the start of the sailor's crossing is a guess
	s.push(raft, interp.Waypoint{Container: id(ship)})
	s.push(sailor, interp.Waypoint{Tick: 1, Container: id(raft)})
	s.along(sailor, 11, 20)
	s.frame(2).expect(sailor, interp.Interpolated, vec{11})
	despawn.Add(s.Store, id(ship), 2.5)
	for _, tick := range []float64{3, 4} {
		s.frame(tick).expect(sailor, interp.Interpolated, vec{9 + tick})
		if err := differ(s, sailor-1, s.Sample(id(sailor), tick), 1e-9); err != nil {
			t.Errorf("at tick %v: %v", tick, err)
		}
	}
}
