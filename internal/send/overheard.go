package send

import (
	"cmp"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// overheard is what other clients have said to the whole world, since a reader went away.
// Past the relay's limit it keeps the newest.
type overheard struct {
	first *relayed
	// fromBytes is the total of all such events before the first.
	fromBytes int
}

// relayed is a client's event for every other reader. bytes is the total up to and with it.
type relayed struct {
	message *wire.Message
	from    *Reader
	bytes   int
	next    *relayed
}

// relayedList links all such events. first is the first since the last send, or nil.
type relayedList struct {
	first, newest *relayed
	// bytes is the total of all that there have been, and sentBytes that before first.
	bytes, sentBytes int
}

func (l *relayedList) add(event *Event) {
	l.bytes += (&notice{message: event.Message}).size()
	node := &relayed{message: event.Message, from: event.From, bytes: l.bytes}
	if l.newest != nil {
		l.newest.next = node
	}
	l.first, l.newest = cmp.Or(l.first, node), node
}

// follow takes in the events since the last send, and returns how many old ones it dropped.
func (o *overheard) follow(l *relayedList, limit int) (dropped int) {
	if o.first == nil {
		o.first, o.fromBytes = l.first, l.sentBytes
	}
	for ; o.first != nil && l.bytes-o.fromBytes > limit; dropped++ {
		o.first, o.fromBytes = o.first.next, o.first.bytes
	}
	return dropped
}

// queueOverheard is for a reader that is back. Those since the last send are left to the next.
func (r *Reader) queueOverheard() {
	for n := r.overheard.first; n != nil && n != r.sender.Events.relayed.first; n = n.next {
		if n.from != r {
			r.Queue.add(notice{message: n.message, tick: timeline.Tick(n.message.Tick), from: n.from, knows: r.Slots.lastTenancy})
		}
	}
	r.overheard = overheard{}
}
