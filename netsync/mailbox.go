package netsync

import (
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/timeline"
)

// mailbox holds messages until the game polls. It acknowledges those that the
// game gets, and no others.
type mailbox struct {
	messages []Message
	receipts []receipt // one for each message
	// lent is the list that the game has, which the next poll takes back.
	lent []Message
	// leavers are the peers whose Left is among the messages, if the game is one that polls.
	leavers []*Peer
	// polled says that the game has ever polled. One that never does needs no warning.
	polled bool
}

// receipt is a message's number in its player's sequence.
type receipt struct {
	postedAt timeline.Tick
	sequence *session.Sequence
	seq      uint64
}

func (m *mailbox) post(message Message, r receipt) {
	m.messages, m.receipts = append(m.messages, message), append(m.receipts, r)
	if message.Type == Left && m.polled {
		m.leavers = append(m.leavers, message.Peer)
	}
}

func (m *mailbox) poll() []Message {
	for _, r := range m.receipts {
		r.sequence.Ack(r.seq)
	}
	m.receipts = slices.Delete(m.receipts, 0, len(m.receipts))
	clear(m.lent)
	m.messages, m.lent = m.lent[:0], m.messages
	m.polled, m.leavers = true, nil
	return m.lent
}

// holds reports whether the game has yet to poll something of a peer's, and is one that polls.
func (m *mailbox) holds(p *Peer) bool {
	return m.polled && slices.ContainsFunc(m.messages, func(message Message) bool { return message.Peer == p })
}

// forgetEntities is for a world that has been reset, where they name other entities.
func (m *mailbox) forgetEntities() {
	for n := range m.messages {
		m.messages[n].Entity = ecs.Entity{}
	}
}

// expire drops the messages from before a tick, and returns how many. It calls lost once
// for each peer that had numbered ones among them.
func (m *mailbox) expire(before timeline.Tick, lost func(*Peer)) int {
	old := 0
	for ; old < len(m.receipts) && m.receipts[old].postedAt < before; old++ {
		m.receipts[old].sequence.Drop(m.receipts[old].seq)
	}
	for i, r := range m.receipts[:old] {
		if r.seq != 0 && r.seq == r.sequence.Dropped() {
			lost(m.messages[i].Peer)
		}
	}
	m.messages, m.receipts = slices.Delete(m.messages, 0, old), slices.Delete(m.receipts, 0, old)
	if old > 0 {
		m.leavers = slices.DeleteFunc(m.leavers, func(p *Peer) bool { return !m.holds(p) })
	}
	return old
}
