package session

import (
	"fmt"
	"sync"
	"time"
)

const (
	// burstSeconds is how many seconds' worth of a rate may come at once.
	burstSeconds = 5
	// stalledAfter is how long a working link can go with no answer to a ping.
	stalledAfter = time.Second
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
	// OutageSeconds is the longest that a session can go unheard, and so how many
	// seconds' worth of each rate it can save.
	OutageSeconds float64
}

// Allowance is what a client may still send. Each method spends some of it, or
// returns an error that names the limit. Any goroutine may call them, since a
// session's old and new connections can overlap.
//
// What a client sends during a stall or an outage arrives all at once afterwards.
// So while it answers no pings, what its full buckets cannot hold is saved for it.
// Only time fills a bucket or its savings, so resuming gains a flooder nothing.
type Allowance struct {
	// The buckets lie side by side under one lock, since a server spends from
	// thousands of allowances in turn and finds none of them in the cache.
	mu                              sync.Mutex
	messages, bytes, events, framed bucket
	// These are zero until the client is first heard.
	filledAt, answeredAt time.Time
	outageSeconds        float64
}

// bucket is a token bucket, with savings.
type bucket struct {
	perSecond, capacity float64
	tokens, saved       float64
}

func fullBucket(perSecond, leastCapacity int) bucket {
	capacity := float64(max(burstSeconds*perSecond, leastCapacity))
	return bucket{perSecond: float64(perSecond), capacity: capacity, tokens: capacity}
}

// fill adds some seconds' worth of tokens. Those that overflow are saved, up to
// saveSeconds' worth.
func (b *bucket) fill(seconds, saveSeconds float64) {
	b.tokens += seconds * b.perSecond
	if overflow := b.tokens - b.capacity; overflow > 0 {
		b.tokens = b.capacity
		b.saved = max(b.saved, min(b.saved+overflow, saveSeconds*b.perSecond))
	}
}

// spend takes count tokens, or none if there are too few. The savings go last, so
// that the bucket has room to fill while a backlog drains.
func (b *bucket) spend(count float64) (ok bool) {
	if b.tokens+b.saved < count {
		return false
	}
	b.saved -= max(count-b.tokens, 0)
	b.tokens = max(b.tokens-count, 0)
	return true
}

// NewAllowance returns a full allowance.
func NewAllowance(r Rates) Allowance {
	return Allowance{
		messages: fullBucket(r.Messages, 0),
		bytes:    fullBucket(r.Bytes, r.MessageSize),
		events:   fullBucket(r.Events, 0),
		// The extra quarter lets an honest client meet the plainer limits first.
		framed: fullBucket(r.Bytes+r.Bytes/4+frameHeader*r.Messages, 2*(r.MessageSize+FramedLump)),

		outageSeconds: r.OutageSeconds,
	}
}

// fill brings every bucket up to a time. It is called under the lock.
func (a *Allowance) fill(at time.Time) {
	if a.filledAt.IsZero() {
		a.filledAt, a.answeredAt = at, at
	}
	// Two connections' times can be out of order, which must not fill it twice.
	if !at.After(a.filledAt) {
		return
	}
	seconds, saveSeconds := at.Sub(a.filledAt).Seconds(), 0.0
	if at.Sub(a.answeredAt) > stalledAfter {
		saveSeconds = a.outageSeconds
	}
	a.filledAt = at
	for _, b := range [...]*bucket{&a.messages, &a.bytes, &a.events, &a.framed} {
		b.fill(seconds, saveSeconds)
	}
}

// Answered notes that the client has answered a ping, so its link is not stalled.
func (a *Allowance) Answered(at time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fill(at)
	a.answeredAt = a.filledAt
}

func (a *Allowance) spend(b *bucket, at time.Time, count int, what string) error {
	a.mu.Lock()
	a.fill(at)
	ok := b.spend(float64(count))
	a.mu.Unlock()
	if !ok {
		return fmt.Errorf("more than %.0f %s", b.perSecond, what)
	}
	return nil
}

// Message spends one message with a payload of size bytes.
func (a *Allowance) Message(at time.Time, size int) error {
	if err := a.spend(&a.messages, at, 1, "messages a second"); err != nil {
		return err
	}
	return a.spend(&a.bytes, at, size, "bytes a second")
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
	if count == 0 {
		return nil
	}
	if err := a.spend(&a.events, at, count, "events a second"); err != nil {
		return fmt.Errorf("%w, counting each %d bytes as one", err, eventBytes)
	}
	return nil
}

// Framed spends bytes as a socket reads them, with their frames. A message in
// endless empty parts would pass every other limit.
func (a *Allowance) Framed(at time.Time, size int) error {
	return a.spend(&a.framed, at, size, "bytes a second, with the frames")
}
