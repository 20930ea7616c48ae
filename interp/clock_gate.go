package interp

import "math"

const (
	// earlyGap is how much sooner than the link's best an update may come, in
	// seconds, before it needs another to bear it out.
	earlyGap = 0.1
	// restartGap is how far, in seconds, a tick may lie before the newest and
	// still be an update out of order. A leap of more than this either way
	// needs leapWitnesses in a row.
	restartGap    = 2.0
	leapWitnesses = 4
)

// gate keeps wild ticks from the rest of a clock. A link can make an update as
// late as it likes, so lateness proves nothing. It cannot make one early, or
// turn the ticks back.
type gate struct {
	// witnesses counts the doubted arrivals in a row that agree with each other.
	witnesses int
	last      arrival
}

type verdict uint8

const (
	believe verdict = iota
	doubt
	restart
)

// judge takes how early the arrival is against the link's floor, and how far
// its tick lies behind the newest, in seconds.
func (g *gate) judge(a arrival, early, behind, interval float64) verdict {
	fellBack := behind > restartGap+2*interval
	if early <= earlyGap && !fellBack {
		g.witnesses = 0
		return believe
	}
	// The same tick again is no second witness.
	const repeat = 1e-6
	moved := (a.at - a.offset) - (g.last.at - g.last.offset)
	if moved < repeat || math.Abs(a.offset-g.last.offset) > 1+2*interval {
		g.witnesses = 0
	}
	g.witnesses++
	g.last = a
	needed := 2
	if fellBack || early > restartGap {
		needed = leapWitnesses
	}
	switch {
	case g.witnesses < needed:
		return doubt
	case fellBack:
		return restart
	}
	return believe
}
