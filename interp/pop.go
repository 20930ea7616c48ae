package interp

// pop moves the start of the current segment up to a tick and releases what is
// no longer needed. A teleport on the way ends any correction, and pop reports
// it.
func (s *Store) pop(index uint32, t *track, tick float64) (snapped bool) {
	a := s.log.at(t.from)
	if a.tick > tick {
		return false
	}
	t.flags |= started
	for t.to != 0 {
		b := s.log.at(t.to)
		if b.tick > tick {
			break
		}
		snapped = snapped || s.snaps(t, t.from)
		s.stepOn(index, t)
		a = b
	}
	if snapped {
		t.flags &^= fading
	}
	if !t.is(carries) {
		s.keepBehind(index, t, s.needed(t, a))
	}
	return snapped
}

// stepOn makes the end of the current segment the start of the next.
func (s *Store) stepOn(index uint32, t *track) {
	t.from, t.to = t.to, s.log.at(t.to).next
	t.ahead--
	if t.is(carries) {
		s.frames.at(index).behind++
	}
}

// needed returns how many records before from still shape the path.
func (s *Store) needed(t *track, from *record) int {
	switch {
	case from.has(Rest):
		return 0
	case s.config.Curve == Smooth:
		return 2
	case t.to == 0 && s.config.Extrapolation == Estimated:
		return 1
	case s.config.SnapDistance > 0 && (t.to == 0 || s.isLong(from, s.log.at(t.to))):
		return 1 // its speed tells a gap from a jump
	}
	return 0
}

// keepBehind releases all but n of the records before from.
func (s *Store) keepBehind(index uint32, t *track, n int) {
	oldest := t.from
	for ; n > 0 && oldest != t.head; n-- {
		oldest = s.log.at(oldest).prev
	}
	for t.head != oldest {
		s.dropHead(index, t)
	}
}

// dropHead releases the oldest record, which must be before from.
func (s *Store) dropHead(index uint32, t *track) {
	r := t.head
	rec := s.log.at(r)
	if rec.has(HasScale) {
		*s.scales.at(index) = s.log.scale(r)
	}
	if t.is(carries) {
		f := s.frames.at(index)
		f.behind = max(f.behind-1, 0)
	}
	t.head = rec.next
	s.log.release(r)
}
