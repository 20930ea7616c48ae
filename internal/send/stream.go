package send

import (
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/interp"
)

// stream is the log as it went out at one rate. A slower rate keeps nothing of
// its own: what it sent is worked out from the log whenever it is needed.
type stream struct {
	clock      *clock
	entities   *Entities
	log        *Log
	values     *Values
	components *Components
	// The stream takes every divisor'th send, from first up to newest so far.
	divisor, first, newest timeline.Send
	// lag is added to every tick. A client's delay covers one of its own intervals, so a
	// stream that is slower than that is stamped later by the difference.
	lag timeline.Ticks
}

// sendOf returns the stream's send that carried what the log added in a send.
// Its first send carried the newest of all that was there by then.
func (s *stream) sendOf(added timeline.Send) timeline.Send {
	if s.divisor == 1 {
		return added
	}
	return s.first + (max(added-s.first, 0)+s.divisor-1)/s.divisor*s.divisor
}

// shownUntil returns the latest tick to which one of the stream's sends may move up
// what it has of an entity.
func (s *stream) shownUntil(i Index, send timeline.Send) timeline.Tick {
	return min(s.clock.announcedIn(send), s.entities.lastTick(i))
}

// interval returns the ticks between two of the stream's sends.
func (s *stream) interval() timeline.Ticks { return timeline.Ticks(s.divisor) * s.clock.Interval }

// pointReader reads the points that a stream has sent of an entity, newest first.
type pointReader struct {
	stream *stream
	entity Index
	// ahead is the next point of the log, if there is more.
	ahead Entry
	more  bool
	// cut says that the reader ran out before the entity's first point, since
	// the log no longer keeps the rest.
	cut bool
	// wakes says that the pose of ahead comes once more before it is read itself. That
	// is for the tick wakeAt, and went out in wakeIn.
	wakes  bool
	wakeAt timeline.Tick
	wakeIn timeline.Send
}

// newestPoint reads the last point that the stream has of an entity, if there is one.
func (s *stream) newestPoint(i Index, point *Entry) bool {
	var points pointReader
	points.open(s, i)
	return points.next(point)
}

func (r *pointReader) open(s *stream, i Index) { r.openAt(s, i, s.newest) }

// openAt leaves out what went after one of the stream's sends.
func (r *pointReader) openAt(s *stream, i Index, send timeline.Send) {
	r.stream, r.entity, r.cut, r.wakes = s, i, false, false
	r.more = s.log.Newest(i, &r.ahead)
	for r.more && s.sendOf(r.ahead.sentIn) > send {
		r.step()
	}
}

func (r *pointReader) step() {
	r.more = r.stream.log.back(&r.ahead)
	r.cut = !r.more && r.ahead.earlier != 0
}

// sentAfter reports whether the next point went out after one of the stream's sends.
func (r *pointReader) sentAfter(send timeline.Send) bool {
	return r.wakes && r.wakeIn > send || r.more && r.stream.sendOf(r.ahead.sentIn) > send
}

// next reads a point, whose sentIn is one of the stream's own sends. A slower stream
// sent only the newest point of its interval, and any teleport with it. It also sent
// where a life began, and when a rest ended. The way out of a rest so depends on no
// client's idea of its interval.
func (r *pointReader) next(point *Entry) bool {
	if !r.more {
		return false
	}
	r.nextUnlagged(point)
	if lag := r.stream.lag; lag > 0 {
		point.MoveTo(point.At().Plus(lag))
	}
	return true
}

func (r *pointReader) nextUnlagged(point *Entry) {
	s := r.stream
	*point = r.ahead
	if r.wakes {
		r.wakes, point.sentIn = false, r.wakeIn
		point.Marks &^= interp.Rest | interp.Teleport
		point.MoveTo(r.wakeAt)
		return
	}
	r.step()
	if s.divisor == 1 {
		return
	}
	point.sentIn = s.sendOf(point.sentIn)
	start := timeline.Forever // of the move, if the log has that: see [Log.Wake]
	for r.more && r.ahead.sentIn >= s.first && s.sendOf(r.ahead.sentIn) == point.sentIn && r.ahead.earlier != 0 {
		point.Marks |= r.ahead.Marks & interp.Teleport
		start = r.ahead.At()
		r.step()
	}
	if point.sentIn == s.first {
		r.more, r.cut = false, false
	}
	if r.more && r.ahead.Has(interp.Rest) && !point.Has(interp.Teleport) && !point.SamePose(&r.ahead.Point) {
		r.wake(point, start)
	}
}

// wake starts the move to a point an interval before it, or at start if that is earlier,
// but not where clients may have drawn the entity resting. A move that came and went
// between two sends gets a whole interval.
func (r *pointReader) wake(point *Entry, start timeline.Tick) {
	s := r.stream
	if point.Has(interp.Rest) {
		point.MoveTo(max(point.At(), s.shownUntil(r.entity, point.sentIn)))
	}
	resting := max(r.ahead.At(), s.clock.announcedIn(point.sentIn-s.divisor))
	r.wakeAt, r.wakeIn = max(min(start, point.At().Plus(-s.interval())), resting.Plus(timeline.Step)), point.sentIn
	r.wakes = r.wakeAt < point.At()
}

// keyReader reads the keys that a stream has sent of one variable of an entity,
// newest first.
type keyReader struct {
	stream  *stream
	entity  Index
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
	*r = keyReader{stream: s, entity: i, stepped: variable.Kind == interp.Step}
	if h := variable.heads.Find(i); h != nil {
		r.ahead, r.more = h.key, true
	}
	for r.more && s.sendOf(r.ahead.sentIn) > s.newest {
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
	if !r.nextUnlagged(k) {
		return false
	}
	k.tick = k.tick.Plus(r.stream.lag)
	return true
}

func (r *keyReader) nextUnlagged(k *key) bool {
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
	k.tick = r.tickOf(k)
	if oldest.earlier == 0 && oldest.tick < k.tick {
		// The variable's first value goes with the entity's first point.
		r.repeated, r.hasRepeated = oldest, true
		r.repeated.sentIn = k.sentIn
		return true
	}
	if k.role == withPose {
		r.repeated = key{value: r.ahead.value, tick: k.tick.Plus(-s.interval()), role: repeat}
		r.hasRepeated = !r.stepped && s.sendOf(r.ahead.sentIn) < k.sentIn-s.divisor
	} else {
		r.repeated, r.hasRepeated = oldest, oldest.role == repeat
	}
	r.repeated.sentIn = k.sentIn
	// An entity's keys must ascend, or a client would end up with the older value.
	r.hasRepeated = r.hasRepeated && r.more && r.repeated.tick > r.tickOf(&r.ahead)
	return true
}

// tickOf returns the tick with which a slower stream sent a key. One that goes with
// the pose is moved up to that stream's own send, as far as no later key can be. The
// variable's first key stays where it is.
func (r *keyReader) tickOf(k *key) timeline.Tick {
	if k.role != withPose || k.earlier == 0 {
		return k.tick
	}
	return max(k.tick, r.stream.shownUntil(r.entity, r.stream.sendOf(k.sentIn)))
}
