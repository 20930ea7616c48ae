package flow

import (
	"math"
	"slices"
	"time"
)

const (
	// pingEvery is long because an answer costs both ends as much as a snapshot.
	pingEvery = 400 * time.Millisecond
	// pingSlack keeps a tick that is a little early from putting a ping off.
	pingSlack = pingEvery / 10
	// maxLate is how much later than the least round trip an answer may be.
	maxLate = 500 * time.Millisecond
)

// Control is the flow control of one connection. Make it with [New].
type Control struct {
	inFlight []ping // not yet answered, oldest first
	last     ping   // the newest, answered or not
	read     float64
	// congested says that the connection's own writer has fallen behind.
	congested bool
	// allowedAt is when MaySend last said yes.
	allowedAt time.Time
}

type ping struct {
	number uint64 // counts from 1
	sentAt time.Time
	tick   float64 // of the snapshot that it follows
}

// New returns the flow control of a connection that starts now.
func New(now time.Time) Control {
	return Control{read: math.Inf(-1), allowedAt: now}
}

// MaySend reports whether another snapshot may go now.
func (c *Control) MaySend(now time.Time, leastRoundTrip time.Duration) bool {
	overdue := len(c.inFlight) > 0 && now.Sub(c.inFlight[0].sentAt) > leastRoundTrip+maxLate
	if overdue || c.congested {
		return false
	}
	c.allowedAt = now
	return true
}

// BlockedFor returns how long ago [Control.MaySend] last said yes.
func (c *Control) BlockedFor(now time.Time) time.Duration { return now.Sub(c.allowedAt) }

// SetCongested says whether packets are piling up before the connection's
// writer. No snapshot may go while they are.
func (c *Control) SetCongested(congested bool) { c.congested = congested }

// Ping returns the number of a ping to send after the snapshot of a tick, if one
// is due. That ping is in flight from the time given.
func (c *Control) Ping(at time.Time, tick float64) (number uint64, due bool) {
	if c.last.number > 0 && at.Sub(c.last.sentAt) < pingEvery-pingSlack {
		return 0, false
	}
	c.last = ping{c.last.number + 1, at, tick}
	c.inFlight = append(c.inFlight, c.last)
	return c.last.number, true
}

// Answer takes the answer to a ping, which covers the pings before it too, and
// returns its round trip. It ignores a number that is not in flight.
func (c *Control) Answer(number uint64, at time.Time) (roundTrip time.Duration, ok bool) {
	i := slices.IndexFunc(c.inFlight, func(p ping) bool { return p.number == number })
	if i < 0 {
		return 0, false
	}
	answered := c.inFlight[i]
	c.read = answered.tick
	c.inFlight = slices.Delete(c.inFlight, 0, i+1)
	return max(at.Sub(answered.sentAt), 0), true
}

// Read returns the tick of the last snapshot that the client is known to have
// read on this connection, or minus infinity.
func (c *Control) Read() float64 { return c.read }
