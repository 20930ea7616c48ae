package send

import (
	"slices"

	"github.com/driftless/driftless/internal/timeline"
)

// A client that moves between workers has two senders for a while, and each ends an entity's stay at a tick
// of its own. The client gives a keyframe from before such an end to the life that has ended, and would draw
// the later updates as a new entity with no kind and no components. So the former sender lists its
// despawns, and the next sends those entities afresh.

// In seconds: how far the next sender's keyframes can reach back before a move has begun, and how far ahead an end can be.
const sharedSeconds, mostEndAhead = 2, 5

// End is a despawn that a client has been sent. It is stored as JSON.
type End struct {
	ID   uint64        `json:"id"`
	Tick timeline.Tick `json:"tick"`
}

// sharedEnds is what one of a client's senders knows of despawns, for the other's sake or from it.
type sharedEnds struct {
	// own is only kept for a client that can move.
	own     []End
	keepOwn bool
	others  lastEnds
	// unsent is the tick at which the client has despawned all that it had from the other sender alone.
	unsent timeline.Tick
	// settling says that the client still has those.
	settling bool
}

func (e *sharedEnds) note(id uint64, tick timeline.Tick) {
	if e.keepOwn {
		e.own = append(e.own, End{id, tick})
	}
}

// before returns the tick before which a new life of an id must have nothing.
func (e *sharedEnds) before(id uint64) timeline.Tick { return max(e.others.of(id).at, e.unsent) }

// KeepEnds has the reader remember its latest despawns, for [Reader.Ends].
func (r *Reader) KeepEnds() { r.ends.keepOwn = true }

// Ends returns the despawns from shortly before the reader became [Reader.Numbered], and since.
func (r *Reader) Ends() []End { return slices.Clone(r.ends.own) }

// AssumeEnded takes another sender's [Reader.Ends]. Those entities leave the reader's sight with no despawn, and come
// again as new. It must not be called during a send.
func (r *Reader) AssumeEnded(ends []End) {
	s := r.sender
	r.ends.settling = true
	r.ends.others = lastEnds{}
	latest := s.clock.now.Plus(s.clock.Seconds(mostEndAhead))
	for _, end := range ends {
		r.ends.others.note(end.ID, lastEnd{at: max(r.ends.before(end.ID), min(end.Tick, latest))})
		if n, ok := r.Slots.slotOf[s.Entities.Find(end.ID)]; ok {
			r.release(parting{n, timeline.Never})
		}
	}
}

// EndUnsent returns a tick at which the client may despawn any entity that the reader has not sent it.
func (r *Reader) EndUnsent() timeline.Tick {
	r.ends.unsent, r.ends.settling = r.sent.Tick(), false
	r.components.brought = nil
	return r.ends.unsent
}

func (r *Reader) forgetSharedEnds() {
	clock := &r.sender.clock
	if !r.Numbered {
		r.ends.own = slices.DeleteFunc(r.ends.own, func(end End) bool { return end.Tick < clock.now.Plus(-clock.Seconds(sharedSeconds)) })
	}
	r.ends.others.forget(clock.now.Plus(-clock.Seconds(endSeconds)))
}
