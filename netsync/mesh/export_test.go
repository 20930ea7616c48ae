package mesh

import "time"

// Flush waits until NATS has all that the worker has sent, and the worker all
// that NATS had for it by then. In an outage it does not wait.
func (w *Worker) Flush() {
	for w.nats.queued.Load() > 0 {
		time.Sleep(50 * time.Microsecond)
	}
	w.nats.subscribe()
	for w.nats.conn.IsConnected() {
		if w.nats.conn.FlushTimeout(100*time.Millisecond) == nil {
			return
		}
	}
}
