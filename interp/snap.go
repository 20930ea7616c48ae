package interp

import "math"

// breaks says whether the record after r is reached by a jump, as far as those two can
// tell. No velocity is estimated across a break.
func (s *Store) breaks(r ref) bool {
	a := s.log.at(r)
	b := s.log.at(a.next)
	return b.has(Teleport) || b.tick-a.tick < minSpan ||
		s.isLong(a, b) && s.exceeds(a, b, max(s.reportedSpeed(r), s.reportedSpeed(a.next))*(b.tick-s.departure(a, b)))
}

// snaps says whether the record after r is reached by a jump. A step that is long
// only because updates are missing is none.
func (s *Store) snaps(t *track, r ref) bool {
	if !s.breaks(r) {
		return false
	}
	a := s.log.at(r)
	b := s.log.at(a.next)
	missing := b.tick - s.departure(a, b) - s.rules.interval
	return b.has(Teleport) || missing <= 0 || s.exceeds(a, b, s.speedInto(t, r)*missing)
}

// isLong says whether a step is longer than the snap distance.
func (s *Store) isLong(a, b *record) bool {
	return b.position.sub(a.position).squared() > s.rules.snapSquared && a.sharesSpace(b)
}

// exceeds says whether a step is longer than the snap distance and the travel together.
func (s *Store) exceeds(a, b *record, travel float64) bool {
	limit := s.config.SnapDistance + travel
	return b.position.sub(a.position).squared() > limit*limit
}

// reportedSpeed returns a record's own speed in its container, per tick, or zero.
func (s *Store) reportedSpeed(r ref) float64 {
	if s.log.at(r).marks()&(HasVelocity|WorldVelocity|Rest) != HasVelocity {
		return 0
	}
	return math.Sqrt(s.log.motion(r).linear.squared()) * s.rules.perTick
}

// speedInto returns the mean speed at which an entity came to a record, per tick. It
// is zero if that was fast enough to be a jump itself.
func (s *Store) speedInto(t *track, r ref) float64 {
	if r == t.head {
		return 0
	}
	b := s.log.at(r)
	a := s.log.at(b.prev)
	if !a.sharesSpace(b) || a.has(converted) || b.has(Teleport|Rest|converted) {
		return 0
	}
	speed := math.Sqrt(b.position.sub(a.position).squared()) / (b.tick - s.departure(a, b))
	if speed*s.rules.interval > s.config.SnapDistance {
		return 0
	}
	return speed
}
