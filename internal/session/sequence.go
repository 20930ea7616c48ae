package session

// Sequence follows the numbers of one player's inputs and events, which count
// from 1. The number 0 is a message that its client did not number.
type Sequence struct{ received, acked, dropped uint64 }

// Receive notes that a message has arrived. It returns false for a repeat, as a
// resuming client may send.
func (s *Sequence) Receive(seq uint64) (fresh bool) {
	if seq != 0 && seq <= s.received {
		return false
	}
	s.received = max(s.received, seq)
	return true
}

// Ack notes that the game has read the messages up to seq.
func (s *Sequence) Ack(seq uint64) { s.acked = max(s.acked, seq) }

// Drop notes that the messages up to seq have left the mailbox unread.
func (s *Sequence) Drop(seq uint64) { s.dropped = max(s.dropped, seq) }

// Dropped returns the highest number given to [Sequence.Drop].
func (s *Sequence) Dropped() uint64 { return s.dropped }

// Unjam is for a client that cannot be told of drops, and whose [Outbox] only an
// acknowledgement empties. It acknowledges what was dropped if that outbox is a
// quarter full, since the client could otherwise soon send nothing ever again.
func (s *Sequence) Unjam() {
	if s.received-s.acked >= maxUnacked/4 {
		s.Ack(s.dropped)
	}
}

// Received returns the last number to arrive, which a welcome tells the client.
func (s *Sequence) Received() uint64 { return s.received }

// Acked returns the last number that the game has read, which a snapshot tells
// the client.
func (s *Sequence) Acked() uint64 { return s.acked }
