package scene

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/loadsim"
	"github.com/driftless/driftless/internal/loadsim/measure"
)

func TestAStallAtMinuteSevenOfAnHourIsTheWorstMoment(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long, and has one goroutine")
	}
	r := virtual(t, func(s *Scene) {
		s.Entities, s.Clients, s.Duration = 2, 1, time.Hour
		s.Stall = loadsim.Stall{Length: 2 * time.Second, At: 7 * time.Minute, In: measure.Link}
	})
	if w := r.Worst; w != &r.Moments[0] || math.Abs(w.Time-420) > 0.1 || math.Abs(w.Stall-2000) > 50 || w.Error != r.ErrorMax.Value || w.Cause != measure.Link || math.Abs(w.Seconds-2) > 0.1 {
		t.Errorf("%+v", r.Moments)
	}
}

func TestAStallIsNamedFirstWithItsCauseOnEveryLink(t *testing.T) {
	for _, name := range []string{"clean", "wifi", "mobile", "lossy"} {
		for _, cause := range []measure.Cause{measure.Link, measure.Server, measure.Generator} {
			r := virtual(t, func(s *Scene) {
				s.Entities, s.Ships, s.Clients, s.Duration, s.Link = 2, 1, 2, 20*time.Second, link(t, name)
				s.Stall = loadsim.Stall{Length: 2 * time.Second, At: 12 * time.Second, In: cause}
			})
			if m := r.Moments[0]; m.Cause != cause || math.Abs(m.Time-12) > 0.3 || math.Abs(m.Stall-2000) > 300 || m != *r.Worst || m.Error < 2 || !r.OK {
				t.Errorf("in the %s on %s: %+v, and %v failed", cause, name, m, r.Failures())
			}
			if gaps := r.Tally.Picture.Gaps; (len(gaps) == 1) != (cause == measure.Generator) {
				t.Errorf("in the %s on %s, there were no frames in %v", cause, name, gaps)
			}
		}
	}
}

func TestATrailHasEveryWaypointOfAClump(t *testing.T) {
	r := virtual(t, func(s *Scene) {
		s.Entities, s.Pattern, s.Stall = 1, "circle", loadsim.Stall{Length: 400 * time.Millisecond, At: 5 * time.Second, In: measure.Link}
	})
	trail := r.Tally.Picture.Moments[0].Trail
	clump := 0
	for n, step := range trail.Received[1:] {
		if apart := step.Position.Sub(trail.Received[n].Position).Len(); math.Abs(apart-0.15) > 0.005 {
			t.Errorf("at %v s a waypoint is %v from the last, at 0.15 a send", step.Time, apart)
		}
		if step.Time == trail.Received[n].Time {
			clump++
		}
	}
	if first, last := trail.Drawn[0].Time, trail.Drawn[len(trail.Drawn)-1].Time; clump < 4 || first > 4 || last < 5.8 || len(trail.True) != len(trail.Drawn) {
		t.Errorf("it runs from %v to %v s, with a clump of %d", first, last, clump)
	}
}

func TestALinkTooNarrowForTheGameFailsAndIsNotOverstated(t *testing.T) {
	r := virtual(t, func(s *Scene) { s.Cast, s.Clients, s.Link = true, 2, link(t, "bandwidth=1kbit") })
	if failed := r.Failures(); !slices.Contains(failed, "latency_p50_ms") || !slices.Contains(failed, "unseen_entities") || r.Unseen.Value != 2 || r.Players[0].ErrorRMS.Measured {
		t.Errorf("%v failed, with %+v", failed, r.Players)
	}
	r = virtual(t, func(s *Scene) { s.Entities, s.Link = 300, link(t, "bandwidth=32kbit") })
	if down := r.BytesDown.Value; down > 4000 || down < 1000 {
		t.Errorf("a link of 4,000 bytes a second carried %v", down)
	}
}

func TestEntitiesAtRestAreNoDryBuffer(t *testing.T) {
	r := virtual(t, func(s *Scene) { s.Entities, s.Pattern, s.Link = 1, "stop", link(t, "clean") })
	var worst measure.Figure
	for _, shortfall := range r.Tally.Picture.Shortfalls.Values {
		worst = worst.Max(shortfall)
	}
	if !worst.Measured || worst.Value > -1 || r.Depth.Value < 1 {
		t.Errorf("the depth is %v, and at its lowest %v", r.Depth, worst.Times(-1))
	}
}

func TestALongRunThatIsCutShortHasAFineSeries(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	r := virtualUntil(ctx, t, func(s *Scene) {
		s.Entities, s.Duration = 1, 24*time.Hour
		s.Progress = func(doing string, done float64) {
			if doing == "running" && done*s.Duration.Seconds() >= 5 {
				stop()
			}
		}
	})
	if errors := r.Tally.Picture.Errors.Values; !r.Interrupted || len(errors) < 25 || r.Seconds > 6 {
		t.Errorf("%v s gave %d values", r.Seconds, len(errors))
	}
}
