package systems

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/interp"
)

var errNoPose = errors.New("it has no pose: it needs a Transform, and waypoints if it is interpolated")

// Board puts one of the game's own entities into a container, or into the world
// if that is the zero entity, and keeps its world pose. From then on the game
// writes its Container.Local, and each update derives its Transform.
//
// Board adds a Container component if there is none, which arche does not allow
// inside a query.
func (s *InterpolationSystem) Board(e, container ecs.Entity) error {
	if err := s.check(e, ID(container)); err != nil {
		return err
	}
	w := &s.world
	if w.Interpolated(e) != nil {
		return fmt.Errorf("entity %v: it is interpolated: name the container in its waypoints", ID(e))
	}
	pose, err := s.worldPose(e, ecs.Entity{}, -1)
	if err != nil {
		if w.Transform(e) == nil {
			return fmt.Errorf("entity %v: %w", ID(e), err)
		}
		pose = withUnitRotation(w.Transform(e).Pose())
	}
	aboard := components.Container{Entity: container}
	if !container.IsZero() {
		outer, err := s.worldPose(container, e, 0)
		if err != nil {
			return fmt.Errorf("entity %v: container %v: %w", ID(e), ID(container), err)
		}
		aboard.Local = outer.Local(pose)
	}
	write := func(ecs.Entity) {
		*w.Container(e) = aboard
		t := w.Transform(e)
		t.Position, t.Rotation = pose.Position, pose.Rotation
	}
	if w.Container(e) == nil {
		w.AddFn(e, write, w.ContainerID)
	} else {
		write(e)
	}
	return nil
}

// withUnitRotation gives a pose that the game wrote a rotation of unit length.
func withUnitRotation(p interp.Pose) interp.Pose {
	if n := p.Rotation.Dot(p.Rotation); n == 0 {
		p.Rotation = mgl64.QuatIdent()
	} else if n < 1-1e-12 || n > 1+1e-12 {
		p.Rotation = p.Rotation.Scale(1 / p.Rotation.Len())
	}
	return p
}

// aboardOf returns the Container component of one of the game's own entities. It
// returns nil if the entity is in the world, or its container has gone.
func (s *InterpolationSystem) aboardOf(e ecs.Entity) *components.Container {
	if aboard := s.world.Container(e); aboard != nil && !aboard.Entity.IsZero() && s.living(aboard.Entity) {
		return aboard
	}
	return nil
}

// worldPose returns a living entity's pose from what the game last wrote, so the
// result does not depend on which transforms have been derived yet. passenger is
// the entity that is to be placed under that pose, if any, and depth is how many
// levels of nesting are already used.
func (s *InterpolationSystem) worldPose(e, passenger ecs.Entity, depth int) (interp.Pose, error) {
	var path [interp.MaxDepth + 1]ecs.Entity
	var pose interp.Pose
	for n := 0; ; n++ {
		switch {
		case e == passenger || slices.Contains(path[:n], e):
			return pose, interp.ErrCycle
		case depth+n == interp.MaxDepth:
			return pose, interp.ErrTooDeep
		}
		path[n] = e
		own, container, err := s.ownPose(e)
		if n > 0 {
			own = own.Place(pose)
		}
		pose = own
		e = container
		if err != nil || e.IsZero() {
			return pose, err
		}
	}
}

// ownPose returns a living entity's pose and the container that it is given in.
func (s *InterpolationSystem) ownPose(e ecs.Entity) (interp.Pose, ecs.Entity, error) {
	transform, state := s.world.Transform(e), s.world.Interpolated(e)
	switch {
	case transform == nil || state != nil && state.State == interp.Hidden:
		return interp.Pose{}, ecs.Entity{}, errNoPose
	case state == nil:
		if aboard := s.aboardOf(e); aboard != nil {
			return withUnitRotation(aboard.Local), aboard.Entity, nil
		}
	case state.State == interp.Paused:
		sample := s.store.Sample(ID(e), s.renderTick)
		if sample.State == interp.Hidden {
			return interp.Pose{}, ecs.Entity{}, errNoPose
		}
		transform = &sample.Transform
	}
	return withUnitRotation(transform.Pose()), ecs.Entity{}, nil
}

// noteContainers tells the store where the game has put the containers that it
// moves itself, and which containers have been removed.
func (s *InterpolationSystem) noteContainers(tick float64) {
	// Asking arche what each container is made of takes long, so a world with many of those and few
	// entities of its own, as a client's is, goes through its own instead.
	const few = 64
	w := &s.world
	byOwn := s.carriers > few && s.countOwn() <= few
	s.carriers = 0
	for id := range s.store.Containers() {
		s.carriers++
		if !byOwn || !w.Living(Entity(id)) {
			s.noteContainer(id, tick)
		}
	}
	if !byOwn {
		return
	}
	for table := range w.walker.Tables(w.Arche, w.own) {
		for _, e := range table.Entities {
			if s.store.Carries(ID(e)) {
				s.noteContainer(ID(e), tick)
			}
		}
	}
}

func (s *InterpolationSystem) countOwn() (count int) {
	for table := range s.world.walker.Tables(s.world.Arche, s.world.own) {
		count += len(table.Entities)
	}
	return count
}

func (s *InterpolationSystem) noteContainer(id interp.ID, tick float64) {
	e := Entity(id)
	switch {
	case !s.world.Living(e):
		s.store.Clear(id)
	case s.world.Interpolated(e) == nil && s.world.Transform(e) != nil:
		pose, container, _ := s.ownPose(e)
		w := interp.Waypoint{Tick: tick, Position: pose.Position, Rotation: pose.Rotation, Container: ID(container)}
		if err := s.store.Note(id, &w); err != nil {
			s.fault(e, err)
		}
	}
}

// placeOwnPassengers derives the Transform of each of the game's own passengers.
// A passenger whose container has gone stays where it was, in the world.
func (s *InterpolationSystem) placeOwnPassengers() {
	w := &s.world
	// Neighbouring rows mostly share a container, so the last one's pose is kept.
	var container ecs.Entity
	var outer interp.Pose
	var err error
	var misplaced map[ecs.Entity]bool
	for table := range w.walker.Tables(w.Arche, w.ownPassengers) {
		transforms := access.Column[components.Transform](table, w.TransformID)
		containers := access.Column[components.Container](table, w.ContainerID)
		for i := range containers {
			aboard := &containers[i]
			if aboard.Entity.IsZero() {
				continue
			}
			if aboard.Entity != container {
				if !s.living(aboard.Entity) {
					*aboard = components.Container{}
					continue
				}
				container = aboard.Entity
				outer, err = s.worldPose(container, ecs.Entity{}, 0)
			}
			switch e := table.Entities[i]; {
			case err == nil:
				pose := outer.Place(withUnitRotation(aboard.Local))
				transforms[i].Position, transforms[i].Rotation = pose.Position, pose.Rotation
			case !errors.Is(err, errNoPose):
				if !s.misplaced[e] {
					s.fault(e, fmt.Errorf("entity %v: %w", ID(e), err))
				}
				if misplaced == nil {
					misplaced = map[ecs.Entity]bool{}
				}
				misplaced[e] = true
			}
		}
	}
	s.misplaced = misplaced
}
