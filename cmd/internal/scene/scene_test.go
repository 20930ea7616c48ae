package scene

import (
	"context"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/cmd/internal/motion"
	"github.com/driftless/driftless/internal/loadsim"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync/nettest"
)

func virtual(t *testing.T, change func(*Scene)) *measure.Result {
	t.Helper()
	return virtualUntil(t.Context(), t, change)
}

func virtualUntil(ctx context.Context, t *testing.T, change func(*Scene)) *measure.Result {
	t.Helper()
	s := &Scene{Scenario: &loadsim.Scenario{Virtual: true, Duration: 10 * time.Second, Seed: 1}, Pattern: "wander", Radius: 50, TickRate: 20, SendRate: 20, Precision: 0.001}
	change(s)
	if err := s.Install(); err != nil {
		t.Fatal(err)
	}
	r, err := loadsim.Plan{}.Play(ctx, s.Scenario)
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
	r := virtual(t, func(s *Scene) { s.Cast, s.Variables, s.Clients = true, true, 2 })
	if !r.OK || r.ErrorMax.Value > 0.02 || r.SteadyAngleMax.Value > 0.025 || r.StarvedPercent.Value > 0 || r.Visible.Value != 14 {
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
	for name, change := range map[string]func(*Scene){
		"the server's": func(s *Scene) { s.Entities = 3 },
		"relayed":      func(s *Scene) { s.Clients = 3 },
	} {
		r := virtual(t, func(s *Scene) {
			s.Pattern, s.SendRate, s.Precision, s.MaxError = "circle", 5, 1e-5, new(sag/2)
			change(s)
		})
		if math.Abs(r.SteadyErrorMax.Value/sag-1) > 0.03 || math.Abs(r.ErrorRMS.Value/sag/math.Sqrt(8.0/15)-1) > 0.05 || r.OK || !slices.Equal(r.Failures(), []string{"steady_error_max"}) {
			t.Errorf("%s: %+v, and the verdict is %v", name, r.Accuracy, r.Checks)
		}
	}
}

func TestASeedDecidesEveryFigure(t *testing.T) {
	seeded := func(seed uint64) *measure.Result {
		return virtual(t, func(s *Scene) {
			s.Seed, s.Clients, s.Entities, s.Ships, s.Churn, s.Visible, s.Link = seed, 6, 20, 1, 0.1, 12, link(t, "mobile")
		})
	}
	if first := seeded(1); !reflect.DeepEqual(first, seeded(1)) || first.ErrorRMS.Value == seeded(2).ErrorRMS.Value || first.DroppedClients > 0 {
		t.Errorf("the figures do not follow from the seed: %+v", first.Accuracy)
	}
}

func TestAPlayerIsDrawnTheSameWhoeverElseIsThere(t *testing.T) {
	var alone measure.Accuracy
	for _, clients := range []int{1, 2, 4} {
		r := virtual(t, func(s *Scene) { s.Clients, s.Link = clients, link(t, "clean") })
		if clients == 1 {
			alone = r.Players[0]
		}
		worst := slices.MaxFunc(r.Players, func(a, b measure.Accuracy) int { return int(1e9 * (a.ErrorMax.Value - b.ErrorMax.Value)) })
		if first := r.Players[0]; first != alone || worst.ErrorMax.Value > 0.002 {
			t.Errorf("with %d players: %+v; alone: %+v", clients, r.Players, alone)
		}
	}
}

func TestABadLinkStarvesAndASafeDelayStarvesLess(t *testing.T) {
	with := func(delay interp.Delay) *measure.Result {
		return virtual(t, func(s *Scene) { s.Entities, s.Duration, s.Link, s.Delay = 2, time.Minute, link(t, "wifi"), delay })
	}
	adaptive, safe := with(interp.Adaptive), with(interp.Safe)
	if !adaptive.OK || adaptive.LatencyP50.Value < 20 || adaptive.LatencyMax.Value < 60 || !(safe.StarvedPercent.Value < adaptive.StarvedPercent.Value) || safe.Delay.Value <= adaptive.Delay.Value {
		t.Errorf("adaptive: %v ms, %+v\nsafe: %v ms, %+v", adaptive.Delay, adaptive.Accuracy, safe.Delay, safe.Accuracy)
	}
}

func TestEachClientSeesAboutAsManyAsAskedFor(t *testing.T) {
	r := virtual(t, func(s *Scene) { s.Clients, s.Entities, s.Visible, s.Duration = 60, 400, 40, time.Second })
	if r.Visible.Value < 34 || r.Visible.Value > 46 {
		t.Errorf("each sees %v, want about 40", r.Visible.Value)
	}
}

func TestTheBoundForAFileFollowsItsSharpestBend(t *testing.T) {
	at := func(seconds, x float64) motion.Sample {
		return motion.Sample{Time: seconds, Pose: interp.Pose{Position: mgl64.Vec3{x, 0, 0}, Rotation: mgl64.QuatIdent()}}
	}
	// It bounces at 10 units a second, which a line across 50 ms misses by 0.25.
	m := &motion.Motion{Seconds: 2.05, Tracks: []motion.Track{{Samples: []motion.Sample{at(0, 0), at(1.025, 10.25), at(2.05, 0)}}}}
	r := virtual(t, func(s *Scene) { s.Motion, s.Entities = m, 1 })
	if !r.OK || math.Abs(r.Checks[0].Limit-0.505) > 0.002 || r.SteadyErrorMax.Value < 0.15 || r.SteadyErrorMax.Value > 0.251 {
		t.Errorf("%+v", r.Checks)
	}
}

func TestAWaypointIsMatchedToThePoseThatWasSent(t *testing.T) {
	s := &loadsim.Stream{TickRate: 20, SendRate: 20, Precision: 0.001}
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
