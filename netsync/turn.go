package netsync

import (
	"context"
	"time"
)

// turn keeps [Server.Shutdown], which any goroutine may call, from reading the
// clients' queues while the goroutine that steps the world changes them.
type turn struct {
	// taken holds a token while somebody has the turn.
	taken chan struct{}
	// depth counts the world's goroutine's nested calls, as when a hook emits.
	depth int
}

func newTurn() turn { return turn{taken: make(chan struct{}, 1)} }

// take and give are for the goroutine that steps the world.
func (t *turn) take() {
	if t.depth == 0 {
		t.taken <- struct{}{}
	}
	t.depth++
}

func (t *turn) give() {
	t.depth--
	if t.depth == 0 {
		<-t.taken
	}
}

// between runs f while the world's goroutine does not have the turn. It gives up after
// a second, since the caller may be a hook of that very goroutine.
func (t *turn) between(ctx context.Context, f func()) {
	select {
	case t.taken <- struct{}{}:
	default:
		if !t.wait(ctx) {
			return
		}
	}
	defer func() { <-t.taken }()
	f()
}

func (t *turn) wait(ctx context.Context) (taken bool) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	select {
	case t.taken <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}
