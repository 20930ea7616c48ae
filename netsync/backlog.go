package netsync

import (
	"fmt"
	"time"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// This file bounds what waits for clients. Emit refuses a burst that would not fit. A client
// that falls behind over a longer time is closed, and holds nobody else up.

const (
	// burstSeconds is how long it takes for a whole backlog to stop counting as a burst.
	burstSeconds = 10
	// stillReading is how lately a client must have taken a snapshot to be given more time.
	stillReading = 2 * time.Second
)

// bursts is what the game has emitted lately, in bytes.
type bursts struct {
	// fullest is the most that was recent and unread for any client at the last send, but
	// for those that had stopped taking snapshots before the burst.
	fullest int
	// toAll has been emitted since, and toOne is the most that any one client has had on top.
	toAll, toOne int
}

// admit counts an event of some bytes, for one client or for all, if there is room for it.
func (s *Server) admit(only *Peer, size int) error {
	b, limit := &s.bursts, s.config.Limits.Backlog
	waiting := b.fullest + b.toAll + b.toOne
	if only != nil {
		waiting = only.reader.Queue.Bytes() + b.toAll + only.emitted
	}
	if waiting > 0 && waiting+size > limit {
		return fmt.Errorf("%d bytes of events are yet to be read, and Limits.Backlog is %d: %w", waiting, limit, ErrTryLater)
	}
	if only == nil {
		b.toAll += size
	} else {
		only.emitted += size
		b.toOne = max(b.toOne, only.emitted)
	}
	return nil
}

// checkBacklog runs at each send, once the events have been queued. It reports whether
// the client can go on.
func (p *Peer) checkBacklog(now time.Time) bool {
	s, queue := p.server, &p.reader.Queue
	limit := s.config.Limits.Backlog
	queue.Age(int(float64(limit) / burstSeconds / s.config.SendRate))
	p.emitted = 0
	reading := p.conn != nil && p.conn.flow.BlockedFor(now) <= seconds(1.5/p.sendRate())
	if reading {
		p.inBurst = queue.Burst() > limit/2 || p.inBurst && queue.Bytes() > limit/2
	}
	if reading || p.inBurst {
		s.bursts.fullest = max(s.bursts.fullest, queue.Burst())
	}
	// One that is working through a burst must not be closed for the next small event.
	if p.inBurst || p.conn != nil && p.conn.flow.BlockedFor(now) < stillReading {
		limit *= 2
	}
	if queue.Bytes() <= limit {
		return true
	}
	p.end(closeTooSlow, fmt.Sprintf("too slow: more than %d bytes of events are unread", limit))
	return false
}

// releaseRead lets go of what the client has. An answer to a ping says only that it has
// reached the client's machine, so for one that has no better word it is kept a while.
func (p *Peer) releaseRead() {
	s, queue := p.server, &p.reader.Queue
	arrived, _ := p.conn.flow.Arrived()
	switch limits := &s.config.Limits; {
	case p.conn.features.Has(wire.Acks):
		queue.Acknowledge(timeline.Present(p.conn.receipts.Read()))
	case !p.session.Resumable() || limits.Resume < 0:
		queue.Acknowledge(timeline.Present(arrived))
	default:
		queue.Arrived(timeline.Present(arrived), s.present().Plus(-s.schedule.Ticks(limits.Idle+limits.Resume)), limits.Backlog/4)
	}
}
