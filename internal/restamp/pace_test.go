package restamp

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// loop declares 20 ticks a second.
type loop struct {
	Pace
	now, tick float64
}

func (l *loop) stepAt(seconds float64) {
	l.now, l.tick = seconds, l.tick+1
	l.Step(time.Unix(1e9, int64(seconds*1e9)), l.tick)
}

func (l *loop) run(rate, seconds float64) {
	for end := l.now + seconds; l.now < end; {
		l.stepAt(l.now + 1/rate)
	}
}

// off returns by how many ticks the line misses the last step.
func (l *loop) off() float64 { return math.Abs(l.TickAt(l.at) - l.tick) }

func TestThePaceFollowsEachChangeOfRate(t *testing.T) {
	l := loop{Pace: NewPace(20)}
	for _, rate := range []float64{20, 10, 40, 16, 19, 25, 20, 6} {
		l.run(rate, 1.5)
		if math.Abs(l.Rate()/rate-1) > 0.15 {
			t.Errorf("after 1.5 s at %v the rate is %.1f", rate, l.Rate())
		}
		l.run(rate, 10)
		if math.Abs(l.Rate()/rate-1) > 0.01 || l.off() > 0.2 || l.Paused() {
			t.Errorf("at %v the rate is %.2f, the line is %.2f ticks off, and paused is %v", rate, l.Rate(), l.off(), l.Paused())
		}
	}
}

func TestUnevenStepsHardlyBendTheLine(t *testing.T) {
	l, random := loop{Pace: NewPace(20)}, rand.New(rand.NewPCG(1, 1))
	var last float64
	for n := range 2000 {
		l.stepAt(float64(n)/20 + 0.025*random.Float64())
		tick := l.TickAt(float64(n) / 20)
		if n > 40 && math.Abs(tick-last-1) > 0.04 {
			t.Fatalf("tick %d is %.3f after the last", n, tick-last)
		}
		last = tick
	}
}

func TestAPauseIsNoChangeOfRate(t *testing.T) {
	for _, burst := range []int{0, 20} {
		l := loop{Pace: NewPace(20)}
		l.run(20, 3)
		l.stepAt(l.now + 5)
		paused := l.Paused()
		for range burst {
			l.stepAt(l.now)
		}
		l.run(20, 1)
		if !paused || l.Paused() || math.Abs(l.Rate()-20) > 0.01 || l.off() > 0.01 || l.skew != 0 {
			t.Errorf("with a burst of %d the pause was seen: %v, and the pace is %+v", burst, paused, l.Pace)
		}
	}
}

func TestALoopThatOutrunsTheClockHasItsTicksForItsTime(t *testing.T) {
	l := loop{Pace: NewPace(20)}
	l.run(20, 10)
	for range 200 {
		l.stepAt(l.now + 1e-5)
	}
	if math.Abs(l.at-20) > 0.5 || math.Abs(l.Rate()-20) > 1 {
		t.Errorf("after 400 ticks the time is %.2f and the rate %.2f", l.at, l.Rate())
	}
}
