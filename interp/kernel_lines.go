package interp

import (
	"math"
	"math/bits"
)

// blockSize is how many rows the line kernel takes at a time: few enough that
// their records stay in the first-level cache until it is done with them.
const blockSize = 64

// rowList holds rows of a block.
type rowList struct {
	n    int
	rows [blockSize]uint8
}

func (l *rowList) add(row int) {
	l.rows[l.n%blockSize] = uint8(row)
	l.n++
}

// lineJob is a block of rows for the kernel to draw.
type lineJob struct {
	// rows has a bit for each row that is to be drawn.
	rows uint64

	ids        []ID
	transforms []Transform
	states     []State
	containers []Aboard
	tracks     []track
	pages      []*page
	freed      []int32
	// bends has an entry for each track on a line if the curve is smooth, and is
	// empty otherwise.
	bends []bend

	segments    *table[segment]
	corrections *table[correction]
	frames      *table[frame]

	origin                             vec
	tick, fade, quickFade, snapSquared float64
	// unchanging is the bits of space that must be the same along a line.
	unchanging space

	// drawn has a bit for each row that is not in left, for fadeLines, which sets stillFading if it has any to fade.
	drawn       uint64
	stillFading bool

	tally
	// left lists the rows that the kernel could not draw, and aboard the
	// passengers, whose poses it has put in locals.
	left, aboard rowList
	locals       [blockSize]shown

	vector vectorScratch
}

// bend is how far the smooth curve strays from a line: how much more than the
// segment's step the entity would cover at the speed of each end. It is padded
// for the vector kernel.
type bend struct {
	early vec
	_     float64
	late  vec
	_     float64
}

// drawLines pops and draws the rows that are on a line, and skips those that
// need nothing.
func drawLines(job *lineJob) {
	ids, transforms, states := job.ids, job.transforms[:len(job.ids)], job.states[:len(job.ids)]
	for rest := job.rows; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest)
		id := ids[i]
		if int(id.Index) >= len(job.tracks) {
			job.left.add(i)
			continue
		}
		k := &job.tracks[id.Index]
		m := k.mode &^ modeAboard
		if m != mode(states[i]) || k.generation != id.Generation {
			job.left.add(i)
			continue
		}
		if m != modeLine {
			continue
		}
		a, b := job.at(k.from), job.at(k.to)
		if b.tick <= job.tick {
			a, b = job.pop(id.Index, k, a, b)
			if b.tick <= job.tick {
				job.left.add(i)
				continue
			}
		}
		job.samples++
		job.depth += uint64(k.ahead)

		t := (job.tick - a.tick) / (b.tick - a.tick)
		step := b.position.sub(a.position)
		if int(id.Index) < len(job.bends) {
			c := &job.bends[id.Index]
			step = step.along(c.early.along(c.early.add(c.late), -t), 1-t)
		}
		position := a.position.along(step, t)

		p, q := &a.rotation, &b.rotation
		cos := p[0]*q[0] + p[1]*q[1] + p[2]*q[2] + p[3]*q[3]
		sign := math.Float32frombits(math.Float32bits(cos)&(1<<31) | math.Float32bits(1))
		kp, kq := slerpWeight(1-float32(t), cos*sign-1), sign*slerpWeight(float32(t), cos*sign-1)
		rotation := quat{float64(kp*p[0] + kq*q[0]), float64(kp*p[1] + kq*q[1]), float64(kp*p[2] + kq*q[2]), float64(kp*p[3] + kq*q[3])}
		if out := &transforms[i]; k.mode == modeLine {
			position.add(job.origin).store(&out.Position)
			rotation.store(&out.Rotation)
			continue
		}
		local := &job.locals[i%blockSize]
		local.position, local.rotation = position, rotation
		local.container = b.container()
		job.aboard.add(i)
	}
}

// reject moves a row that the kernel has counted as drawn to job.left, and takes
// it out of the counts.
func (job *lineJob) reject(row int) {
	index := job.ids[row].Index
	t := &job.tracks[index]
	job.samples--
	job.depth -= uint64(t.ahead)
	if t.mode == modePlanned && job.segments.at(index).starved {
		job.starved--
	}
	job.left.add(row)
}

func (job *lineJob) at(r ref) *record { return recordAt(job.pages, r) }

// pop moves a track on for as long as its next segment is due and is a line too,
// and returns the ends of the one that it stops at.
func (job *lineJob) pop(index uint32, k *track, a, b *record) (from, to *record) {
	for b.tick <= job.tick && b.next != 0 {
		c := job.at(b.next)
		p, q := &b.rotation, &c.rotation
		cos, step := p[0]*q[0]+p[1]*q[1]+p[2]*q[2]+p[3]*q[3], c.position.sub(b.position)
		if (b.space^c.space)&job.unchanging != 0 || cos*cos < narrowTurn*narrowTurn || step.squared() > job.snapSquared {
			break
		}
		head := k.to
		if int(index) < len(job.bends) {
			if !job.bends[index].follow(a, b, c) {
				break
			}
			head = a.prev
		}
		job.freed[k.head>>pageBits]++
		k.head, k.from, k.to = head, k.to, b.next
		k.ahead--
		a, b = b, c
	}
	return a, b
}

// follow makes the bend from a to b into that from b to c, unless the path has a
// kink there or may have met a surface.
func (d *bend) follow(a, b, c *record) bool {
	before, span := b.tick-a.tick, c.tick-b.tick
	stretch := span / before
	step, last := c.position.sub(b.position), b.position.sub(a.position).times(stretch)
	change := step.sub(last)
	if size := change.squared() * (1 / (kinkRatio * kinkRatio)); size > step.squared() && size > last.squared() || span < minSpan {
		return false
	}
	early, late, size := d.late.times(stretch).sub(change), change.times(span/(span+before)), step.squared()
	if mayTouch(early.x, late.x, step.x, size) || mayTouch(early.y, late.y, step.y, size) || mayTouch(early.z, late.z, step.z, size) {
		return false
	}
	d.early, d.late = early, late
	return true
}

// slerpWeight returns sin tθ / sin θ, where d = cos θ − 1. The series is from
// David Eberly's "A Fast and Accurate Algorithm for Computing SLERP".
func slerpWeight(t, d float32) float32 {
	tt := t * t
	return t * (1 + (tt-1)*(d*(1.0/3))*(1+(tt-4)*(d*(1.0/10))*(1+(tt-9)*(d*(1.0/21)))))
}
