package loadsim

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/netsync"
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

// rampUntil climbs from one client in virtual time, until a run of so many ends with an error before it has begun.
func rampUntil(ctx context.Context, clients int, end func() error) (*measure.Result, error) {
	return Plan{Ramp: true}.Play(ctx, &Scenario{
		Clients: 1, Duration: time.Second, Virtual: true, Thresholds: Thresholds{MaxStarved: new(math.Inf(1))},
		NewGame: func(r *Run) (*Game, error) {
			if r.Clients == clients {
				return nil, end()
			}
			return &Game{
				Bot: func(*Bot) (func() error, error) { return nil, nil },
				World: func(_ string, world *ecs.World, server *netsync.Server) error {
					world.AddSystem(server)
					return nil
				},
			}, nil
		},
	})
}

func TestARampThatAnErrorEndsKeepsItsStepsAndFails(t *testing.T) {
	dead := errors.New("connection refused")
	r, err := rampUntil(t.Context(), 8, func() error { return dead })
	if !errors.Is(err, dead) || r == nil || r.OK || r.Ceiling != 4 || len(r.Ramp) != 3 || !strings.Contains(strings.Join(r.Notes, ""), dead.Error()) {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestARampThatIsInterruptedWhileConnectingGivesTheReportSoFar(t *testing.T) {
	interruptAt := func(clients int) (*measure.Result, error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		return rampUntil(ctx, clients, func() error {
			cancel()
			return refusal{ctx.Err()}
		})
	}
	if r, err := interruptAt(8); err != nil || !r.OK || !r.Interrupted || r.Ceiling != 4 {
		t.Errorf("%+v, %v", r, err)
	}
	if r, err := interruptAt(1); r != nil || err == nil || !strings.Contains(err.Error(), "interrupted before") {
		t.Errorf("%+v, %v", r, err)
	}
}
