package load

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/cmd/internal/motion"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync/nettest"
)

func virtual(t *testing.T, change func(*Scenario)) *Result {
	t.Helper()
	s := &Scenario{Virtual: true, Duration: 10 * time.Second, Seed: 1, Pattern: "wander", Radius: 50, TickRate: 20, SendRate: 20, Precision: 0.001}
	change(s)
	r, err := Run(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func link(t *testing.T, name string) nettest.Link {
	l, err := nettest.ParseLink(name)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestTheCastIsDrawnTrueThroughCrossingsShiftsAndTeleports(t *testing.T) {
	r := virtual(t, func(s *Scenario) { s.Cast, s.Variables, s.Clients = true, true, 2 })
	if !r.OK || r.ErrorMax > 0.02 || r.SteadyAngleMax > 0.025 || r.StarvedPercent > 0 || r.Visible != 14 {
		t.Errorf("%+v", r.Accuracy)
	}
	if r.Crossings != 2 || r.Shifts != 5 || r.Teleports != 3 {
		t.Errorf("%d crossings, %d shifts and %d teleports, want 2, 5 and 3", r.Crossings, r.Shifts, r.Teleports)
	}
}

func TestTheErrorIsWhatGeometrySays(t *testing.T) {
	// A chord of 0.6 units on a circle of radius 5 sags by 9 mm, and the RMS
	// of a parabola is √(8/15) of its height.
	const sag = 0.6 * 0.6 / (8 * 5)
	for name, change := range map[string]func(*Scenario){
		"the server's": func(s *Scenario) { s.Entities = 3 },
		"relayed":      func(s *Scenario) { s.Clients = 3 },
	} {
		r := virtual(t, func(s *Scenario) {
			s.Pattern, s.SendRate, s.Precision, s.Thresholds.MaxError = "circle", 5, 1e-5, new(sag/2)
			change(s)
		})
		if math.Abs(r.SteadyErrorMax/sag-1) > 0.03 || math.Abs(r.ErrorRMS/sag/math.Sqrt(8.0/15)-1) > 0.05 || r.OK || r.limit() != "steady_error_max" {
			t.Errorf("%s: %+v, and the verdict is %v", name, r.Accuracy, r.Checks)
		}
	}
}

func TestASeedDecidesEveryFigure(t *testing.T) {
	seeded := func(seed uint64) *Result {
		return virtual(t, func(s *Scenario) {
			s.Seed, s.Clients, s.Entities, s.Ships, s.Churn, s.Visible, s.Link = seed, 6, 20, 1, 0.1, 12, link(t, "mobile")
		})
	}
	if first := seeded(1); !reflect.DeepEqual(first, seeded(1)) || first.ErrorRMS == seeded(2).ErrorRMS || first.DroppedClients > 0 {
		t.Errorf("the figures do not follow from the seed: %+v", first.Accuracy)
	}
}

func TestAPlayerIsDrawnTheSameWhoeverElseIsThere(t *testing.T) {
	var alone Accuracy
	for _, clients := range []int{1, 2, 4} {
		r := virtual(t, func(s *Scenario) { s.Clients, s.Link = clients, link(t, "clean") })
		if clients == 1 {
			alone = r.Players[0]
		}
		worst := slices.MaxFunc(r.Players, func(a, b Accuracy) int { return int(1e9 * (a.ErrorMax - b.ErrorMax)) })
		if first := r.Players[0]; first != alone || worst.ErrorMax > 0.002 {
			t.Errorf("with %d players: %+v; alone: %+v", clients, r.Players, alone)
		}
	}
}

func TestABadLinkStarvesAndASafeDelayStarvesLess(t *testing.T) {
	with := func(delay interp.Delay) *Result {
		return virtual(t, func(s *Scenario) { s.Entities, s.Duration, s.Link, s.Delay = 2, time.Minute, link(t, "wifi"), delay })
	}
	adaptive, safe := with(interp.Adaptive), with(interp.Safe)
	if !adaptive.OK || adaptive.LatencyP50 < 20 || adaptive.LatencyMax < 60 || !(safe.StarvedPercent < adaptive.StarvedPercent) || safe.Delay <= adaptive.Delay {
		t.Errorf("adaptive: %v ms, %+v\nsafe: %v ms, %+v", adaptive.Delay, adaptive.Accuracy, safe.Delay, safe.Accuracy)
	}
}

func TestEachClientSeesAboutAsManyAsAskedFor(t *testing.T) {
	r := virtual(t, func(s *Scenario) { s.Clients, s.Entities, s.Visible, s.Duration = 60, 400, 40, time.Second })
	if r.Visible < 34 || r.Visible > 46 {
		t.Errorf("each sees %v, want about 40", r.Visible)
	}
}

func TestTheBoundForAFileFollowsItsSharpestBend(t *testing.T) {
	at := func(seconds, x float64) motion.Sample {
		return motion.Sample{Time: seconds, Pose: interp.Pose{Position: mgl64.Vec3{x, 0, 0}, Rotation: mgl64.QuatIdent()}}
	}
	// It bounces at 10 units a second, which a line across 50 ms misses by 0.25.
	m := &motion.Motion{Seconds: 2.05, Tracks: []motion.Track{{Samples: []motion.Sample{at(0, 0), at(1.025, 10.25), at(2.05, 0)}}}}
	r := virtual(t, func(s *Scenario) { s.Motion, s.Entities = m, 1 })
	if !r.OK || math.Abs(r.Checks[0].Limit-0.505) > 0.002 || r.SteadyErrorMax < 0.15 || r.SteadyErrorMax > 0.251 {
		t.Errorf("%+v", r.Checks)
	}
}

func TestAWaypointIsMatchedToThePoseThatWasSent(t *testing.T) {
	s := &Scenario{TickRate: 20, SendRate: 20, Precision: 0.001}
	path, _ := bots.Pattern("wander", mgl64.Vec3{}, 0)
	var table timetable
	// The relay's offset jumps by more than a step between these two.
	for _, stop := range []stop{{1000.5, 5}, {1005, 5.1}} {
		p := path(stop.seconds)
		table.add(s, path, &interp.Waypoint{Tick: stop.tick, Position: p.Position, Rotation: p.Rotation}, 9)
	}
	if between, after := table.secondsAt(s, 1002.75), table.secondsAt(s, 1007); math.Abs(between-5.05) > 1e-9 || math.Abs(after-5.2) > 1e-9 {
		t.Errorf("the path's times are %v and %v, want 5.05 and 5.2", between, after)
	}
}

func TestARampDoublesAndThenHalvesTheGap(t *testing.T) {
	for capacity, want := range map[int][]int{
		730:        {100, 200, 400, 800, 800, 600, 700, 750, 750},
		0:          {100, 100, 50, 50, 25, 25, 12, 12, 6, 6, 3, 3, 1, 1},
		MaxClients: {100, 200, 400, 800, 1600, 3200, 6400, 12800, MaxClients},
	} {
		var tried []int
		_, held, err := climb(t.Context(), &Scenario{Clients: 100}, func(s *Scenario) (RampStep, error) {
			tried = append(tried, s.Clients)
			return RampStep{OK: s.Clients <= capacity}, nil
		})
		if !slices.Equal(tried, want) || held > capacity || held < capacity*9/10 || err != nil {
			t.Errorf("with room for %d it tried %v and found %d, %v", capacity, tried, held, err)
		}
	}
}

func TestOneHiccupDoesNotEndARamp(t *testing.T) {
	runs := 0
	_, held, err := climb(t.Context(), &Scenario{Clients: 100}, func(s *Scenario) (RampStep, error) {
		runs++
		return RampStep{OK: runs > 1 && s.Clients <= 400}, nil
	})
	if held != 400 || err != nil {
		t.Errorf("it found %d, %v", held, err)
	}
}

func TestTheGeneratorIsBlamedOnlyWhenTheServerKeptUp(t *testing.T) {
	for _, c := range []struct {
		Result
		late float64
		want bool
	}{
		{Result{TickP99: 5}, 2, false}, {Result{TickP99: 5}, 40, true}, {Result{TickP99: 80}, 40, false},
		{Result{Cores: 1.2, ServerCores: 0.6}, 40, true}, {Result{Cores: 0.6, ServerCores: 1.2}, 40, false},
	} {
		if newRun(&Scenario{TickRate: 20, SendRate: 20}).blame(&c.Result, c.late); c.GeneratorLimited != c.want {
			t.Errorf("%+v", c)
		}
	}
}

// brokenSocket fails as soon as it is read.
type brokenSocket struct{ closed chan struct{} }

func (brokenSocket) send(int64) error { return nil }
func (brokenSocket) receive() error   { return errors.New("reset") }
func (b brokenSocket) close()         { b.closed <- struct{}{} }

func TestClientsThatFailOrNeverConnectCountAsDropped(t *testing.T) {
	closed := make(chan struct{}, 8)
	f := &fleet{run: newRun(&Scenario{SendRate: 1000})}
	f.dial = func(_ context.Context, n int) (socket, error) {
		if n > 0 {
			return nil, errors.New("full")
		}
		return brokenSocket{closed}, nil
	}
	err := f.launch(t.Context(), 3)
	<-closed
	if f.stop(); err != nil || f.dropped.Load() != 3 {
		t.Errorf("%d dropped, %v", f.dropped.Load(), err)
	}
}
