package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/driftless/driftless/netsync"
)

// afterDraining returns a context that outlasts stop for as long as the server takes
// to drain, up to a limit.
func afterDraining(stop context.Context, server *netsync.Server, limit time.Duration, log *slog.Logger) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(stop)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	release := context.AfterFunc(stop, func() {
		defer cancel()
		empty, stats := server.Drain(), server.Stats()
		log.Info("draining: a second signal ends the process at once", "players", stats.Clients+stats.Away, "limit", limit)
		select {
		case <-empty:
		case <-ctx.Done():
		case <-time.After(limit):
			stats = server.Stats()
			log.Warn("--drain has run out, so the remaining players are closed", "players", stats.Clients+stats.Away)
		}
	})
	return ctx, func() {
		release()
		cancel()
	}
}
