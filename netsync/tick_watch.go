package netsync

import (
	"log/slog"
	"time"

	"github.com/driftless/driftless/internal/timeline"
)

// tickWatch notices calls of Update for which the world's tick has not moved.
type tickWatch struct {
	rate   float64
	logger *slog.Logger

	// last is the tick of the last Update that was served, and lastAt its time.
	last            timeline.Tick
	lastAt          time.Time
	begun, advanced bool
	// stuck counts the calls in a row at that tick, while a client was connected.
	stuck int
	// paused says that the last Update was not the first at its tick.
	paused bool
	sentAt time.Time
}

// repeats reports whether an Update is only the second of its step, as for a server that
// is on the schedule twice. A loop that keeps a paused world's clients alive comes later
// than that, and is served. One that has never moved the tick cannot work.
func (w *tickWatch) repeats(tick timeline.Tick, now time.Time, hasClients bool) bool {
	if !w.begun || tick != w.last {
		w.advanced, w.begun, w.stuck, w.paused = w.begun, true, 0, false
		w.last, w.lastAt = tick, now
		return false
	}
	if hasClients {
		w.stuck++
		if w.stuck == max(int(w.rate), 10) {
			w.complain()
		}
	}
	if now.Sub(w.lastAt) < seconds(0.5/w.rate) {
		return true
	}
	w.lastAt, w.paused = now, true
	return false
}

// sendIsDue reports whether the Update that is being served sends. While the world is
// paused the clock decides, whichever tick it stopped on.
func (w *tickWatch) sendIsDue(interval timeline.Ticks, now time.Time) bool {
	due := int64(w.last)%int64(interval) == 0
	if w.paused {
		due = now.Sub(w.sentAt) >= seconds((float64(interval)-0.5)/w.rate)
	}
	if due {
		w.sentAt = now
	}
	return due
}

func (w *tickWatch) complain() {
	const remedy = "add the server to the world's schedule, and call World.Step"
	if !w.advanced {
		panic("netsync: Server.Update is being called, but the world's tick never moves, so no client can draw: " + remedy)
	}
	w.logger.Warn("Server.Update is being called, but the world's tick stands still: "+remedy, "tick", float64(w.last))
}
