package interp

import (
	"fmt"
	"math"

	"github.com/go-gl/mathgl/mgl64"
)

// ID names an entity in a [Store]. Index should be small and dense, as an ECS
// issues them: the store keeps 32 bytes for every index up to the highest.
// Using an index again with another Generation starts a new entity. The zero
// ID is the world.
type ID struct {
	Index, Generation uint32
}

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

// Limits on what a waypoint may hold.
const (
	// MaxMagnitude bounds ticks and each part of a position, scale or
	// velocity, so that no arithmetic on them overflows.
	MaxMagnitude = 1e18
	// MaxIndex bounds [ID.Index].
	MaxIndex = 1<<24 - 1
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
	case !bounded(w.Position):
		return outOfRange("position", w.Position)
	case !bounded(w.Scale):
		return outOfRange("scale", w.Scale)
	case !bounded(w.Velocity):
		return outOfRange("velocity", w.Velocity)
	case !bounded(w.AngularVelocity):
		return outOfRange("angular velocity", w.AngularVelocity)
	case w.Container.Index > MaxIndex:
		return fmt.Errorf("container %v has an index above %d", w.Container, MaxIndex)
	}
	_, err := unitRotation(w.Rotation)
	return err
}

func checkTick(tick float64) error {
	if math.Abs(tick) <= MaxMagnitude {
		return nil
	}
	return fmt.Errorf("tick is %v: it must be finite and within ±%g", tick, MaxMagnitude)
}

// bounded is false for NaN too.
func bounded(v vec) bool {
	return math.Abs(v[0]) <= MaxMagnitude && math.Abs(v[1]) <= MaxMagnitude && math.Abs(v[2]) <= MaxMagnitude
}

func outOfRange(field string, v vec) error {
	return fmt.Errorf("%s is %v: each part must be finite and within ±%g", field, [3]float64(v), MaxMagnitude)
}

// unitRotation normalises a rotation of any finite length but zero.
func unitRotation(q quat) (quat, error) {
	if n := dot(q, q); n > 1e-100 && n < 1e100 {
		return normalised(q), nil
	}
	largest := max(math.Abs(q.W), math.Abs(q.V[0]), math.Abs(q.V[1]), math.Abs(q.V[2]))
	switch {
	case largest == 0:
		return q, fmt.Errorf("rotation has zero length: for no rotation use w = 1")
	case !(largest <= math.MaxFloat64):
		return q, fmt.Errorf("rotation is %v: each part must be finite", [4]float64{q.V[0], q.V[1], q.V[2], q.W})
	}
	return normalised(quat{W: q.W / largest, V: vec{q.V[0] / largest, q.V[1] / largest, q.V[2] / largest}}), nil
}

// Batch is many entities' waypoints for one tick, in columns. It is fastest
// when the IDs ascend. Every column after Poses is optional: nil, or as long
// as IDs.
type Batch struct {
	Tick              float64
	IDs               []ID
	Poses             []Pose
	Containers        []ID
	Scales            []mgl64.Vec3
	Velocities        []mgl64.Vec3
	AngularVelocities []mgl64.Vec3
	Marks             []Marks
	// Absolute gives every row the mark [Absolute].
	Absolute bool
}
