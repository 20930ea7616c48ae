package send

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// Entry is one of an entity's points in the [Log].
type Entry struct {
	wire.Point
	// Carrier is the entity that has the id in Point.Container.
	Carrier Index
	sentIn  timeline.Send
	// earlier is the record that leads to the entity's point before this one.
	earlier address
}

// At returns the point's tick.
func (e *Entry) At() timeline.Tick { return timeline.Tick(e.Tick()) }

// MoveTo moves the point in time.
func (e *Entry) MoveTo(tick timeline.Tick) { e.SetTick(float64(tick)) }

// Has reports whether the point has any of the marks.
func (e *Entry) Has(marks interp.Marks) bool { return e.Marks&marks != 0 }

// A record holds what turns a point into the one before it. There are two kinds,
// told apart by the low bit of the first byte.
//
// A steady record is for a point one send and one interval earlier, with the same
// marks, container and scale. It is a 64-bit word of the earlier point's own
// record (from bit 8) and form (from bit 2), and then six 16-bit differences of the
// parts. If bit 1 is set, six more follow for the speeds.
//
// A general record is the byte 1, a varint with a bit for each field that
// differs, and a varint for each of those differences.
const (
	steadySize = 8 + 6*2
	speedsSize = 6 * 2
	generalTag = 1
	speedsFlag = 2
	formShift  = 2
)

const entryFields = 22

// fields lists the likeliest to differ first, which keeps the mask short.
func (e *Entry) fields() [entryFields]int64 {
	scale := func(axis int) int64 { return int64(math.Float32bits(e.Scale[axis])) }
	return [entryFields]int64{
		int64(e.earlier), int64(e.sentIn), e.Subticks,
		e.Parts[0], e.Parts[1], e.Parts[2], e.Parts[3], e.Parts[4], e.Parts[5],
		int64(e.Form), int64(e.Marks),
		int64(e.Speeds[0][0]), int64(e.Speeds[0][1]), int64(e.Speeds[0][2]),
		int64(e.Speeds[1][0]), int64(e.Speeds[1][1]), int64(e.Speeds[1][2]),
		scale(0), scale(1), scale(2), int64(e.Container), int64(e.Carrier),
	}
}

func (e *Entry) setFields(f *[entryFields]int64) {
	e.earlier, e.sentIn, e.Subticks = address(f[0]), timeline.Send(f[1]), f[2]
	e.Parts = [6]int64(f[3:9])
	e.Form, e.Marks = uint8(f[9]), interp.Marks(f[10])
	for axis := range 3 {
		e.Speeds[0][axis] = int32(f[11+axis])
		e.Speeds[1][axis] = int32(f[14+axis])
		e.Scale[axis] = math.Float32frombits(uint32(f[17+axis]))
	}
	e.Container, e.Carrier = uint64(f[20]), Index(f[21])
}

// appendGeneral appends the record that leads from a point to the one before.
// The record's own address is not known yet, so the point counts as having none.
func appendGeneral(record []byte, point, before *Entry) []byte {
	differences, from := before.fields(), point.fields()
	var mask uint64
	for i := range differences {
		if i > 0 {
			differences[i] -= from[i]
		}
		if differences[i] != 0 {
			mask |= 1 << i
		}
	}
	record = binary.AppendUvarint(append(record, generalTag), mask)
	for ; mask != 0; mask &= mask - 1 {
		record = binary.AppendVarint(record, differences[bits.TrailingZeros64(mask)])
	}
	return record
}

// undo makes the point the one before it. interval is the ticks between two
// sends, in the wire's units.
func (e *Entry) undo(record []byte, interval int64) {
	if record[0] != generalTag {
		word := binary.LittleEndian.Uint64(record)
		e.earlier, e.Form = address(word>>8), uint8(word)>>formShift
		e.sentIn--
		e.Subticks -= interval
		for i, part := range (change{binary.LittleEndian.Uint64(record[8:]), binary.LittleEndian.Uint32(record[16:])}).parts() {
			e.Parts[i] -= int64(part)
		}
		for n := 0; word&speedsFlag != 0 && n < 6; n++ {
			e.Speeds[n/3][n%3] -= int32(int16(binary.LittleEndian.Uint16(record[steadySize+2*n:])))
		}
		return
	}
	e.earlier = 0
	fields := e.fields()
	numbers := varints(record[1:])
	for mask := numbers.unsigned(); mask != 0; mask &= mask - 1 {
		fields[bits.TrailingZeros64(mask)] += numbers.signed()
	}
	e.setFields(&fields)
}

// change is the six differences of a steady record: by how much the parts of a
// point exceed those of the one before.
type change struct {
	low  uint64
	high uint32
}

func (c change) parts() [6]int16 {
	return [6]int16{int16(c.low), int16(c.low >> 16), int16(c.low >> 32), int16(c.low >> 48), int16(c.high), int16(c.high >> 16)}
}

// varints reads the numbers of a record. This process wrote them, so they are whole.
type varints []byte

func (v *varints) unsigned() uint64 {
	n, size := binary.Uvarint(*v)
	*v = (*v)[size:]
	return n
}

func (v *varints) signed() int64 {
	n, size := binary.Varint(*v)
	*v = (*v)[size:]
	return n
}
