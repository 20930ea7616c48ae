package predict

import (
	"math"
	"testing"

	"github.com/driftless/driftless/internal/wire"
)

func TestAPacerFollowsAHostWhoseClockDriftsWithoutAJump(t *testing.T) {
	for _, drift := range []float64{-0.001, 0.001} {
		p, host := Pacer{rate: stepRate}, 0.0
		for range 10 * 60 * 20 {
			host += stepRate * (1 + drift) / 20
			p.pass(1.0 / 20)
			if p.hear(&wire.State{Behind: host}) || math.Abs(p.clock-host) > 1 {
				t.Fatalf("with a drift of %v it is at %v, and the host at %v", drift, p.clock, host)
			}
		}
	}
}

func TestAPacerLeapsAfterAPauseAndIgnoresALateState(t *testing.T) {
	p := Pacer{rate: stepRate, clock: 100}
	if p.hear(&wire.State{Number: 10}) || p.clock != 100 {
		t.Errorf("a late state moved it to %v", p.clock)
	}
	if !p.hear(&wire.State{Number: 150, Behind: 2}) || p.clock != 152 {
		t.Errorf("it is at %v, want 152", p.clock)
	}
}
