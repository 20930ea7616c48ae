package loadsim

import (
	"slices"
	"testing"

	"github.com/driftless/driftless/internal/loadsim/measure"
)

func TestARampDoublesAndThenHalvesTheGap(t *testing.T) {
	for capacity, want := range map[int][]int{
		730:        {100, 200, 400, 800, 800, 600, 700, 750, 750},
		0:          {100, 100, 50, 50, 25, 25, 12, 12, 6, 6, 3, 3, 1, 1},
		MaxClients: {100, 200, 400, 800, 1600, 3200, 6400, 12800, MaxClients},
	} {
		var tried []int
		_, held, err := climb(t.Context(), &Scenario{Clients: 100}, func(s *Scenario) (measure.RampStep, error) {
			tried = append(tried, s.Clients)
			return measure.RampStep{OK: s.Clients <= capacity}, nil
		})
		if !slices.Equal(tried, want) || held > capacity || held < capacity*9/10 || err != nil {
			t.Errorf("with room for %d it tried %v and found %d, %v", capacity, tried, held, err)
		}
	}
}

func TestOneHiccupDoesNotEndARamp(t *testing.T) {
	runs := 0
	_, held, err := climb(t.Context(), &Scenario{Clients: 100}, func(s *Scenario) (measure.RampStep, error) {
		runs++
		return measure.RampStep{OK: runs > 1 && s.Clients <= 400}, nil
	})
	if held != 400 || err != nil {
		t.Errorf("it found %d, %v", held, err)
	}
}
