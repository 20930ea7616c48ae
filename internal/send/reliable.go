package send

import (
	"slices"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// ReliableQueue holds what a client must not lose, until it has surely read it.
// Poses are not here: a later keyframe says all that they did. A notice is
//
//	due ──▶ sent ──▶ kept
//	 └─▶ deferred ─┘
//
// Only an event is deferred, when a snapshot has no room for it. A notice is kept, for a
// client that cannot say what it has read, once it has arrived.
type ReliableQueue struct {
	due, sent, kept []notice
	deferred        backlog
	// bytes counts what is due, deferred or sent, but for the events of other clients.
	// Those are in relayed, by their senders, and in relayedBytes.
	bytes, relayedBytes, keptBytes int
	relayed                        map[*Reader]int
	// burst is the bytes that have been added lately, and are not yet read.
	burst int
	// forgotten is the last snapshot of which a notice has been dropped.
	forgotten timeline.Present
}

type notice struct {
	// message may be shared between clients. Without one, id despawns at tick, or
	// if last is set it gets its last keyframe. An event is for tick.
	message *wire.Message
	id      uint64
	tick    timeline.Tick
	last    *lastKeyframe
	// run, if set, stands for many events. Only a reader that is away has one.
	run *broadcastRun
	// from is the client whose event this is, or nil for the game.
	from *Reader
	// If tenancy is not zero, the message is about that tenancy in the slot.
	slot    int32
	tenancy uint32
	// knows is the table's last tenancy when the notice was queued. The despawn that
	// must come before a later tenant's keyframe may be further back in the queue.
	knows  uint32
	sentIn timeline.Present
}

// NoticeSize is what a message counts as beside its name and its payload, in bytes.
const NoticeSize = 64

// size leaves out the ends of lives, as no more of those wait than were in sight.
func (n *notice) size() int {
	switch {
	case n.run != nil:
		return n.run.size
	case n.message == nil:
		return 0
	}
	return NoticeSize + len(n.message.Name) + len(n.message.Data)
}

func (n *notice) isEvent() bool { return n.message != nil && n.message.Type == wire.TypeEvent }

// Bytes returns about how much memory the game's unread messages take. It is never below
// what all the notices that were sent do, since the ends of lives pile up there.
func (q *ReliableQueue) Bytes() int { return max(q.bytes, NoticeSize*len(q.sent)/4) }

// Waits reports whether anything has yet to be sent.
func (q *ReliableQueue) Waits() bool { return len(q.due) > 0 || !q.deferred.empty() }

// Burst returns the bytes of the game's messages that are recent and unread.
func (q *ReliableQueue) Burst() int { return q.burst }

// Age stops some bytes from counting as recent.
func (q *ReliableQueue) Age(bytes int) { q.burst = max(q.burst-bytes, 0) }

func (q *ReliableQueue) add(n notice) {
	q.due = append(q.due, n)
	q.count(&n, n.size())
}

func (q *ReliableQueue) count(n *notice, bytes int) {
	if n.from == nil {
		q.bytes += bytes
		q.burst = min(q.burst+max(bytes, 0), q.bytes)
		return
	}
	if q.relayed == nil {
		q.relayed = map[*Reader]int{}
	}
	q.relayedBytes += bytes
	q.relayed[n.from] += bytes
	if q.relayed[n.from] == 0 {
		delete(q.relayed, n.from)
	}
}

// takes reports whether there is room for another client's event. One sender may fill a
// quarter of the limit. When all have filled it, those that say little still get
// through, up to as much again.
func (q *ReliableQueue) takes(from *Reader, payload, limit int) bool {
	const little = 1 << 10
	waiting := q.relayed[from]
	return waiting < limit/4 && (q.relayedBytes < limit || waiting+payload < little && q.relayedBytes < 2*limit)
}

func (q *ReliableQueue) markSent(n *notice, in timeline.Present) {
	n.sentIn = in
	q.sent = append(q.sent, *n)
}

// Acknowledge drops what went in the snapshots that the client has read.
func (q *ReliableQueue) Acknowledge(read timeline.Present) {
	q.dropKept(leading(q.kept, func(n notice) bool { return n.sentIn <= read }))
	q.release(read)
}

// Arrived is for a client that cannot say what it has read. What has reached it no longer
// counts against it. It is kept, unless it went before a snapshot or exceeds some bytes.
func (q *ReliableQueue) Arrived(arrived, keepFrom timeline.Present, keepBytes int) {
	for n := 0; n < len(q.sent) && q.sent[n].sentIn <= arrived; n++ {
		q.kept = append(q.kept, q.sent[n])
		q.keptBytes += max(q.sent[n].size(), NoticeSize)
	}
	forgotten := q.forgotten
	q.release(arrived)
	q.forgotten = forgotten
	for len(q.kept) > 0 && (q.kept[0].sentIn < keepFrom || q.keptBytes > keepBytes) {
		q.dropKept(1)
	}
}

// Lost reports whether a client that has read up to a snapshot lacks what is no longer here.
func (q *ReliableQueue) Lost(read timeline.Present) bool { return read < q.forgotten }

func (q *ReliableQueue) dropKept(count int) {
	for n := range q.kept[:count] {
		q.keptBytes -= max(q.kept[n].size(), NoticeSize)
		q.forgotten = q.kept[n].sentIn
	}
	clear(q.kept[:count])
	q.kept = q.kept[count:]
}

// release stops counting what went up to a snapshot.
func (q *ReliableQueue) release(upTo timeline.Present) {
	count := 0
	for ; count < len(q.sent) && q.sent[count].sentIn <= upTo; count++ {
		q.count(&q.sent[count], -q.sent[count].size())
		q.forgotten = q.sent[count].sentIn
	}
	if count > 0 {
		q.sent = shrunk(slices.Delete(q.sent, 0, count))
	}
}

// shrunk keeps a burst from costing memory for ever.
func shrunk(list []notice) []notice {
	if cap(list) > 64 && cap(list) > 8*len(list) {
		return append([]notice(nil), list...)
	}
	return list
}

// repeatAfter makes due again all that went in the snapshots after one.
func (q *ReliableQueue) repeatAfter(read timeline.Present) {
	q.Acknowledge(read)
	q.expandRuns()
	for n := range q.kept {
		q.count(&q.kept[n], q.kept[n].size())
	}
	q.due = slices.Concat(q.kept, q.sent, slices.Collect(q.deferred.all), q.due)
	q.kept, q.keptBytes, q.sent, q.deferred = nil, 0, nil, backlog{}
	for n := range q.due {
		if last := q.due[n].last; last != nil {
			last.resume(read)
		}
	}
}
