package travel

import (
	"github.com/driftless/driftless/internal/predict"
	"github.com/driftless/driftless/internal/timeline"
)

// Times are in seconds.
const (
	// Overlap is how much later than one worker the other may hear of something.
	Overlap = 1.5
	// A client keeps what only its former worker has sent until it has had its keyframes: for leastSettling at the least,
	// since a worker hears of a neighbour's new entity a little later, and mostSettling at the most.
	leastSettling, mostSettling = 0.25, 15
	// mostLag bounds the former worker's word on how far ahead its stamps were.
	mostLag = 15
	// mostNumbering is how long events keep their numbers on a link that never catches up.
	mostNumbering = 30
)

// Arrival is what the next worker still owes a client that has arrived. The client has had the same stretch of time from
// two workers, and three things follow, each at its own pace:
//
//   - It has entities that only the former worker sent, until it is told to drop them: [Arrival.Settles].
//   - It has values that the former worker stamped ahead, which hide newer ones until those are repeated: [Arrival.Overtakes].
//   - It may get an event from both, and needs the event's number to list it once: [Arrival.Numbers].
//
// The zero value owes nothing.
type Arrival struct {
	clock *timeline.Schedule
	// takenUpAt is when the client was known to read its former worker no longer, or Forever.
	at, takenUpAt timeline.Tick
	// formerLag is 0 once it has been overtaken.
	formerLag           timeline.Ticks
	settling, numbering bool
	// clearedIn is a snapshot by which every event that both workers may have sent had gone, if cleared is set.
	clearedIn timeline.Present
	cleared   bool
}

// Arrive returns the arrival of a client whose former worker stamped its slowed entities up to a lag ahead.
func Arrive(clock *timeline.Schedule, now timeline.Tick, formerLag timeline.Ticks) Arrival {
	return Arrival{
		clock: clock, at: now, takenUpAt: timeline.Forever, formerLag: min(formerLag, clock.Seconds(mostLag)), settling: true, numbering: true,
	}
}

// TakeUp notes that the client has made this worker its own. Only the first call counts.
func (a *Arrival) TakeUp(now timeline.Tick) { a.takenUpAt = min(a.takenUpAt, now) }

// Settling reports whether the client still has what only its former worker sent.
func (a *Arrival) Settling() bool { return a.settling }

// Settles is true once, when the client is to drop that. caughtUp says that it has been sent all that it sees.
func (a *Arrival) Settles(now timeline.Tick, caughtUp bool) bool {
	wait := float64(mostSettling)
	if caughtUp {
		wait = leastSettling
	}
	if !a.settling || now < a.at.Plus(a.clock.Seconds(wait)) {
		return false
	}
	a.settling = false
	return true
}

// DoubtUntil returns the last tick at which points that the former worker has sent by now can shape a path.
// A slowed entity's are up to a lag ahead, and a few lags apart.
func (a *Arrival) DoubtUntil(now timeline.Tick) timeline.Tick {
	return now.Plus(a.clock.Seconds(Overlap) + (1+predict.PointsBefore)*a.formerLag)
}

// FormerLag returns how far ahead the client may still have stamps from its former worker.
func (a *Arrival) FormerLag() timeline.Ticks { return a.formerLag }

// Overtakes is true once, when the former worker's stamps have passed. What has changed since the tick returned is to be repeated.
func (a *Arrival) Overtakes(now timeline.Tick) (changedSince timeline.Tick, ok bool) {
	if !(a.formerLag > 0) || now < a.takenUpAt.Plus(a.formerLag+a.clock.Seconds(leastSettling)) {
		return 0, false
	}
	changedSince = a.at.Plus(-2*a.formerLag - a.clock.Seconds(Overlap))
	a.formerLag = 0
	return changedSince, true
}

// Numbers reports whether events still need their numbers.
func (a *Arrival) Numbers() bool { return a.numbering }

// Delivery is how far a client's events have got.
type Delivery struct {
	// Sent is the last snapshot that has gone to the client, and Read the last that it has acknowledged.
	Sent, Read timeline.Present
	// Waits says that some have yet to be sent, or to be sent again.
	Waits bool
}

// Deliver follows each send. Events need no numbers once the client has read all that its former worker can have sent too.
func (a *Arrival) Deliver(now timeline.Tick, d Delivery) {
	switch {
	case !a.numbering || now < a.takenUpAt.Plus(a.clock.Seconds(Overlap)):
	case now >= a.takenUpAt.Plus(a.clock.Seconds(mostNumbering)):
		a.numbering = false
	case d.Waits:
		a.cleared = false
	case !a.cleared:
		a.cleared, a.clearedIn = true, d.Sent
	default:
		a.numbering = d.Read < a.clearedIn
	}
}
