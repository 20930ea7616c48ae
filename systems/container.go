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
		pose = upright(w.Transform(e).Pose())
	}
	seat := components.Container{Entity: container}
	if !container.IsZero() {
		outer, err := s.worldPose(container, e, 0)
		if err != nil {
			return fmt.Errorf("entity %v: container %v: %w", ID(e), ID(container), err)
		}
		seat.Local = outer.Local(pose)
	}
	if w.Container(e) == nil {
		w.Add(e, w.ContainerID)
	}
	*w.Container(e) = seat
	t := w.Transform(e)
	t.Position, t.Rotation = pose.Position, pose.Rotation
	return nil
}

// upright gives a pose that the game wrote a rotation of unit length.
func upright(p interp.Pose) interp.Pose {
	if n := p.Rotation.Dot(p.Rotation); n == 0 {
		p.Rotation = mgl64.QuatIdent()
	} else if n < 1-1e-12 || n > 1+1e-12 {
		p.Rotation = p.Rotation.Scale(1 / p.Rotation.Len())
	}
	return p
}

// seatOf returns where the game has put one of its own entities, or nil if that
// is the world or a container that has gone.
func (s *InterpolationSystem) seatOf(e ecs.Entity) *components.Container {
	if seat := s.world.Container(e); seat != nil && !seat.Entity.IsZero() && s.living(seat.Entity) {
		return seat
	}
	return nil
}

// worldPose returns a living entity's pose from what the game last wrote, so it
// does not depend on which transforms have been derived yet. The passenger that
// it is wanted for is inside depth containers besides.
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
		if pose, e = own, container; err != nil || e.IsZero() {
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
		if seat := s.seatOf(e); seat != nil {
			return upright(seat.Local), seat.Entity, nil
		}
	case state.State == interp.Paused:
		sample := s.store.Sample(ID(e), s.renderTick)
		if sample.State == interp.Hidden {
			return interp.Pose{}, ecs.Entity{}, errNoPose
		}
		transform = &sample.Transform
	}
	return upright(transform.Pose()), ecs.Entity{}, nil
}

// noteContainers tells the store where the game has put the containers that it
// moves itself, and which containers have been removed.
func (s *InterpolationSystem) noteContainers(tick float64) {
	for id := range s.store.Containers() {
		s.noteContainer(id, tick)
	}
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

// placeRiders derives the Transform of each of the game's own passengers. One
// whose container has gone stays where it was, in the world.
func (s *InterpolationSystem) placeRiders() {
	w := &s.world
	// Neighbours mostly share a container.
	var container ecs.Entity
	var outer interp.Pose
	var err error
	var misplaced map[ecs.Entity]bool
	for table := range w.walker.Tables(w.Arche, w.riders) {
		transforms := access.Column[components.Transform](table, w.TransformID)
		seats := access.Column[components.Container](table, w.ContainerID)
		for i := range seats {
			seat := &seats[i]
			if seat.Entity.IsZero() {
				continue
			}
			if seat.Entity != container {
				if !s.living(seat.Entity) {
					*seat = components.Container{}
					continue
				}
				container = seat.Entity
				outer, err = s.worldPose(container, ecs.Entity{}, 0)
			}
			switch e := table.Entities[i]; {
			case err == nil:
				pose := outer.Place(upright(seat.Local))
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
