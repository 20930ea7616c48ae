package send

import "github.com/driftless/driftless/internal/timeline"

// A slowed entity's points and keys are stamped later than they were. When a client has moved, what its former
// sender stamped can therefore come after a newer value from this one, and would stay. So once those stamps
// have passed, this sender repeats what changed around the move.

// Lag returns how much later than the log's the reader's stamps are, at the most.
func (r *Reader) Lag() (lag timeline.Ticks) {
	for n, i := range r.Slots.entities {
		if i != None {
			lag = max(lag, r.Slots.slots[n].lag, r.Slots.groups[n].lag)
		}
	}
	return lag
}

// Repeat has the reader send again the rests, variables and components that have changed since a tick. It
// comes after a [Reader.Pack].
func (r *Reader) Repeat(since timeline.Tick) {
	s := r.sender
	send := s.clock.send - s.clock.Sends(s.clock.now.Since(since))
	for slot, i := range r.Slots.entities {
		n := int32(slot)
		if i == None || r.Slots.slots[n].state == unsent {
			continue
		}
		if s.Log.changedSince(i, send) && !s.Log.Moving(i) || s.Values.changedSince(i, send) {
			r.withholdEarlier(n)
			r.Slots.outdate(n, r.sent)
		}
		for kind := range r.components.types {
			if head := s.Components.logs[kind].heads.Find(i); head != nil && head.tick >= since && r.components.types[kind].of(n).keyed {
				r.components.types[kind].ensure(n).doubt()
				r.components.markDue(kind, n)
			}
		}
	}
}
