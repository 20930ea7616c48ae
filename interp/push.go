package interp

import (
	"errors"
	"fmt"
	"math"

	"github.com/go-gl/mathgl/mgl64"
)

var (
	errIndex = fmt.Errorf("its index must be from 1 to %d", MaxIndex)
	errEnded = errors.New("it is dead: a later generation has its index")
)

// unitSlack is how far a rotation's squared length may be from 1 and still be
// stored as it is. It is about what rounding to float32 does.
const unitSlack = 4e-7

// Push adds a waypoint. Waypoints may come in any order: a second one for a
// tick replaces the first, and one older than the start of the current segment
// is dropped and counted, which is no error. An error names the entity and the
// field, and leaves the store as it was.
func (s *Store) Push(id ID, w *Waypoint) error {
	// Most waypoints are valid, have nothing but a pose, and are awaited by a cohort.
	bits := func(v *mgl64.Vec3) uint64 {
		return math.Float64bits(v[0]) | math.Float64bits(v[1]) | math.Float64bits(v[2])
	}
	if uint64(w.Marks&^Absolute)|bits(&w.Scale)|bits(&w.Velocity)|bits(&w.AngularVelocity) != 0 {
		return s.push(id, w)
	}
	tick, p, q := w.Tick, vecOf(&w.Position), quatOf(&w.Rotation)
	if off := q.dot(q) - 1; !(tick*tick+p.squared() <= MaxMagnitude*MaxMagnitude && off*off <= unitSlack*unitSlack) {
		return s.push(id, w)
	}
	inWorld := w.Container.Index|w.Container.Generation == 0
	if inWorld && w.Marks == 0 {
		p = p.sub(s.origin)
	}
	if at := s.cohorts.seatOf(id); at.isMember() {
		in, lane := &s.cohorts.intakes[at.cohort()], at.lane()
		if in.awaits(lane, tick) && (inWorld && in.berths == nil || in.isIn(w.Container, lane) && len(s.cleared) == 0) {
			in.fill(lane, p, q)
			return nil
		}
	} else if inWorld && s.appendPlain(id, tick, p, q) {
		return nil
	}
	return s.push(id, w)
}

// appendPlain adds a valid pose in the world to the log, if it follows its entity's newest. It reports whether it did.
func (s *Store) appendPlain(id ID, tick float64, p vec, q quat) bool {
	t := s.withWaypoints(id)
	if t == nil || t.ahead >= MaxWaypoints || tick <= t.newestTick {
		return false
	}
	r := s.newRecord(t, tick)
	rec := s.log.at(r)
	rec.set(tick, p, q, 0)
	rec.prev, s.log.at(t.newest).next = t.newest, r
	t.follow(r, tick)
	if s.rules.learnsStrides() {
		s.learn(id.Index, t)
	}
	return true
}

func (s *Store) push(id ID, w *Waypoint) error {
	p, q := vecOf(&w.Position), quatOf(&w.Rotation)
	scale, linear, angular := vecOf(&w.Scale), vecOf(&w.Velocity), vecOf(&w.AngularVelocity)
	// One test covers the usual case: if this sum is in range, every part is.
	size := w.Tick*w.Tick + p.squared() + scale.squared() + linear.squared() + angular.squared()
	if !(size <= MaxMagnitude*MaxMagnitude && math.Abs(q.dot(q)-1) <= unitSlack) {
		if err := w.Validate(); err != nil {
			return s.refuse(id, err)
		}
		q, _ = unitRotation(q)
	}
	t := s.find(id)
	if t == nil || w.Container != (ID{}) {
		var err error
		t, err = s.admit(id, w)
		if err != nil {
			return s.refuse(id, err)
		}
	}

	marks := w.Marks & storedMarks
	if scale != (vec{}) {
		marks |= HasScale
	}
	if linear != (vec{}) {
		marks |= HasVelocity
	}
	if angular != (vec{}) {
		marks |= HasAngularVelocity
	}
	if w.Container == (ID{}) && w.Marks&Absolute == 0 {
		p = p.sub(s.origin)
	}
	if t.mode == modeCohort && marks == 0 && s.pushMember(id.Index, w.Container, w.Tick, p, q) {
		return nil
	}
	s.leaveCohort(t)

	if marks&HasAngularVelocity != 0 && s.mayWind(t, w.Tick, angular) {
		marks |= spinning
	}

	tick := w.Tick
	if marks&Rest != 0 && tick < t.newestTick && s.isStranded(t) && (w.Container == (ID{}) || s.Has(w.Container)) {
		// A despawn that came late has left it at a later tick, and nothing follows a rest.
		tick, marks = t.newestTick, marks|detached
	}
	follows := t.head != 0 && tick > t.newestTick
	r := s.slotFor(id, t, tick)
	if r == 0 {
		s.stats.Late++
		return nil
	}
	s.log.at(r).set(tick, p, q, spaceOf(w.Container, marks))
	if marks&motionMarks != 0 {
		s.log.setMotion(r, linear, angular)
	}
	if marks&HasScale != 0 {
		s.log.setScale(r, scale)
		if !t.is(scaled) {
			t.flags |= scaled
			*s.scales.ensure(id.Index) = vec{1, 1, 1}
		}
	}
	if follows && s.rules.learns && (s.config.Extrapolation == Estimated || marks&HasVelocity != 0) {
		s.learn(id.Index, t)
	}
	if marks&Teleport != 0 && r == t.from {
		t.forgetShown()
	}
	if t.ahead > MaxWaypoints {
		s.overflow(id.Index, t)
	}
	return nil
}

func (s *Store) refuse(id ID, err error) error {
	s.stats.Invalid++
	return fmt.Errorf("entity %v: %w", id, err)
}

func (s *Store) checkID(id ID) error {
	switch {
	case !id.valid():
		return errIndex
	case s.ended(id):
		return errEnded
	}
	return nil
}

// admit checks the entity and the container that a waypoint names, and returns
// the entity's track.
func (s *Store) admit(id ID, w *Waypoint) (*track, error) {
	if err := s.checkID(id); err != nil {
		return nil, err
	}
	c := w.Container
	if c == (ID{}) {
		return s.claim(id), nil
	}
	if t := s.find(c); t == nil || !t.is(carries) || c.Index == id.Index {
		err := s.checkID(c)
		if c.Index == id.Index && c != id {
			err = errors.New("it has the entity's own index")
		}
		if err != nil {
			return nil, fmt.Errorf("container %v: %w", c, err)
		}
		s.carry(c)
	}
	t := s.claim(id)
	t.flags |= rides
	return t, nil
}

// slotFor returns the linked record that a waypoint for the tick is to be
// written to, or 0 if it is late.
func (s *Store) slotFor(id ID, t *track, tick float64) ref {
	if t.head == 0 {
		return s.begin(id, t, tick)
	}
	p := t.newest
	if tick > t.newestTick {
		// Nothing is read from the previous record, so a cache miss on it does not
		// stall the push.
		r := s.newRecord(t, tick)
		s.log.at(r).prev, s.log.at(p).next = p, r
		t.follow(r, tick)
		return r
	}
	for p != t.from && s.log.at(p).tick > tick {
		p = s.log.at(p).prev
	}
	switch at := s.log.at(p).tick; {
	case at == tick:
		if p == t.from || p == t.to {
			t.invalidate()
		}
		return p
	case at > tick && t.is(started):
		return 0
	case at > tick:
		return s.prepend(t, tick)
	}
	r := s.newRecord(t, tick)
	s.linkAfter(t, p, r)
	return r
}

func (s *Store) newRecord(t *track, tick float64) ref {
	to := &s.pool.workers[0].appender
	if t.is(carries) {
		to = &s.historyAppender
	}
	r := s.log.take(to)
	rec := s.log.at(r)
	rec.tick = tick
	rec.next = 0
	return r
}

// begin gives an entity its first record.
func (s *Store) begin(id ID, t *track, tick float64) ref {
	delete(s.cleared, id)
	s.forgetHabit(id.Index)
	r := s.newRecord(t, tick)
	t.head = r
	t.from = r
	t.newest = r
	t.newestTick = tick
	t.invalidate()
	return r
}

// prepend puts a record before the first, of which nothing is consumed yet.
func (s *Store) prepend(t *track, tick float64) ref {
	r := s.newRecord(t, tick)
	s.log.at(r).next, s.log.at(t.from).prev = t.from, r
	t.head, t.from, t.to = r, r, t.from
	t.ahead++
	t.forgetShown()
	return r
}

// overflow drops an entity's oldest waypoint, so that a world that has not been
// stepped for long resumes with the newest ones.
func (s *Store) overflow(index uint32, t *track) {
	s.stepOn(index, t)
	s.keepBehind(index, t, 0)
	t.flags |= started
	t.forgetShown()
	s.stats.Overflowed++
}
