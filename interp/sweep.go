package interp

const (
	// sweepUpdates is how many updates the sweep takes to visit every entity once.
	sweepUpdates = 32
	// trimEvery is how many updates a page must lie unused to be given up.
	trimEvery = 256
)

// sweeper spreads the housekeeping over updates.
type sweeper struct {
	sweep, prune cursor
	updates      int
	// members is how many the cohorts had at the start of this round, and earlyTrims how many more
	// rounds are to end with a trim.
	members, earlyTrims int
}

// trimIsDue is asked after each update. When many entities have joined cohorts, their records'
// pages are given up sooner, since those will not be needed again.
func (w *sweeper) trimIsDue(members, tracks int) bool {
	w.updates++
	if w.updates%sweepUpdates != 0 {
		return false
	}
	w.earlyTrims = max(w.earlyTrims-1, 0)
	if members-w.members > tracks/8 {
		w.earlyTrims = 3
	}
	w.members = members
	return w.updates%trimEvery == 0 || w.earlyTrims > 0
}

type cursor int

// next returns the range of n tracks that this turn covers.
func (c *cursor) next(n int) (from, to int) {
	if int(*c) >= n {
		*c = 0
	}
	from = int(*c)
	to = min(from+n/sweepUpdates+1, n)
	*c = cursor(to)
	return from, to
}

// sweep pops the entities that no row draws, and copies out the records that
// would pin a page that is otherwise consumed, such as a resting entity's.
func (s *Store) sweep(all bool) {
	from, to := 0, len(s.tracks)
	if !all {
		from, to = s.sweeper.sweep.next(to)
	}
	for i := from; i < to; i++ {
		t := &s.tracks[i]
		if t.head == 0 {
			continue
		}
		if t.mode&^modeAboard == modeLine {
			s.fadingLines.note(t) // no row may have drawn it of late
		}
		// The kernel has already popped a line that it draws, so the sweep does not
		// read that track's records.
		if t.mode != modeAsleep && !t.is(carries) && (all || t.mode&^modeAboard != modeLine || t.ahead > sweepUpdates/4) {
			s.popUndrawn(uint32(i), t)
		}
		if s.log.sparse(t.head) && !all || all && s.log.sparse(t.newest) {
			s.compact(t)
		}
	}
	if s.sweeper.trimIsDue(s.cohorts.members, len(s.tracks)) {
		s.log.trim()
	}
}

func (s *Store) popUndrawn(index uint32, t *track) {
	if t.is(started) && (t.to == 0 || s.log.at(t.to).tick > s.tick) && t.mode != modeStale {
		return
	}
	s.popUndrawnTo(index, t, s.tick)
}

// popUndrawnTo pops a track up to a tick at which no row draws it.
func (s *Store) popUndrawnTo(index uint32, t *track, tick float64) {
	from := t.from
	s.pop(index, t, tick)
	if t.is(rides) {
		s.settleCrossing(index, t, tick)
	}
	if t.from != from {
		t.forgetShown()
	}
}

func (s *Store) compact(t *track) {
	for r := t.head; r != 0; r = s.log.at(r).next {
		if !s.log.sparse(r) {
			continue
		}
		old := r
		r = s.log.move(old, &s.coldAppender)
		rec := s.log.at(r)
		if old != t.head {
			s.log.at(rec.prev).next = r
		}
		if rec.next != 0 {
			s.log.at(rec.next).prev = r
		}
		for _, link := range [...]*ref{&t.head, &t.from, &t.to, &t.newest} {
			if *link == old {
				*link = r
			}
		}
	}
}

// Prune asks about the next few entities and clears those that are no longer
// alive. Called once a frame it reaches each within 32 frames, so entities that
// an ECS removes without a word still give their memory back.
func (s *Store) Prune(alive func(ID) bool) {
	from, to := s.sweeper.prune.next(len(s.tracks))
	for i := from; i < to; i++ {
		if t := &s.tracks[i]; t.is(known) {
			if id := (ID{uint32(i), t.generation}); !alive(id) {
				s.Clear(id)
				t.flags = 0
			}
		}
	}
}
