package mesh

import (
	"context"
	"errors"
	"math"
	"time"
)

// maxCatchUp bounds the time that is made up for after a stall, as it does for
// a world that runs alone.
const maxCatchUp = time.Second

// Advance steps the world for each of the mesh's ticks that is due, and returns
// how long it is until the next. Call it, or [Worker.Run], in place of the
// world's own, so that all workers step together. A worker that is more than a
// second behind skips to the present.
func (w *Worker) Advance() time.Duration {
	due := w.dueTick()
	if behind := due - w.time.Tick; behind > w.steps(maxCatchUp) {
		w.nats.log.Warn("the worker is behind the mesh, and skips ticks", "ticks", behind)
		w.skipTo(due)
	}
	for w.time.Tick <= due {
		w.world.Step()
	}
	return max(w.time.Elapsed-w.clock.time(), 0)
}

// Run steps the world until the context ends or the worker fails, and returns
// why. It runs on through an outage of NATS.
func (w *Worker) Run(ctx context.Context) error {
	if ctx == nil {
		return errors.New("mesh: the context is nil: pass context.Background() to run for ever")
	}
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil && w.Err() == nil {
		select {
		case <-ctx.Done():
		case <-timer.C:
			timer.Reset(min(w.Advance(), beatInterval))
		}
	}
	if err := w.Err(); err != nil {
		return err
	}
	return ctx.Err()
}

func (w *Worker) dueTick() int64 { return int64(w.clock.time().Seconds() * w.time.TickRate) }

func (w *Worker) skipTo(tick int64) {
	w.time.Tick = tick
	w.time.Elapsed = time.Duration(float64(tick) * float64(time.Second) / w.time.TickRate)
}

// steps converts a duration. Timeouts count steps and not ticks, so a worker
// that skips does not take its own stall for the others' silence.
func (w *Worker) steps(d time.Duration) int64 {
	return int64(math.Ceil(d.Seconds()*w.time.TickRate - 1e-6))
}
