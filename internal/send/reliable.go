package send

import (
	"slices"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// ReliableQueue holds what a client must not lose, until it has surely read it.
// Poses are not here: a later keyframe says all that they did.
type ReliableQueue struct {
	notices []notice
	sent    int // how many of them
	bytes   int
}

type notice struct {
	// message may be shared between clients. Without one, id despawns at tick, or
	// if last is set it gets its last keyframe.
	message *wire.Message
	id      uint64
	tick    timeline.Tick
	last    lastKeyframe
	// If tenancy is not zero, the message is about that tenancy in the slot.
	slot    int32
	tenancy uint32
	// knows is the table's last tenancy when the notice was queued. The despawn that
	// must come before a later tenant's keyframe may be further back in the queue.
	knows  uint32
	sentIn timeline.Present
}

// size leaves out the ends of lives, as no more of those wait than were in sight.
func (n *notice) size() int {
	const overhead = 64
	if n.message == nil {
		return 0
	}
	return overhead + len(n.message.Name) + len(n.message.Data)
}

// Bytes returns about how much memory the unread messages take.
func (q *ReliableQueue) Bytes() int { return q.bytes }

func (q *ReliableQueue) add(n notice) {
	q.notices = append(q.notices, n)
	q.bytes += n.size()
}

// next returns the first notice that is due, as sent in a snapshot, or nil.
func (q *ReliableQueue) next(in timeline.Present) *notice {
	if q.sent == len(q.notices) {
		return nil
	}
	n := &q.notices[q.sent]
	n.sentIn = in
	q.sent++
	return n
}

// Acknowledge drops what went in the snapshots that the client has read.
func (q *ReliableQueue) Acknowledge(read timeline.Present) {
	count := 0
	for ; count < q.sent && q.notices[count].sentIn <= read; count++ {
		q.bytes -= q.notices[count].size()
	}
	if count == 0 {
		return
	}
	q.notices = slices.Delete(q.notices, 0, count)
	q.sent -= count
	if cap(q.notices) > 64 && cap(q.notices) > 8*len(q.notices) {
		q.notices = append([]notice(nil), q.notices...) // a burst must not cost memory for ever
	}
}

// repeatAfter makes due again all that went in the snapshots after one.
func (q *ReliableQueue) repeatAfter(read timeline.Present) {
	q.Acknowledge(read)
	q.sent = 0
	for n := range q.notices {
		q.notices[n].last.outdated = true
	}
}
