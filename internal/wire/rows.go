package wire

import (
	"encoding/binary"
	"math/bits"

	"github.com/driftless/driftless/interp"
)

// rowsAtOnce is few enough that the rows are still in the cache when they are
// stored.
const rowsAtOnce = 128

// rows gathers the waypoints that have nothing but a pose.
type rows struct {
	count      int
	ids        [rowsAtOnce]uint64
	poses      [rowsAtOnce]interp.Pose
	ticks      [rowsAtOnce]float64
	containers [rowsAtOnce]uint64
	// anyOwnTick is not zero if some row's tick differs from the message's, and
	// anyContainer is not zero if some row has a container.
	anyOwnTick   int64
	anyContainer uint64
	snapshot     Snapshot
}

// readPlainUpdates is the fast path for consecutive updates that have no flag but
// the tick's. It returns the next slot, and leaves room for one more row.
//
// It computes what [bitReader.item] does. It stops at an update that is long, out
// of range or cut short, and leaves that one to bitReader.item.
func (d *Decoder) readPlainUpdates(next uint64) (uint64, error) {
	const plain, ownTick = 0b11, 0b1011 // opUpdate, then the flags
	if d.rows == nil {
		d.rows = &rows{}
	}
	data, at := d.r.data, d.r.at
	for ; ; next++ {
		if d.rows.count == rowsAtOnce {
			if err := d.flush(); err != nil {
				return next, err
			}
		}
		if len(data) < 8 || next >= uint64(len(d.slots)) || d.slots[next].step <= 0 {
			break
		}
		s, word, end := &d.slots[next], wordAt(data, at), at+2
		step := s.step
		if word>>62 != plain {
			change, size := residual(word<<4, 0)
			if word>>60 != ownTick || size > wordBits-4 {
				break
			}
			step += unzigzag(change)
			end = at + 4 + size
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
		if d.Sieve.at(next) != nil {
			d.Sieve.waypoints++
		} else {
			d.addRow(s)
		}
	}
	d.r.at = at
	return next, nil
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

func (d *Decoder) addRow(s *slot) {
	r := d.rows
	i := uint(r.count) % rowsAtOnce
	r.count++
	r.ids[i] = s.id
	r.ticks[i] = float64(s.tick) * TickStep
	r.containers[i] = s.container
	r.anyOwnTick |= s.tick ^ d.tick
	r.anyContainer |= s.container
	d.precision.restorePose(&s.parts, s.form, &r.poses[i])
}

func (d *Decoder) flush() error {
	r := d.rows
	if r == nil || r.count == 0 {
		return nil
	}
	r.snapshot = Snapshot{Tick: float64(d.tick) * TickStep, IDs: r.ids[:r.count], Poses: r.poses[:r.count]}
	if r.anyOwnTick != 0 {
		r.snapshot.Ticks = r.ticks[:r.count]
	}
	if r.anyContainer != 0 {
		r.snapshot.Containers = r.containers[:r.count]
	}
	r.count, r.anyOwnTick, r.anyContainer = 0, 0, 0
	return d.Rows(&r.snapshot)
}
