package interp

import (
	"errors"
	"fmt"
	"math"

	"github.com/go-gl/mathgl/mgl64"
)

// ID names an entity in a [Store]. Index should be small and dense, as an ECS
// issues them: the store keeps 32 bytes for every index up to the highest.
// Using an index again with a higher Generation starts a new entity and ends
// the old one. Indexes start at 1: the zero ID is the world.
type ID struct {
	Index, Generation uint32
}

func (id ID) valid() bool { return id.Index-1 < MaxIndex }

// String returns the index, and the generation after a dot unless it is zero.
func (id ID) String() string {
	if id.Generation == 0 {
		return fmt.Sprint(id.Index)
	}
	return fmt.Sprintf("%d.%d", id.Index, id.Generation)
}

// Marks is a set of remarks on a waypoint.
type Marks uint8

const (
	// Teleport holds the old pose until the waypoint's tick and then snaps.
	Teleport Marks = 1 << iota
	// Rest says that the entity has stopped in its container's space, so the
	// silence that follows is no fault of the link.
	Rest
	// HasScale reports the scale even if it is zero.
	HasScale
	// HasVelocity reports the velocity even if it is zero.
	HasVelocity
	// HasAngularVelocity reports the angular velocity even if it is zero.
	HasAngularVelocity
	// WorldVelocity says that a passenger's velocity is in the world's space.
	WorldVelocity
	// Absolute says that a position in the world is absolute, as on the wire,
	// and not relative to the current origin.
	Absolute
)

// Limits on what a store holds.
const (
	// MaxMagnitude bounds ticks and each part of a position, scale or
	// velocity, so that no arithmetic on them overflows.
	MaxMagnitude = 1e18
	// MaxIndex bounds [ID.Index].
	MaxIndex = 1<<24 - 1
	// MaxWaypoints bounds the waypoints that wait ahead of an entity's render
	// tick, and likewise each variable's values. Past it the oldest is dropped.
	MaxWaypoints = 1024
	// MaxDepth bounds how many containers an entity can be inside.
	MaxDepth = 16
)

// Waypoint is an entity's pose at a tick. Position, Rotation and both
// velocities are in the container's space, or the world's without one.
type Waypoint struct {
	Tick     float64
	Position mgl64.Vec3
	// Rotation is normalised, and may not be zero. [Axis.Yaw] makes one from a
	// heading, and mgl64.QuatIdent is no rotation.
	Rotation mgl64.Quat
	// Scale keeps its last value, at first 1, when it is left zero.
	Scale mgl64.Vec3
	// Velocity is per second. Left zero, it counts as not reported.
	Velocity mgl64.Vec3
	// AngularVelocity is the axis times radians per second. Left zero, it
	// counts as not reported.
	AngularVelocity mgl64.Vec3
	Container       ID
	Marks           Marks
}

// Validate returns an error that names the first field that a store would
// refuse.
func (w *Waypoint) Validate() error {
	if err := checkTick(w.Tick); err != nil {
		return err
	}
	switch {
	case !vecOf(&w.Position).bounded():
		return outOfRange("position", w.Position)
	case !vecOf(&w.Scale).bounded():
		return outOfRange("scale", w.Scale)
	case !vecOf(&w.Velocity).bounded():
		return outOfRange("velocity", w.Velocity)
	case !vecOf(&w.AngularVelocity).bounded():
		return outOfRange("angular velocity", w.AngularVelocity)
	case w.Container != ID{} && !w.Container.valid():
		return fmt.Errorf("container is %v: its index must be from 1 to %d", w.Container, MaxIndex)
	}
	_, err := unitRotation(quatOf(&w.Rotation))
	return err
}

func checkTick(tick float64) error {
	if math.Abs(tick) <= MaxMagnitude {
		return nil
	}
	return fmt.Errorf("tick is %v: it must be finite and within ±%g", tick, MaxMagnitude)
}

func outOfRange(field string, v mgl64.Vec3) error {
	return fmt.Errorf("%s is %v: each part must be finite and within ±%g", field, [3]float64(v), MaxMagnitude)
}

// unitRotation normalises a rotation of any finite length but zero.
func unitRotation(q quat) (quat, error) {
	if n := q.dot(q); n > 1e-100 && n < 1e100 {
		return q.normalised(), nil
	}
	largest := max(math.Abs(q.w), math.Abs(q.x), math.Abs(q.y), math.Abs(q.z))
	switch {
	case largest == 0:
		return q, errors.New("rotation has zero length: for no rotation use w = 1")
	case !(largest <= math.MaxFloat64):
		return q, fmt.Errorf("rotation is %v: each part must be finite", [4]float64{q.x, q.y, q.z, q.w})
	}
	return quat{q.w / largest, q.x / largest, q.y / largest, q.z / largest}.normalised(), nil
}
