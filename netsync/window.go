package netsync

import (
	"slices"
	"time"
)

const (
	// pingEvery is long because an answer costs both ends as much as a snapshot.
	pingEvery = 400 * time.Millisecond
	// maxBehind is how much later than the least round trip an answer may be.
	maxBehind = 500 * time.Millisecond
	// firstRoundTrip stands in for the least until one has been measured.
	firstRoundTrip = 500 * time.Millisecond
)

// window bounds what is in flight to one client. Kernel buffers hide seconds of
// backlog, but a ping is answered only once all before it has been read.
type window struct {
	waiting      []ping
	count        uint64
	pingedAt     time.Time
	least, usual time.Duration
	measured     bool
	// read is the tick of the last snapshot that the client surely has.
	read float64
	// congested says that the socket's writer has fallen behind.
	congested bool
	openAt    time.Time // when it last was
}

type ping struct {
	number uint64
	at     time.Time
	tick   float64
}

// ping returns the number for a ping to follow a snapshot, if one is due.
func (w *window) ping(at time.Time, tick float64) (uint64, bool) {
	// The slack keeps a tick that is a little early from putting it off.
	if w.count > 0 && at.Sub(w.pingedAt) < pingEvery*9/10 {
		return 0, false
	}
	w.count++
	w.pingedAt, w.waiting = at, append(w.waiting, ping{w.count, at, tick})
	return w.count, true
}

// answered takes an answer to cover the pings before it too.
func (w *window) answered(number uint64, at time.Time) {
	i := slices.IndexFunc(w.waiting, func(p ping) bool { return p.number == number })
	if i < 0 {
		return
	}
	trip := max(at.Sub(w.waiting[i].at), 0)
	if !w.measured {
		w.least, w.usual, w.measured = trip, trip, true
	}
	// The least creeps up, so that a route that has grown longer for good does
	// not look congested for good. A stall counts for no more than the bound.
	w.least = min(trip, w.least+pingEvery/200)
	w.usual += (min(trip, w.least+maxBehind) - w.usual) / 8
	w.read = w.waiting[i].tick
	w.waiting = slices.Delete(w.waiting, 0, i+1)
}

// open reports whether another snapshot may be sent.
func (w *window) open(now time.Time) bool {
	least := firstRoundTrip
	if w.measured {
		least = w.least
	}
	if w.congested || len(w.waiting) > 0 && now.Sub(w.waiting[0].at) > least+maxBehind {
		return false
	}
	w.openAt = now
	return true
}
