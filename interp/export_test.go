package interp

import "fmt"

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
	appenders := []appender{s.historyAppender, s.coldAppender}
	for _, w := range s.pool.workers {
		appenders = append(appenders, w.appender)
	}
	for _, n := range appenders {
		if n.page != 0 {
			live[n.page>>pageBits] += n.room()
		}
	}
	for n := 0; s.sheet.inUse && n < len(s.sheet.pages); n++ {
		live[s.sheet.pages[n].first>>pageBits] += s.sheet.pages[n].room()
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
	listed := len(s.log.free)
	for _, first := range s.log.vacant {
		_, count := slabOf(first)
		listed += int(count)
	}
	if listed != unused {
		return fmt.Errorf("%d pages are unused and %d are listed so", unused, listed)
	}
	return nil
}

// InOrder counts the entities whose newest record lies right after that of the index before.
func (s *Store) InOrder() (count int) {
	for i := 1; i < len(s.tracks); i++ {
		if s.tracks[i].newest == s.tracks[i-1].newest+1 {
			count++
		}
	}
	return count
}
