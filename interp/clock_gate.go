package interp

import "math"

const (
	// earlyGap is how many seconds sooner than the link's best an update may come.
	// An earlier one that skips ticks is believed only once another agrees.
	earlyGap = 0.1
	// restartGap is how far, in seconds, a tick may lie before the newest and still
	// be an update out of order. A longer leap, either way, is believed only after
	// leapArrivals in a row agree.
	restartGap   = 2.0
	leapArrivals = 4
)

// gate keeps wild ticks from the rest of a clock. A link can make an update as
// late as it likes, so lateness proves nothing. A sender that hurries brings the
// next tick early. Neither skips ticks to be early, or turns them back.
type gate struct {
	// agreeing counts the doubted arrivals in a row that agree with each other.
	agreeing int
	last     arrival
}

type verdict uint8

const (
	believe verdict = iota
	doubt
	restart
)

// judge says whether to believe an arrival. early is how much sooner it came than
// the link's floor, and behind is how far its tick lies before the newest. Both
// are in seconds.
func (g *gate) judge(a arrival, early, behind, interval float64) verdict {
	fellBack := behind > restartGap+2*interval
	leapt := early > earlyGap && -behind > 1.5*interval
	if !leapt && !fellBack {
		g.agreeing = 0
		return believe
	}
	// A repeat of the same tick does not count as agreement.
	const repeat = 1e-6
	moved := a.sent - g.last.sent
	if moved < repeat || math.Abs(a.since(g.last, 1)) > 1+2*interval {
		g.agreeing = 0
	}
	g.agreeing++
	g.last = a
	needed := 2
	if fellBack || early > restartGap {
		needed = leapArrivals
	}
	switch {
	case g.agreeing < needed:
		return doubt
	case fellBack:
		return restart
	}
	return believe
}
