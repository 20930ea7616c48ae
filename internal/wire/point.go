package wire

import (
	"cmp"
	"fmt"
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

const (
	// TickStep is the smallest difference between two ticks on the binary wire.
	TickStep = 1.0 / 256
	// MaxTick bounds a tick on the binary wire, either side of zero.
	MaxTick = 1 << 40
	// maxPart bounds a position, in steps of the precision.
	maxPart = 1 << 46
	// spinStep is the precision of an angular velocity, in radians per second.
	spinStep = 1.0 / 1024
	// fineForm is added to a form whose rotation has fineBits more bits. The
	// rest of a form says which of x, y, z and w is left out.
	fineForm, fineBits = 4, 8
)

// Precision says how finely the binary wire holds a pose.
type Precision struct {
	step     float64
	perUnit  float64
	bits     int
	rotation [2]float64 // steps in 1, for a plain form and a fine one
}

// NewPrecision takes the step of a position and the bits in each of the three
// smallest parts of a rotation. Zeros give 0.001 and 11.
func NewPrecision(step float64, rotationBits int) (Precision, error) {
	p := Precision{step: cmp.Or(step, 0.001), bits: cmp.Or(rotationBits, 11)}
	if !(p.step >= 1e-9 && p.step <= 1000) {
		return p, fmt.Errorf("precision is %v: it must be from 1e-9 to 1000", step)
	}
	if p.bits < 6 || p.bits > 24 {
		return p, fmt.Errorf("rotation bits is %d: it must be from 6 to 24", rotationBits)
	}
	p.perUnit = 1 / p.step
	for i, bits := range [2]int{p.bits, p.bits + fineBits} {
		p.rotation[i] = float64(int64(1)<<(bits-1)-1) * math.Sqrt2
	}
	return p, nil
}

// Point is a waypoint in the whole numbers of the binary wire.
type Point struct {
	// Parts are the position, and then the three smallest parts of the rotation.
	Parts [6]int64
	// Subticks is the tick, in units of TickStep.
	Subticks  int64
	Container uint64
	Scale     [3]float32
	// Speeds are the velocity and the angular velocity.
	Speeds [2][3]int32
	// Form says which part of the rotation is left out, and how fine the rest are.
	Form  uint8
	Marks interp.Marks
}

// RoundTick returns the nearest tick that the binary wire holds.
func RoundTick(tick float64) float64 { return float64(Subticks(tick)) * TickStep }

// Subticks returns a tick as the nearest whole number of [TickStep].
func Subticks(tick float64) int64 { return int64(math.Floor(tick/TickStep + 0.5)) }

// Tick returns the point's tick.
func (p *Point) Tick() float64 { return float64(p.Subticks) * TickStep }

// SetTick moves the point in time.
func (p *Point) SetTick(tick float64) { p.Subticks = Subticks(tick) }

// SamePose reports whether the two points draw the same.
func (p *Point) SamePose(q *Point) bool {
	return p.Parts == q.Parts && p.Form == q.Form && p.Container == q.Container && p.Scale == q.Scale
}

// Spin returns the size of the point's angular velocity, in radians per second.
func (p *Point) Spin() float64 {
	s := &p.Speeds[1]
	return mgl64.Vec3{float64(s[0]), float64(s[1]), float64(s[2])}.Len() * spinStep
}

// Stop marks the point as rest. Any velocity that it reports becomes zero.
func (p *Point) Stop() {
	p.Marks = p.Marks&^interp.WorldVelocity | interp.Rest
	p.Speeds = [2][3]int32{}
}

// KeepScale gives a point that reports no scale that of the one before, so
// that a keyframe need not reach back to where it was reported.
func (p *Point) KeepScale(before *Point) {
	if p.Marks&interp.HasScale == 0 {
		p.Scale = before.Scale
		p.Marks |= before.Marks & interp.HasScale
	}
}

// Quantise rounds a waypoint whose position is absolute. A fine point has more
// bits of rotation, which a container needs: its passengers stand on a lever.
func (c *Precision) Quantise(w *interp.Waypoint, container uint64, fine bool) (Point, error) {
	p := Point{Container: container, Marks: w.Marks &^ interp.Absolute}
	if err := w.Validate(); err != nil {
		return p, err
	}
	if math.Abs(w.Tick) > MaxTick {
		return p, fmt.Errorf("tick is %v: it must be within ±2^40", w.Tick)
	}
	p.SetTick(w.Tick)
	for i, x := range w.Position {
		steps := roundProduct(x, c.perUnit)
		if math.Abs(steps) >= maxPart {
			return p, fmt.Errorf("position is %v: at a precision of %v each part must be within ±%.3g",
				[3]float64(w.Position), c.step, maxPart*c.step)
		}
		p.Parts[i] = int64(steps)
	}
	if fine {
		p.Form = fineForm
	}
	rotation, leftOut, _ := smallestThree(&w.Rotation, c.rotation[p.Form/fineForm]) // Validate has checked it
	p.Parts[3], p.Parts[4], p.Parts[5] = int64(rotation[0]), int64(rotation[1]), int64(rotation[2])
	p.Form += leftOut
	if w.Scale != (mgl64.Vec3{}) {
		p.Marks |= interp.HasScale
		p.Scale = [3]float32{float32(w.Scale[0]), float32(w.Scale[1]), float32(w.Scale[2])}
	}
	p.Marks |= c.QuantiseSpeeds(&w.Velocity, &w.AngularVelocity, &p.Speeds)
	if p.Marks&interp.HasVelocity == 0 {
		p.Marks &^= interp.WorldVelocity
	}
	return p, nil
}

// roundProduct rounds x × factor to a whole number. The conversion forbids fused
// arithmetic, so that every processor and the vector kernel get the same one.
func roundProduct(x, factor float64) float64 { return math.Floor(float64(x*factor) + 0.5) }

// smallestThree rounds all but the largest part of a rotation, given how many
// steps make 1. It is false for a rotation that is not finite. The zero rotation
// counts as none.
func smallestThree(q *mgl64.Quat, stepsInOne float64) (parts [3]int32, leftOut uint8, ok bool) {
	a, b, c, largest := q.V[0], q.V[1], q.V[2], q.W
	leftOut = 3
	if math.Abs(q.V[0]) > math.Abs(largest) {
		a, b, c, largest, leftOut = q.V[1], q.V[2], q.W, q.V[0], 0
	}
	if math.Abs(q.V[1]) > math.Abs(largest) {
		a, b, c, largest, leftOut = q.V[0], q.V[2], q.W, q.V[1], 1
	}
	if math.Abs(q.V[2]) > math.Abs(largest) {
		a, b, c, largest, leftOut = q.V[0], q.V[1], q.W, q.V[2], 2
	}
	if largest == 0 {
		largest = 1
	}
	// Dividing by the largest part settles the sign, and keeps the squares of
	// a very long or very short rotation in range.
	a, b, c = a/largest, b/largest, c/largest
	squares := 1 + float64(a*a) + float64(b*b) + float64(c*c)
	steps := stepsInOne / math.Sqrt(squares)
	parts = [3]int32{int32(roundProduct(a, steps)), int32(roundProduct(b, steps)), int32(roundProduct(c, steps))}
	return parts, leftOut, !math.IsNaN(squares) && math.Abs(largest) <= math.MaxFloat64
}

// QuantiseSpeeds rounds a velocity and an angular velocity, and returns the marks of
// those that are not zero. A part that is too large, or is not a number, gets the
// largest size that there is.
func (c *Precision) QuantiseSpeeds(linear, angular *mgl64.Vec3, speeds *[2][3]int32) (marks interp.Marks) {
	*speeds = [2][3]int32{}
	if *linear != (mgl64.Vec3{}) {
		marks |= interp.HasVelocity
		quantiseSpeed(linear, c.perUnit, &speeds[0])
	}
	if *angular != (mgl64.Vec3{}) {
		marks |= interp.HasAngularVelocity
		quantiseSpeed(angular, 1/spinStep, &speeds[1])
	}
	return marks
}

// MaxSpeed bounds each part of a point's speeds.
const MaxSpeed = math.MaxInt32

func quantiseSpeed(v *mgl64.Vec3, stepsInOne float64, steps *[3]int32) {
	for i, x := range v {
		switch rounded := roundProduct(x, stepsInOne); {
		case math.Abs(rounded) < MaxSpeed:
			steps[i] = int32(rounded)
		case rounded < 0:
			steps[i] = -MaxSpeed
		default:
			steps[i] = MaxSpeed
		}
	}
}

// Restore fills in the pose of a waypoint message as a reader would.
func (c *Precision) Restore(p *Point, m *Message) {
	var pose interp.Pose
	c.restorePose(&p.Parts, p.Form, &pose)
	m.Tick, m.HasPose, m.Container = p.Tick(), true, p.Container
	m.Pose = interp.Waypoint{Position: pose.Position, Rotation: pose.Rotation, Marks: p.Marks}
	if p.Marks&(interp.HasScale|interp.HasVelocity|interp.HasAngularVelocity) == 0 {
		return
	}
	for i := range 3 {
		m.Pose.Scale[i] = float64(p.Scale[i])
	}
	m.Pose.Velocity, m.Pose.AngularVelocity = c.restoreSpeeds(&p.Speeds)
}

func (c *Precision) restoreSpeeds(speeds *[2][3]int32) (linear, angular [3]float64) {
	for i := range 3 {
		linear[i], angular[i] = float64(speeds[0][i])/c.perUnit, float64(speeds[1][i])*spinStep
	}
	return linear, angular
}

func (c *Precision) restorePose(parts *[6]int64, form uint8, pose *interp.Pose) {
	// Dividing by 1000 gives the number that 1.234 is read as, and so a short
	// JSON line. Multiplying by 0.001 does not.
	pose.Position[0] = float64(parts[0]) / c.perUnit
	pose.Position[1] = float64(parts[1]) / c.perUnit
	pose.Position[2] = float64(parts[2]) / c.perUnit
	steps := c.rotation[form/fineForm&1]
	a, b, d := float64(parts[3])/steps, float64(parts[4])/steps, float64(parts[5])/steps
	// The conversions forbid fused arithmetic, so every CPU gets the same bits.
	largest := 0.0
	if rest := 1 - float64(a*a) - float64(b*b) - float64(d*d); rest > 0 {
		largest = math.Sqrt(rest)
	}
	// A table, since a branch on the form is often guessed wrong.
	q, at := [4]float64{a, b, d, largest}, &formOrder[form%fineForm]
	to := &pose.Rotation
	to.V[0], to.V[1], to.V[2], to.W = q[at[0]&3], q[at[1]&3], q[at[2]&3], q[at[3]&3]
}

// formOrder says where x, y, z and w are among the three parts and the largest.
var formOrder = [fineForm][4]uint8{{3, 0, 1, 2}, {0, 3, 1, 2}, {0, 1, 3, 2}, {0, 1, 2, 3}}

// Position returns the point's position.
func (c *Precision) Position(p *Point) mgl64.Vec3 {
	return mgl64.Vec3{float64(p.Parts[0]), float64(p.Parts[1]), float64(p.Parts[2])}.Mul(c.step)
}

// Step returns the step to which positions are rounded.
func (c *Precision) Step() float64 { return c.step }
