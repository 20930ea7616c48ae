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

// strandPassengers leaves the passengers of the containers that have gone at
// rest in the world, where they were last drawn, and drops their later
// waypoints in those containers.
func (s *Store) strandPassengers() {
	for i := range s.tracks {
		if t := &s.tracks[i]; t.is(rides) && t.head != 0 && s.ridesDeparted(t) {
			s.strand(uint32(i), t)
		}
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

func (s *Store) strand(index uint32, t *track) {
	a := s.log.at(t.from)
	was := shown{rigid{a.position, a.quat()}, a.container()}
	if s.last > math.Inf(-1) {
		s.lastShown(index, t, &was)
	}
	s.pop(index, t, s.last)
	for r := t.to; r != 0; {
		rec := s.log.at(r)
		next := rec.next
		if s.hasDeparted(rec.container()) {
			s.unlink(t, r)
		}
		r = next
	}
	if t.invalidate(); !s.hasDeparted(s.log.at(t.from).container()) {
		return
	}
	var outer rigid
	if s.changeOfSpace(was.container, ID{}, max(s.last, -MaxMagnitude), &outer) {
		was.position, was.rotation = outer.place(was.position, was.rotation)
		s.restart(index, t, s.last, &was.rigid, ID{}, Rest)
		t.forgetShown()
	}
}
