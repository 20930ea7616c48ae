package interp

import "math"

// noteLastPose remembers the last pose of a container that is being cleared, so
// that the next update can leave its passengers there.
func (s *Store) noteLastPose(id ID, t *track) {
	f := s.frames.at(id.Index)
	f.behind, f.row = 0, rowPlace{}
	f.trimAt, f.end = math.Inf(-1), math.Inf(1)
	last := chain{rigid: f.world}
	if f.depth == unplaced {
		tick := s.tick
		if !t.is(started) {
			tick = t.newestTick
		}
		if t.head == 0 || !s.locate(id, max(tick, -MaxMagnitude), &last) {
			return
		}
	}
	f.depth = unplaced
	if s.cleared == nil {
		s.cleared = map[ID]rigid{}
	}
	s.cleared[id] = last.rigid
}

// isStranded reports whether a track ends where a container left it behind.
func (s *Store) isStranded(t *track) bool {
	return t.head != 0 && s.log.at(t.newest).marks()&detached == detached
}

func (s *Store) wasCleared(id ID) bool {
	if id == (ID{}) || s.Has(id) {
		return false
	}
	_, gone := s.cleared[id]
	return gone
}

// detachPassengers leaves the passengers of the containers that have been
// cleared at rest in the world, where the last update drew them.
func (s *Store) detachPassengers() {
	s.disembark(s.wasCleared)
	for i := range s.tracks {
		t := &s.tracks[i]
		if !t.is(rides) || t.head == 0 || !s.ridesCleared(t) {
			continue
		}
		a := s.log.at(t.from)
		was := shown{rigid{a.position, a.quat()}, a.container()}
		if s.last > math.Inf(-1) {
			s.lastShown(uint32(i), t, &was)
		}
		s.pop(uint32(i), t, s.last)
		s.detach(uint32(i), t, s.last, &was, s.wasCleared)
	}
}

func (s *Store) ridesCleared(t *track) bool {
	for r := t.from; r != 0; r = s.log.at(r).next {
		if s.wasCleared(s.log.at(r).container()) {
			return true
		}
	}
	return false
}

// detach drops a passenger's later waypoints in the containers that are gone. If
// the passenger is aboard one, it comes to rest in the world at the pose was.
// The track must have been popped up to the tick.
func (s *Store) detach(index uint32, t *track, tick float64, was *shown, gone func(ID) bool) {
	for r := t.to; r != 0; {
		rec := s.log.at(r)
		next := rec.next
		if gone(rec.container()) {
			s.unlink(t, r)
		}
		r = next
	}
	t.invalidate()
	if !gone(s.log.at(t.from).container()) {
		return
	}
	var outer rigid
	if s.changeOfSpace(was.container, ID{}, max(tick, -MaxMagnitude), &outer) {
		was.position, was.rotation = outer.place(was.position, was.rotation)
		s.restart(index, t, tick, &was.rigid, ID{}, detached)
		t.forgetShown()
	}
}
