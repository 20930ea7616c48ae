package flow

import (
	"math"
	"time"
)

// Receipts follows a client's own word on which snapshots it has read. An answer to a ping
// is no such word: a browser answers beneath a frozen page, and may then drop what the
// page had not read.
type Receipts struct {
	read float64
	// arrivedThen is the time covered by the snapshots that had arrived when read last moved on.
	arrivedThen time.Duration
}

// NewReceipts returns those of a connection that has had none.
func NewReceipts() Receipts { return Receipts{read: math.Inf(-1)} }

// Take takes the tick that a client says it has read, given that of the last snapshot
// that it was sent and the time that those which have arrived cover.
func (r *Receipts) Take(tick, sent float64, arrived time.Duration) {
	// A paused world sends one tick again and again.
	tick = min(tick, sent)
	if tick > r.read || tick == sent {
		r.read, r.arrivedThen = tick, arrived
	}
}

// Read returns the tick of the last snapshot that the client has read, or minus infinity.
func (r *Receipts) Read() float64 { return r.read }

// Unread returns the time covered by the snapshots that have arrived since the client last read on.
func (r *Receipts) Unread(arrived time.Duration) time.Duration { return arrived - r.arrivedThen }
