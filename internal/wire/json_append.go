package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// Line builds a JSON object by appending one member at a time. Start from a
// buffer that ends in '{'. Every number is written so that it reads back as the
// same float64.
type Line []byte

// Key starts a member whose value the caller appends.
func (l Line) Key(key string) Line { return append(l.Next().quoted(key), ':') }

// Next appends a comma, unless an object or an array has just begun.
func (l Line) Next() Line {
	if c := l[len(l)-1]; c == '{' || c == '[' {
		return l
	}
	return append(l, ',')
}

// Number appends a member. A NaN or an infinity becomes null, which no reader
// takes for a number.
func (l Line) Number(key string, n float64) Line { return l.Key(key).number(n) }

// Integer appends a member.
func (l Line) Integer(key string, n uint64) Line { return strconv.AppendUint(l.Key(key), n, 10) }

// count appends a member unless it is zero.
func (l Line) count(key string, n uint64) Line {
	if n == 0 {
		return l
	}
	return l.Integer(key, n)
}

// Text appends a member.
func (l Line) Text(key, s string) Line { return l.Key(key).quoted(s) }

// Flag appends a member if it is true.
func (l Line) Flag(key string, on bool) Line {
	if !on {
		return l
	}
	return append(l.Key(key), "true"...)
}

// Vector appends a member.
func (l Line) Vector(key string, v mgl64.Vec3) Line { return l.Key(key).numbers(v[:]...) }

// Rotation appends a member as [x,y,z,w].
func (l Line) Rotation(key string, q mgl64.Quat) Line {
	return l.Key(key).numbers(q.V[0], q.V[1], q.V[2], q.W)
}

// Seconds appends a member.
func (l Line) Seconds(key string, d time.Duration) Line { return l.Number(key, float64(d)/1e9) }

// Value appends a variable as a member.
func (l Line) Value(name string, v interp.Value) Line {
	switch v.Type() {
	case interp.NumberType:
		return l.Number(name, v.Number())
	case interp.VectorType:
		return l.Vector(name, v.Vector())
	case interp.BoolType:
		return strconv.AppendBool(l.Key(name), v.Bool())
	case interp.TextType:
		return l.Text(name, v.Text())
	}
	return append(l.Key(name), "null"...)
}

// Data appends a payload, if there is one. A payload that is JSON, and would read
// back byte for byte, is written as it is. Any other is written in base64.
func (l Line) Data(data []byte) Line {
	// The reader's limit on nesting counts the line's own braces too.
	const deepest = 1000
	switch {
	case len(data) == 0:
		return l
	case json.Valid(data) && utf8.Valid(data) && !bytes.ContainsAny(data, "\r\n") &&
		len(bytes.TrimSpace(data)) == len(data) && bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) < deepest:
		return append(l.Key("data"), data...)
	}
	return append(base64.StdEncoding.AppendEncode(append(l.Key("data_base64"), '"'), data), '"')
}

func (l Line) number(n float64) Line {
	switch size := math.Abs(n); {
	case !(size <= math.MaxFloat64):
		return append(l, "null"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(l, n, 'e', -1, 64)
	}
	return strconv.AppendFloat(l, n, 'f', -1, 64)
}

func (l Line) numbers(list ...float64) Line {
	l = append(l, '[')
	for _, n := range list {
		l = l.Next().number(n)
	}
	return append(l, ']')
}

func (l Line) quoted(s string) Line {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			escaped, _ := json.Marshal(s) // a string always marshals
			return append(l, escaped...)
		}
	}
	return append(append(append(l, '"'), s...), '"')
}
