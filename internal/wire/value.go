package wire

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// The tag before each value on the binary wire, in three bits.
const (
	tagNull = iota
	tagFalse
	tagTrue
	tagInteger
	tagFloat32
	tagFloat64
	tagVector
	tagText
)

// Setting is a value for the variable at an index of [Config.Vars].
type Setting struct {
	Index int
	Value interp.Value
}

// Narrow returns the value that a reader will get. Whole numbers and the
// numbers of a step stay exact, and other numbers keep 24 bits.
func Narrow(kind interp.Kind, v interp.Value) interp.Value {
	switch v.Type() {
	case interp.NumberType:
		n := mgl64.Clamp(v.Number(), -interp.MaxMagnitude, interp.MaxMagnitude)
		if kind != interp.Step && !isInteger(n) {
			n = narrow(n)
		}
		return interp.NumberValue(n)
	case interp.VectorType:
		p := v.Vector()
		return interp.VectorValue(mgl64.Vec3{narrow(p[0]), narrow(p[1]), narrow(p[2])})
	case interp.TextType:
		return interp.TextValue(strings.ToValidUTF8(v.Text(), ""))
	}
	return v
}

func narrow(n float64) float64 { return float64(float32(n)) }
func isInteger(n float64) bool { return n == math.Trunc(n) && math.Abs(n) < 1<<52 }

func (w *bitWriter) value(v interp.Value) {
	switch n := v.Number(); {
	case v.Type() == interp.NullType:
		w.put(tagNull, 3)
	case v.Bool():
		w.put(tagTrue, 3)
	case v.Type() == interp.BoolType:
		w.put(tagFalse, 3)
	case v.Type() == interp.VectorType:
		w.put(tagVector, 3)
		for _, part := range v.Vector() {
			w.float32(part)
		}
	case v.Type() == interp.TextType:
		w.put(tagText, 3)
		putBytes(w, v.Text())
	case isInteger(n):
		w.put(tagInteger, 3)
		w.int(int64(n))
	case n == narrow(n):
		w.put(tagFloat32, 3)
		w.float32(n)
	default:
		w.put(tagFloat64, 3)
		w.float64(n)
	}
}

func (r *bitReader) value() interp.Value {
	switch tag := r.take(3); tag {
	case tagFalse, tagTrue:
		return interp.BoolValue(tag == tagTrue)
	case tagInteger:
		return interp.NumberValue(float64(r.int()))
	case tagFloat32:
		return interp.NumberValue(r.bounded(r.float32()))
	case tagFloat64:
		return interp.NumberValue(r.bounded(r.float64()))
	case tagVector:
		return interp.VectorValue(mgl64.Vec3{r.bounded(r.float32()), r.bounded(r.float32()), r.bounded(r.float32())})
	case tagText:
		return interp.TextValue(r.text("a text value", interp.MaxText))
	}
	return interp.Value{}
}

func (r *bitReader) bounded(n float64) float64 {
	if !(math.Abs(n) <= interp.MaxMagnitude) {
		r.fail(fmt.Errorf("a number is %v: it must be finite and %s", n, inRange))
	}
	return n
}

func (r *bitReader) text(what string, limit int) string {
	b := r.bytes(what, limit)
	if !utf8.Valid(b) {
		r.fail(errors.New(what + " is not UTF-8"))
	}
	return string(b)
}
