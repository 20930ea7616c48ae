package flow

import "math"

// Receipts follows a client's own word on which snapshots it has read. An answer to a ping
// is no such word: a browser answers beneath a frozen page, and may then drop what the
// page had not read.
type Receipts struct {
	read float64
	// arrivedThen is how many snapshots had arrived when read last moved on.
	arrivedThen int64
}

// NewReceipts returns those of a connection that has had none.
func NewReceipts() Receipts { return Receipts{read: math.Inf(-1)} }

// Take takes the tick that a client says it has read, given that of the last snapshot
// that it was sent and how many have arrived.
func (r *Receipts) Take(tick, sent float64, arrived int64) {
	// A paused world sends one tick again and again.
	if tick = min(tick, sent); tick > r.read || tick == sent {
		r.read, r.arrivedThen = tick, arrived
	}
}

// Read returns the tick of the last snapshot that the client has read, or minus infinity.
func (r *Receipts) Read() float64 { return r.read }

// Unread returns how many snapshots have arrived since the client last read on.
func (r *Receipts) Unread(arrived int64) int64 { return arrived - r.arrivedThen }
