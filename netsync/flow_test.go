package netsync_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
	"github.com/driftless/driftless/systems"
)

var flowSeeds = flag.Uint64("flowseeds", 6, "how many changing links to simulate")

var thirtyMilliseconds = nettest.Link{Latency: 30 * ms}

// A link has settled this many seconds after a join, a stall or a narrowing.
const settleSeconds = 12

// flowWorst is the worst that clients of changing links have seen, in seconds.
type flowWorst struct {
	// roomy is for links of at least half the stream, and tight for the narrower.
	roomy, tight staleWorst
	// fullRate is how long a link had been wide again while an entity was still slowed, and
	// joining how long after a join one was still missing.
	fullRate, joining float64
}

// staleWorst is the staleness of any entity. It leaves out a stall and three seconds after it.
type staleWorst struct{ settled, settling float64 }

// changingLink is a client whose bandwidth is a changing multiple of its stream.
type changingLink struct {
	*onlooker
	stream, factor float64
	// These are in the square's seconds.
	joinedAt, fellAt, roseAt, stalledUntil, changesAt, tightUntil float64
}

func (l *changingLink) change(random *rand.Rand) {
	now := l.square.seconds()
	if now < l.changesAt {
		return
	}
	l.changesAt = now + 5 + 20*random.Float64()
	if random.IntN(4) == 0 {
		length := 3 * random.Float64()
		l.link.Stall(time.Duration(length * float64(time.Second)))
		l.stalledUntil, l.fellAt = now+length, now+length
		return
	}
	factor := randomFactor(random)
	if factor < min(l.factor, 1.25) {
		l.fellAt = now
	}
	if l.factor < 1.25 {
		l.roseAt = now
	}
	l.factor = factor
	l.link.SetBandwidth(factor * l.stream)
}

// randomFactor is from a third to ten, and at one of those ends a third of the time.
func randomFactor(random *rand.Rand) float64 {
	return min(max(math.Pow(30, 1.5*random.Float64()-0.25)/3, 1.0/3), 10)
}

func (l *changingLink) measure(worst *flowWorst) {
	now := l.square.seconds()
	stale, missing := l.staleness()
	if missing > 0 {
		worst.joining = max(worst.joining, now-l.joinedAt)
	}
	if l.factor < 0.5 {
		l.tightUntil = now + settleSeconds
	}
	class := &worst.roomy
	if now < l.tightUntil {
		class = &worst.tight
	}
	switch {
	case now < l.stalledUntil+3:
	case now < l.fellAt+settleSeconds:
		class.settling = max(class.settling, stale)
	default:
		class.settled = max(class.settled, stale)
	}
	if l.factor >= 1.25 && l.peer.Stats().Slowed > 0 {
		worst.fullRate = max(worst.fullRate, now-max(l.roseAt, l.stalledUntil))
	}
}

func runChangingLinks(t *testing.T, seed uint64, worst *flowWorst) {
	random := rand.New(rand.NewPCG(seed, 5))
	s := newSquare(300+random.IntN(500), netsync.ServerConfig{}, &netsync.Spawn{Kind: "walker"}, seed)
	reference := s.join(netsync.ClientConfig{}, thirtyMilliseconds)
	s.Run(time.Second)
	stream := reference.bitsFor(time.Second)
	check(reference.link.Leave())
	var links []*changingLink
	var emitted [][]string
	for step := range 1600 {
		if step == 0 || step == 500 {
			l := &changingLink{stream: stream, factor: randomFactor(random)}
			l.onlooker = s.join(netsync.ClientConfig{}, nettest.Link{Latency: time.Duration(10+random.IntN(30)) * ms, Bandwidth: l.factor * stream})
			l.joinedAt, l.fellAt, l.roseAt, l.changesAt = s.seconds(), s.seconds(), s.seconds(), s.seconds()+20
			links, emitted = append(links, l), append(emitted, nil)
		}
		if step%5 == 0 {
			check(s.Server.Emit(ecs.Entity{}, fmt.Sprint(step), nil))
		}
		s.Run(50 * ms)
		for n, l := range links {
			if step%5 == 0 {
				emitted[n] = append(emitted[n], fmt.Sprint(step))
			}
			l.change(random)
			l.measure(worst)
		}
	}
	s.Run(5 * time.Second)
	for n, l := range links {
		if got := l.heard(); !slices.Equal(got, emitted[n]) || l.client.Stats().Reconnects > 0 {
			t.Errorf("seed %d: it heard %d of %d events, or not in their order", seed, len(got), len(emitted[n]))
		}
	}
}

func (g *guest) heard() (names []string) {
	for _, e := range g.listed(systems.Emitted) {
		names = append(names, e.Name)
	}
	return names
}

// docs/bandwidth.md has the figures for more seeds.
func TestAClientKeepsUpWithAChangingLink(t *testing.T) {
	racetest.Skip(t)
	runs := make([]flowWorst, *flowSeeds)
	for seed := range runs {
		runChangingLinks(t, uint64(seed), &runs[seed])
	}
	hold := func(what string, bound float64, figure func(flowWorst) float64) {
		var met []float64 // by the seeds that had such a link
		for _, run := range runs {
			if figure(run) > 0 {
				met = append(met, figure(run))
			}
		}
		if len(met) == 0 {
			t.Fatalf("no seed has measured the %s", what)
		}
		slices.Sort(met)
		t.Logf("%s: the median seed has %.2f, and the worst %.2f", what, met[len(met)/2], slices.Max(met))
		below(t, what, slices.Max(met), bound)
	}
	hold("seconds stale on a settled link", 1, func(w flowWorst) float64 { return w.roomy.settled })
	hold("seconds stale while it settles", 1.1, func(w flowWorst) float64 { return w.roomy.settling })
	hold("seconds stale on a settled link of under half the stream", 1.25, func(w flowWorst) float64 { return w.tight.settled })
	hold("seconds stale while that settles", 2.35, func(w flowWorst) float64 { return w.tight.settling })
	hold("seconds to the full rate", 10, func(w flowWorst) float64 { return w.fullRate })
	hold("seconds until a new client has every entity", 10, func(w flowWorst) float64 { return w.joining })
}
