package send

import (
	"slices"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// The game's events for everybody would cost each absent reader a notice apiece. So they
// are linked into one list, and such a reader holds only where its part of that begins. The
// garbage collector frees what no reader leads to.

// broadcast is one of the game's events for every reader.
type broadcast struct {
	message *wire.Message
	next    *broadcast
}

// broadcastRun is some broadcasts in a row. size is what they count as, in bytes.
type broadcastRun struct {
	first, last *broadcast
	size        int
}

// broadcasts holds those since the last send.
type broadcasts struct {
	// places are in [Events], and sizes[n] is the size of the first n + 1.
	places, sizes []int
	nodes         []*broadcast
	newest        *broadcast
}

func (b *broadcasts) add(m *wire.Message, place int) {
	node := &broadcast{message: m}
	if b.newest != nil {
		b.newest.next = node
	}
	size := b.sizeOfFirst(len(b.nodes)) + (&notice{message: m}).size()
	b.newest, b.nodes, b.places, b.sizes = node, append(b.nodes, node), append(b.places, place), append(b.sizes, size)
}

func (b *broadcasts) sizeOfFirst(count int) int {
	if count == 0 {
		return 0
	}
	return b.sizes[count-1]
}

// between returns those whose places lie between two others. It is false if there are none.
func (b *broadcasts) between(after, before int) (broadcastRun, bool) {
	from, _ := slices.BinarySearch(b.places, after)
	to, _ := slices.BinarySearch(b.places, before)
	if from == to {
		return broadcastRun{}, false
	}
	return broadcastRun{b.nodes[from], b.nodes[to-1], b.sizeOfFirst(to) - b.sizeOfFirst(from)}, true
}

func (b *broadcasts) clear() {
	b.places, b.sizes, b.nodes = b.places[:0], b.sizes[:0], slices.Delete(b.nodes, 0, len(b.nodes))
}

// addRun queues some broadcasts for a reader that is away.
func (q *ReliableQueue) addRun(run broadcastRun, knows uint32) {
	if last := len(q.due) - 1; last >= 0 && q.due[last].run != nil && q.due[last].knows == knows && q.due[last].run.last.next == run.first {
		n := &q.due[last]
		n.run.last, n.run.size = run.last, n.run.size+run.size
		q.count(n, run.size)
		return
	}
	q.add(notice{run: new(run), knows: knows})
}

// expandRuns gives each broadcast a notice of its own, for a reader that is back.
func (q *ReliableQueue) expandRuns() {
	var due []notice
	for _, n := range q.due {
		if n.run == nil {
			due = append(due, n)
			continue
		}
		for b := n.run.first; b != n.run.last.next; b = b.next {
			due = append(due, notice{message: b.message, tick: timeline.Tick(b.message.Tick), knows: n.knows})
		}
	}
	q.due = due
}
