package interp

// leaveCohort puts a member's waypoints back into the log, and leaves its track as it would be had it
// been there all along. It does nothing for any other track.
func (s *Store) leaveCohort(t *track) {
	if t.mode != modeCohort {
		return
	}
	index := s.indexOf(t)
	c, lane := s.cohorts.of(index)
	s.trail = c.trail(lane, s.trail[:0])
	shown, container := c.shown, c.container(lane)
	if c.fading.has(lane) {
		*s.corrections.ensure(index) = c.correction(lane)
		t.flags |= fading
	}
	c.reserved[0] |= oneLane(lane)
	s.cohorts.remove(&s.log, index)
	s.gatherer.standings.leave(index, s.gatherer.longestBar)

	s.restore(t, container, s.trail[:shown.from+1])
	if !shown.leads {
		// The next update needs what was drawn, to tell whether it was wrong.
		var scratch segment
		s.planPopped(index, t, shown.tick, &scratch)
		s.remember(index, t, &scratch)
	}
	s.extend(t, container, s.trail[shown.from+1:])
}

// restore gives a track that has no records these, of which the last is its from.
func (s *Store) restore(t *track, container ID, trail []point) {
	first := s.newRecord(t, trail[0].tick)
	s.log.at(first).setPoint(&trail[0], container)
	t.head, t.from, t.newest, t.newestTick = first, first, first, trail[0].tick
	if s.rules.learnsStrides() {
		s.fitStrides()[s.indexOf(t)] = stride{}
	}
	s.extend(t, container, trail[1:])
	t.from, t.to, t.ahead, t.mode = t.newest, 0, 0, modeStale
}

// extend appends waypoints to a track, and learns from them as their pushes would have.
func (s *Store) extend(t *track, container ID, trail []point) {
	for i := range trail {
		r := s.newRecord(t, trail[i].tick)
		s.log.at(r).setPoint(&trail[i], container)
		s.log.at(r).prev, s.log.at(t.newest).next = t.newest, r
		t.follow(r, trail[i].tick)
		if s.rules.learnsStrides() {
			s.learn(s.indexOf(t), t)
		}
	}
}

func (r *record) setPoint(p *point, container ID) {
	r.position, r.rotation, r.space = p.position, p.rotation, spaceOf(container, 0)
}

func (s *Store) leaveAll(c *cohort, lanes laneSet) {
	for lane := range lanes.all() {
		s.leaveCohort(&s.tracks[c.ids[lane].Index])
	}
}

// disband puts every member back into the log, which is not held against any.
func (s *Store) disband() {
	clear(s.gatherer.standings)
	for _, c := range s.cohorts.list {
		s.leaveAll(c, c.members)
	}
}

// disembark puts the members that ride in some containers back into the log.
func (s *Store) disembark(affected func(container ID) bool) {
	for _, c := range s.cohorts.list {
		if c.berths == nil {
			continue
		}
		var last ID
		leaves := false
		for lane := range c.members.all() {
			if c.container(lane) != last {
				last = c.container(lane)
				leaves = affected(last)
			}
			if leaves {
				s.leaveAll(c, oneLane(lane))
			}
		}
	}
}

// pushMember adds a waypoint with no marks to a member's cohort, and reports whether it could.
func (s *Store) pushMember(index uint32, container ID, tick float64, p vec, q quat) bool {
	c, lane := s.cohorts.of(index)
	n := c.lacking(lane)
	if c.container(lane) != container || tick-c.sheets[n-1].tick < minSpan {
		return false
	}
	if n < len(c.sheets) && c.sheets[n].tick != tick {
		// Those who came with another tick are the odd ones out, unless they are the most.
		others := c.members &^ c.sheets[n].missing
		if 2*others.count() >= c.members.count() {
			return false
		}
		s.leaveAll(c, others)
	}
	if n == maxSheets {
		return false
	}
	if n == len(c.sheets) {
		c.open(&s.log, &s.cohorts.appender, tick)
	}
	c.sheets[n].fill(lane, p, q)
	s.cohorts.intakes[c.number] = c.intake()
	return true
}
