package loadsim

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/netsync/nettest"
)

const ms = time.Millisecond

func TestTheGeneratorIsTheLimitOnlyWhenTheServerKeptUp(t *testing.T) {
	for _, c := range []struct {
		late, tick, cores, serverCores float64
		want                           bool
	}{{2, 5, 0, 0, false}, {40, 5, 0, 0, true}, {40, 80, 0, 0, false}, {40, 0, 1.2, 0.6, true}, {40, 0, 0.6, 1.2, false}} {
		var r measure.Result
		r.GeneratorLate, r.TickP99, r.Cores, r.ServerCores = measure.Of(c.late), measure.Of(c.tick), measure.Of(c.cores), measure.Of(c.serverCores)
		newRun(&Scenario{}).blameGenerator(&r)
		if r.GeneratorLimited != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestAStallIsBlamedOnWhoeverWasLateForMostOfIt(t *testing.T) {
	wifi := nettest.Link{Latency: 20 * ms}
	for _, c := range []struct {
		generator, server time.Duration
		link              nettest.Link
		want              measure.Cause
	}{
		{30 * ms, 30 * ms, wifi, measure.NoCause}, {30 * ms, 900 * ms, wifi, measure.Server}, {900 * ms, 0, wifi, measure.Generator},
		{900 * ms, 950 * ms, wifi, measure.Generator}, {0, 0, nettest.Link{}, measure.Generator},
	} {
		r := newRun(&Scenario{Link: c.link})
		r.server.add(time.Second, 3*time.Second) // long before
		r.generator.add(10*time.Second, 10*time.Second+c.generator)
		r.server.add(10*time.Second, 10*time.Second+c.server)
		if got := r.blame(10*time.Second, 11*time.Second); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestHitchesThatOverlapCountOnceAndOldOnesGo(t *testing.T) {
	var h hitches
	for n := range 3 * maxHitches {
		at := time.Duration(n) * time.Second
		h.add(at+20*ms, at+60*ms)
		h.add(at, at+50*ms)
		h.add(at+500*ms, at+501*ms)
	}
	if sum := h.within(0, time.Hour); sum != maxHitches*60*ms {
		t.Error(sum)
	}
}

func TestAServerElsewhereIsBlamedOnlyIfSeveralClientsHearNothing(t *testing.T) {
	for listeners, want := range map[int64]time.Duration{1: 0, leastForSilence: 950 * ms} {
		var s silence
		var server hitches
		s.listeners.Store(listeners)
		for _, arrived := range []time.Duration{100 * ms, 150 * ms, 140 * ms, 1150 * ms} {
			s.hear(arrived, 50*ms, &server)
		}
		if got := server.within(0, time.Hour); got != want {
			t.Errorf("with %d listeners the server was late for %v", listeners, got)
		}
	}
}

func TestABaselineFollowsAServerThatHasLostTimeForGood(t *testing.T) {
	var b baseline
	for second, want := range []time.Duration{1: 5, 15: 5, 20: 5, 21: 9, 30: 9} {
		value := time.Duration(9)
		if second == 1 {
			value = 5
		}
		if second == 0 {
			continue
		}
		if got := b.least(time.Duration(second)*time.Second, value); want != 0 && got != want {
			t.Errorf("after %d s it is %d", second, got)
		}
	}
}

func TestClientsThatCannotConnectCountAsDroppedAndAGamesErrorEndsTheRun(t *testing.T) {
	f := &fleet{Run: newRun(&Scenario{}), rate: 1000}
	f.Run.stop = func() {}
	f.join = func(_ context.Context, n, _ int, _ *measure.Tally) (member, error) {
		if n == 0 {
			return nil, errors.New("a bug")
		}
		return nil, refusal{errors.New("full")}
	}
	f.launch(t.Context(), 4)
	var sum measure.Tally
	for _, tally := range f.stop() {
		sum.Merge(tally, 0)
	}
	if sum.Dropped != 3 || sum.FirstDrop != "full" || (*f.failure.Load()).Error() != "a bug" {
		t.Errorf("%d dropped with %q", sum.Dropped, sum.FirstDrop)
	}
}

func TestTheSharesOfALoadHaveEachClientOnce(t *testing.T) {
	seen := map[int]int{}
	for number := 1; number <= 4; number++ {
		s := &Scenario{Clients: 10, Share: Share{number, 4}}
		for n := range s.ownClients() {
			seen[s.numberOf(n)]++
		}
	}
	for n := range 10 {
		if seen[n] != 1 || len(seen) != 10 {
			t.Fatal(seen)
		}
	}
}

func TestTheGeneratorIsJudgedOnlyIfItStepsSomeBot(t *testing.T) {
	for clients, want := range map[int]bool{1: false, 2: true} {
		r := newRun(&Scenario{Clients: clients})
		r.game = &Game{}
		result := &measure.Result{}
		result.Rules = r.rules(result)
		result.Judge()
		if got := slices.Contains(result.Failures(), "generator_late_p99_ms"); got != want {
			t.Errorf("with %d clients and no samples, %v failed", clients, result.Failures())
		}
	}
}

func TestAServerElsewhereThatNeverSpeaksAgainIsBlamed(t *testing.T) {
	for listeners, want := range map[int64]measure.Cause{1: measure.NoCause, leastForSilence: measure.Server} {
		r := newRun(&Scenario{URL: "ws://127.0.0.1:0/ws"})
		r.silence.listeners.Store(listeners)
		r.silence.hear(5*time.Second, r.interval(), &r.server)
		if before, after := r.blame(3*time.Second, 4*time.Second), r.blame(5050*ms, 8*time.Second); before != measure.NoCause || after != want {
			t.Errorf("with %d listeners, the cause is %s before the silence and %s in it", listeners, before, after)
		}
	}
}

func TestUnexplainedMispredictionsPastTheLimitFailARun(t *testing.T) {
	for limit, want := range map[int]bool{1: true, 2: false} {
		r := newRun(&Scenario{Clients: 1, Thresholds: Thresholds{MaxUnexplained: limit}})
		r.game = &Game{}
		r.predicts.Store(true)
		result := measure.NewResult(&measure.Tally{All: measure.Counts{Commands: 100, Mispredictions: 5, Unexplained: 2}}, 1, 1)
		result.Rules = r.rules(result)
		result.Judge()
		if got := slices.Contains(result.Failures(), "unexplained_mispredictions"); got != want {
			t.Errorf("with two of them and a limit of %d, %v failed", limit, result.Failures())
		}
	}
}
