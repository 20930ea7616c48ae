package predict

import "github.com/driftless/driftless/internal/wire"

const (
	// A pacer closes a gap to the server's clock in paceSeconds, but runs at most mostDrift fast or slow.
	paceSeconds, mostDrift = 5, 0.003
	// One whose commands come before they are due runs slower by backOff.
	backOff = 0.05
	// One that is leapSeconds behind jumps.
	leapSeconds = 0.25
)

// Pacer is a client's clock, in steps. It follows the host's, as that was when the freshest
// states left. Commands then reach the host a round trip after they are due, and never before.
type Pacer struct {
	clock, rate float64
	// gap is how far the host's clock has lately been ahead, at best.
	gap   float64
	early bool
}

// set puts the clock at that of a state.
func (p *Pacer) set(s *wire.State) {
	p.clock, p.gap, p.early = float64(s.Number)+max(s.Behind, 0), 0, false
}

// hear takes a state that has just come. It reports whether the clock has jumped.
func (p *Pacer) hear(s *wire.State) (jumped bool) {
	gap := float64(s.Number) + s.Behind - p.clock
	if gap > leapSeconds*p.rate {
		p.set(s)
		return true
	}
	// A state may come late but never early, so a rise counts for more than a fall.
	weight := 0.02
	if gap > p.gap {
		weight = 0.5
	}
	p.gap, p.early = p.gap+weight*(gap-p.gap), s.Behind < -3
	return false
}

func (p *Pacer) pass(seconds float64) {
	drift := min(max(p.gap/p.rate/paceSeconds, -mostDrift), mostDrift)
	if p.early {
		drift = -backOff
	}
	p.clock += seconds * p.rate * (1 + drift)
}
