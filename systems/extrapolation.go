package systems

import (
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
)

// SetMaxExtrapolation sets how long one entity moves on past its newest waypoint.
// [interp.Off] holds it there, and zero goes back to the system's config.
func (s *InterpolationSystem) SetMaxExtrapolation(e ecs.Entity, d time.Duration) error {
	if err := s.check(e, interp.ID{}); err != nil {
		return err
	}
	return s.store.SetMaxExtrapolation(ID(e), d)
}
