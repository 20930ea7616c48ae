package interp

import "math"

// gatherRules says when a cohort is worth its memory, which is the same for one member as for 64.
type gatherRules struct {
	// rows is the fewest that an update must have, and how many are looked at together.
	rows int
	// founders is how many alike it takes to start a cohort, and with fewer than fewest it ends.
	founders, fewest int
}

var defaultGatherRules = gatherRules{rows: 512, founders: 24, fewest: 8}

// gatherUpdates is how many updates it takes to look at every row once.
const gatherUpdates = 32

// gatherer goes round the rows, and finds the entities that could be in a cohort.
type gatherer struct {
	gatherRules
	column, row int
	// credit is how many rows are due to be looked at.
	credit int

	candidates []candidate
	// kinds lists the schedules of the candidates, and numbers finds one.
	kinds   []scheduleKind
	numbers map[schedule]int
	// rooms holds the lists of each kind's cohorts that have room. Entry 0 ends a list.
	rooms []room
}

// schedule sums up what the members of a cohort have in common.
type schedule struct {
	// ticks is a hash.
	ticks  uint64
	aboard bool
}

func (k *schedule) add(tick float64) {
	k.ticks = (k.ticks>>29^k.ticks)*0x9e3779b97f4a7c15 + math.Float64bits(tick)
}

type scheduleKind struct{ candidates, firstRoom int }
type candidate struct{ row, kind int }
type room struct{ cohort, next int }

// gather looks at this update's share of the rows, which have just been drawn.
func (s *Store) gather(columns []Columns, total int) {
	g := &s.gatherer
	if total < g.rows {
		return
	}
	for g.credit += total/gatherUpdates + 1; g.credit >= g.rows; {
		if g.column >= len(columns) {
			g.column, g.row = 0, 0
			for _, c := range s.cohorts.list {
				c.reserved = [2]laneSet{0, c.reserved[0]}
			}
		}
		c := &columns[g.column]
		end := g.row + g.credit
		if end+g.rows/2 > len(c.IDs) { // a short tail by itself would never found a cohort
			end = len(c.IDs)
		}
		if g.row < end {
			s.findCandidates(c, g.row, end)
			s.findRooms(g.column)
			s.seatCandidates(c, g.column)
			g.credit -= end - g.row
		}
		g.row = end
		if end == len(c.IDs) {
			g.column, g.row = g.column+1, 0
		}
	}
}

func (s *Store) findCandidates(c *Columns, from, to int) {
	g := &s.gatherer
	g.candidates, g.kinds = g.candidates[:0], g.kinds[:0]
	clear(g.numbers)
	for row := from; row < to; row++ {
		t := s.withWaypoints(c.IDs[row])
		if t == nil || !s.isSteady(t, c.States[row]) {
			continue
		}
		key := schedule{aboard: s.log.at(t.from).container() != ID{}}
		for i := range s.trail {
			key.add(s.trail[i].tick)
		}
		kind, known := g.numbers[key]
		if !known {
			if g.numbers == nil {
				g.numbers = map[schedule]int{}
			}
			kind = len(g.kinds)
			g.numbers[key], g.kinds = kind, append(g.kinds, scheduleKind{})
		}
		g.kinds[kind].candidates++
		g.candidates = append(g.candidates, candidate{row, kind})
	}
}

// isSteady says whether a cohort could draw a track from now on. It leaves its waypoints in s.trail.
func (s *Store) isSteady(t *track, drawn State) bool {
	index := s.indexOf(t)
	switch {
	case t.is(carries) || !t.is(started) || t.ahead > maxSheets/2:
		return false
	case t.mode&^modeAboard != modeLine && (t.mode != modePlanned || t.to != 0):
		return false
	case t.is(fading) && s.corrections.at(index).quick:
		return false
	}
	from, plain := s.readTrail(t)
	if !plain {
		return false
	}
	m := s.rules.moment(s.tick, from, s.trail[from].tick, t.to != 0)
	if m.state != drawn || from != s.rules.behind(&m) || m.guess && (m.state == Held || s.isWary(t)) {
		return false
	}
	if s.rules.learns && s.rules.estimates {
		// On leaving it learns from these again, which must change nothing. Waypoints that came out of order would.
		a, b := &s.trail[len(s.trail)-2], &s.trail[len(s.trail)-1]
		if s.fitStrides()[index] != strideOf(b.position.sub(a.position), b.tick-a.tick) {
			return false
		}
	}
	return !s.rules.testsSteps() || s.rules.passesSteps(s.trail)
}

// readTrail copies a track's waypoints to s.trail, if they are all poses in one container with no
// marks, and returns which is from.
func (s *Store) readTrail(t *track) (from int, plain bool) {
	s.trail = s.trail[:0]
	want, last := s.log.at(t.from).space&containerBits, math.Inf(-1)
	for r := t.head; r != 0; {
		rec := s.log.at(r)
		if rec.space != want || rec.tick-last < minSpan {
			return 0, false
		}
		if r == t.from {
			from = len(s.trail)
		}
		s.trail = append(s.trail, point{rec.tick, rec.position, rec.rotation})
		r, last = rec.next, rec.tick
	}
	return from, true
}

// isWary says whether an entity's reach may be other than the config's.
func (s *Store) isWary(t *track) bool {
	index := s.indexOf(t)
	limit, k := s.reachLimits.find(index), s.kinks.find(index)
	return limit != nil && *limit != reachLimit{generation: limit.generation} && limit.generation == t.generation ||
		k != nil && k.size != 0 && s.sizeAt(k, t.newestTick) > 0
}

// findRooms lists the cohorts of a column that the candidates could join, the lowest number first.
func (s *Store) findRooms(column int) {
	g := &s.gatherer
	g.rooms = append(g.rooms[:0], room{})
	for number := len(s.cohorts.list) - 1; number >= 0 && len(g.candidates) > 0; number-- {
		c := s.cohorts.list[number]
		if c.members == 0 || c.vacant() == 0 || c.column != column {
			continue
		}
		key := schedule{aboard: c.containers != nil}
		for i := range c.sheets {
			key.add(c.sheets[i].tick)
		}
		if kind, known := g.numbers[key]; known {
			g.addRoom(kind, number)
		}
	}
}

func (g *gatherer) addRoom(kind, cohort int) {
	g.rooms = append(g.rooms, room{cohort, g.kinds[kind].firstRoom})
	g.kinds[kind].firstRoom = len(g.rooms) - 1
}

func (s *Store) seatCandidates(c *Columns, column int) {
	g := &s.gatherer
	for _, next := range g.candidates {
		kind, id := &g.kinds[next.kind], c.IDs[next.row]
		t := &s.tracks[id.Index]
		s.readTrail(t)
		container := s.log.at(t.from).container()
		accepts := func(k *cohort, lane int) bool {
			return k.members != 0 && !k.members.has(lane) && k.column == column && (k.containers != nil) == (container != ID{}) &&
				k.fits(s.trail) && k.takesCorrections()
		}
		number, lane, ok := s.formerSeat(id.Index, accepts)
		for !ok && kind.firstRoom != 0 {
			r := g.rooms[kind.firstRoom]
			k := s.cohorts.list[r.cohort]
			number, lane = r.cohort, k.vacant().first()
			ok = k.vacant() != 0 && accepts(k, lane)
			if !ok {
				kind.firstRoom = r.next
			}
		}
		if !ok && kind.candidates >= g.founders {
			number, lane, ok = s.cohorts.found(&s.log, &s.rules, column, container != ID{}, s.trail, s.tick), 0, true
			g.addRoom(next.kind, number)
		}
		if ok {
			s.join(id, next.row, container, number, lane)
		}
		kind.candidates--
	}
}

// formerSeat returns where an index last was, if it can go there again. That keeps a cohort's
// lanes in the order of its rows and its batches, though members come and go.
func (s *Store) formerSeat(index uint32, accepts func(*cohort, int) bool) (number, lane int, ok bool) {
	if int(index) >= len(s.cohorts.seats) || s.cohorts.seats[index].place == 0 {
		return 0, 0, false
	}
	at := s.cohorts.seats[index]
	return at.cohort(), at.lane(), accepts(s.cohorts.list[at.cohort()], at.lane())
}

// join moves the entity whose waypoints are in s.trail from the log to a cohort.
func (s *Store) join(id ID, row int, container ID, number, lane int) {
	t, c := &s.tracks[id.Index], s.cohorts.list[number]
	c.add(lane, id, row, container, s.trail)
	s.cohorts.seat(id, number, lane)
	if s.isWary(t) {
		c.wary |= oneLane(lane)
	}
	if t.is(fading) {
		c.adopt(lane, s.corrections.at(id.Index))
	}
	s.releaseRecords(t)
	s.log.spare(len(s.trail))
	*t = track{generation: t.generation, mode: modeCohort, flags: t.flags &^ (cached | fading)}
}
