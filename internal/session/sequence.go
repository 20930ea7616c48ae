package session

// Sequence follows the numbers of one player's inputs and events, which count
// from 1. The number 0 is a message that its client did not number.
type Sequence struct{ received, acked uint64 }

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

// Received returns the last number to arrive, which a welcome tells the client.
func (s *Sequence) Received() uint64 { return s.received }

// Acked returns the last number that the game has read, which a snapshot tells
// the client.
func (s *Sequence) Acked() uint64 { return s.acked }
