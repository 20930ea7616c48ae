package mesh

import "time"

// Flush waits until NATS has all that the worker has sent, and the worker all
// that NATS had for it by then. In an outage it does not wait.
func (w *Worker) Flush() {
	for w.nats.queued.Load() > 0 && w.handovers.ctx.Err() == nil {
		time.Sleep(50 * time.Microsecond)
	}
	w.nats.subscribe()
	for w.nats.conn.IsConnected() {
		if w.nats.conn.FlushTimeout(100*time.Millisecond) == nil {
			return
		}
	}
}

// Busy says whether the worker is emptying a record or storing a save.
func (w *Worker) Busy() bool {
	return w.handovers.emptying.Load() > 0 || w.storing != nil && len(w.storing) == 0
}

// Kill ends the worker's part in the mesh as kill -9 would: it finishes nothing.
func (w *Worker) Kill() {
	w.nats.conn.Close()
	w.nats.connected.Store(false)
	w.handovers.close()
}

// Boot returns the number of this run.
func (w *Worker) Boot() uint64 { return w.self.boot }

// TakeSave is the part of a save that the game's step waits for.
func (w *Worker) TakeSave() { w.takeSave() }

// AwaitInNextSave has the next save wait for a channel, as it does for a departure that is under way.
func (w *Worker) AwaitInNextSave(held <-chan struct{}) { w.held = append(w.held, held) }
