package interp

import "math"

// copyID is what a member is called in a copy.
var copyID = ID{Index: 1}

// borrow returns the track of an entity that has waypoints, or nil, and the store whose log holds them.
// For a member that is a copy, which knows nothing of other entities. Pass it to giveBack.
func (s *Store) borrow(id ID) (*Store, *track) { return s.borrowAround(id, math.Inf(1)) }

// borrowAround is borrow for a plan at one tick. If a waypoint follows the tick, a copy has only those
// that shape the path there, so the cost does not grow with the delay.
func (s *Store) borrowAround(id ID, tick float64) (*Store, *track) {
	c, lane := s.cohortOf(id)
	if c == nil {
		return s, s.withWaypoints(id)
	}
	copied, own := s.emptyCopy(id)
	if sheets := c.sheets[:c.lacking(lane)]; tick < sheets[len(sheets)-1].tick {
		copied.trail = pointsAround(sheets, lane, tick, copied.trail[:0])
		copied.rules.learns = false // nothing is guessed before the newest waypoint
		copied.restore(own, c.container(lane), copied.trail)
		return copied, own
	}
	copyEntry(&copied.kinks, &s.kinks, id.Index)
	if limit := copyEntry(&copied.reachLimits, &s.reachLimits, id.Index); limit.generation == id.Generation {
		limit.generation = copyID.Generation
	} else {
		*limit = reachLimit{}
	}
	copied.trail = c.trail(lane, copied.trail[:0])
	copied.restore(own, c.container(lane), copied.trail[:c.shown.from+1])
	copied.extend(own, c.container(lane), copied.trail[c.shown.from+1:])
	return copied, own
}

// pointsAround appends a lane's first point after a tick, and the three before it that a curve can read.
func pointsAround(sheets []sheet, lane int, tick float64, to []point) []point {
	end := 0
	for sheets[end].tick <= tick {
		end++
	}
	for i := max(end-3, 0); i <= end; i++ {
		to = append(to, sheets[i].point(lane))
	}
	return to
}

// emptyCopy returns a spare store with this one's rules, and a member's track in it with no waypoints.
func (s *Store) emptyCopy(id ID) (*Store, *track) {
	copied, _ := s.cohorts.copies.Get().(*Store)
	if copied == nil {
		copied, _ = NewStore(nil) // the defaults are valid
	}
	copied.config, copied.rules, copied.origin, copied.tick = s.config, s.rules, s.origin, s.tick
	own := copied.claim(copyID)
	own.flags = s.tracks[id.Index].flags
	copyEntry(&copied.scales, &s.scales, id.Index)
	return copied, own
}

func copyEntry[T any](to, from *table[T], index uint32) *T {
	var value T
	if found := from.find(index); found != nil {
		value = *found
	}
	entry := to.ensure(copyID.Index)
	*entry = value
	return entry
}

func (s *Store) giveBack(lender *Store) {
	if lender != s {
		lender.Clear(copyID)
		s.cohorts.copies.Put(lender)
	}
}

// newestOfMember is [Store.Newest] for a member, whose waypoints have no marks.
func (s *Store) newestOfMember(c *cohort, lane int) Waypoint {
	newest, index := c.sheets[c.lacking(lane)-1].point(lane), c.ids[lane].Index
	rec := record{tick: newest.tick}
	rec.setPoint(&newest, c.container(lane))
	w := s.bareWaypoint(&rec)
	scale := vec{1, 1, 1}
	if s.tracks[index].is(scaled) {
		scale = *s.scales.at(index)
	}
	scale.store(&w.Scale)
	return w
}
