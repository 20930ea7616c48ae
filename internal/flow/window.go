package flow

import "time"

const (
	// firstWindow is a sixth of a second of 200 kbit/s, and the keyframes of a hundred entities.
	firstWindow             = 4 << 10
	leastWindow, mostWindow = 128, 16 << 20
	// bulkQueue is the queue that bulk may keep on a link, beside its jitter.
	bulkQueue = 50 * time.Millisecond
)

// window bounds the bulk that is in flight. It doubles with each round trip while the
// answers are on time, and shrinks when they are not.
type window struct {
	size, inFlight int
	// filledAt is when bulk last had to wait, or used half of the window.
	filledAt time.Time
}

// room returns what one snapshot may take. A large window is spread over the snapshots of
// a round trip, or each burst would be a queue of its own.
func (w *window) room(interval, least time.Duration) int {
	share := interval.Seconds() / (least + interval).Seconds()
	return min(w.size-w.inFlight, max(int(share*float64(w.size)), firstWindow))
}

func (w *window) sent(bytes int, waits bool, at time.Time) {
	w.inFlight += bytes
	if waits || 2*w.inFlight >= w.size {
		w.filledAt = at
	} else if w.size > firstWindow && at.Sub(w.filledAt) > time.Second {
		// The link may have narrowed since it last had that much.
		w.size, w.filledAt = max(w.size/2, firstWindow), at
	}
}

// arrived takes the answer to a ping that followed some bulk. The queue that the answer
// shows is taken from target, and both are beside a round trip of least.
func (w *window) arrived(bytes int, queue, target, least time.Duration, sentAt time.Time) {
	w.inFlight -= bytes
	// The share of its window that would have kept the queue at the target.
	share := (least + target).Seconds() / max(least+queue, time.Millisecond).Seconds()
	if queue < target/2 {
		share = 2
	}
	if share > 1 && w.filledAt.Before(sentAt) {
		return // it was not the window that held bulk back
	}
	change := (min(max(share, 0.25), 2) - 1) * float64(min(bytes, w.size))
	w.size = min(max(w.size+int(change), leastWindow), mostWindow)
}
