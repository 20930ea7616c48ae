package interp

import "fmt"

// Guess is a pose that is about to be drawn, and that the sender did not give. Both
// poses are in the container's space. In the world they are relative to the origin.
type Guess struct {
	ID, Container ID
	// Known is the entity's newest waypoint while it is starved, and otherwise its true
	// pose, from which a fading correction keeps it.
	Known Pose
	// Pose is what would be drawn.
	Pose Pose
}

// constraint is the game's say in guessed poses.
type constraint struct {
	apply func(Guess) Pose
	// moved holds the poses that it has changed, since a correction starts from what
	// was drawn.
	moved   table[movedPose]
	updates uint64
}

type movedPose struct {
	rigid
	update uint64
}

// Constrain lets the game keep guessed poses out of its walls. Each update draws what
// f returns for an entity that has run out of waypoints and is guessed, or whose
// correction is fading. Passengers follow a container that f has moved. A pose that is
// not finite is left out and reported in [Store.Faults]. Nil turns it off.
//
// f runs on the goroutine that calls [Store.Update], whatever [Config.Goroutines] is,
// and must not use the store. [Store.Sample] leaves it out, as it does corrections.
func (s *Store) Constrain(f func(Guess) Pose) {
	s.disband()
	s.constraint.apply = f
	for i := range s.tracks {
		s.tracks[i].invalidate()
	}
}

// constrains says whether the game has a say in what is drawn from segment g.
func (s *Store) constrains(t *track, g *segment) bool {
	return s.constraint.apply != nil && (g.starved && g.guess || t.is(fading))
}

// constrain returns the pose to draw in place of a guess.
func (s *Store) constrain(index uint32, t *track, g *segment, position vec, rotation quat) (vec, quat) {
	var origin vec
	if g.container == (ID{}) {
		origin = s.origin
	}
	known, facing := g.at(s.tick)
	if g.starved {
		newest := s.log.at(t.newest)
		known, facing = newest.position, newest.quat()
	}
	guess := Guess{ID{index, t.generation}, g.container, poseOf(known.add(origin), facing), poseOf(position.add(origin), rotation)}
	pose := s.constraint.apply(guess)
	if pose == guess.Pose {
		return position, rotation
	}
	w := Waypoint{Position: pose.Position, Rotation: pose.Rotation}
	if err := w.Validate(); err != nil {
		s.faults.note(guess.ID, fmt.Errorf("the pose that Constrain gave: %w", err))
		return position, rotation
	}
	position = vecOf(&pose.Position).sub(origin)
	rotation, _ = unitRotation(quatOf(&pose.Rotation))
	*s.constraint.moved.ensure(index) = movedPose{rigid{position, rotation}, s.constraint.updates}
	return position, rotation
}

// lastMoved returns the pose that the game gave an entity in the last update, or nil.
func (c *constraint) lastMoved(index uint32) *rigid {
	if m := c.moved.find(index); m != nil && m.update+1 == c.updates {
		return &m.rigid
	}
	return nil
}
