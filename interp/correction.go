package interp

import "math"

// correction is the gap between a guess and the truth that then arrived, in the
// container's space. It is added to the truth for display, and fades.
type correction struct {
	offset vec
	turn   quat
	// left falls from 1 as e^(−t/τ).
	left float64
	// quick says that it fades at quickPace.
	quick bool
}

// fadedOut is e^−7. A correction ends when left falls to it, after seven time
// constants. The weight is rescaled so that it reaches exactly zero then.
const fadedOut = 0.000911882

// fadeOn moves a correction on by one update, and reports whether any of it is left.
func (c *correction) fadeOn(fade, quickFade float64) bool {
	if c.quick {
		fade = quickFade
	}
	c.left *= fade
	return c.left > fadedOut
}

func (c *correction) apply(p vec, q quat) (vec, quat) {
	weight := (c.left - fadedOut) * (1 / (1 - fadedOut))
	turn := c.turn.times(weight)
	turn.w += 1 - weight
	return p.along(c.offset, weight), turn.normalised().mul(q)
}

// shown is what the last update drew for an entity, in its container's space.
type shown struct {
	rigid
	container ID
}

// Correcting says whether a wrong guess was still fading from the entity, or
// from a container that it rides in, at the last update.
func (s *Store) Correcting(id ID) bool {
	for range MaxDepth + 1 {
		if c, lane := s.cohortOf(id); c != nil {
			if c.fading.has(lane) {
				return true
			}
			id = c.container(lane)
			continue
		}
		t := s.withWaypoints(id)
		if t == nil {
			break
		}
		if t.is(fading) {
			return true
		}
		id = s.drawnIn(id.Index, t)
	}
	return false
}

// drawnIn returns the container that an entity was last drawn in. During a
// crossing that can differ from its record's: the entity is drawn in the new
// container even before settleCrossing has rewritten the record.
func (s *Store) drawnIn(index uint32, t *track) ID {
	if t.is(cached) {
		return s.segments.at(index).container
	}
	return s.log.at(t.from).container()
}

// guessed says whether the last update drew a guess.
func (s *Store) guessed(index uint32, t *track) bool {
	if t.is(cached) {
		return s.segments.at(index).guess && s.last < s.segments.at(index).until
	}
	return t.is(slept) && s.config.Extrapolation == Estimated
}

// lastShown works out what the last update drew, before anything is popped.
func (s *Store) lastShown(index uint32, t *track, was *shown) {
	var scratch segment
	g := &scratch
	switch {
	case t.is(cached) && s.last < s.segments.at(index).until:
		g = s.segments.at(index)
	case t.is(slept):
		g.hold(s.log.at(t.from), Resting, 0)
	default:
		p := s.newPlanner()
		p.plan(t, s.seek(t, s.last), s.last, g)
	}
	position, rotation := g.at(s.last)
	if t.is(fading) {
		position, rotation = s.corrections.at(index).apply(position, rotation)
	}
	if moved := s.constraint.lastMoved(index); moved != nil && t.is(cached) {
		position, rotation = moved.position, moved.rotation
	}
	was.position, was.rotation = position, rotation
	was.container = g.container
}

// correct starts to fade from what was shown to the truth, which is segment g
// at the same render tick.
func (s *Store) correct(index uint32, t *track, was *shown, g *segment, tick float64, quick bool) {
	t.flags &^= fading
	if s.rules.correction == 0 {
		return
	}
	position, rotation := was.position, was.rotation
	if was.container != g.container {
		var change rigid
		if !s.changeOfSpace(was.container, g.container, tick, &change) {
			return
		}
		position, rotation = change.place(position, rotation)
	}
	truth, facing := g.at(tick)
	offset, turn := position.sub(truth), rotation.mul(facing.inverse())
	if isRounding(offset, turn, truth) {
		return
	}
	c := s.corrections.ensure(index)
	c.offset = offset
	c.turn = turn.times(math.Copysign(1, turn.w))
	c.left = 1
	c.quick = quick
	t.flags |= fading
}

// isRounding says whether the gap to a true position is so small that the guess was right.
func isRounding(offset vec, turn quat, truth vec) bool {
	return offset.squared() <= 1e-18+1e-28*truth.squared() && turn.axis().squared() <= 1e-12
}

// carryCorrection keeps a fading offset the same in the world as the entity
// passes from one container to another.
func (s *Store) carryCorrection(index uint32, t *track, from, to ID) {
	var change rigid
	if !s.changeOfSpace(from, to, s.tick, &change) {
		t.flags &^= fading
		return
	}
	c := s.corrections.at(index)
	c.offset = change.rotation.rotate(c.offset)
	c.turn = change.rotation.mul(c.turn).mul(change.rotation.inverse())
}

// bridge starts a correction for a passenger that crosses from the container left
// into that of segment g. Without it the passenger would jump whenever a
// correction draws either container off its true pose.
func (s *Store) bridge(index uint32, t *track, left ID, g *segment) {
	if s.fade == 0 || !s.Correcting(left) && !s.Correcting(g.container) {
		return
	}
	var back rigid
	old, next := s.drawnAt(left), s.drawnAt(g.container)
	if old == nil || next == nil || !s.changeOfSpace(g.container, left, s.tick, &back) {
		return
	}
	was := shown{container: g.container}
	was.position, was.rotation = next.local(old.place(back.place(s.corrected(index, t, g))))
	s.correct(index, t, &was, g, s.tick, false)
	if t.is(fading) {
		s.corrections.at(index).left /= s.fade // this update is yet to fade it
	}
}

// drawnAt returns where this update draws a container or the world, or nil.
func (s *Store) drawnAt(container ID) *rigid {
	if container == (ID{}) {
		return &rigid{rotation: quat{w: 1}}
	}
	if f := s.frameOf(container); f != nil {
		return &f.world
	}
	return nil
}

// changeOfSpace finds the pose of one container inside another.
func (s *Store) changeOfSpace(from, to ID, tick float64, change *rigid) bool {
	var old, next chain
	if !s.locate(from, tick, &old) || !s.locate(to, tick, &next) {
		return false
	}
	change.position, change.rotation = next.local(old.position, old.rotation)
	return true
}

// display returns an entity's pose in its container at this update's tick, and
// moves its correction on. It is called once for an entity in each update.
func (s *Store) display(index uint32, t *track, g *segment) (vec, quat) {
	position, rotation := s.corrected(index, t, g)
	if s.constrains(t, g) {
		return s.constrain(index, t, g, position, rotation)
	}
	return position, rotation
}

// corrected is display before the game has had its say.
func (s *Store) corrected(index uint32, t *track, g *segment) (vec, quat) {
	position, rotation := g.at(s.tick)
	if !t.is(fading) {
		return position, rotation
	}
	if c := s.corrections.at(index); c.fadeOn(s.fade, s.quickFade) {
		return c.apply(position, rotation)
	}
	t.flags &^= fading
	if g.state == Resting {
		t.invalidate() // so that it can fall asleep
	}
	return position, rotation
}
