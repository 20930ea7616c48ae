package interp

// Stats says what a store holds and what it has done since [Store.ResetStats].
type Stats struct {
	// Waypoints is how many are held now, and Pages how many 16 kB blocks hold
	// them or wait to. ResetStats does not change these two.
	Waypoints, Pages int

	// Samples counts the poses that updates worked out. An entity that is
	// hidden, paused or at rest in the world needs none.
	Samples uint64
	// Starved counts the samples that were past the newest waypoint.
	Starved uint64
	// Depth sums, over the samples, the waypoints that waited ahead.
	Depth uint64
	// MaxOvershoot is the furthest that a sample was past its newest waypoint,
	// in ticks.
	MaxOvershoot float64

	// Late counts waypoints and values dropped as older than what had been
	// consumed, Overflowed those dropped to stay within [MaxWaypoints], and
	// Invalid those refused with an error.
	Late, Overflowed, Invalid uint64
}

// Stats returns the statistics.
func (s *Store) Stats() Stats {
	stats := s.stats
	stats.Waypoints = s.log.totalLive
	stats.Pages = s.log.allocated
	inCohorts, slots := s.cohorts.held()
	stats.Waypoints += inCohorts - slots - int(s.historyAppender.room()+s.coldAppender.room())
	for _, w := range s.pool.workers {
		stats.Waypoints -= int(w.appender.room())
	}
	return stats
}

// ResetStats sets the counters to zero.
func (s *Store) ResetStats() { s.stats = Stats{} }

// tally is one worker's part of the counters.
type tally struct {
	samples, starved, depth uint64
	overshoot               float64
}

func (c *tally) count(t *track, g *segment, tick float64) {
	c.samples++
	c.depth += uint64(t.ahead)
	if g.starved {
		c.starved++
		if over := tick - g.start; over > c.overshoot {
			c.overshoot = over
		}
	}
}

func (st *Stats) absorb(c *tally) {
	st.Samples += c.samples
	st.Starved += c.starved
	st.Depth += c.depth
	st.MaxOvershoot = max(st.MaxOvershoot, c.overshoot)
	*c = tally{}
}
