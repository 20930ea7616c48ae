package interp_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/despawn"
	"github.com/driftless/driftless/interp"
)

func (s *stage) limit(n int, d time.Duration) {
	s.t.Helper()
	if err := s.SetMaxExtrapolation(s.IDs[n-1], d); err != nil {
		s.t.Fatal(err)
	}
}

func TestEachEntityMayHaveItsOwnMaxExtrapolation(t *testing.T) {
	s := newStage(t, 3, &interp.Config{Extrapolation: interp.Estimated, Correction: interp.Off})
	s.limit(2, interp.Off)
	s.limit(3, time.Second)
	s.Clear(id(3))
	for n := 1; n <= 3; n++ {
		s.along(n, 0, 0, 1, 1)
	}
	s.frame(11).expect(1, interp.Held, vec{6})
	s.expect(2, interp.Held, vec{1})
	s.expect(3, interp.Extrapolated, vec{11})

	s.limit(2, 0)
	s.IDs[2].Generation++
	s.along(3, 0, 0, 1, 1)
	s.frame(12).expect(2, interp.Held, vec{6})
	s.expect(3, interp.Held, vec{6})

	for want, err := range map[string]error{
		"max extrapolation is -1s": s.SetMaxExtrapolation(id(1), -time.Second),
		"index":                    s.SetMaxExtrapolation(interp.ID{}, 0),
		"dead":                     s.SetMaxExtrapolation(id(3), 0),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnEntityWhoseDespawnIsKnownIsNotGuessed(t *testing.T) {
	s := newStage(t, 1, &interp.Config{Extrapolation: interp.Estimated, Correction: interp.Off})
	s.along(1, 0, 0, 1, 1)
	s.frame(1.5).expect(1, interp.Extrapolated, vec{1.5})
	despawn.Announce(s.Store, id(1))
	s.limit(1, time.Second)
	s.frame(2).expect(1, interp.Held, vec{1})
}

func TestMaxExtrapolationReturnsWhatWasSet(t *testing.T) {
	for _, tickRate := range []float64{20, 30, 60, 128} {
		s := newStage(t, 1, &interp.Config{TickRate: tickRate})
		s.along(1, 0, 0, 1, 1)
		for want := time.Millisecond; want <= time.Second; want += time.Millisecond {
			s.limit(1, want)
			if got := s.MaxExtrapolation(id(1)); got != want {
				t.Fatalf("at %v ticks a second it is %v, want %v", tickRate, got, want)
			}
		}
	}
}
