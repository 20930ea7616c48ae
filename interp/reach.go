package interp

// An entity's reach is how many ticks it moves on past its newest waypoint.

import (
	"fmt"
	"math"
	"time"
)

// reachLimit is what has been said about one entity's reach.
type reachLimit struct {
	generation uint32
	// ending says that the entity's despawn is known.
	ending bool
	// max is 0 unless the game has set it.
	max time.Duration
}

// SetMaxExtrapolation sets how long one entity moves on past its newest waypoint,
// in place of [Config.MaxExtrapolation]. [Off] holds it there, and zero goes back
// to the config. The setting outlasts [Store.Clear], but not [Store.Reset].
func (s *Store) SetMaxExtrapolation(id ID, d time.Duration) error {
	err := s.checkID(id)
	if err == nil {
		err = checkMaxExtrapolation(d)
	}
	if err != nil {
		return fmt.Errorf("entity %v: %w", id, err)
	}
	s.editReachLimit(id).max = d
	return nil
}

// MaxExtrapolation returns how long an entity would move on past its newest waypoint: what
// has been set for it or in the config, or else what has been learned of it. It is
// zero for an entity with no waypoint.
func (s *Store) MaxExtrapolation(id ID) time.Duration {
	from, t := s.borrow(id)
	defer s.giveBack(from)
	if t == nil {
		return 0
	}
	p := from.newPlanner()
	linear, _ := p.velocities(t, t.newest, s.config.Extrapolation == Estimated)
	return time.Duration(math.Round(from.reach(t, from.abruptness(t, linear)) / s.config.TickRate * float64(time.Second)))
}

// noteEndings stops guessing for the entities whose despawns have been announced.
func (s *Store) noteEndings(ids []ID) {
	for _, id := range ids {
		if s.checkID(id) == nil {
			s.editReachLimit(id).ending = true
		}
	}
}

// editReachLimit returns the limit of a valid entity that has not ended, and has
// the entity planned again.
func (s *Store) editReachLimit(id ID) *reachLimit {
	t := s.claim(id)
	s.leaveCohort(t)
	t.invalidate()
	limit := s.reachLimits.ensure(id.Index)
	if limit.generation != id.Generation {
		*limit = reachLimit{generation: id.Generation}
	}
	return limit
}

// reach returns how many ticks an entity moves on past its newest waypoint.
func (s *Store) reach(t *track, abruptness float64) float64 {
	if limit := s.reachLimits.find(s.indexOf(t)); limit != nil && limit.generation == t.generation {
		switch {
		case limit.ending:
			return 0
		case limit.max != 0:
			return s.config.ticks(limit.max)
		}
	}
	whole := s.rules.maxExtrapolation
	return whole + (s.rules.abruptReach-whole)*abruptness
}
