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
	parts     [6]int64 // the position, then the three smallest parts of the rotation
	tick      int64
	Container uint64
	scale     [3]float32
	speeds    [2][3]int32 // velocity and angular velocity
	form      uint8
	Marks     interp.Marks
}

// RoundTick returns the nearest tick that the binary wire holds.
func RoundTick(tick float64) float64 { return float64(wholeTick(tick)) * TickStep }

func wholeTick(tick float64) int64 { return int64(math.Floor(tick/TickStep + 0.5)) }

// Tick returns the point's tick.
func (p *Point) Tick() float64 { return float64(p.tick) * TickStep }

// SetTick moves the point in time.
func (p *Point) SetTick(tick float64) { p.tick = wholeTick(tick) }

// SamePose reports whether the two points draw the same.
func (p *Point) SamePose(q *Point) bool {
	return p.parts == q.parts && p.form == q.form && p.Container == q.Container && p.scale == q.scale
}

// Stop marks the point as rest. Any velocity that it reports becomes zero.
func (p *Point) Stop() {
	p.Marks = p.Marks&^interp.WorldVelocity | interp.Rest
	p.speeds = [2][3]int32{}
}

// KeepScale gives a point that reports no scale that of the one before, so
// that a keyframe need not reach back to where it was reported.
func (p *Point) KeepScale(before *Point) {
	if p.Marks&interp.HasScale == 0 {
		p.scale = before.scale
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
		steps := math.Floor(x*c.perUnit + 0.5)
		if math.Abs(steps) >= maxPart {
			return p, fmt.Errorf("position is %v: at a precision of %v each part must be within ±%.3g",
				[3]float64(w.Position), c.step, maxPart*c.step)
		}
		p.parts[i] = int64(steps)
	}
	if fine {
		p.form = fineForm
	}
	c.quantiseRotation(&p, w.Rotation)
	if w.Scale != (mgl64.Vec3{}) {
		p.Marks |= interp.HasScale
		p.scale = [3]float32{float32(w.Scale[0]), float32(w.Scale[1]), float32(w.Scale[2])}
	}
	if w.Velocity != (mgl64.Vec3{}) {
		p.Marks |= interp.HasVelocity
		p.speeds[0] = quantiseSpeed(w.Velocity.Mul(c.perUnit))
	}
	if w.AngularVelocity != (mgl64.Vec3{}) {
		p.Marks |= interp.HasAngularVelocity
		p.speeds[1] = quantiseSpeed(w.AngularVelocity.Mul(1 / spinStep))
	}
	if p.Marks&interp.HasVelocity == 0 {
		p.Marks &^= interp.WorldVelocity
	}
	return p, nil
}

func (c *Precision) quantiseRotation(p *Point, q mgl64.Quat) {
	parts := [4]float64{q.V[0], q.V[1], q.V[2], q.W}
	largest := 3
	for i := range 3 {
		if math.Abs(parts[i]) > math.Abs(parts[largest]) {
			largest = i
		}
	}
	// Dividing by the largest part settles the sign, and keeps the squares of
	// a very long or very short rotation in range.
	divisor, squares := parts[largest], 1.0
	copy(parts[largest:], parts[largest+1:])
	for i := range 3 {
		parts[i] /= divisor
		squares += parts[i] * parts[i]
	}
	steps := c.rotation[p.form/fineForm] / math.Sqrt(squares)
	for i := range 3 {
		p.parts[3+i] = int64(math.Floor(parts[i]*steps + 0.5))
	}
	p.form += uint8(largest)
}

func quantiseSpeed(v mgl64.Vec3) (steps [3]int32) {
	for i, x := range v {
		steps[i] = int32(mgl64.Clamp(math.Floor(x+0.5), -math.MaxInt32, math.MaxInt32))
	}
	return steps
}

// Restore fills in the pose of a waypoint message as a reader would.
func (c *Precision) Restore(p *Point, m *Message) {
	var pose interp.Pose
	c.restorePose(&p.parts, p.form, &pose)
	m.Tick, m.HasPose, m.Container = p.Tick(), true, p.Container
	m.Pose = interp.Waypoint{Position: pose.Position, Rotation: pose.Rotation, Marks: p.Marks}
	if p.Marks&(interp.HasScale|interp.HasVelocity|interp.HasAngularVelocity) == 0 {
		return
	}
	for i := range 3 {
		m.Pose.Scale[i] = float64(p.scale[i])
		m.Pose.Velocity[i] = float64(p.speeds[0][i]) / c.perUnit
		m.Pose.AngularVelocity[i] = float64(p.speeds[1][i]) * spinStep
	}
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
	return mgl64.Vec3{float64(p.parts[0]), float64(p.parts[1]), float64(p.parts[2])}.Mul(c.step)
}

// Step returns the step to which positions are rounded.
func (c *Precision) Step() float64 { return c.step }
