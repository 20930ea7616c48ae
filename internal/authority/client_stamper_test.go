package authority_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/authority"
)

const step, sendInterval = time.Second / 60, time.Second / 20

// worstError steps a world at the times given, and returns by what share the time between two
// stamps was furthest from the truth, after a second. The truth is the clock, or the world's time.
func worstError(t *testing.T, byClock bool, at func(n int, last time.Duration) time.Duration) (worst float64) {
	t.Helper()
	var s authority.Stamper
	var now, lastStamp, lastTruth time.Duration
	sends := 0
	for n := 0; now < 30*time.Second; n++ {
		now = max(now, at(n, now))
		truth := time.Duration(n) * step
		stamp, due := s.Next(now, truth, sendInterval)
		if byClock {
			truth = now
		}
		if !due {
			continue
		}
		sends++
		if now > time.Second {
			worst = max(worst, math.Abs(float64(stamp-lastStamp)/float64(truth-lastTruth)-1))
		}
		lastStamp, lastTruth = stamp, truth
	}
	if sends < 540 || sends > 610 {
		t.Errorf("it sent %d times in 30 s, want about 600", sends)
	}
	return worst
}

func TestAWorldThatKeepsTimeIsStampedByItsStepsHoweverUnevenItsFrames(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		for _, most := range []time.Duration{5 * time.Millisecond, 20 * time.Millisecond, 35 * time.Millisecond, 60 * time.Millisecond} {
			upTo := func() time.Duration { return time.Duration(random.Int64N(int64(most))) }
			for name, at := range map[string]func(int, time.Duration) time.Duration{
				"each step is late": func(n int, _ time.Duration) time.Duration { return time.Duration(n)*step + upTo() },
				"each frame runs the steps that are due": func(n int, frame time.Duration) time.Duration {
					for frame < time.Duration(n)*step {
						frame += 3*time.Millisecond + upTo()
					}
					return frame
				},
			} {
				random = rand.New(rand.NewPCG(seed, 1))
				if worst := worstError(t, false, at); worst > 0 {
					t.Errorf("seed %d, %s, by up to %v: a stamp was off by %.2f", seed, name, most, worst)
				}
			}
		}
	}
}

func TestAWorldSteppedByADisplayIsStampedByTheClock(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 2))
		var frame, until time.Duration
		worst := worstError(t, true, func(_ int, last time.Duration) time.Duration {
			if last >= until {
				frame = time.Second / []time.Duration{30, 40, 50, 60, 60, 75, 120, 144}[random.IntN(8)]
				until = last + time.Duration(500+random.IntN(4000))*time.Millisecond
			}
			return last + frame
		})
		if worst > 0.28 {
			t.Errorf("seed %d: a stamp was off by %.2f", seed, worst)
		}
	}
}
