package wire

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/driftless/driftless/interp"
)

// Predictor is a writer's [Track] without its last waypoint, which a server has
// anyway. It is a sixth of the size, and holds all but very fast motion.
type Predictor struct {
	step   int32
	slopes [6]int16
	orders [6]uint8
}

// Predictor returns the track without its last waypoint. It is false, and the
// predictor is zero, if that does not fit.
func (t *Track) Predictor() (Predictor, bool) {
	p := Predictor{step: int32(max(t.step, 0)), orders: t.orders}
	fits := t.step <= math.MaxInt32
	for i, slope := range t.slopes {
		p.slopes[i] = int16(slope)
		fits = fits && int64(p.slopes[i]) == slope
	}
	if !fits {
		return Predictor{}, false
	}
	return p, true
}

// Track is the inverse of [Track.Predictor], given the track's last waypoint.
func (p *Predictor) Track(last *Point) Track {
	t := Track{
		parts: last.Parts, tick: last.Subticks, step: int64(p.step), container: last.Container, orders: p.orders, form: last.Form,
		started: true, resting: last.Marks&interp.Rest != 0, scale: last.Scale, scaled: last.Marks&interp.HasScale != 0,
	}
	for i, slope := range p.slopes {
		t.slopes[i] = int64(slope)
	}
	return t
}

// Plain encodes the commonest update in one word, as [Updates.Add] would. The
// waypoint is step subticks after the last, and differs from it only by a change
// of its parts. It has no marks but the same scale, and no variables.
//
// If the step is not the expected one, or the update is too long for a word, Plain
// returns the zero Update and changes nothing.
func (p *Predictor) Plain(change *[6]int16, step int64) Update {
	const noFlags = 0b11 // opUpdate, and then the flags
	word, size := uint64(noFlags), uint(2)
	var orders uint64
	for i := range change {
		residual := zigzag(int64(change[i]) - int64(p.slopes[i]))
		word, size = appendGolomb(word, size, residual, p.orders[i])
		// A 16-bit change cannot take the order past maxOrder.
		orders = orders>>8 | uint64(highestBit(residual))<<40
	}
	if size > wordBits || step != int64(p.step) {
		return 0
	}
	p.slopes = *change
	binary.LittleEndian.PutUint32(p.orders[:4], uint32(orders))
	binary.LittleEndian.PutUint16(p.orders[4:], uint16(orders>>32))
	return Update(word<<8 | uint64(size))
}

// appendGolomb adds a code to the low end of a word. The word means nothing once
// the size is past 64.
func appendGolomb(word uint64, size uint, v uint64, order uint8) (uint64, uint) {
	v += 1 << (order & 63)
	length := 2*highestBit(v) + 1 - uint(order)
	return word<<(length&63) | v, size + length
}

// highestBit returns the place of the highest bit that is set, or 0. The instruction
// that Go uses for this is slow on AMD's processors, so small numbers are looked up.
func highestBit(v uint64) uint {
	if v < uint64(len(highestBits)) {
		return uint(highestBits[v])
	}
	return uint(bits.Len64(v) - 1)
}

var highestBits = func() (table [1024]uint8) {
	for v := range table {
		table[v] = uint8(bits.Len(uint(v|1)) - 1)
	}
	return table
}()
