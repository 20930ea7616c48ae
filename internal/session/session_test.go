package session_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/session"
)

const ms = time.Millisecond

func TestAnAllowanceHoldsFiveSecondsAndRefills(t *testing.T) {
	type allowance = *session.Allowance
	for _, c := range []struct {
		spend     func(allowance, time.Time, int) error
		size      int
		perSecond int
		says      string
	}{
		{allowance.Message, 1, 10, "10 messages"},
		{allowance.Message, 500, 2, "1000 bytes"},
		{allowance.Event, 255, 4, "4 events"},
		{allowance.Event, 256, 2, "4 events"},
		{allowance.Text, 256, 4, "4 events"},
		{allowance.Framed, 695, 2, "1390 bytes a second, with the frames"},
	} {
		a := session.NewAllowance(session.Rates{Messages: 10, Bytes: 1000, Events: 4, MessageSize: 500})
		spendAll := func(at time.Time) (count int) {
			for ; count < 1000; count++ {
				if err := c.spend(&a, at, c.size); err != nil {
					if !strings.Contains(err.Error(), c.says) {
						t.Errorf("%q does not say %q", err, c.says)
					}
					break
				}
			}
			return count
		}
		start := time.Unix(1000, 0)
		first, second, later := spendAll(start), spendAll(start.Add(time.Second)), spendAll(start.Add(time.Hour))
		if first != 5*c.perSecond || second != c.perSecond || later != first {
			t.Errorf("%s: it allowed %d, %d after a second, and %d after an hour", c.says, first, second, later)
		}
	}
}

func TestTimesOutOfOrderDoNotRefillAnAllowance(t *testing.T) {
	a := session.NewAllowance(session.Rates{Events: 1})
	allowed := 0
	for i := range int64(100) {
		if err := a.Event(time.Unix(1001-i%2, 0), 0); err == nil {
			allowed++
		}
	}
	if allowed != 5 {
		t.Errorf("it allowed %d", allowed)
	}
}

func TestTheLargestMessageFitsAnyAllowanceAndAShortTextIsFree(t *testing.T) {
	a := session.NewAllowance(session.Rates{Messages: 1, Bytes: 1, MessageSize: 9000})
	at := time.Unix(1000, 0)
	for _, err := range []error{a.Framed(at, 9014), a.Message(at, 9000), a.Text(at, 255)} {
		if err != nil {
			t.Error(err)
		}
	}
}

func TestASequenceDropsRepeatsButNothingUnnumbered(t *testing.T) {
	var s session.Sequence
	for i, step := range []struct {
		seq   uint64
		fresh bool
	}{{1, true}, {2, true}, {1, false}, {2, false}, {0, true}, {0, true}, {5, true}, {4, false}} {
		if s.Receive(step.seq) != step.fresh {
			t.Errorf("step %d is not %+v", i, step)
		}
	}
	s.Ack(2)
	s.Ack(0)
	if s.Received() != 5 || s.Acked() != 2 {
		t.Errorf("it has received %d and acked %d", s.Received(), s.Acked())
	}
}

func TestWhereAClientResumesFrom(t *testing.T) {
	const joined, sent = 70, 100
	for name, c := range map[string]struct {
		answered    bool
		named, want float64
	}{
		"never welcomed":          {false, joined, math.Inf(-1)},
		"it answered":             {true, joined, joined},
		"it has read a snapshot":  {false, 90, 90},
		"it names a future tick":  {true, 500, sent},
		"it names no tick at all": {true, math.NaN(), sent},
	} {
		r := session.Join(joined)
		if c.answered {
			r.ConfirmWelcome()
		}
		if got := r.Resume(c.named, sent); got != c.want || r.Welcomed() == math.IsInf(c.want, -1) {
			t.Errorf("%s: it resumes from %v, and welcomed is %v", name, got, r.Welcomed())
		}
	}
}

func TestARoundTripShrugsOffAStallAndFollowsALongerRoute(t *testing.T) {
	var r session.RoundTrip
	check := func(when string, smoothed time.Duration) {
		t.Helper()
		if r.Smoothed().Round(ms) != smoothed || r.Measured() != (smoothed > 0) {
			t.Errorf("%s: it is %v", when, r.Smoothed())
		}
	}
	check("at first", 0)
	r.Observe(40 * ms)
	check("after one sample", 40*ms)
	r.Observe(time.Minute)
	check("after a stall", 103*ms)
	for range 100 {
		r.Observe(200 * ms)
	}
	check("on a longer route", 200*ms)
}

func TestDropsAreAcknowledgedOnlyOnceAnOutboxIsAQuarterFull(t *testing.T) {
	for received, want := range map[uint64]uint64{63: 0, 64: 10} {
		var s session.Sequence
		s.Receive(received)
		s.Drop(10)
		s.Unjam()
		if s.Acked() != want {
			t.Errorf("with %d received it acknowledges %d, want %d", received, s.Acked(), want)
		}
	}
}
