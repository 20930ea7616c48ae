package flow_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/flow"
)

const ms, interval = time.Millisecond, 50 * time.Millisecond

func at(d time.Duration) time.Time { return time.Unix(1000, 0).Add(d) }

// link carries a control's snapshots at 20 Hz, and brings back the answers.
type link struct {
	flow.Control
	now time.Duration
	// rate is in bytes a second, and stream and bulk are the bytes that a snapshot would take.
	rate         float64
	stream, bulk int
	trip         func() time.Duration
	// catchUp is the bytes that the first snapshot of a probe takes on top, and probing says that the last was one.
	catchUp int
	probing bool

	freeAt, stalledUntil time.Duration
	answers              []pendingAnswer
	// These count since the last run began.
	pinged, skipped []int
	carried         int
	longestQueue    time.Duration
}

type pendingAnswer struct {
	number uint16
	at     time.Duration
}

func newLink(stream int) *link {
	return &link{Control: flow.New(at(0)), rate: 1e9, stream: stream, trip: func() time.Duration { return 60 * ms }}
}

func (l *link) run(d time.Duration) *link {
	l.pinged, l.skipped, l.carried, l.longestQueue = nil, nil, 0, 0
	for n := range int(d / interval) {
		l.now += interval
		for len(l.answers) > 0 && max(l.answers[0].at, l.stalledUntil) <= l.now {
			l.Answer(l.answers[0].number, at(max(l.answers[0].at, l.stalledUntil)))
			l.answers = l.answers[1:]
		}
		if budget, ok := l.Plan(at(l.now), interval); ok {
			l.send(n, budget)
		} else {
			l.skipped = append(l.skipped, n)
		}
	}
	return l
}

// send thins its stream to fit, as a server does.
func (l *link) send(n int, budget flow.Budget) {
	steady := min(float64(l.stream), 0.75*l.Rate()*interval.Seconds())
	updates, bulk := max(min(max(int(steady), budget.Probe), l.stream, budget.Updates), 2), max(min(l.bulk, budget.Bulk), 0)
	if budget.Probe > 0 && !l.probing {
		updates += l.catchUp
	}
	l.probing = budget.Probe > 0
	l.carried += updates + bulk
	if number, due := l.Lead(at(l.now)); due {
		l.ping(number)
	}
	l.freeAt = max(l.freeAt, l.now) + time.Duration(float64(updates+bulk)/l.rate*float64(time.Second))
	l.longestQueue = max(l.longestQueue, l.freeAt-l.now)
	load := flow.Load{Bytes: updates + bulk, Bulk: bulk, Short: int(steady) < l.stream, BulkWaits: bulk < l.bulk}
	if number, due := l.Sent(at(l.now), float64(l.now/interval), load); due {
		l.ping(number)
		l.pinged = append(l.pinged, n)
	}
}

func (l *link) ping(number uint16) {
	arrival := max(l.freeAt, l.now) + l.trip()
	if last := len(l.answers) - 1; last >= 0 {
		arrival = max(arrival, l.answers[last].at)
	}
	l.answers = append(l.answers, pendingAnswer{number, arrival})
}

func TestASmallStreamIsPingedLessOften(t *testing.T) {
	for stream, want := range map[int][]int{500: {0, 3, 6, 9}, 20: {0, 8}} {
		if got := newLink(stream).run(600 * ms).pinged; !slices.Equal(got, want) {
			t.Errorf("at %d bytes it pinged after the snapshots %v, want %v", stream, got, want)
		}
	}
}

func TestANarrowLinkIsMeasuredAndFoundAgainWhenItWidens(t *testing.T) {
	for _, rate := range []float64{3000, 5000, 8000, 9500} {
		l := newLink(500).run(2 * time.Second)
		l.rate = rate
		l.run(5 * time.Second)
		if l.longestQueue > 750*ms || math.Abs(l.Rate()/rate-1) > 0.1 {
			t.Errorf("at %v it queued %v, and found %v", rate, l.longestQueue, l.Rate())
		}
		l.run(20 * time.Second)
		if l.longestQueue > 200*ms || len(l.skipped) > 0 || float64(l.carried) < 0.7*20*rate {
			t.Errorf("settled at %v it queued %v, skipped %v and carried %d", rate, l.longestQueue, l.skipped, l.carried)
		}
		l.rate = 1e5
		l.run(8 * time.Second)
		if !math.IsInf(l.Rate(), 1) {
			t.Errorf("8 s after %v it still has the bound %v", rate, l.Rate())
		}
	}
}

// The bound is just above the whole stream, so no probe can show a gain, and just too low for the full rates.
func TestABoundThatTheStreamCannotFillIsForgotten(t *testing.T) {
	l := newLink(1000).run(2 * time.Second)
	l.rate = 11_000
	l.run(10 * time.Second)
	if math.IsInf(l.Rate(), 1) {
		t.Fatal("it has found no bound")
	}
	l.rate, l.stream, l.catchUp = 1e5, int(l.Rate()*interval.Seconds()/1.1), 300
	l.run(8 * time.Second)
	if !math.IsInf(l.Rate(), 1) {
		t.Errorf("it still has the bound %v", l.Rate())
	}
}

func TestAStallStopsTheSenderAndIsNoBound(t *testing.T) {
	for phase := range time.Duration(3) {
		l := newLink(500).run(time.Second + phase*interval)
		l.stalledUntil = l.now + 2*time.Second
		l.run(2*time.Second - interval)
		if len(l.skipped) < 32 || l.BlockedFor(at(l.now)) < 1500*ms {
			t.Errorf("it skipped only %v", l.skipped)
		}
		l.run(time.Second)
		if len(l.skipped) > 0 || !math.IsInf(l.Rate(), 1) {
			t.Errorf("afterwards it skipped %v, and has the bound %v", l.skipped, l.Rate())
		}
	}
}

func TestOneStallRightAfterAnotherIsNoBound(t *testing.T) {
	for _, second := range []time.Duration{300 * ms, time.Second, 1900 * ms, 3 * time.Second} {
		l := newLink(500).run(time.Second)
		l.stalledUntil = l.now + 1300*ms
		l.run(1300 * ms)
		l.stalledUntil = l.now + second
		for range 100 {
			l.run(interval)
			if !math.IsInf(l.Rate(), 1) {
				t.Fatalf("after a second stall of %v it has the bound %v", second, l.Rate())
			}
		}
	}
}

func TestJitterAndALongerRouteAreNoBound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	l := newLink(500)
	for _, least := range []time.Duration{60 * ms, 400 * ms} {
		l.trip = func() time.Duration { return least + time.Duration(random.ExpFloat64()*float64(25*ms)) }
		l.run(10 * time.Second).run(time.Minute)
		if l.carried < 1200*500*98/100 {
			t.Errorf("with a round trip of %v it carried %d, and skipped %d", least, l.carried, len(l.skipped))
		}
	}
}

func TestBulkTakesWhatTheUpdatesLeave(t *testing.T) {
	for _, rate := range []float64{25e3, 500e3, 20e6} {
		l := newLink(500)
		l.rate, l.bulk = rate, 1<<30
		l.run(3 * time.Second).run(10 * time.Second)
		if l.longestQueue > 250*ms || float64(l.carried) < 0.8*10*rate {
			t.Errorf("at %v it queued %v, and carried %d", rate, l.longestQueue, l.carried)
		}
	}
}

func TestACapHoldsUpdatesAndBulk(t *testing.T) {
	l := newLink(500)
	l.SetCap(4000)
	l.bulk = 1 << 30
	l.run(time.Second).run(10 * time.Second)
	if l.carried > 41_000 || l.carried < 36_000 {
		t.Errorf("it carried %d in 10 s", l.carried)
	}
}

// The link above thins its stream to the rate by itself, so it needs no budget to keep to a cap.
func TestACapHoldsASenderThatTakesAllOfItsBudgetForUpdates(t *testing.T) {
	c, sent := flow.New(at(0)), 0
	c.SetCap(4000)
	for now := time.Duration(0); now < 10*time.Second; now += interval {
		budget, _ := c.Plan(at(now), interval)
		bytes := min(max(budget.Updates, 0), 500)
		sent += bytes
		if number, due := c.Sent(at(now), 0, flow.Load{Bytes: bytes}); due {
			c.Answer(number, at(now))
		}
	}
	if sent > 41_000 || sent < 40_000 {
		t.Errorf("it sent %d in 10 s", sent)
	}
}

func TestNothingGoesWhileTheWriterIsBehindOrTheClientAsleep(t *testing.T) {
	c := flow.New(at(0))
	for _, set := range []func(bool){c.SetCongested, c.SetAsleep} {
		for _, on := range []bool{true, false} {
			set(on)
			if _, ok := c.Plan(at(0), interval); ok == on {
				t.Errorf("wrong while it is %v", on)
			}
		}
	}
}

func TestAnAnswerCoversEarlierPingsAndCountsOnce(t *testing.T) {
	c := flow.New(at(0))
	for i := range 3 {
		c.Sent(at(time.Duration(i)*400*ms), float64(8*i), flow.Load{Bytes: 10})
	}
	arrived := func() float64 { tick, _ := c.Arrived(); return tick }
	if !math.IsInf(arrived(), -1) {
		t.Errorf("with no answer tick %v has arrived", arrived())
	}
	if trip, ok := c.Answer(2, at(450*ms)); !ok || trip != 50*ms {
		t.Errorf("the second ping took %v, %v", trip, ok)
	}
	for _, number := range []uint16{0, 1, 2, 4} {
		if _, ok := c.Answer(number, at(900*ms)); ok || arrived() != 8 {
			t.Errorf("answer %d was taken: tick %v has arrived", number, arrived())
		}
	}
	if trip, ok := c.Answer(3, at(799*ms)); !ok || trip != 0 {
		t.Errorf("an answer before its ping was due took %v, %v", trip, ok)
	}
}

func TestAReceiptIsBelievedOnlyForWhatWasSent(t *testing.T) {
	r := flow.NewReceipts()
	for n, step := range []struct {
		tick, read float64
		unread     time.Duration
	}{{5, 5, 0}, {5, 5, time.Second}, {3, 5, 2 * time.Second}, {math.NaN(), 5, 3 * time.Second}, {1e9, 10, 0}} {
		arrived := time.Duration(n) * time.Second
		r.Take(step.tick, 10, arrived)
		if r.Read() != step.read || r.Unread(arrived) != step.unread {
			t.Errorf("after %v it has read %v, with %v unread", step.tick, r.Read(), r.Unread(arrived))
		}
	}
}

func TestAReceiptForAPausedWorldsTickStillCounts(t *testing.T) {
	r := flow.NewReceipts()
	r.Take(10, 10, 0)
	r.Take(10, 10, time.Minute)
	if r.Unread(time.Minute) != 0 {
		t.Errorf("%v is unread", r.Unread(time.Minute))
	}
}
