package send

import (
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/interp"
)

// stream is the log as it went out at one rate. A slower rate keeps nothing of
// its own: what it sent is worked out from the log whenever it is needed.
type stream struct {
	clock    *clock
	entities *Entities
	log      *Log
	values   *Values
	// The stream takes every divisor'th send, from first up to newest so far.
	divisor, first, newest timeline.Send
}

// sendOf returns the stream's send that carried what the log added in a send.
// Its first send carried the newest of all that was there by then.
func (s *stream) sendOf(added timeline.Send) timeline.Send {
	if s.divisor == 1 {
		return added
	}
	return s.first + (max(added-s.first, 0)+s.divisor-1)/s.divisor*s.divisor
}

// lastSendOf returns the stream's latest send that could carry an entity. What the
// log added after that has not gone out, and for a removed entity never will.
func (s *stream) lastSendOf(i Index) timeline.Send {
	if ended := s.entities.list[i].endedIn; ended <= s.newest {
		return s.sendOf(ended) - s.divisor
	}
	return s.newest
}

// interval returns the ticks between two of the stream's sends.
func (s *stream) interval() timeline.Ticks { return timeline.Ticks(s.divisor) * s.clock.Interval }

// pointReader reads the points that a stream has sent of an entity, newest first.
type pointReader struct {
	stream *stream
	// ahead is the next point of the log, if there is more.
	ahead Entry
	more  bool
	// cut says that the reader ran out before the entity's first point, since
	// the log no longer keeps the rest.
	cut bool
}

func (r *pointReader) open(s *stream, i Index) {
	r.stream, r.cut = s, false
	r.more = s.log.Newest(i, &r.ahead)
	for last := s.lastSendOf(i); r.more && s.sendOf(r.ahead.sentIn) > last; {
		r.step()
	}
}

func (r *pointReader) step() {
	r.more = r.stream.log.back(&r.ahead)
	r.cut = !r.more && r.ahead.earlier != 0
}

// next reads a point, whose sentIn is one of the stream's own sends. A slower
// stream sent only the newest point of its interval, and any teleport with it.
func (r *pointReader) next(point *Entry) bool {
	if !r.more {
		return false
	}
	s := r.stream
	*point = r.ahead
	r.step()
	if s.divisor == 1 {
		return true
	}
	point.sentIn = s.sendOf(point.sentIn)
	for r.more && r.ahead.sentIn >= s.first && s.sendOf(r.ahead.sentIn) == point.sentIn {
		point.Marks |= r.ahead.Marks & interp.Teleport
		r.step()
	}
	if point.sentIn == s.first {
		r.more, r.cut = false, false
	}
	if r.more && r.ahead.Has(interp.Rest) && point.Has(interp.Rest) && !point.Has(interp.Teleport) {
		// A move is drawn from an interval before its point. One that came and went
		// between two sends must not start where clients have drawn the entity resting.
		point.MoveTo(max(point.At(), s.clock.announcedIn(point.sentIn)))
	}
	return true
}

// keyReader reads the keys that a stream has sent of one variable of an entity,
// newest first.
type keyReader struct {
	stream  *stream
	stepped bool
	// ahead is the next key of the log, if there is more.
	ahead key
	more  bool
	// repeated is the key to read before that one, if there is one.
	repeated    key
	hasRepeated bool
}

func (r *keyReader) open(s *stream, index int, i Index) {
	variable := &s.values.variables[index]
	*r = keyReader{stream: s, stepped: variable.Kind == interp.Step}
	if h := variable.heads.Find(i); h != nil {
		r.ahead, r.more = h.key, true
	}
	for last := s.lastSendOf(i); r.more && s.sendOf(r.ahead.sentIn) > last; {
		r.more = s.values.back(&r.ahead)
	}
}

// sentAfter reports whether the next key went out after one of the stream's sends.
func (r *keyReader) sentAfter(send timeline.Send) bool {
	return r.hasRepeated && r.repeated.sentIn > send || r.more && r.stream.sendOf(r.ahead.sentIn) > send
}

// next reads a key, whose sentIn is one of the stream's own sends. A slower stream
// sent only the newest value of its interval, and before it the old value again if
// that had stood still. If a value is 1 until tick 2, 2 at tick 3 and 3 at tick 4, the
// send at 4 of a half-rate stream has 1 at tick 2 and 3 at tick 4.
func (r *keyReader) next(k *key) bool {
	if r.hasRepeated {
		*k, r.hasRepeated = r.repeated, false
		return true
	}
	if !r.more {
		return false
	}
	s := r.stream
	*k = r.ahead
	r.more = s.values.back(&r.ahead)
	if s.divisor == 1 {
		return true
	}
	oldest := *k
	k.sentIn = s.sendOf(k.sentIn)
	r.more = r.more && k.sentIn != s.first
	for r.more && s.sendOf(r.ahead.sentIn) == k.sentIn {
		oldest = r.ahead
		r.more = s.values.back(&r.ahead)
	}
	k.tick = s.tickOfKey(k)
	if k.role == withPose {
		r.repeated = key{value: r.ahead.value, tick: k.tick.Plus(-s.interval()), role: repeat}
		r.hasRepeated = !r.stepped && s.sendOf(r.ahead.sentIn) < k.sentIn-s.divisor
	} else {
		r.repeated, r.hasRepeated = oldest, oldest.role == repeat
	}
	r.repeated.sentIn = k.sentIn
	// An entity's keys must ascend, or a client would end up with the older value.
	r.hasRepeated = r.hasRepeated && r.more && r.repeated.tick > s.tickOfKey(&r.ahead)
	return true
}

// tickOfKey returns the tick with which a slower stream sent a key. One that goes with
// the pose is moved up to that stream's own send, as far as no later key can be.
func (s *stream) tickOfKey(k *key) timeline.Tick {
	if k.role != withPose {
		return k.tick
	}
	return max(k.tick, s.clock.announcedIn(s.sendOf(k.sentIn)))
}
