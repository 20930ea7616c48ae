package netsync

import (
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
)

// MessageType says what a [Message] tells of.
type MessageType uint8

const (
	// Joined is a new peer.
	Joined MessageType = iota
	// Resumed is a peer that has connected again.
	Resumed
	// Left is the end of a peer. What it owned is the server's again, and stays
	// in the world unless it is a relay's player.
	Left
	// Input is from [Client.Input].
	Input
	// Emitted is an event from [Client.Emit].
	Emitted
)

// String returns the type's name in lower case.
func (t MessageType) String() string {
	names := [...]string{"joined", "resumed", "left", "input", "emitted"}
	if int(t) >= len(names) {
		return "unknown"
	}
	return names[t]
}

// Message is something that a client did.
type Message struct {
	Type MessageType
	Peer *Peer
	// Entity is what an event is about, if the peer can see it. Otherwise it is
	// the first entity that the peer owns. Either may be the zero entity.
	Entity ecs.Entity
	// Name is an event's name, or the reason why a peer left.
	Name string
	// Data is the payload of an input or an event, and the game's to keep.
	Data []byte
	// RenderTick is what the client says it was drawing. Pass it to [Peer.Rewind].
	RenderTick float64
}

// mailbox holds messages until the game polls.
type mailbox struct {
	messages, spare []Message
	receipts        []receipt
	polled          bool
}

type receipt struct {
	tick float64
	seq  uint64
}

// Poll returns what clients have done since the last call, each one's in order.
// The list is valid until the next call. The next snapshot acknowledges the
// inputs in it, and what is not polled within a second is dropped.
//
// Poll applies owners' poses and may create and remove entities, so it cannot
// be called inside a query.
func (s *Server) Poll() []Message {
	s.drain(s.config.Now())
	m := &s.mail
	s.acknowledge(len(m.messages))
	clear(m.spare)
	m.messages, m.spare, m.polled = m.spare[:0], m.messages, true
	return m.spare
}

func (s *Server) post(m Message, seq uint64) {
	s.mail.messages = append(s.mail.messages, m)
	s.mail.receipts = append(s.mail.receipts, receipt{s.tick(), seq})
}

func (s *Server) acknowledge(count int) {
	m := &s.mail
	for i, r := range m.receipts[:count] {
		p := m.messages[i].Peer
		p.sequence.Ack(r.seq)
	}
	m.receipts = slices.Delete(m.receipts, 0, count)
}

func (s *Server) expireMail() {
	m, old := &s.mail, 0
	for old < len(m.receipts) && m.receipts[old].tick < s.tick()-max(s.time.TickRate, 1) {
		old++
	}
	if old == 0 {
		return
	}
	if m.polled {
		s.config.Logger.Warn("messages dropped: call Poll at least once a second", "count", old)
	}
	s.acknowledge(old)
	m.messages = slices.Delete(m.messages, 0, old)
}

// hear takes an input or an event, unless a resuming client has sent it twice.
func (p *Peer) hear(m *wire.Message) {
	if !p.sequence.Receive(m.Seq) {
		return
	}
	s := p.server
	message := Message{Type: Input, Peer: p, Entity: p.first(), Data: m.Data, RenderTick: m.Tick}
	if m.Type == wire.TypeEvent {
		message.Type, message.Name, message.Entity = Emitted, m.Name, ecs.Entity{}
		r := s.byID[m.ID]
		if r != nil && (r.owner == p || p.slotOf(r) >= 0) && s.alive(r.entity) {
			message.Entity = r.entity
		}
		if s.config.Relay && (m.ID == 0 || r != nil && r.owner == p) {
			s.queueEvent(event{about: r, except: p}, m.Name, m.Data)
		}
	}
	s.post(message, m.Seq)
}
