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

func TestContainersThatCrossTogetherDrawWhatSampleSaid(t *testing.T) {
	const ship, raft, crate, mouse = 1, 2, 3, 4
	s := newStage(t, 4, nil)
	s.along(ship, 0, 0, 5, 0, 10, 30, 20, 30)
	s.aboard(raft, ship, 0, vec{1}, 0)
	s.aboard(raft, ship, 10, vec{1}, 0)
	s.along(raft, 20, 50)
	s.aboard(crate, raft, 9.5, vec{0, 1}, 0)
	s.along(crate, 20, 70)
	s.aboard(mouse, crate, 0, vec{}, interp.Rest)
	s.frame(9)
	want := s.Sample(id(crate), 15).Transform.Position
	for tick := 11.0; tick <= 15; tick++ {
		s.frame(tick)
	}
	s.expect(crate, interp.Interpolated, want)
}
