package mesh

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestTheClockFollowsTheServerThroughDriftAndSlowAnswers(t *testing.T) {
	for _, drift := range []float64{-200e-6, 0, 200e-6} {
		var truth time.Duration // the mesh's time
		now := func() time.Time { return time.Unix(86400, 0).Add(truth + time.Duration(drift*float64(truth))) }
		truth = 400 * time.Hour
		c, dice := clock{now: now, base: now()}, rand.New(rand.NewPCG(1, 2))
		transit := func() time.Duration {
			if dice.IntN(20) == 0 {
				return time.Second
			}
			return 200*time.Microsecond + time.Duration(dice.ExpFloat64()*1e6)
		}
		for probe := range 3600 {
			asked := c.local()
			truth += transit()
			reading := truth
			truth += transit()
			if setback := c.observe(reading, asked, c.local()); setback != 0 {
				t.Fatalf("a setback of %v", setback)
			}
			if truth += time.Second; probe > 10 && (c.time()-truth).Abs() > 5*time.Millisecond {
				t.Fatalf("with a drift of %v the clock is off by %v after %d probes", drift, c.time()-truth, probe)
			}
		}
	}
}

func TestTheClockJumpsForwardButNeverFarBack(t *testing.T) {
	c := clock{now: func() time.Time { return time.Time{} }}
	for _, step := range []struct{ reading, time, setback time.Duration }{
		{time.Hour, time.Hour, 0},
		{3 * time.Hour, 3 * time.Hour, 0},
		{3*time.Hour - maxSetback, 3*time.Hour - maxSetback, 0},
		{time.Hour - maxSetback, 3*time.Hour - maxSetback, 2 * time.Hour},
	} {
		if setback := c.observe(step.reading, 0, 0); setback != step.setback || c.time() != step.time {
			t.Errorf("got the time %v and a setback of %v, want %+v", c.time(), setback, step)
		}
	}
}
