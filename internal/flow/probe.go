package flow

import "time"

const (
	// The wait between probes doubles from the first to the last.
	firstProbeWait, lastProbeWait = 500 * time.Millisecond, 4 * time.Second
	// probeRound is how long, beside a round trip, a probe has to show a gain.
	probeRound = 300 * time.Millisecond
	// probeGain is the growth of the capacity that keeps a probe going.
	probeGain = 1.1
)

// probe says when to try whether a narrow link has widened. A probe keeps the link full
// for a moment, so that the answers show all that it can carry.
type probe struct {
	running bool
	// until is the end of the round or, between probes, of the wait.
	until time.Time
	wait  time.Duration
	// capacity is what the round began with.
	capacity float64
	// asked is the bytes that the round's snapshots were to take, and given is how many of those they did.
	asked, given int
}

// sent takes a snapshot of the round. What it was asked for is negative if the link had too much already.
func (p *probe) sent(asked, bytes int) {
	p.asked += max(asked, 0)
	p.given += min(bytes, max(asked, 0))
}

// filled says that the sender has had enough to fill the link. One large snapshot does not show that.
func (p *probe) filled() bool { return 4*p.given >= 3*p.asked }

// narrowed puts the next probe off. After a first finding it comes soon, in case that was wrong.
func (p *probe) narrowed(now time.Time, first bool) {
	if first {
		p.wait = firstProbeWait
	}
	p.running, p.until = false, now.Add(p.wait)
}

// step reports whether a whole round has passed in which the sender could not fill the link.
func (p *probe) step(now time.Time, capacity float64, least time.Duration) (wide bool) {
	switch {
	case now.Before(p.until):
		return false
	case !p.running:
		p.wait = min(2*p.wait, lastProbeWait)
	case !p.filled():
		return true
	case capacity < probeGain*p.capacity:
		p.running, p.until = false, now.Add(p.wait)
		return false
	}
	*p = probe{running: true, until: now.Add(least + probeRound), wait: p.wait, capacity: capacity}
	return false
}
