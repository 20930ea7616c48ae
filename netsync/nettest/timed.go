package nettest

import (
	"context"
	"sync"
	"time"
)

// A timedDirection is a direction in real time, on which one goroutine sends while
// another waits for arrivals.
type timedDirection struct {
	start time.Time
	// sooner tells the goroutine that waits that its message may have come forward.
	sooner chan struct{}

	mu        sync.Mutex
	direction *direction
}

func (t *timedDirection) send(size int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if revealed := t.direction.send(time.Since(t.start), size); revealed {
		select {
		case t.sooner <- struct{}{}:
		default:
		}
	}
}

// await waits until the oldest message has arrived. It returns false if the
// context ends first.
func (t *timedDirection) await(ctx context.Context) bool {
	for ctx.Err() == nil {
		left := t.takeIfDue()
		if left <= 0 {
			return true
		}
		select {
		case <-time.After(left):
		case <-t.sooner:
		case <-ctx.Done():
		}
	}
	return false
}

// takeIfDue returns how long the oldest message still needs, and takes it if it has arrived.
func (t *timedDirection) takeIfDue() (left time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	left = t.direction.nextArrival() - time.Since(t.start)
	if left <= 0 {
		t.direction.take()
	}
	return left
}
