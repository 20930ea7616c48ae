package replica

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/interp"
)

// Clients are mostly sent the pose that an entity has in the world. One that commands move
// jerks along as those come, so they are sent a smoother pose in its place.

// substitute is such a pose, or with displaces what to add to the world's while it is in that container.
type substitute struct {
	interp.Pose
	container send.Index
	displaces bool
}

// Sharer takes part in what the set's server makes by itself, for a mesh.
type Sharer interface {
	// Replicate takes the place of the server's own.
	Replicate(e ecs.Entity, kind string) (uint64, error)
	// Emitted follows an event that the server has queued.
	Emitted(e ecs.Entity, tick timeline.Tick, name string, data []byte)
}

// Substitute has clients sent a pose, which is absolute or in a container, in place of the entity's own.
func (s *Set) Substitute(i send.Index, container send.Index, pose interp.Pose) {
	s.substitute(i, substitute{pose, container, false})
}

// Displace has clients sent the entity's own pose, moved by as much as shown is from it now.
func (s *Set) Displace(i send.Index, shown interp.Pose) {
	own, container := s.OwnPose(i)
	if own.Rotation.Dot(shown.Rotation) < 0 {
		shown.Rotation = shown.Rotation.Scale(-1)
	}
	s.substitute(i, substitute{interp.Pose{Position: shown.Position.Sub(own.Position), Rotation: shown.Rotation.Sub(own.Rotation)}, container, true})
}

func (s *Set) substitute(i send.Index, with substitute) {
	*s.substitutes.Ensure(i) = with
	if s.flags[i]&substituted == 0 {
		s.flags[i] |= substituted
		s.attention.attend(i)
	}
}

// Reinstate has clients sent the entity's own pose again.
func (s *Set) Reinstate(i send.Index) {
	s.substitutes.Delete(i)
	s.flags[i] &^= substituted
}

// Forwarded reports whether an entity's points come from [Set.Forward].
func (s *Set) Forwarded(i send.Index) bool { return s.flags[i]&forwarded != 0 }

// OwnPose returns the pose that a living entity with a Transform has in the world: absolute, or in its container.
func (s *Set) OwnPose(i send.Index) (interp.Pose, send.Index) {
	var w interp.Waypoint
	container := s.readOwn(i, &w)
	return interp.Pose{Position: w.Position, Rotation: w.Rotation.Normalize()}, container
}

func (s *Set) readOwn(i send.Index, w *interp.Waypoint) send.Index {
	e := s.Entity(i)
	container := s.Directory.Find(s.world.Carrier(e))
	s.world.ReadPose(e, s.system.Origin(), container != send.None, s.sender.Log.Scaled(i), w)
	return container
}

// readPose fills in the pose that clients are to get of an entity that has a Transform, and returns its container.
func (s *Set) readPose(i send.Index, w *interp.Waypoint) send.Index {
	container := s.readOwn(i, w)
	if s.flags[i]&substituted == 0 {
		return container
	}
	switch with := s.substitutes.Find(i); {
	case !with.displaces && (with.container == send.None || s.sender.Entities.Alive(with.container)):
		w.Position, w.Rotation, container = with.Position, with.Rotation, with.container
	case with.displaces && with.container == container:
		w.Position, w.Rotation = w.Position.Add(with.Position), w.Rotation.Normalize().Add(with.Rotation)
	}
	w.Velocity, w.AngularVelocity = mgl64.Vec3{}, mgl64.Vec3{} // they are not those of this path
	return container
}

// Shown returns the pose that clients will draw a living entity at for this tick, and its container.
func (s *Set) Shown(i send.Index) (pose interp.Pose, container send.Index, ok bool) {
	switch {
	case !s.takesPose(i) && s.sender.Log.Has(i):
		pose, container = s.sender.PoseAt(i, s.Now())
		return pose, container, true
	case s.world.Transform(s.Entity(i)) == nil:
		return pose, send.None, false
	}
	var w interp.Waypoint
	container = s.readPose(i, &w)
	return interp.Pose{Position: w.Position, Rotation: w.Rotation.Normalize()}, container, true
}
