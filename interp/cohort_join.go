package interp

import (
	"cmp"
	"math"
	"slices"
)

// gatherRules says when a cohort is worth its memory, which is the same for one member as for 64.
type gatherRules struct {
	// rows is the fewest that an update must have, and how many are looked at together.
	rows int
	// founders is how many alike it takes to start a cohort, and with fewer than fewest it ends.
	founders, fewest int
	// longestBar is the most rounds that an entity stays out after stays that were too short.
	longestBar int8
}

var defaultGatherRules = gatherRules{rows: 512, founders: 24, fewest: 8, longestBar: 63}

const (
	// gatherUpdates is how many updates it takes to look at every row once.
	gatherUpdates = 32
	// homeReach is how far a member's row can be from its cohort's home. So a cohort's rows stay
	// close together, though an ECS moves rows about as entities come and go.
	homeReach = 1024
)

// gatherer goes round the rows, and finds the entities that could be in a cohort.
type gatherer struct {
	gatherRules
	column, row int
	// credit is how many rows are due to be looked at.
	credit    int
	standings standings

	candidates []candidate
	// kinds lists the schedules of the candidates, and numbers finds one.
	kinds   []scheduleKind
	numbers map[schedule]int
	// rooms lists the cohorts that have room, by kind and then by home.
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

type scheduleKind struct {
	// candidates counts those that are yet to be seated, and nextRoom is the first that is yet to be tried.
	candidates, nextRoom int
	// founded is the newest cohort that was made for them, or nil.
	founded *cohort
}

type candidate struct{ row, kind int }

type room struct {
	kind int
	*cohort
}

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
			g.findRooms(s.cohorts.list, g.row, end)
			s.seatCandidates(c)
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
		if g.standings.visit(c.IDs[row].Index) {
			continue
		}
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
	if !plain || s.trail[from].tick > s.tick { // the render tick has gone back
		return false
	}
	var m moment
	m.set(&s.rules, s.tick, from, s.trail[from].tick, t.to != 0)
	if m.state != drawn || from != s.rules.behind(&m) || m.guess && (m.state == Held || s.isWary(t)) {
		return false
	}
	if s.rules.learnsStrides() {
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

// findRooms lists the cohorts that the candidates between two rows could join.
func (g *gatherer) findRooms(list []*cohort, from, to int) {
	g.rooms = g.rooms[:0]
	if len(g.candidates) == 0 {
		return
	}
	for _, c := range list {
		if c.home < from-homeReach || c.home > to+homeReach || c.column != g.column || c.members == 0 || c.vacant() == 0 {
			continue
		}
		key := schedule{aboard: c.berths != nil}
		for i := range c.sheets {
			key.add(c.sheets[i].tick)
		}
		if kind, known := g.numbers[key]; known {
			g.rooms = append(g.rooms, room{kind, c})
		}
	}
	slices.SortFunc(g.rooms, func(a, b room) int { return cmp.Or(a.kind-b.kind, a.home-b.home, a.number-b.number) })
	for i, r := range slices.Backward(g.rooms) {
		g.kinds[r.kind].nextRoom = i
	}
}

// applicant is a candidate whose waypoints have been read.
type applicant struct {
	candidate
	id, container ID
	column        int
	trail         []point
}

func (c *cohort) accepts(a *applicant) bool {
	return c.members != 0 && c.column == a.column && max(c.home-a.row, a.row-c.home) <= homeReach &&
		(c.berths != nil) == (a.container != ID{}) && c.fits(a.trail) && c.takesCorrections()
}

// findRoom returns a cohort with a vacant lane for an applicant, or nil. The applicants come in the order of their rows.
func (g *gatherer) findRoom(a *applicant) *cohort {
	kind := &g.kinds[a.kind]
	for ; kind.nextRoom < len(g.rooms); kind.nextRoom++ {
		r := g.rooms[kind.nextRoom]
		if r.kind != a.kind || r.home > a.row+homeReach {
			break
		}
		if r.vacant() != 0 && r.accepts(a) {
			return r.cohort
		}
	}
	if c := kind.founded; c != nil && c.vacant() != 0 && c.accepts(a) {
		return c
	}
	return nil
}

func (s *Store) seatCandidates(columns *Columns) {
	g := &s.gatherer
	for i, next := range g.candidates {
		id := columns.IDs[next.row]
		t := &s.tracks[id.Index]
		s.readTrail(t)
		a := applicant{next, id, s.log.at(t.from).container(), g.column, s.trail}
		if c, lane := s.cohorts.formerSeat(id.Index); c != nil && c.accepts(&a) {
			s.join(&a, c, lane)
		} else if c := g.findRoom(&a); c != nil {
			s.join(&a, c, c.vacant().first())
		} else if home, ok := g.findHome(i); ok {
			c := s.cohorts.found(&s.log, &s.rules, a.column, home, a.container != ID{}, a.trail, s.tick)
			g.kinds[a.kind].founded = c
			s.join(&a, c, 0)
		}
		g.kinds[a.kind].candidates--
	}
}

// findHome returns the home for a new cohort, if enough of a candidate's kind follow it closely.
func (g *gatherer) findHome(first int) (home int, ok bool) {
	founder, alike := g.candidates[first], 0
	if g.kinds[founder.kind].candidates < g.founders {
		return 0, false
	}
	for _, c := range g.candidates[first:] {
		if c.row > founder.row+2*homeReach || alike == cohortSize {
			break
		}
		if c.kind == founder.kind {
			alike++
			home = (founder.row + c.row) / 2
		}
	}
	return home, alike >= g.founders
}

// join moves an entity from the log to a cohort.
func (s *Store) join(a *applicant, c *cohort, lane int) {
	t := &s.tracks[a.id.Index]
	c.add(lane, a.id, a.row, a.trail)
	if c.berths != nil {
		c.berths.containers[lane], c.berths.frames[lane] = a.container, s.frames.at(a.container.Index)
	}
	s.cohorts.seat(a.id, c.number, lane)
	s.gatherer.standings.join(a.id.Index)
	if s.isWary(t) {
		c.wary |= oneLane(lane)
	}
	if t.is(fading) {
		c.adopt(lane, s.corrections.at(a.id.Index))
	}
	s.releaseRecords(t)
	*t = track{generation: t.generation, mode: modeCohort, flags: t.flags &^ (cached | fading)}
}
