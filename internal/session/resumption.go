package session

import "math"

// Resumption decides where a player's next connection carries on from.
//
// A client that connects names the last snapshot that it has read. That tick is
// this server's only if the client has had this server's welcome. Otherwise it
// may be from another server, and the client must start afresh.
type Resumption struct {
	joinTick float64 // what the client named when it joined
	welcomed bool
}

// Join returns the state of a new player, whose client named a tick.
func Join(namedTick float64) Resumption { return Resumption{joinTick: namedTick} }

// ConfirmWelcome notes that the client has answered, and so has had a welcome.
func (r *Resumption) ConfirmWelcome() { r.welcomed = true }

// Welcomed reports whether the client is known to have had a welcome. If so,
// the next welcome says "resumed".
func (r *Resumption) Welcomed() bool { return r.welcomed }

// Resume takes the tick that a new connection names, and that of the last
// snapshot sent to the player. It returns the tick after which everything must
// be sent again, which is minus infinity for a client that starts afresh.
func (r *Resumption) Resume(namedTick, sentTick float64) (read float64) {
	if namedTick != r.joinTick {
		r.welcomed = true // only a snapshot of ours can have changed its tick
	}
	switch {
	case !r.welcomed:
		return math.Inf(-1)
	case namedTick < sentTick:
		return namedTick
	default: // it names what was never sent, or NaN
		return sentTick
	}
}
