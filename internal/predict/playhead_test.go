package predict

import (
	"math"
	"testing"
)

func TestAPlayheadRunsEvenlyThroughCommandsThatComeInClumps(t *testing.T) {
	const tickRate, clump = 20, 12
	p := Playhead{rate: stepRate}
	p.reset(0)
	for tick := 1; tick < 30*tickRate; tick++ {
		clock, before := float64(tick*stepRate/tickRate), p.at
		done := int64(clock) / clump * clump
		jumped := p.advance(1.0/tickRate, clock, done)
		if speed := (p.at - before) * tickRate / stepRate; jumped || p.at > float64(done) || tick > 3*tickRate && math.Abs(speed-1) > 0.01 {
			t.Fatalf("at tick %d it is at step %v of %d, at the speed %v. Jumped: %v", tick, p.at, done, speed, jumped)
		}
	}
}

func TestAPlayheadThatIsLeftFarBehindJumps(t *testing.T) {
	p := Playhead{rate: stepRate}
	p.reset(0)
	if jumped := p.advance(0.05, 120, 120); !jumped || p.at < 120-mostCovered*stepRate {
		t.Errorf("it is at step %v of 120. Jumped: %v", p.at, jumped)
	}
}
