package session

import (
	"fmt"
	"time"

	"golang.org/x/time/rate"
)

const (
	// burstSeconds is how many seconds' worth of a rate may come at once.
	burstSeconds = 5
	// eventBytes is how much payload counts as one more event.
	eventBytes = 256
	// frameHeader is the most that a websocket adds to a message, in bytes.
	frameHeader = 14
	// FramedLump is how many bytes a reader may gather before it spends them with
	// [Allowance.Framed], which saves it a look at the clock for each read.
	FramedLump = 512
)

// Rates is what one client may send in a second.
type Rates struct {
	Messages, Bytes, Events int
	// MessageSize is the largest message, which must fit however low Bytes is.
	MessageSize int
}

// Allowance is what a client may still send. Each method spends some of it, or
// returns an error that names the limit. Any goroutine may call them, since a
// session's old and new connections can overlap.
type Allowance struct{ messages, bytes, events, framed *rate.Limiter }

// NewAllowance returns a full allowance.
func NewAllowance(r Rates) Allowance {
	bucket := func(perSecond, atLeast int) *rate.Limiter {
		return rate.NewLimiter(rate.Limit(perSecond), max(burstSeconds*perSecond, atLeast))
	}
	return Allowance{
		messages: bucket(r.Messages, 0),
		bytes:    bucket(r.Bytes, r.MessageSize),
		events:   bucket(r.Events, 0),
		// The extra quarter lets an honest client meet the plainer limits first.
		framed: bucket(r.Bytes+r.Bytes/4+frameHeader*r.Messages, 2*(r.MessageSize+FramedLump)),
	}
}

// Message spends one message with a payload of size bytes.
func (a *Allowance) Message(at time.Time, size int) error {
	if !a.messages.AllowN(at, 1) {
		return fmt.Errorf("more than %d messages a second", int(a.messages.Limit()))
	}
	if !a.bytes.AllowN(at, size) {
		return fmt.Errorf("more than %d bytes a second", int(a.bytes.Limit()))
	}
	return nil
}

// Event spends one event with a payload of size bytes.
func (a *Allowance) Event(at time.Time, size int) error {
	return a.spendEvents(at, 1+size/eventBytes)
}

// Text spends the text in a waypoint's variables. A server passes that on to
// others as it does events, so a long text counts as events.
func (a *Allowance) Text(at time.Time, size int) error {
	return a.spendEvents(at, size/eventBytes)
}

func (a *Allowance) spendEvents(at time.Time, count int) error {
	if count > 0 && !a.events.AllowN(at, count) {
		return fmt.Errorf("more than %d events a second, counting each %d bytes as one", int(a.events.Limit()), eventBytes)
	}
	return nil
}

// Framed spends bytes as a socket reads them, with their frames. A message in
// endless empty parts would pass every other limit.
func (a *Allowance) Framed(at time.Time, size int) error {
	if !a.framed.AllowN(at, size) {
		return fmt.Errorf("more than %d bytes a second, with the frames", int(a.framed.Limit()))
	}
	return nil
}
