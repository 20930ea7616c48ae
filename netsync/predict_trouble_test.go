package netsync_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/netsync"
)

type surveyor struct{ Sum float64 }

// stepSurveyor depends on every entity that its client draws.
func stepSurveyor(step *netsync.Step, l *surveyor, _ orders) {
	l.Sum = 0
	for seen := range step.All("") {
		l.Sum += seen.Transform.Position[0] + seen.Transform.Position[1]
	}
}

// The step is pure and the same at both ends, so whatever the link does, the library must not blame the game.
func TestNoTroubleOfTheLinkIsAnUnexplainedMisprediction(t *testing.T) {
	racetest.Skip(t)
	links := []string{"clean", "wifi", "mobile", "lossy", "latency=20ms,bandwidth=24kbit"}
	// In these a client has points that are older than the log keeps, or than the server's receipts for them.
	list := []uint64{14, 19, 79, 297}
	for seed := range *seeds {
		list = append(list, seed)
	}
	for _, seed := range list {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			s, h := newSurvey(t, float64(seed%2*10), links[seed%5], seed, stepSurveyor)
			for range 10 {
				lasting, trouble := time.Duration(random.Float64()*random.Float64()*float64(5*time.Second)), random.IntN(4)
				switch trouble {
				case 0:
					h.Cut()
					s.run(lasting)
					check(h.Reconnect())
				case 1:
					h.Stall(lasting)
				case 2:
					h.Pause(lasting)
				case 3:
					s.Pause(lasting)
				}
				s.run(time.Duration(random.Float64() * float64(6*time.Second)))
				if stats := h.Client.Stats(); stats.Unexplained > 0 {
					t.Fatalf("after trouble %d for %v, %v", trouble, lasting, stats.LastMisprediction)
				}
			}
			if stats := h.Client.Stats(); stats.Commands < 100 || len(h.Client.Controlled()) != 2 {
				t.Errorf("it controls %v, and has %+v", h.Client.Controlled(), stats)
			}
		})
	}
}

func TestAStepThatDiffersIsNotExcusedByEntitiesThatRestOrAreSlowed(t *testing.T) {
	differs := false
	s, h := newSurvey(t, 10, "clean", 1, func(step *netsync.Step, l *surveyor, in orders) {
		stepSurveyor(step, l, in)
		if differs {
			l.Sum++
		}
	})
	s.run(10 * time.Second)
	differs = true
	s.run(2 * time.Second)
	if h.causes["unknown"] < 30 || h.causes["stall"] != 0 {
		t.Errorf("the causes are %v", h.causes)
	}
}

// newSurvey has a client control a surveyor among gulls, beside its sailor, who stands still.
func newSurvey(t *testing.T, fullRateRadius float64, link string, seed uint64, predicted func(*netsync.Step, *surveyor, orders)) (*sea, *hand) {
	s := newSea(t, netsync.ServerConfig{Radius: 30, FullRateRadius: fullRateRadius}, vec{}, seed)
	s.ashore = true
	check(netsync.Simulate(s.Server, stepSurveyor))
	s.addGulls(40)
	h := s.joinBare(linkNamed(link), 60, nil)
	check(netsync.Predict(h.Client, stepSailor))
	check(netsync.Predict(h.Client, predicted))
	s.run(2 * time.Second)
	mast, buoy := s.NewEntity(), s.NewEntity()
	ecs.Set(s.Arche, mast, surveyor{})
	for _, e := range []ecs.Entity{mast, buoy} {
		ecs.Set(s.Arche, e, components.At(vec{}))
		must(s.Server.Replicate(e, nil))
	}
	check(s.Server.SetController(mast, s.Server.Peers()[0]))
	return s, h
}

// addGulls has entities circle in and out of sight.
func (s *sea) addGulls(count int) {
	var gulls []ecs.Entity
	s.game = func() {
		seconds := float64(ecs.TimeOf(s.Arche).Tick) / 20
		for n, e := range gulls {
			sin, cos := math.Sincos(seconds/2 + float64(n))
			ecs.Set(s.Arche, e, components.At(vec{float64(n) + 6*cos, 6 * sin, 0}))
		}
	}
	for range count {
		gulls = append(gulls, s.NewEntity())
	}
	s.game()
	for _, e := range gulls {
		must(s.Server.Replicate(e, &netsync.Spawn{Kind: "gull"}))
	}
}
