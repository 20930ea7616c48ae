package send

import (
	"encoding/binary"
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// The byte before a value in a record.
const (
	nullTag = iota
	falseTag
	trueTag
	float32Tag
	float64Tag
	vectorTag
	textTag
)

// appendValue takes a value that [wire.Narrow] has narrowed.
func appendValue(record []byte, value interp.Value) []byte {
	appendFloat32 := func(record []byte, n float64) []byte {
		return binary.LittleEndian.AppendUint32(record, math.Float32bits(float32(n)))
	}
	switch n := value.Number(); {
	case value.Type() == interp.NullType:
		return append(record, nullTag)
	case value.Bool():
		return append(record, trueTag)
	case value.Type() == interp.BoolType:
		return append(record, falseTag)
	case value.Type() == interp.TextType:
		return append(binary.AppendUvarint(append(record, textTag), uint64(len(value.Text()))), value.Text()...)
	case value.Type() == interp.VectorType:
		record = append(record, vectorTag)
		for _, part := range value.Vector() {
			record = appendFloat32(record, part)
		}
		return record
	case float64(float32(n)) == n:
		return appendFloat32(append(record, float32Tag), n)
	default:
		return binary.LittleEndian.AppendUint64(append(record, float64Tag), math.Float64bits(n))
	}
}

func readValue(record []byte) interp.Value {
	tag, body := record[0], varints(record[1:])
	float32At := func(offset int) float64 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(body[offset:])))
	}
	switch tag {
	case falseTag, trueTag:
		return interp.BoolValue(tag == trueTag)
	case float32Tag:
		return interp.NumberValue(float32At(0))
	case float64Tag:
		return interp.NumberValue(math.Float64frombits(binary.LittleEndian.Uint64(body)))
	case vectorTag:
		return interp.VectorValue(mgl64.Vec3{float32At(0), float32At(4), float32At(8)})
	case textTag:
		length := body.unsigned()
		return interp.TextValue(string(body[:length]))
	}
	return interp.Value{}
}
