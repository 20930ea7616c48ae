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
			truth += time.Second
			if probe > 10 && (c.time()-truth).Abs() > 5*time.Millisecond {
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

func TestANewLeadersClockChangesNoTick(t *testing.T) {
	start := time.Unix(1e9, 0)
	for _, skew := range []time.Duration{-time.Hour, -100 * time.Millisecond, 100 * time.Millisecond, time.Hour} {
		config := meshConfig{Start: start, Clock: "old"}
		running, joining := clock{now: func() time.Time { return time.Time{} }}, clock{now: func() time.Time { return time.Time{} }}
		if changed, err := running.reconcile(&config, serverTime{start.Add(time.Minute), "old"}, 0, 0); changed || err != nil {
			t.Fatal(changed, err)
		}
		now := serverTime{start.Add(time.Minute + skew), "new"}
		if _, err := joining.reconcile(&config, now, 0, 0); !mayPass(err) {
			t.Errorf("one that joins does not wait for the others: %v", err)
		}
		if changed, _ := running.reconcile(&config, now, 0, 0); !changed {
			t.Error("the start is not worked out again")
		}
		for _, c := range []*clock{&running, &joining} {
			if changed, err := c.reconcile(&config, now, 0, 0); changed || err != nil || c.time() != time.Minute {
				t.Errorf("with a skew of %v the time is %v (%v, %v)", skew, c.time(), changed, err)
			}
		}
	}
}

func TestAWorkerThatJoinsAloneTakesANewLeadersClock(t *testing.T) {
	config, c := meshConfig{Start: time.Unix(0, 0), Clock: "old"}, clock{now: func() time.Time { return time.Time{} }}
	for range maxDoubts + 1 {
		_, _ = c.reconcile(&config, serverTime{time.Unix(60, 0), "new"}, 0, 0)
	}
	if c.time() != time.Minute {
		t.Errorf("the time is %v", c.time())
	}
}

func TestARunningWorkerKeepsItsTicksIfOneThatJoinsFindsTheClockPutBackFirst(t *testing.T) {
	start, still := time.Unix(1e9, 0), func() time.Time { return time.Time{} }
	config, running, joining := meshConfig{Start: start}, clock{now: still}, clock{now: still}
	_, _ = running.reconcile(&config, serverTime{time: start.Add(time.Minute)}, 0, 0)
	for _, c := range []*clock{&joining, &running, &joining} {
		if _, err := c.reconcile(&config, serverTime{time: start.Add(-time.Hour)}, 0, 0); err != nil || c.time() < 0 {
			t.Fatalf("the time is %v: %v", c.time(), err)
		}
	}
	if running.time() != time.Minute || joining.time() != time.Minute {
		t.Errorf("the times are %v and %v, want a minute", running.time(), joining.time())
	}
}
