package interp

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Audit checks that the tracks and the log agree.
func (s *Store) Audit() error {
	live := make([]int32, len(s.log.live))
	for i := range s.tracks {
		t := &s.tracks[i]
		ahead, last := -1, ref(0)
		for r := t.head; r != 0; last, r = r, s.log.at(r).next {
			live[r>>pageBits]++
			if rec := s.log.at(r); last != 0 && (rec.prev != last || rec.tick <= s.log.at(last).tick) {
				return fmt.Errorf("track %d: the record at tick %v is out of order", i, rec.tick)
			}
			if r == t.from || ahead >= 0 {
				ahead++
			}
		}
		if t.head != 0 && (last != t.newest || s.log.at(last).tick != t.newestTick || ahead != int(t.ahead) || t.to != s.log.at(t.from).next) {
			return fmt.Errorf("track %d: %+v does not match its %d records ahead", i, *t, ahead)
		}
	}
	appenders := []appender{s.historyAppender, s.coldAppender, s.cohorts.appender}
	for _, w := range s.pool.workers {
		appenders = append(appenders, w.appender)
	}
	for _, n := range appenders {
		if n.page != 0 {
			live[n.page>>pageBits] += n.room()
		}
	}
	if err := s.auditCohorts(live); err != nil {
		return err
	}
	unused, totalLive, allocated := 0, 0, 0
	for p := range live {
		totalLive += int(live[p])
		if s.log.pages[p] != nil {
			allocated++
		}
		if live[p] != s.log.live[p] {
			return fmt.Errorf("page %d has %d records and counts %d", p, live[p], s.log.live[p])
		}
		if live[p] == 0 && p > 0 {
			unused++
		}
	}
	if totalLive != s.log.totalLive || allocated != s.log.allocated {
		return fmt.Errorf("the log has %d records in %d pages and counts %d in %d", totalLive, allocated, s.log.totalLive, s.log.allocated)
	}
	listed := s.log.free.count
	for _, first := range s.log.vacant {
		_, count := slabOf(first)
		listed += int(count)
	}
	if listed != unused {
		return fmt.Errorf("%d pages are unused and %d are listed so", unused, listed)
	}
	return nil
}

func (s *Store) auditCohorts(live []int32) error {
	members, unused := 0, 0
	for number, c := range s.cohorts.list {
		if c.members == 0 {
			unused++
		}
		for lane := range c.members.all() {
			members++
			id := c.ids[lane]
			if t, at := s.find(id), s.cohorts.seats[id.Index]; t == nil || t.mode != modeCohort || t.head != 0 ||
				at != (seat{id.Generation, seated | uint32(number*cohortSize+lane)}) {
				return fmt.Errorf("cohort %d has %v, whose track is %+v and whose seat is %+v", number, id, t, at)
			}
		}
		if c.intake() != s.cohorts.intakes[number] {
			return fmt.Errorf("cohort %d has the intake %+v, want %+v", number, s.cohorts.intakes[number], c.intake())
		}
		for i, h := range c.sheets {
			live[h.first>>pageBits] += sheetSlots
			if h.missing&^c.members != 0 || h.missing == c.members || i <= c.shown.last() && h.missing != 0 ||
				i > 0 && (c.sheets[i-1].missing&^h.missing != 0 || c.sheets[i-1].tick >= h.tick) {
				return fmt.Errorf("cohort %d: sheet %d of %+v is out of order", number, i, c.sheets)
			}
		}
	}
	for i := range s.tracks {
		if s.tracks[i].mode == modeCohort {
			members--
		}
	}
	for _, marks := range s.drawn.marks {
		if slices.Contains(marks, 1) {
			return errors.New("a row is still marked as drawn")
		}
	}
	if members != 0 || unused != len(s.cohorts.unused) {
		return fmt.Errorf("the members are %d more than their tracks, and %d unused cohorts are listed as %d", members, unused, len(s.cohorts.unused))
	}
	return nil
}

// GatherAll makes cohorts of any size, in any world, and GatherNone makes none.
func (s *Store) GatherAll()  { s.gatherer.gatherRules = gatherRules{rows: 1, founders: 1, fewest: 1} }
func (s *Store) GatherNone() { s.gatherer.gatherRules = gatherRules{rows: math.MaxInt} }

// Members counts the entities that are in cohorts.
func (s *Store) Members() int { return s.cohorts.members }

// IsMember says whether an entity is in a cohort.
func (s *Store) IsMember(id ID) bool {
	c, _ := s.cohortOf(id)
	return c != nil
}
