package loadsim

import (
	"math"
	"time"
)

// baselineWindow is how long the quickest snapshot stands for a server elsewhere, at the least.
const baselineWindow = 10 * time.Second

// A baseline is the least of the recent values. It follows a clock that drifts, or a server that has lost time for good.
type baseline struct {
	current, previous time.Duration
	until             time.Duration
}

// least takes a value, and returns the least of the last 10 to 20 seconds.
func (b *baseline) least(now, value time.Duration) time.Duration {
	if b.until == 0 {
		b.current = math.MaxInt64
	}
	if now >= b.until {
		b.previous, b.current, b.until = b.current, value, now+baselineWindow
	}
	b.current = min(b.current, value)
	return min(b.current, b.previous)
}
