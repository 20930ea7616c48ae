package predict

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/interp"
)

// Body is the part of a state that the library knows. It is in the container's space, or absolute.
type Body struct {
	Position                  mgl64.Vec3
	Rotation                  mgl64.Quat
	Velocity, AngularVelocity mgl64.Vec3
	Container                 uint64
}

// Where a body's parts are among a state's words.
const (
	rotationPart, velocityPart, spinPart = 3, 7, 10
	containerPart                        = 13
	// teleportsPart counts the pawn's teleports, so that nobody draws a way between the two ends of one.
	teleportsPart = 14
	// BodyParts is where the game's own words begin.
	BodyParts = 15
)

var bodyPartNames = [BodyParts]string{
	"Position[0]", "Position[1]", "Position[2]", "Rotation[0]", "Rotation[1]", "Rotation[2]", "Rotation[3]",
	"Velocity[0]", "Velocity[1]", "Velocity[2]", "AngularVelocity[0]", "AngularVelocity[1]", "AngularVelocity[2]",
	"Container", "Teleports",
}

func gridOf(part int) float64 {
	switch {
	case part >= containerPart:
		return 1
	case part >= rotationPart && part < velocityPart:
		return schema.RotationGrid
	}
	return schema.FloatGrid
}

func vectorAt(words []int64, grid float64) mgl64.Vec3 {
	return mgl64.Vec3{float64(words[0]) * grid, float64(words[1]) * grid, float64(words[2]) * grid}
}

// Read fills in the body of a state.
func (b *Body) Read(state []int64) {
	b.Position = vectorAt(state, schema.FloatGrid)
	b.Rotation = mgl64.Quat{V: vectorAt(state[rotationPart:], schema.RotationGrid), W: float64(state[rotationPart+3]) * schema.RotationGrid}
	b.Velocity, b.AngularVelocity = vectorAt(state[velocityPart:], schema.FloatGrid), vectorAt(state[spinPart:], schema.FloatGrid)
	b.Container = uint64(state[containerPart])
}

// Write rounds the body into a state. If a part is not finite or is out of range, it changes
// nothing and returns that part. Otherwise it returns -1.
func (b *Body) Write(state []int64) (bad int) {
	q := b.Rotation
	// A rotation that has been rounded once must round to the same words again.
	if size := q.Dot(q); size == 0 {
		q.W = 1
	} else if math.Abs(size-1) > 1e-6 {
		q = q.Scale(1 / math.Sqrt(size))
	}
	const perUnit, perTurn = 1 / schema.FloatGrid, 1 / schema.RotationGrid
	steps := [containerPart]float64{
		b.Position[0] * perUnit, b.Position[1] * perUnit, b.Position[2] * perUnit,
		q.V[0] * perTurn, q.V[1] * perTurn, q.V[2] * perTurn, q.W * perTurn,
		b.Velocity[0] * perUnit, b.Velocity[1] * perUnit, b.Velocity[2] * perUnit,
		b.AngularVelocity[0] * perUnit, b.AngularVelocity[1] * perUnit, b.AngularVelocity[2] * perUnit,
	}
	for part, step := range steps {
		if !(math.Abs(step) <= schema.MaxSteps) {
			return part
		}
	}
	for part, step := range steps {
		state[part] = int64(step + math.Copysign(0.5, step))
	}
	state[containerPart] = int64(b.Container)
	return -1
}

// Place returns the body's pose and container.
func (b *Body) Place() Place {
	return Place{interp.Pose{Position: b.Position, Rotation: b.Rotation}, b.Container}
}

// Place is a pose in the container with a network id, or with 0 an absolute one.
type Place struct {
	interp.Pose
	Container uint64
}

// Places says where each entity is in its own container.
type Places interface {
	PlaceOf(id uint64) (Place, bool)
}

// Into expresses a place in another container. It is false if any container on the way cannot be placed.
func (p Place) Into(container uint64, places Places) (Place, bool) {
	if p.Container == container {
		return p, true
	}
	p, ok := p.outermost(places)
	if container == 0 || !ok {
		return p, ok
	}
	hull, ok := places.PlaceOf(container)
	if ok {
		hull, ok = hull.outermost(places)
	}
	return Place{hull.Local(p.Pose), container}, ok
}

func (p Place) outermost(places Places) (Place, bool) {
	for depth := 0; p.Container != 0; depth++ {
		hull, ok := places.PlaceOf(p.Container)
		if !ok || depth == interp.MaxDepth {
			return p, false
		}
		p = Place{hull.Place(p.Pose), hull.Container}
	}
	return p, true
}

// Between returns the place that is a share of the way through a step, from one state to the next.
func Between(before, after []int64, share, stepSeconds float64) Place {
	var from, to Body
	from.Read(before)
	to.Read(after)
	place := to.Place()
	switch {
	case before[teleportsPart] != after[teleportsPart]:
	case from.Container != to.Container:
		place.Position = to.Position.Sub(to.Velocity.Mul((1 - share) * stepSeconds))
	default:
		start := flatten(from.Place().Pose)
		place.Pose = start.plus(start.towards(flatten(place.Pose)), share).pose()
	}
	return place
}

// Teleports returns a number that changes at each teleport of a state's pawn.
func Teleports(state []int64) int64 { return state[teleportsPart] }

// CountTeleport marks the way into a state as a jump.
func CountTeleport(state []int64) { state[teleportsPart] = (state[teleportsPart] + 1) % 256 }
