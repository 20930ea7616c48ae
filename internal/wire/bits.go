package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

const (
	// maxInteger is the largest number on the wire: JavaScript holds it exactly.
	maxInteger = 1<<53 - 1
	// wordBits is how many bits fit in 64 beside an unfinished byte.
	wordBits = 56
)

var errTruncated = errors.New("the message ends in the middle of a record")

// bitWriter appends bits, the most significant first.
type bitWriter struct {
	full []byte // finished bytes; the unfinished one lies just past the length
	tail uint64 // the unfinished byte, in the top bits
	used uint   // bits of it that are in use
}

func (w *bitWriter) reset() { *w = bitWriter{full: w.full[:0]} }

// put appends v, which must fit in n bits, at most wordBits.
func (w *bitWriter) put(v uint64, n uint) {
	n += w.used
	tail, size := w.tail|v<<((64-n)&63), len(w.full)
	w.full = binary.BigEndian.AppendUint64(w.full, tail)[:size+int(n>>3)]
	w.tail, w.used = tail<<(n&56), n&7
}

// golomb appends v in the Exp-Golomb code of the given order.
func (w *bitWriter) golomb(v uint64, order uint8) {
	v += 1 << order
	size := uint(bits.Len64(v))
	zeros := size - 1 - uint(order)
	if zeros+size > wordBits {
		w.put(0, zeros)
		zeros = 0
	}
	w.put(v, zeros+size)
}

func (w *bitWriter) uint(v uint64)     { w.golomb(v, 0) }
func (w *bitWriter) int(v int64)       { w.golomb(zigzag(v), 0) }
func (w *bitWriter) float32(v float64) { w.put(uint64(math.Float32bits(float32(v))), 32) }

func (w *bitWriter) float64(v float64) {
	w.put(math.Float64bits(v)>>32, 32)
	w.put(math.Float64bits(v)&math.MaxUint32, 32)
}

// align pads with zeros to the end of the byte, and returns all the bytes.
func (w *bitWriter) align() []byte {
	w.put(0, -w.used&7)
	return w.full
}

func putBytes[T string | []byte](w *bitWriter, b T) {
	w.uint(uint64(len(b)))
	for i := range len(b) {
		w.put(uint64(b[i]), 8)
	}
}

func zigzag(v int64) uint64   { return uint64(v<<1 ^ v>>63) }
func unzigzag(z uint64) int64 { return int64(z>>1) ^ -int64(z&1) }

// bitReader reads what a bitWriter wrote. The first fault sticks, and reading
// past it is harmless, so a caller checks once for each record.
type bitReader struct {
	data    []byte
	at      uint // in bits
	err     error
	scratch []byte
}

// peek returns the next bits, of which at least wordBits are real. Past the
// end of the data they are zero.
func (r *bitReader) peek() uint64 {
	i := r.at >> 3
	if i+8 <= uint(len(r.data)) {
		return binary.BigEndian.Uint64(r.data[i:]) << (r.at & 7)
	}
	var last [8]byte
	copy(last[:], r.data[min(i, uint(len(r.data))):])
	return binary.BigEndian.Uint64(last[:]) << (r.at & 7)
}

func (r *bitReader) take(n uint) uint64 {
	v := r.peek() >> (64 - n)
	r.at += n
	return v
}

func (r *bitReader) golomb(order uint8) uint64 {
	word := r.peek()
	zeros := uint(bits.LeadingZeros64(word))
	size := zeros + 1 + uint(order)
	if zeros+size <= wordBits {
		r.at += zeros + size
		return word>>(64-zeros-size) - 1<<order
	}
	if size <= wordBits {
		r.at += zeros
		if v := r.take(size) - 1<<order; v <= maxInteger {
			return v
		}
	}
	if r.at+zeros >= uint(len(r.data))*8 {
		r.fail(errTruncated)
	}
	r.fail(errors.New("a number is above 2^53-1"))
	return 0
}

func (r *bitReader) uint() uint64     { return r.golomb(0) }
func (r *bitReader) int() int64       { return unzigzag(r.golomb(0)) }
func (r *bitReader) float32() float64 { return float64(math.Float32frombits(uint32(r.take(32)))) }
func (r *bitReader) float64() float64 { return math.Float64frombits(r.take(32)<<32 | r.take(32)) }

// bytes returns a slice that is good until the scratch is emptied.
func (r *bitReader) bytes(what string, limit int) []byte {
	n := r.uint()
	switch {
	case n == 0:
	case n > uint64(limit):
		r.fail(fmt.Errorf("%s is %d bytes long: the limit is %d", what, n, limit))
	case uint64(r.at)+n*8 > uint64(len(r.data))*8:
		r.fail(errTruncated)
	default:
		start := len(r.scratch)
		for range n {
			r.scratch = append(r.scratch, byte(r.take(8)))
		}
		return slices.Clip(r.scratch[start:])
	}
	return nil
}

// bytesLeft returns how many whole bytes follow what has been read. It is negative past the end.
func (r *bitReader) bytesLeft() int { return len(r.data) - int(r.at+7)/8 }

func (r *bitReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *bitReader) check() error {
	if r.at > uint(len(r.data))*8 {
		return errTruncated
	}
	return r.err
}
