package interp

import "math"

// The kernel is the two loops that nearly all of the time goes to: appending a
// batch's rows, and drawing straight lines. Each does the common case and leaves
// every other row alone. This file has them in plain Go, which is also what the
// assembly must compute.

// Kernel names the code that draws straight lines: "avx2", or "go" on other
// processors, under the purego build tag and with [Config.PureGo].
func (s *Store) Kernel() string {
	if s.rules.vector {
		return "avx2"
	}
	return "go"
}

func (s *Store) lineKernel(job *lineJob) int {
	if s.rules.vector {
		return drawLinesAVX2(job)
	}
	return drawLines(job)
}

func (s *Store) appendKernel(job *appendJob) int {
	if s.rules.vector {
		return appendRecordsAVX2(job)
	}
	return appendRecords(job)
}

// blockSize is how many rows the line kernel takes at a time.
const blockSize = 128

// leftAboard marks a row in lineJob.left whose local pose is in lineJob.locals.
const leftAboard = 0x80

// lineJob is a block of rows for the line kernel.
type lineJob struct {
	ids        []ID
	transforms []Transform
	states     []State
	tracks     []track
	pages      []*page
	freed      []int32

	origin            vec
	tick, snapSquared float64

	samples, depth uint64
	left           [blockSize]uint8
	locals         [blockSize]shown
}

// slerpTerms returns the factors of 1, d, d² and d³ in sin tθ / sin θ, where
// d = cos θ − 1. The series is from David Eberly's "A Fast and Accurate
// Algorithm for Computing SLERP".
func slerpTerms(t float64) (k0, k1, k2, k3 float64) {
	k1 = t * (t*t - 1) * (1.0 / 3)
	k2 = k1 * (t*t - 4) * (1.0 / 10)
	return t, k1, k2, k2 * (t*t - 9) * (1.0 / 21)
}

// drawLines pops and draws the rows that are on a line, skips those that need
// nothing, and returns how many it has listed in job.left.
func drawLines(job *lineJob) int {
	ids, transforms, states := job.ids, job.transforms[:len(job.ids)], job.states[:len(job.ids)]
	tracks, pages, tick := job.tracks, job.pages, job.tick
	left := 0
	// Neighbours mostly share their ticks, and with them these weights.
	var from, to, t, a0, a1, a2, a3, b0, b1, b2, b3 float64
	for i, id := range ids {
		job.left[left%blockSize] = uint8(i)
		if int(id.Index) >= len(tracks) {
			left++
			continue
		}
		k := &tracks[id.Index]
		if k.generation != id.Generation || k.mode&^modeAboard != mode(states[i]) {
			left++
			continue
		}
		if k.mode&^modeAboard != modeLine {
			continue
		}
		a, b := &pages[k.from>>pageBits][k.from%pageSize], &pages[k.to>>pageBits][k.to%pageSize]
		for b.tick <= tick && b.next != 0 {
			c := &pages[b.next>>pageBits][b.next%pageSize]
			if (b.space^c.space)&lineBits != 0 || c.position.sub(b.position).squared() > job.snapSquared {
				break
			}
			job.freed[k.from>>pageBits]++
			k.head, k.from, k.to = k.to, k.to, b.next
			k.ahead--
			a, b = b, c
		}
		qa, qb := a.quat(), b.quat()
		cos := qa.dot(qb)
		d := math.Abs(cos) - 1
		out := &transforms[i]
		// A zero scale is a transform that is new to the row.
		if b.tick <= tick || d < narrowTurn-1 || out.Scale[0] == 0 {
			left++
			continue
		}
		if a.tick != from || b.tick != to {
			from, to = a.tick, b.tick
			t = (tick - from) / (to - from)
			a0, a1, a2, a3 = slerpTerms(1 - t)
			b0, b1, b2, b3 = slerpTerms(t)
		}
		position := a.position.along(b.position.sub(a.position), t)
		rotation := qa.blend(a0+d*(a1+d*(a2+d*a3)), qb, math.Copysign(b0+d*(b1+d*(b2+d*b3)), cos))
		job.samples++
		job.depth += uint64(k.ahead)
		if k.mode == modeLine {
			position.add(job.origin).store(&out.Position)
			rotation.store(&out.Rotation)
			continue
		}
		local := &job.locals[i%blockSize]
		local.position, local.rotation, local.container = position, rotation, b.container()
		job.left[left%blockSize] |= leftAboard
		left++
	}
	return left
}

// appendJob is a run of a batch's rows that fits in one page.
type appendJob struct {
	ids   []ID
	poses []Pose
	// containers and marks may be empty.
	containers []ID
	marks      []Marks
	tracks     []track
	pages      []*page
	// origin is taken from positions in the world.
	origin vec
	tick   float64
	// first is the slot for the first row.
	first ref
}

// appendMarks are the marks that the append kernel takes.
const appendMarks = Teleport | Rest

// appendRecords appends rows for as long as each is valid and simply follows its
// entity's newest waypoint, in the same container and beyond the current
// segment. It returns how many it has taken.
func appendRecords(job *appendJob) int {
	tracks, pages, tick := job.tracks, job.pages, job.tick
	poses, slots := job.poses[:len(job.ids)], pages[job.first>>pageBits]
	for i, id := range job.ids {
		var container ID
		var marks Marks
		if len(job.containers) > 0 {
			container = job.containers[i]
		}
		if len(job.marks) > 0 {
			marks = job.marks[i]
		}
		if int(id.Index) >= len(tracks) || marks&^appendMarks != 0 {
			return i
		}
		t := &tracks[id.Index]
		p, q := vecOf(&poses[i].Position), quatOf(&poses[i].Rotation)
		if t.generation != id.Generation || t.ahead-1 >= MaxWaypoints-1 || t.is(carries) || tick <= t.newestTick ||
			!(p.squared() <= MaxMagnitude*MaxMagnitude && math.Abs(q.dot(q)-1) <= unitSlack) {
			return i
		}
		before := &pages[t.newest>>pageBits][t.newest%pageSize]
		if before.container() != container {
			return i
		}
		if container == (ID{}) {
			p = p.sub(job.origin)
		}
		r := job.first + ref(i)
		rec := &slots[r%pageSize]
		rec.set(tick, p, q, spaceOf(container, marks))
		rec.prev, rec.next, before.next = t.newest, 0, r
		t.newest, t.newestTick = r, tick
		t.ahead++
	}
	return len(job.ids)
}
