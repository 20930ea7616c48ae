package mesh

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// A request's timeout starts at the minimum, and doubles each time it expires.
	minRequestTimeout = 250 * time.Millisecond
	maxRequestTimeout = 4 * time.Second
	// The pause after a failure doubles likewise, so an outage costs little.
	minPause = 10 * time.Millisecond
	maxPause = time.Second
)

// errNotYet is for an attempt that found the cluster in a state which will pass.
var errNotYet = errors.New("the bucket is not ready")

// backoff paces the attempts at one request. The zero value is for the first.
type backoff struct{ timeout, pause time.Duration }

func (b *backoff) attempt(ctx context.Context, try func(context.Context) error) error {
	b.timeout = max(b.timeout, minRequestTimeout)
	ctx, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	err := try(ctx)
	if ctx.Err() != nil {
		b.timeout = min(2*b.timeout, maxRequestTimeout)
	}
	return err
}

// wait pauses for a random time, so that workers who failed together do not try again together.
// It returns false if the context ends first.
func (b *backoff) wait(ctx context.Context) bool {
	b.pause = min(max(2*b.pause, minPause), maxPause)
	return sleep(ctx, b.pause/2+rand.N(b.pause/2))
}

// sleep returns false if the context ends before the time is up.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// persist repeats a request for as long as it fails in a way that may pass, as while a leader moves.
func persist(ctx context.Context, what string, try func(context.Context) error) error {
	var b backoff
	for {
		err := b.attempt(ctx, try)
		if err == nil || !mayPass(err) && ctx.Err() == nil {
			return err
		}
		if !b.wait(ctx) {
			return fmt.Errorf("gave up on %s, after %w: %w", what, err, ctx.Err())
		}
	}
}

func mayPass(err error) bool {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return mayPassWith(refusal.Code, uint16(refusal.ErrorCode))
	}
	if refusal, ok := errors.AsType[*nats.APIError](err); ok {
		return mayPassWith(refusal.Code, uint16(refusal.ErrorCode))
	}
	for _, passing := range [...]error{
		errNotYet, errConflict, context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, jetstream.ErrNoStreamResponse,
		nats.ErrReconnectBufExceeded, nats.ErrConnectionReconnecting, nats.ErrDisconnected,
	} {
		if errors.Is(err, passing) {
			return true
		}
	}
	return false
}

func mayPassWith(status int, code uint16) bool {
	const noLeader, streamOffline = 10008, 10118
	return code == noLeader || code == streamOffline || status == http.StatusTooManyRequests
}
