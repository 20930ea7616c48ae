package netsync

import (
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
	// Away is a peer whose link has dropped. It keeps its entities, and [Resumed] or
	// [Left] follows. Every Resumed has an Away before it.
	Away
	// StepEmitted is from [Step.Emit], as the server ran the step. Unlike an [Emitted], a client cannot make one up.
	StepEmitted
	// StepSpawned is the entity of a [Step.Spawn]. Name is its kind.
	StepSpawned
	// Arrived takes the place of Joined for a client that has followed its entities from another worker. It has them already.
	Arrived
	// Departed takes the place of Left for a client that has followed its entities to another worker. They are ghosts now.
	Departed
)

// String returns the type's name in lower case.
func (t MessageType) String() string {
	names := [...]string{"joined", "resumed", "left", "input", "emitted", "away", "step emitted", "step spawned", "arrived", "departed"}
	if int(t) >= len(names) {
		return "unknown"
	}
	return names[t]
}

// Message is something that a client did.
type Message struct {
	Type MessageType
	Peer *Peer
	// Entity depends on the type, and may be the zero entity:
	//   - Emitted: the entity that the client named, unless it named none or cannot see that one.
	//   - StepEmitted: the entity that was stepped.
	//   - StepSpawned: the projectile.
	//   - any other: the peer's player, as from [Peer.Player].
	Entity ecs.Entity
	// Name is an event's name, or the reason why a peer left or is away.
	Name string
	// Data is the payload of an input or an event, and the game's to keep.
	Data []byte
	// RenderTick is what the client says it was drawing. Pass it to [Peer.Rewind].
	RenderTick float64
}

// Poll returns what clients have done since the last call, each one's in order.
// The list is valid until the next call. The next snapshot acknowledges the
// inputs in it, and what is not polled within a second is dropped unacknowledged.
//
// Poll applies owners' poses, runs commands, and may create and remove entities, so it cannot
// be called inside a query.
func (s *Server) Poll() []Message {
	s.turn.take()
	defer s.turn.give()
	s.noticeReset()
	s.takeIn(s.config.Now(), false)
	s.polledAt = s.now()
	return s.mail.poll()
}

func (s *Server) post(m Message, seq uint64) {
	if m.Peer.hidden() {
		return
	}
	if m.Type == Input {
		m.Peer.count(Traffic{Inputs: 1})
	}
	s.mail.post(m, receipt{postedAt: s.now(), sequence: &m.Peer.sequence, seq: seq})
}

func (s *Server) expireMail() {
	if dropped := s.mail.expire(s.now().Plus(-max(s.schedule.Second, 1)), (*Peer).tellDropped); dropped > 0 && s.mail.polled {
		s.config.Logger.Warn("messages dropped: call Poll at least once a second", "count", dropped)
	}
	if len(s.mail.messages) == 0 {
		s.listener.admission.Reported()
	}
}

// tellDropped lets the client forget the inputs and events that the game will never read.
func (p *Peer) tellDropped() {
	switch {
	case p.gone:
	case p.playback.Features.Has(wire.Drops):
		p.reader.Tell(&wire.Message{Type: wire.TypeDropped, Seq: p.sequence.Dropped()})
	default:
		p.sequence.Unjam()
	}
}
