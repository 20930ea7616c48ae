package interp

import "math"

// depart notes where a container was last, as it is cleared.
func (s *Store) depart(id ID, t *track) {
	f := s.frames.at(id.Index)
	f.behind, f.trimAt = 0, math.Inf(-1)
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
	if s.departed == nil {
		s.departed = map[ID]rigid{}
	}
	s.departed[id] = last.rigid
}

func (s *Store) hasDeparted(id ID) bool {
	if id == (ID{}) || s.withWaypoints(id) != nil {
		return false
	}
	_, gone := s.departed[id]
	return gone
}

// detachPassengers leaves the passengers of the containers that have been
// cleared at rest in the world, where the last update drew them.
func (s *Store) detachPassengers() {
	for i := range s.tracks {
		t := &s.tracks[i]
		if !t.is(rides) || t.head == 0 || !s.ridesDeparted(t) {
			continue
		}
		a := s.log.at(t.from)
		was := shown{rigid{a.position, a.quat()}, a.container()}
		if s.last > math.Inf(-1) {
			s.lastShown(uint32(i), t, &was)
		}
		s.pop(uint32(i), t, s.last)
		s.detach(uint32(i), t, s.last, &was, s.hasDeparted)
	}
}

func (s *Store) ridesDeparted(t *track) bool {
	for r := t.from; r != 0; r = s.log.at(r).next {
		if s.hasDeparted(s.log.at(r).container()) {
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
		s.restart(index, t, tick, &was.rigid, ID{}, Rest)
		t.forgetShown()
	}
}
