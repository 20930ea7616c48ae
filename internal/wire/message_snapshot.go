package wire

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// Snapshot is many waypoints in columns, which reach the store without being
// copied. A row means just what a waypoint [Message] with no kind and no data
// means. Every column after Poses is optional: empty, or as long as IDs.
type Snapshot struct {
	Tick float64
	// IDs are network ids.
	IDs []uint64
	// Poses have absolute positions, or local ones in a container.
	Poses []interp.Pose
	// Slots gives each entity a small number that stays the same from one snapshot to the next, by
	// which a receiver finds it faster. It changes no result.
	Slots []uint32
	// Ticks gives each row a tick of its own, as relayed waypoints have.
	Ticks []float64
	// Containers are network ids, with 0 for the world.
	Containers        []uint64
	Scales            []mgl64.Vec3
	Velocities        []mgl64.Vec3
	AngularVelocities []mgl64.Vec3
	Marks             []interp.Marks
	// Vars are applied after the rows, and need no row of their own.
	Vars []VarUpdate
}

// VarUpdate is one value of one entity's variable.
type VarUpdate struct {
	ID   uint64
	Tick float64
	Var
	// Marks may hold Rest and Teleport.
	Marks interp.Marks
	// Slot is the entity's, if the snapshot has Slots.
	Slot uint32
}

// Message fills m with the i'th of the messages that the snapshot stands for: its rows, then Vars.
func (s *Snapshot) Message(i int, m *Message) {
	m.Reset(TypeWaypoint)
	if i >= len(s.IDs) {
		u := &s.Vars[i-len(s.IDs)]
		m.ID = u.ID
		m.Tick = u.Tick
		m.Pose.Marks = u.Marks
		m.Vars = append(m.Vars, u.Var)
		return
	}
	m.ID = s.IDs[i]
	m.Tick = valueAt(s.Ticks, i, s.Tick)
	m.HasPose = true
	m.Container = valueAt(s.Containers, i, 0)
	m.Pose = interp.Waypoint{
		Position:        s.Poses[i].Position,
		Rotation:        s.Poses[i].Rotation,
		Scale:           valueAt(s.Scales, i, mgl64.Vec3{}),
		Velocity:        valueAt(s.Velocities, i, mgl64.Vec3{}),
		AngularVelocity: valueAt(s.AngularVelocities, i, mgl64.Vec3{}),
		Marks:           valueAt(s.Marks, i, 0),
	}
}

func valueAt[T any](column []T, i int, missing T) T {
	if len(column) == 0 {
		return missing
	}
	return column[i]
}
