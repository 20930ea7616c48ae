package interp

import (
	"strconv"

	"github.com/go-gl/mathgl/mgl64"
)

// Kind says how a variable moves between two values.
type Kind uint8

const (
	// Number moves in a straight line.
	Number Kind = iota
	// Vector moves in a straight line in three dimensions.
	Vector
	// Angle is in radians and takes the short way round.
	Angle
	// Loop wraps at 1, as an animation cycle does, and takes the short way.
	Loop
	// Step holds each value until the tick of the next. It takes any value
	// but a vector.
	Step
)

// String returns the kind's name in lower case.
func (k Kind) String() string { return nameOf(uint8(k), "number", "vector", "angle", "loop", "step") }

// Latch says when a sender takes a variable's value.
type Latch uint8

const (
	// Simulation takes it with the pose, so it rests and teleports with it.
	Simulation Latch = iota
	// Animation takes it on ticks of its own.
	Animation
)

// ValueType says what a [Value] holds.
type ValueType uint8

// The things that a value can hold.
const (
	NullType ValueType = iota
	NumberType
	VectorType
	BoolType
	TextType
)

// String returns the type's name in lower case.
func (t ValueType) String() string {
	return nameOf(uint8(t), "null", "number", "vector", "bool", "text")
}

// Value is one value of a variable. Values compare with ==, and the zero Value
// is null. Reading it as another type than its own gives that type's zero.
type Value struct {
	parts mgl64.Vec3
	text  string
	typ   ValueType
}

// NumberValue returns a value for a [Number], [Angle], [Loop] or [Step].
func NumberValue(n float64) Value { return Value{parts: mgl64.Vec3{n}, typ: NumberType} }

// VectorValue returns a value for a [Vector].
func VectorValue(v mgl64.Vec3) Value { return Value{parts: v, typ: VectorType} }

// BoolValue returns a value for a [Step].
func BoolValue(b bool) Value {
	if b {
		return Value{parts: mgl64.Vec3{1}, typ: BoolType}
	}
	return Value{typ: BoolType}
}

// TextValue returns a value for a [Step].
func TextValue(s string) Value { return Value{text: s, typ: TextType} }

// Type returns what the value holds.
func (v Value) Type() ValueType { return v.typ }

// Number returns the number.
func (v Value) Number() float64 {
	if v.typ != NumberType {
		return 0
	}
	return v.parts[0]
}

// Vector returns the vector.
func (v Value) Vector() mgl64.Vec3 {
	if v.typ != VectorType {
		return mgl64.Vec3{}
	}
	return v.parts
}

// Bool returns the truth value.
func (v Value) Bool() bool { return v.typ == BoolType && v.parts[0] != 0 }

// Text returns the text.
func (v Value) Text() string { return v.text }

// String formats the value for people, with text quoted.
func (v Value) String() string {
	number := func(i int) string { return strconv.FormatFloat(v.parts[i], 'g', -1, 64) }
	switch v.typ {
	case NumberType:
		return number(0)
	case VectorType:
		return "[" + number(0) + " " + number(1) + " " + number(2) + "]"
	case BoolType:
		return strconv.FormatBool(v.Bool())
	case TextType:
		return strconv.Quote(v.text)
	}
	return "null"
}
