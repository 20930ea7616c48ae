package interp

import "unsafe"

// track is an entity's cursor into the log, in half a cache line.
type track struct {
	generation uint32
	// The entity's records run from head to newest. The current segment starts
	// at from and ends at to, which is 0 when there is nothing ahead. Records
	// before from are kept for the curve, or as a container's history.
	from, to ref
	// ahead counts the records after from.
	ahead        uint16
	mode         mode
	flags        flags
	head, newest ref
	newestTick   float64
}

// mode says what the next update has to do for a track. The kernel takes a row
// only if its mode equals the State that was last written for it, which also
// catches a row whose outputs are new.
type mode uint8

const (
	modeEmpty  = mode(Hidden)
	modeLine   = mode(Interpolated) // the kernel draws it and pops it
	modeAsleep = mode(Resting)      // its transform stands
	modePaused = mode(Paused)

	modeCohort  mode = 0x08 // its waypoints are in a cohort, and it has no records
	modeStale   mode = 0x10 // its waypoints have changed: plan it again
	modePlanned mode = 0x20 // evaluate its cached segment
	// modeConstrained is modePlanned for a guess that the game has a say in. Neither the
	// kernel nor a worker's goroutine may draw it.
	modeConstrained mode = 0x40

	// modeAboard is added to modeLine for a passenger.
	modeAboard mode = 0x80
)

type flags uint8

const (
	// known is set while the store holds anything for the entity of this
	// generation.
	known flags = 1 << iota
	// started is set once an update has reached from. Older waypoints are late.
	started
	// carries marks a container, and rides a passenger, past or present.
	carries
	rides
	// scaled is set once a scale has been reported.
	scaled
	// cached says that the last update drew the segment in Store.segments, and
	// slept that it drew from's pose at rest.
	cached
	slept
	// fading says that Store.corrections holds an offset.
	fading
)

func (t *track) is(f flags) bool { return t.flags&f != 0 }

// planned says whether the track is drawn from its cached segment.
func (t *track) planned() bool { return t.mode&(modePlanned|modeConstrained) != 0 }

// invalidate makes the next update plan the track again.
func (t *track) invalidate() {
	if t.mode != modePaused && t.head != 0 {
		t.mode = modeStale
	}
}

// follow makes a record that has been linked after the newest the newest.
func (t *track) follow(r ref, tick float64) {
	t.newest, t.newestTick = r, tick
	t.ahead++
	if t.to == 0 {
		t.to = r
		t.invalidate()
	}
}

// forgetShown drops what links the next frame to the last, so that it starts
// with no glide.
func (t *track) forgetShown() {
	t.flags &^= cached | slept | fading
	t.invalidate()
}

// find returns the track of an entity that holds anything, or nil.
func (s *Store) find(id ID) *track {
	if int(id.Index) < len(s.tracks) {
		if t := &s.tracks[id.Index]; t.generation == id.Generation && t.is(known) {
			return t
		}
	}
	return nil
}

// indexOf returns the index of the entity that a track belongs to.
//
// The use of unsafe is sound because every track lies in s.tracks, and neither
// address is turned back into a pointer.
func (s *Store) indexOf(t *track) uint32 {
	offset := uintptr(unsafe.Pointer(t)) - uintptr(unsafe.Pointer(unsafe.SliceData(s.tracks)))
	return uint32(offset / unsafe.Sizeof(*t))
}

// cohortOf returns the cohort and the lane of an entity, or nil if it is in none.
func (s *Store) cohortOf(id ID) (*cohort, int) {
	if t := s.find(id); t != nil && t.mode == modeCohort {
		return s.cohorts.of(id.Index)
	}
	return nil, 0
}

// withWaypoints returns the track of an entity that has waypoints in the log, or nil.
func (s *Store) withWaypoints(id ID) *track {
	if t := s.find(id); t != nil && t.head != 0 {
		return t
	}
	return nil
}

// ended says whether a later entity has taken the id's index.
func (s *Store) ended(id ID) bool {
	if int(id.Index) >= len(s.tracks) {
		return false
	}
	t := &s.tracks[id.Index]
	return t.is(known) && int32(id.Generation-t.generation) < 0
}

// claim returns the track for a valid id that has not ended, and clears an
// earlier entity out of it. Other track pointers do not survive the call.
func (s *Store) claim(id ID) *track {
	lengthen(&s.tracks, int(id.Index)+1)
	t := &s.tracks[id.Index]
	if t.generation != id.Generation {
		s.Clear(ID{id.Index, t.generation})
		*t = track{generation: id.Generation}
	}
	t.flags |= known
	return t
}

// seek returns the record that starts the segment at a tick, or the oldest.
func (s *Store) seek(t *track, tick float64) ref {
	if tick >= t.newestTick {
		return t.newest
	}
	r := t.from
	a := s.log.at(r)
	for a.tick > tick && r != t.head {
		r = a.prev
		a = s.log.at(r)
	}
	for a.next != 0 {
		b := s.log.at(a.next)
		if b.tick > tick {
			break
		}
		r, a = a.next, b
	}
	return r
}

// linkAfter puts record r after record p, which is from or later.
func (s *Store) linkAfter(t *track, p, r ref) {
	before, rec := s.log.at(p), s.log.at(r)
	rec.prev, rec.next = p, before.next
	before.next = r
	if rec.next == 0 {
		t.newest, t.newestTick = r, rec.tick
	} else {
		s.log.at(rec.next).prev = r
	}
	t.ahead++
	if p == t.from {
		t.to = r
		t.invalidate()
	}
}

// unlink removes a record after from.
func (s *Store) unlink(t *track, r ref) {
	rec := s.log.at(r)
	before := s.log.at(rec.prev)
	before.next = rec.next
	if rec.next == 0 {
		t.newest, t.newestTick = rec.prev, before.tick
	} else {
		after := s.log.at(rec.next)
		after.prev = rec.prev
		if after.has(HasAngularVelocity) {
			after.space |= spaceOf(ID{}, spinning) // it is now reached from further back
		}
	}
	t.ahead--
	if r == t.to {
		t.to = rec.next
		t.invalidate()
	}
	s.log.release(r)
}

func (s *Store) releaseRecords(t *track) {
	for r := t.head; r != 0; {
		next := s.log.at(r).next
		s.log.release(r)
		r = next
	}
}
