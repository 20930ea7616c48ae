package travel

import (
	"maps"
	"slices"
	"time"

	"github.com/driftless/driftless/internal/wire"
)

// eventMemory is how long a numbered event is remembered, at least.
const eventMemory = 30 * time.Second

// Screen joins the streams of two workers into one, at a client. It hides what the client has had
// from the other worker or no longer needs, and finds the entities that the next worker does not have.
// A client that moves calls Begin, reads what it has kept, with PassArrival at the place of the
// arrived line, and calls End. The browser client has the same in moves-screen.js.
type Screen struct {
	// Draws reports whether the client has an entity for an id at a tick.
	Draws func(id uint64, tick float64) bool

	// heard has the numbers of the events that have come lately, since both workers may send one.
	heard map[uint64]time.Duration
	// arrival is set from Begin to End, and readUpTo is the last snapshot of the former worker.
	arrival  *wire.Message
	readUpTo float64
	// present is set from Begin to PassArrival, and has the entities that were still in sight by the arrival.
	present map[uint64]bool
	// doubtful has the entities that only the former worker has sent.
	doubtful map[uint64]bool
	// settledAt is the tick at which those are to end, once settled says that the next worker has named it.
	settledAt float64
	settled   bool
}

// Lives yields the id and the first tick of each life that has no despawn yet.
type Lives = func(yield func(id uint64, start float64) bool)

// Begin takes the next worker's arrived line, and what the former worker has sent up to its last snapshot.
func (s *Screen) Begin(arrival *wire.Message, readUpTo float64, unended Lives) {
	s.arrival, s.readUpTo, s.settled = arrival, readUpTo, false
	s.present, s.doubtful = map[uint64]bool{}, map[uint64]bool{}
	for id := range unended {
		s.doubtful[id] = true
	}
	for _, id := range arrival.Move.IDs {
		s.present[id] = true
		delete(s.doubtful, id)
	}
}

// PassArrival says that what follows came after the arrived line.
func (s *Screen) PassArrival() { s.present = nil }

// End says that all that was kept has been read.
func (s *Screen) End() { s.arrival, s.present = nil, nil }

// Moving is true from Begin to End.
func (s *Screen) Moving() bool { return s.arrival != nil }

// SeesWaypoints reports whether each waypoint has to go through Hides, even a plain update.
func (s *Screen) SeesWaypoints() bool { return s.present != nil }

// Hides reports whether the client is to ignore a message that came at a time. It takes an event's
// number out, and makes the next worker's welcome that of a resume.
func (s *Screen) Hides(m *wire.Message, at time.Duration) bool {
	switch m.Type {
	case wire.TypeEvent:
		number := m.Seq
		m.Seq = 0
		if s.present != nil && (number == 0 || m.ID != 0 && s.passesBy(m)) {
			return true
		}
		return number != 0 && !s.hear(number, at)
	case wire.TypeWelcome:
		if s.Moving() {
			m.Welcome.Resumed, m.Seq = true, s.arrival.Seq
		}
	case wire.TypeTick:
		return s.Moving() && m.Tick <= s.readUpTo
	case wire.TypeWaypoint, wire.TypeComponent:
		if s.present != nil && !s.present[m.ID] {
			return s.passesBy(m)
		}
		delete(s.doubtful, m.ID)
	case wire.TypeDespawn:
		if s.Moving() && !s.present[m.ID] {
			s.doubtful[m.ID] = true // the former worker may have sent a later life, which this does not end
		}
		return s.present[m.ID]
	}
	return false
}

// passesBy reports whether a message is about an entity that came and went before the arrival, unseen.
func (s *Screen) passesBy(m *wire.Message) bool { return !s.present[m.ID] && !s.Draws(m.ID, m.Tick) }

// hear reports whether an event's number is new.
func (s *Screen) hear(number uint64, at time.Duration) bool {
	if s.heard == nil {
		s.heard = map[uint64]time.Duration{}
	}
	_, repeated := s.heard[number]
	s.heard[number] = at
	return !repeated
}

// ForgetOldEvents is for the start of each move, since events have numbers only around one.
func (s *Screen) ForgetOldEvents(now time.Duration) {
	maps.DeleteFunc(s.heard, func(_ uint64, at time.Duration) bool { return now-at > eventMemory })
}

// ForgetEntities is for a new session, in which they all despawn.
func (s *Screen) ForgetEntities() { s.doubtful = nil }

// Settle takes the next worker's word that it has sent all that the client sees at a tick.
func (s *Screen) Settle(tick float64) { s.settled, s.settledAt = true, tick }

// Settled reports whether TakeDespawns is due.
func (s *Screen) Settled() bool { return s.settled }

// TakeDespawns returns a despawn for each entity that the next worker has not come to send. Call it when all that has arrived
// has been read: after a hitch, the former worker's stream reaches well past the tick at which the next one settled.
func (s *Screen) TakeDespawns(unended Lives) (despawns []wire.Message) {
	starts := maps.Collect(unended)
	for _, id := range slices.Sorted(maps.Keys(s.doubtful)) {
		if start, lives := starts[id]; lives {
			// A despawn ends only a life that began before it.
			despawns = append(despawns, wire.Message{Type: wire.TypeDespawn, ID: id, Tick: max(s.settledAt, start+wire.TickStep)})
		}
	}
	s.doubtful, s.settled = nil, false
	return despawns
}
