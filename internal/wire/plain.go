package wire

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/driftless/driftless/interp"
)

// readPlainUpdates is the fast path for consecutive updates that have no flag but
// those of the tick and of variables. It returns the next slot, and leaves room for one more row.
//
// It computes what [bitReader.item] does. It stops at an update that is long, out
// of range or cut short, and leaves that one to bitReader.item.
func (d *Decoder) readPlainUpdates(next uint64) (uint64, error) {
	const plain = 0b11 // opUpdate, and then no flags
	if d.rows == nil {
		d.rows = &rows{}
	}
	data, at := d.r.data, d.r.at
	for ; ; next++ {
		next, at = d.readVectors(next, at)
		for d.rows.count == rowsAtOnce {
			if err := d.flush(); err != nil || at > d.pauseAt {
				d.r.at = at
				return next, err
			}
			next, at = d.readVectors(next, at)
		}
		if len(data) < 8 || next >= uint64(len(d.slots)) || d.slots[next].step <= 0 {
			break
		}
		s, word, end := &d.slots[next], wordAt(data, at), at+2
		step, flags := s.step, uint64(0)
		if word>>62 != plain {
			var size uint
			flags, size = residual(word<<1, 0)
			if word>>63 == 0 || size > 5 || flags&^(flagTick|flagVars) != 0 {
				break
			}
			size++
			if flags&flagTick != 0 {
				change, length := residual(word<<size, 0)
				if length > wordBits-size {
					break
				}
				step += unzigzag(change)
				size += length
			}
			end = at + size
		}
		word = wordAt(data, end)
		x, nx := residual(word, s.orders[0])
		y, ny := residual(word<<(nx&63), s.orders[1])
		z, nz := residual(word<<((nx+ny)&63), s.orders[2])
		if nx+ny+nz > wordBits {
			break
		}
		end += nx + ny + nz
		word = wordAt(data, end)
		a, na := residual(word, s.orders[3])
		b, nb := residual(word<<(na&63), s.orders[4])
		c, nc := residual(word<<((na+nb)&63), s.orders[5])
		end += na + nb + nc
		if na+nb+nc > wordBits || end > 8*uint(len(data)) || zigzag(s.tick+step) > 2*MaxTick/TickStep {
			break
		}
		at = end
		if step != s.step {
			s.stretch(step)
		}
		s.tick += step
		s.step = step
		s.learn(0, x)
		s.learn(1, y)
		s.learn(2, z)
		s.learn(3, a)
		s.learn(4, b)
		s.learn(5, c)
		p := &s.parts
		if uint64((p[0]+maxPart)|(p[1]+maxPart)|(p[2]+maxPart)|(p[3]+maxPart)|(p[4]+maxPart)|(p[5]+maxPart)) >= 2*maxPart {
			return next, errPartRange
		}
		left := d.Sieve.at(next)
		if left != nil {
			d.Sieve.waypoints++
		} else {
			d.addRow(next)
		}
		if flags&flagVars == 0 {
			continue
		}
		word = wordAt(data, at)
		if index, number, size := plainNumber(word); size != 0 && left == nil && index < uint64(len(d.vars)) && at+size <= 8*uint(len(data)) {
			d.addValue(d.rows.count-1, int(index), interp.NumberValue(number), 0)
			at += size
			continue
		}
		d.r.at = at
		if err := d.readValues(left); err != nil {
			return next, err
		}
		at = d.r.at
	}
	d.r.at = at
	return next, nil
}

// plainNumber reads the commonest variables of an update: one alone, which is a float32 in range.
// The size is 0 for any others.
func plainNumber(word uint64) (index uint64, number float64, size uint) {
	const tagBits, moreBits = 3, 1
	index, size = residual(word, 0)
	word <<= size & 63
	number = float64(math.Float32frombits(uint32(word >> (64 - tagBits - 32))))
	size += tagBits + 32 + moreBits
	if size > wordBits || word>>(64-tagBits) != tagFloat32 || word<<(tagBits+32)>>63 != 0 || !(math.Abs(number) <= interp.MaxMagnitude) {
		return 0, 0, 0
	}
	return index, number, size
}

// readValues reads the variables of a plain update. left is nil unless its entity is left out.
func (d *Decoder) readValues(left *leftOut) error {
	settings := d.r.settings(len(d.vars), d.item.Vars[:0])
	d.item.Vars, d.r.scratch = settings, d.r.scratch[:0]
	if left != nil {
		left.keepValues(settings)
		return d.r.check()
	}
	for _, setting := range settings {
		d.addValue(d.rows.count-1, setting.Index, setting.Value, 0)
	}
	return d.r.check()
}

// wordAt is [bitReader.peek] with no branch, for data of at least 8 bytes.
func wordAt(data []byte, bit uint) uint64 {
	start := min(bit>>3, uint(len(data)-8))
	return binary.BigEndian.Uint64(data[start:]) << (bit - 8*start)
}

// residual reads the code at the top of a word. The value means nothing if the
// size is more than the word holds.
func residual(word uint64, order uint8) (value uint64, size uint) {
	size = uint(codeSizes[word>>(64-codeSizeBits)]) + uint(order)
	return word>>(-size&63) - 1<<(order&63), size
}

// codeSizeBits is how many bits of a code give its size in codeSizes.
const codeSizeBits = 12

// codeSizes is the size of a code of order 0, by its first bits. If they are all
// zero, the size is more than a word holds.
//
// It is a table because on amd64 Go counts zeros with BSR, which AMD's processors
// run as microcode. That took a third of the time of an update.
var codeSizes = func() (sizes [1 << codeSizeBits]uint8) {
	for first := range sizes {
		sizes[first] = uint8(2*bits.LeadingZeros64(uint64(first)<<(64-codeSizeBits)) + 1)
	}
	return sizes
}()
