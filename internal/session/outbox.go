package session

import (
	"fmt"
	"slices"

	"github.com/driftless/driftless/internal/wire"
)

// maxUnacked bounds the inputs and events that the server has not yet read. It
// is four seconds of an input each frame.
const maxUnacked = 256

// Outbox is the client's end of a [Sequence]. It numbers inputs and events, and
// keeps them until the server's game has read them, so that reconnecting loses
// none. The zero value is empty.
type Outbox struct {
	last, acked uint64
	unacked     []wire.Message // in the order of their numbers
}

// Add keeps a copy of a message under the next number. The result is valid until
// the outbox next changes.
func (o *Outbox) Add(m wire.Message) (*wire.Message, error) {
	if len(o.unacked) == maxUnacked {
		return nil, fmt.Errorf("the server has yet to read the last %d inputs and events: try again later", maxUnacked)
	}
	o.last++
	m.Seq, m.Data = o.last, slices.Clone(m.Data)
	o.unacked = append(o.unacked, m)
	return &o.unacked[len(o.unacked)-1], nil
}

// Ack drops the messages up to a number, which the server's game has read.
func (o *Outbox) Ack(seq uint64) {
	if seq > o.acked {
		o.acked = seq
		o.Forget(seq)
	}
}

// Forget drops the messages up to a number without counting them as read.
func (o *Outbox) Forget(seq uint64) {
	o.unacked = slices.Delete(o.unacked, 0, len(o.unacked)-len(o.After(seq)))
}

// Acked returns the highest number given to [Outbox.Ack].
func (o *Outbox) Acked() uint64 { return o.acked }

// After returns the messages to send again to a server that has received those
// up to a number. They are valid until the outbox next changes.
func (o *Outbox) After(seq uint64) []wire.Message {
	rest := o.unacked
	for len(rest) > 0 && rest[0].Seq <= seq {
		rest = rest[1:]
	}
	return rest
}

// Clear drops the messages of a session that has ended. The numbers go on.
func (o *Outbox) Clear() { o.unacked = nil }
