package interp_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/interp"
)

func localTime(seconds float64) time.Duration { return time.Duration(math.Round(seconds * 1e9)) }

// playout feeds a clock 20 updates a second, in order, and draws 60 frames.
type playout struct {
	t     *testing.T
	clock *interp.Clock
	// transit is how long the update sent at a time takes.
	transit func(sent float64) float64
	first   float64 // tick

	frame, sent int
	arrived     float64
	render      float64
	drawn       bool
}

// stretch is what the frames of one call to until looked like. Lags are the
// local time less the sender's time on screen.
type stretch struct {
	leastLag, mostLag float64
	slowest, fastest  float64
	starved           float64 // share of frames
}

func steadily(transit float64) func(float64) float64 { return func(float64) float64 { return transit } }

func newPlayout(t *testing.T, config *interp.ClockConfig, transit func(float64) float64) *playout {
	t.Helper()
	clock, err := interp.NewClock(config)
	if err != nil {
		t.Fatal(err)
	}
	return &playout{t: t, clock: clock, transit: transit, arrived: transit(0)}
}

func (p *playout) until(end float64) stretch {
	p.t.Helper()
	s, frames := stretch{leastLag: math.Inf(1), mostLag: math.Inf(-1), slowest: math.Inf(1)}, 0.0
	for ; float64(p.frame)/60 < end; p.frame++ {
		now := float64(p.frame) / 60
		for p.arrived <= now {
			p.clock.Observe(p.first+float64(p.sent), localTime(p.arrived))
			p.sent++
			p.arrived = max(p.arrived, float64(p.sent)/20+p.transit(float64(p.sent)/20))
		}
		render, ok := p.clock.Advance(localTime(now))
		if !ok {
			continue
		}
		render -= p.first
		if speed := (render - p.render) * 3; p.drawn {
			if speed < 0 {
				p.t.Fatalf("at %.3f s the render tick went back from %v to %v", now, p.render, render)
			}
			s.slowest, s.fastest = min(s.slowest, speed), max(s.fastest, speed)
		}
		p.render, p.drawn = render, true
		s.leastLag, s.mostLag = min(s.leastLag, now-render/20), max(s.mostLag, now-render/20)
		frames++
		if render > float64(p.sent-1) {
			s.starved++
		}
	}
	s.starved /= frames
	return s
}

// settles checks the lag of every frame between two times.
func (p *playout) settles(from, to, least, most float64) {
	p.t.Helper()
	p.until(from)
	if s := p.until(to); s.leastLag < least || s.mostLag > most {
		p.t.Errorf("from %v s to %v s the lag is %.4f to %.4f, want %v to %v", from, to, s.leastLag, s.mostLag, least, most)
	}
}

func TestClockDelayOnACleanLink(t *testing.T) {
	for name, c := range map[string]struct {
		config interp.ClockConfig
		delay  float64
	}{
		"adaptive":              {interp.ClockConfig{}, 0.052},
		"safe":                  {interp.ClockConfig{Delay: interp.Safe}, 0.052},
		"fixed":                 {interp.ClockConfig{Delay: interp.Fixed}, 0.1},
		"interp wins":           {interp.ClockConfig{Delay: interp.Fixed, Interp: 300 * time.Millisecond}, 0.3},
		"ratio wins":            {interp.ClockConfig{Delay: interp.Fixed, Ratio: 5}, 0.25},
		"no interp":             {interp.ClockConfig{Delay: interp.Fixed, Interp: interp.Off, Ratio: 1.5}, 0.075},
		"fixed under a bound":   {interp.ClockConfig{Delay: interp.Fixed, Interp: time.Second, MaxRatio: 3}, 0.15},
		"adaptive over a bound": {interp.ClockConfig{MinRatio: 4}, 0.2},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlayout(t, &c.config, steadily(0.04))
			p.settles(0.1, 5, 0.04+c.delay-1e-6, 0.04+c.delay+1e-6)
			if got := p.clock.Delay().Seconds(); math.Abs(got-c.delay) > 1e-6 {
				t.Errorf("Delay is %v, want %v", got, c.delay)
			}
		})
	}
}

func TestClockIsAsExactAfterYears(t *testing.T) {
	p := newPlayout(t, nil, steadily(0.04))
	p.first = 1 << 32
	p.settles(1, 3, 0.092-1e-6, 0.092+1e-6)
}

func TestClockCoversJitter(t *testing.T) {
	starved := map[interp.Delay]float64{}
	for _, delay := range []interp.Delay{interp.Adaptive, interp.Safe} {
		dice := rand.New(rand.NewPCG(1, 2))
		p := newPlayout(t, &interp.ClockConfig{Delay: delay}, func(float64) float64 { return 0.02 + 0.015*dice.ExpFloat64() })
		p.until(10)
		s := p.until(120)
		if s.starved > 0.03 || s.mostLag > 0.22 || s.slowest < 0.89 || s.fastest > 1.11 {
			t.Errorf("%v: %+v", delay, s)
		}
		starved[delay] = s.starved
	}
	if starved[interp.Safe] > starved[interp.Adaptive]/3 {
		t.Errorf("starved shares are %v: safe should starve far less", starved)
	}
}

func TestClockBoundsTheAdaptiveDelayFromAbove(t *testing.T) {
	p := newPlayout(t, &interp.ClockConfig{MaxRatio: 1.5}, func(sent float64) float64 { return 0.03 + 0.09*float64(int(sent*20+0.5)%5/4) })
	p.until(10)
	if p.clock.Delay() != 75*time.Millisecond {
		t.Errorf("Delay is %v, want 75ms", p.clock.Delay())
	}
}

func TestClockFollowsAChangeOfRoute(t *testing.T) {
	for _, c := range []struct{ before, after, by float64 }{
		{0.03, 0.1, 4}, {0.03, 0.4, 5}, {0.03, 3, 11}, {0.5, 0.03, 5}, {0.12, 0.03, 12},
	} {
		for delay, extra := range map[interp.Delay]float64{interp.Adaptive: 0.052, interp.Fixed: 0.1} {
			p := newPlayout(t, &interp.ClockConfig{Delay: delay}, func(sent float64) float64 {
				if sent < 30 {
					return c.before
				}
				return c.after
			})
			p.settles(30+c.by, 60, c.after+extra-0.005, c.after+extra+0.005)
		}
	}
}

func TestClockFollowsDrift(t *testing.T) {
	for _, drift := range []float64{1e-4, -1e-4, 0.002, -0.002, 0.02, -0.02, 0.09} {
		dice := rand.New(rand.NewPCG(3, 4))
		p := newPlayout(t, nil, func(sent float64) float64 { return 3 + drift*sent + 0.001*dice.Float64() })
		p.until(10)
		starved := p.until(100).starved
		lead := float64(p.sent-1) - p.render
		if starved > 0.001 || lead > 1.3 {
			t.Errorf("drift %v: %.2f%% starved, and %.2f ticks behind the newest", drift, 100*starved, lead)
		}
	}
}

func TestClockRecoversAtOnce(t *testing.T) {
	heldUntil := func(from, to float64) func(float64) float64 {
		return func(sent float64) float64 {
			if sent >= from && sent < to {
				return to - sent + 0.03
			}
			return 0.03
		}
	}
	t.Run("late first message", func(t *testing.T) { newPlayout(t, nil, heldUntil(0, 3)).settles(3.3, 5, 0.08, 0.24) })
	t.Run("stall", func(t *testing.T) { newPlayout(t, nil, heldUntil(5, 12)).settles(12.3, 15, 0.08, 0.1) })
	t.Run("stall past the overrun", func(t *testing.T) { newPlayout(t, nil, heldUntil(5, 200)).settles(200.3, 203, 0.08, 0.1) })
	t.Run("paused process", func(t *testing.T) {
		p := newPlayout(t, nil, steadily(0.03))
		p.until(3)
		p.frame += 60 * 600
		p.settles(603, 604, 0.081, 0.083)
	})
}

func TestClockIgnoresWildTicks(t *testing.T) {
	for _, delay := range []interp.Delay{interp.Adaptive, interp.Fixed} {
		for _, wild := range [][]float64{{1e12}, {-1e12}, {110}, {101}, {0}, {math.NaN()}, {math.Inf(1)}, {1e6, 2e6}, {1e6, 1e6, 1e6, 1e6, 1e6}} {
			p := newPlayout(t, &interp.ClockConfig{Delay: delay}, steadily(0.03))
			lag := p.until(5).mostLag
			for _, tick := range wild {
				if p.clock.Observe(tick, 5*time.Second) {
					t.Errorf("%v began a new timeline", wild)
				}
			}
			p.settles(5, 8, lag-0.001, lag+0.001)
		}
	}
}

func TestClockDropsAWildFirstTick(t *testing.T) {
	for _, wild := range []float64{1e9, -1e9} {
		p := newPlayout(t, nil, steadily(0))
		p.clock.Observe(wild, 0)
		p.settles(0.5, 3, 0.051, 0.053)
	}
}

func TestClockFollowsASenderThatLeaps(t *testing.T) {
	p := newPlayout(t, nil, steadily(0.03))
	p.until(5)
	p.first, p.drawn = 1e6, false
	p.settles(5.4, 7, 0.081, 0.083)
}

func TestClockStartsANewTimelineWhenTheSenderRestarts(t *testing.T) {
	p := newPlayout(t, nil, steadily(0.03))
	p.until(60)
	restarts := 0
	for tick := range 20 {
		if p.clock.Observe(float64(tick), localTime(61+float64(tick)/20)) {
			restarts++
		}
	}
	if got, _ := p.clock.Advance(62 * time.Second); restarts != 1 || math.Abs(got-18.96) > 1e-6 {
		t.Errorf("%d restarts and render tick %v, want 1 and 18.96", restarts, got)
	}
	p.clock.Reset()
	if got, ok := p.clock.Advance(63 * time.Second); ok {
		t.Errorf("render tick %v after Reset", got)
	}
}

func TestClockGlidesToNewSettings(t *testing.T) {
	p := newPlayout(t, nil, steadily(0.03))
	p.until(3)
	for i, c := range []struct {
		config interp.ClockConfig
		lag    float64
	}{
		{interp.ClockConfig{Delay: interp.Fixed, Interp: 900 * time.Millisecond}, 0.93},
		{interp.ClockConfig{}, 0.082},
		{interp.ClockConfig{SendRate: 2}, 0.532},
	} {
		if err := p.clock.Configure(&c.config); err != nil {
			t.Fatal(err)
		}
		end := float64(3 + 12*(i+1))
		if s := p.until(end - 1); s.slowest < 0.899 || s.fastest > 1.101 {
			t.Errorf("%+v: the speed was from %v to %v", c.config, s.slowest, s.fastest)
		}
		p.settles(end-1, end, c.lag-0.001, c.lag+0.001)
	}
}

func TestClockStandsStillWhenLocalTimeGoesBack(t *testing.T) {
	var clock interp.Clock
	clock.Observe(100, time.Second)
	first, _ := clock.Advance(1200 * time.Millisecond)
	if second, _ := clock.Advance(time.Second); second != first || math.Abs(first-102.96) > 1e-9 {
		t.Errorf("render ticks are %v and %v, want 102.96 twice", first, second)
	}
}

func TestClockSurvivesAnyInput(t *testing.T) {
	dice := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		clock, _ := interp.NewClock(&interp.ClockConfig{Delay: interp.Delay(dice.IntN(3)), TickRate: math.Pow(10, dice.Float64()*7-3)})
		tick, now, last := 0.0, 0.0, math.Inf(-1)
		for range 300 {
			tick += (dice.Float64() - 0.2) * math.Pow(10, float64(dice.IntN(4)*dice.IntN(6)))
			now += (dice.Float64() - 0.1) * math.Pow(10, float64(dice.IntN(5)-3))
			if clock.Observe(tick, localTime(now)) {
				last = math.Inf(-1)
			}
			got, _ := clock.Advance(localTime(now))
			if !(got >= last && got <= interp.MaxMagnitude) || clock.Delay() < 0 {
				t.Fatalf("render tick %v after %v, with delay %v", got, last, clock.Delay())
			}
			last = got
		}
	}
}

func TestClockNamesABadSetting(t *testing.T) {
	for want, config := range map[string]interp.ClockConfig{
		"tick rate":     {TickRate: -1},
		"send rate":     {SendRate: math.NaN()},
		"delay":         {Delay: 9},
		"interp is":     {Interp: -time.Second},
		"interp ratio":  {Ratio: -2},
		"max ratio":     {MaxRatio: math.Inf(1)},
		"extrapolation": {MaxExtrapolation: -time.Second},
		"min ratio":     {MinRatio: 3, MaxRatio: 2},
	} {
		if _, err := interp.NewClock(&config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want an error about %s", config, err, want)
		}
	}
}

func BenchmarkClockUpdate(b *testing.B) {
	var clock interp.Clock
	dice := rand.New(rand.NewPCG(7, 8))
	b.ReportAllocs()
	for tick := 0.0; b.Loop(); tick++ {
		at := localTime(tick/20 + 0.02*dice.Float64())
		clock.Observe(tick, at)
		clock.Advance(at)
	}
}

// The playhead of a slow sender's clock moves at less than full speed, so the
// hardest braking would turn it round.
func TestClockStandsStillWhenASlowSendersLinkGetsMuchSlower(t *testing.T) {
	var clock interp.Clock
	arrival := func(tick int) time.Duration {
		at := time.Duration(tick) * 52 * time.Millisecond
		if tick >= 200 {
			at += 3 * time.Second
		}
		return at
	}
	tick, last, stood := 0, math.Inf(-1), false
	for now := time.Duration(0); now < 20*time.Second; now += 10 * time.Millisecond {
		for ; arrival(tick) <= now; tick++ {
			clock.Observe(float64(tick), arrival(tick))
		}
		got, _ := clock.Advance(now)
		if got < last {
			t.Fatalf("at %v the render tick went back from %v to %v", now, last, got)
		}
		stood, last = stood || got == last, got
	}
	if !stood {
		t.Error("the render tick never stood still to wait for the link")
	}
}

func TestTheClockDoesNotJumpBetweenTwoLatePackets(t *testing.T) {
	p := newPlayout(t, nil, func(sent float64) float64 {
		if sent == 10 || sent == 10.05 {
			return 0.31
		}
		return 0.03
	})
	p.until(9)
	if s := p.until(13); s.fastest > 1.5 {
		t.Errorf("it ran at %.1f times its speed", s.fastest)
	}
}

func TestARepeatOfAWildTickIsNoAgreement(t *testing.T) {
	p := newPlayout(t, nil, steadily(0.03))
	p.until(5)
	before, _ := p.clock.Newest()
	for range 10 {
		p.clock.Observe(1e6, 5*time.Second)
	}
	if after, _ := p.clock.Newest(); after != before {
		t.Errorf("the newest tick went from %v to %v", before, after)
	}
}

func TestOnlyAFixedDelayKeepsItsSpeedAsItStarves(t *testing.T) {
	for delay, want := range map[interp.Delay]float64{interp.Fixed: 1, interp.Adaptive: 0.9, interp.Safe: 0.9} {
		p := newPlayout(t, &interp.ClockConfig{Delay: delay}, func(sent float64) float64 {
			if sent == 10 {
				return 1
			}
			return 0.03
		})
		p.until(9)
		if s := p.until(10.25); s.starved == 0 || math.Abs(s.slowest-want) > 1e-6 {
			t.Errorf("%v: %+v, want a slowest speed of %v", delay, s, want)
		}
	}
}

func TestAStallAmongClumpsRaisesNoDelay(t *testing.T) {
	const period = 0.3
	p := newPlayout(t, nil, func(sent float64) float64 {
		if sent >= 15 && sent < 16.5 {
			return 16.5 - sent + 0.03
		}
		return math.Ceil(sent/period)*period - sent + 0.03
	})
	p.until(15)
	before := p.clock.Delay()
	p.until(17.5)
	if after := p.clock.Delay(); before < 250*time.Millisecond || after > before+10*time.Millisecond {
		t.Errorf("the delay is %v before the stall and %v after it", before, after)
	}
}
