package interp_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/interp"
)

// untidy is a sender that does not keep time, and its ordered link. Times are in seconds.
type untidy struct {
	config interp.ClockConfig
	// pace is how many declared intervals the step at a time takes.
	pace func(now float64) float64
	// arrive is when the update sent at a time would arrive, if none were ahead of it.
	arrive func(sent float64) float64
}

// watched is a frame. lag is how long ago the sender was at the render tick, and
// ahead is how many ticks that is past the newest.
type watched struct{ at, tick, lag, ahead, delay float64 }

type footage []watched

const untidyTransit = 0.03

func keepsTime(float64) float64 { return 1 }

func jittering(dice *rand.Rand, jitter float64) func(float64) float64 {
	return func(sent float64) float64 { return sent + untidyTransit + jitter*dice.Float64() }
}

// stalling holds back what would arrive in a span that recurs, the first at start.
func stalling(arrive func(float64) float64, start, length, every float64) func(float64) float64 {
	return func(sent float64) float64 {
		at := arrive(sent)
		if into := math.Mod(at-start, every); at >= start && into < length {
			return at - into + length
		}
		return at
	}
}

// pausing makes the first step after start take a while, and then makes up some of it at once.
func pausing(rate, start, length, madeUp float64) func(float64) float64 {
	paused, owed := false, int(madeUp*rate)
	return func(now float64) float64 {
		switch {
		case now >= start && !paused:
			paused = true
			return length * rate
		case paused && owed > 0:
			owed--
			return 0.001
		}
		return 1
	}
}

// watch draws 60 frames a second. It fails if a tick is not believed, or the render tick goes back.
func (u untidy) watch(t *testing.T, seconds float64) (frames footage) {
	t.Helper()
	clock, err := interp.NewClock(&u.config)
	if err != nil {
		t.Fatal(err)
	}
	var sent, arrivals []float64
	for now, at := 0.0, 0.0; now < seconds+10; now += u.pace(now) / clock.Config().TickRate {
		at = max(at, u.arrive(now))
		sent, arrivals = append(sent, now), append(arrivals, at)
	}
	next := 0
	for now := 0.004; now < seconds; now += 1.0 / 60 {
		for ; arrivals[next] <= now; next++ {
			clock.Observe(float64(next), localTime(arrivals[next]))
			if newest, _ := clock.Newest(); newest != float64(next) {
				t.Fatalf("at %.2f s tick %d was not believed", now, next)
			}
		}
		tick, ok := clock.Advance(localTime(now))
		if !ok || tick < 0 {
			continue
		}
		if n := len(frames); n > 0 && tick < frames[n-1].tick {
			t.Fatalf("at %.2f s the render tick went back from %v to %v", now, frames[n-1].tick, tick)
		}
		i := int(tick)
		lag := now - sent[i] - (tick-float64(i))*(sent[i+1]-sent[i])
		frames = append(frames, watched{now, tick, lag, tick - float64(next-1), clock.Delay().Seconds()})
	}
	return frames
}

func (f footage) between(from, to float64) (part footage) {
	for _, frame := range f {
		if frame.at >= from && frame.at < to {
			part = append(part, frame)
		}
	}
	if len(part) == 0 {
		panic(fmt.Sprint("there are no frames from ", from, " to ", to))
	}
	return part
}

func (f footage) starved() (share float64) {
	for _, frame := range f {
		if frame.ahead > 0 {
			share += 1 / float64(len(f))
		}
	}
	return share
}

func (f footage) most(of func(watched) float64) float64 {
	most := math.Inf(-1)
	for _, frame := range f {
		most = max(most, of(frame))
	}
	return most
}

func lagOf(w watched) float64   { return w.lag }
func aheadOf(w watched) float64 { return w.ahead }
func delayOf(w watched) float64 { return w.delay }

// speeds returns the least and the most ticks a second.
func (f footage) speeds() (slowest, fastest float64) {
	slowest = math.Inf(1)
	for i, frame := range f[1:] {
		speed := (frame.tick - f[i].tick) * 60
		slowest, fastest = min(slowest, speed), max(fastest, speed)
	}
	return slowest, fastest
}

// standstill returns the longest time for which the render tick did not move.
func (f footage) standstill() (longest float64) {
	moved := f[0]
	for _, frame := range f {
		if frame.tick > moved.tick {
			moved = frame
		}
		longest = max(longest, frame.at-moved.at)
	}
	return longest
}

func wantAtMost(t *testing.T, what string, got, most float64) {
	t.Helper()
	if !(got <= most) {
		t.Errorf("%s is %.4g, want at most %.4g", what, got, most)
	}
}

// eachUntidySeed runs a test with a send rate of 20 to 60 and up to 20 ms of jitter.
func eachUntidySeed(t *testing.T, test func(t *testing.T, dice *rand.Rand, u untidy, jitter float64)) {
	for seed := range uint64(seeds(20)) {
		dice := rand.New(rand.NewPCG(seed, 9))
		rate, jitter := []float64{20, 30, 60}[dice.IntN(3)], 0.01*float64(dice.IntN(3))
		t.Run(fmt.Sprintf("seed %d at %v Hz with jitter %v", seed, rate, jitter), func(t *testing.T) {
			test(t, dice, untidy{interp.ClockConfig{TickRate: rate}, keepsTime, jittering(dice, jitter)}, jitter)
		})
	}
}

// anyPace is from a little under a half to a little over two.
func anyPace(dice *rand.Rand) float64 { return math.Pow(2.2, 2*dice.Float64()-1) }

func TestClockFollowsEachChangeOfRate(t *testing.T) {
	racetest.Skip(t)
	eachUntidySeed(t, func(t *testing.T, dice *rand.Rand, u untidy, jitter float64) {
		each := 8 + dice.Float64()
		paces := []float64{anyPace(dice), anyPace(dice), 1, anyPace(dice)}
		u.pace = func(now float64) float64 { return paces[min(int(now/each), 3)] }
		frames := u.watch(t, 4*each)
		for i, pace := range paces {
			from, interval := float64(i)*each, pace/u.config.TickRate
			wantAtMost(t, "the standstill", frames.between(from, from+each).standstill(), 0.75)
			wantAtMost(t, "the share starved after 1.5 s", frames.between(from+1.5, from+each).starved(), 0.05)
			wantAtMost(t, "the lag after 1.5 s", frames.between(from+1.5, from+each).most(lagOf), untidyTransit+interval+jitter+0.1)
			wantAtMost(t, "the lag after 7 s", frames.between(from+7, from+each).most(lagOf), untidyTransit+interval+jitter+0.03)
			slowest, fastest := frames.between(from+2, from+each).speeds()
			wantAtMost(t, "the speed's error after 2 s", max(1-slowest*interval, fastest*interval-1), 0.5)
		}
		_, fastest := frames.speeds()
		wantAtMost(t, "the highest speed, in declared rates", fastest/u.config.TickRate, 3.5)
	})
}

func TestClockFollowsARateThatNeverSettles(t *testing.T) {
	racetest.Skip(t)
	eachUntidySeed(t, func(t *testing.T, dice *rand.Rand, u untidy, _ float64) {
		period, phase := 8+20*dice.Float64(), 7*dice.Float64()
		u.pace = func(now float64) float64 { return math.Exp2(math.Sin(phase + 2*math.Pi*now/period)) }
		if dice.IntN(3) == 0 {
			u.pace = func(float64) float64 { return 1 + 1.2*dice.Float64() }
		}
		frames := u.watch(t, 30).between(2, 30)
		wantAtMost(t, "the share starved", frames.starved(), 0.1)
		wantAtMost(t, "the standstill", frames.standstill(), 0.35)
		wantAtMost(t, "the lag", frames.most(lagOf), 0.45)
	})
}

func TestClockKeepsASendersRateThroughStalls(t *testing.T) {
	racetest.Skip(t)
	eachUntidySeed(t, func(t *testing.T, dice *rand.Rand, u untidy, jitter float64) {
		pace, length := anyPace(dice), 0.25+dice.Float64()
		u.pace = func(float64) float64 { return pace }
		u.arrive = stalling(u.arrive, 8, length, 5)
		frames := u.watch(t, 28)
		for start := 8.0; start < 28; start += 5 {
			after := frames.between(start+length+0.5, start+5)
			wantAtMost(t, "the share starved after a stall", after.starved(), 0.05)
			wantAtMost(t, "the lag after a stall", after.most(lagOf), untidyTransit+pace/u.config.TickRate+jitter+0.05)
		}
	})
}

func TestClockIsSmoothHalfASecondAfterAPause(t *testing.T) {
	eachUntidySeed(t, func(t *testing.T, dice *rand.Rand, u untidy, jitter float64) {
		rate, length := u.config.TickRate, []float64{0.3, 0.7, 5, 60}[dice.IntN(4)]
		u.config.Delay = interp.Delay(dice.IntN(3))
		u.pace = pausing(rate, 5, length, float64(dice.IntN(2))*min(length, 1))
		end := 5 + 1/rate + length + untidyTransit + jitter
		frames := u.watch(t, end+4)
		wantAtMost(t, "the seconds past the newest tick", frames.most(aheadOf)/rate, 0.25+1e-9)
		after := frames.between(end+0.5, end+4)
		wantAtMost(t, "the share starved", after.starved(), 0.05)
		wantAtMost(t, "the lag", after.most(lagOf), frames.between(4, 5).most(lagOf)+0.05)
		slowest, fastest := after.speeds()
		wantAtMost(t, "the speed's error", max(1-slowest/rate, fastest/rate-1), 0.25)
	})
}

func TestClockCoversClumps(t *testing.T) {
	eachUntidySeed(t, func(t *testing.T, dice *rand.Rand, u untidy, jitter float64) {
		period, pace := 0.16+0.8*dice.Float64()*dice.Float64(), []float64{1, anyPace(dice)}[dice.IntN(2)]
		plain, clumped := u.arrive, stalling(u.arrive, 5, period, period)
		u.pace = func(float64) float64 { return pace }
		u.arrive = func(sent float64) float64 {
			if sent < 30 {
				return clumped(sent)
			}
			return plain(sent)
		}
		frames, interval := u.watch(t, 50), pace/u.config.TickRate
		wantAtMost(t, "the share starved", frames.between(12, 30).starved(), 0.05)
		wantAtMost(t, "the delay", frames.between(12, 30).most(delayOf), period+2*interval+jitter+0.1)
		wantAtMost(t, "the delay that it comes back down to", -frames.between(40, 50).most(func(w watched) float64 { return -w.delay }), interval+jitter+0.01)
	})
}

func TestClockWaitsAtTheExtrapolationCap(t *testing.T) {
	for limit, ticks := range map[time.Duration]float64{0: 5, interp.Off: 5, 100 * time.Millisecond: 5, time.Second: 20} {
		u := untidy{interp.ClockConfig{MaxExtrapolation: limit}, keepsTime, stalling(func(sent float64) float64 { return sent }, 3, 2, 100)}
		frames := u.watch(t, 6)
		if got := frames.most(aheadOf); math.Abs(got-ticks) > 1e-9 {
			t.Errorf("with a cap of %v it waits %v ticks past the newest, want %v", limit, got, ticks)
		}
		wantAtMost(t, "the lag from the frame that the backlog comes in", frames.between(5, 6).most(lagOf), 0.053)
	}
}

func TestClockRunsOnOnlyOverALinkThatJittersAndHasStalled(t *testing.T) {
	for _, c := range []struct {
		name              string
		jitter, stall, at float64
		waits             bool
	}{
		{"a mobile link", 0.02, 1, 15, false},
		{"no jitter", 0, 1, 15, true},
		{"a retransmission", 0.02, 0.26, 15, true},
		{"long ago", 0.02, 1, 200, true},
	} {
		arrive := stalling(jittering(rand.New(rand.NewPCG(1, 1)), c.jitter), 5, c.stall, 1000)
		frames := untidy{pace: keepsTime, arrive: stalling(arrive, c.at, 2, 1000)}.watch(t, c.at+3)
		if waited := frames.between(c.at, c.at+3).standstill() > 0; waited != c.waits {
			t.Errorf("%s: the render tick waited: %v, want %v", c.name, waited, c.waits)
		}
	}
}

func TestClockCountsItsSettingsInTheSendersTime(t *testing.T) {
	for _, pace := range []float64{0.5, 2} {
		for _, config := range []interp.ClockConfig{{Delay: interp.Fixed, Interp: 200 * time.Millisecond}, {MinRatio: 4}} {
			u := untidy{config, func(float64) float64 { return pace }, func(sent float64) float64 { return sent }}
			last := u.watch(t, 15).between(14, 15)
			if lag, delay := last.most(lagOf), last.most(delayOf); math.Abs(lag-0.2*pace) > 1e-3 || math.Abs(delay-0.2*pace) > 1e-6 {
				t.Errorf("%+v at pace %v: the lag is %v and Delay %v, want %v", config, pace, lag, delay, 0.2*pace)
			}
		}
	}
}

func TestClockBelievesAFastSenderThatSendsSeldom(t *testing.T) {
	u := untidy{interp.ClockConfig{TickRate: 2}, func(float64) float64 { return 0.5 }, func(sent float64) float64 { return sent }}
	wantAtMost(t, "the lag", u.watch(t, 15).between(12, 15).most(lagOf), 0.26)
}

func TestClockAllocatesNothingOnceItsWindowIsFull(t *testing.T) {
	var clock interp.Clock
	dice, tick := rand.New(rand.NewPCG(1, 2)), 0.0
	run := func() {
		for end := tick + 1000; tick < end; tick++ {
			at := localTime(tick/16 + 0.01*dice.Float64())
			clock.Observe(tick, at)
			clock.Advance(at)
		}
	}
	wantAtMost(t, "allocations", testing.AllocsPerRun(2, run), 0)
}
