package interp

import "math"

// appendJob is a batch for the kernel to append.
type appendJob struct {
	ids   []ID
	poses []Pose
	// containers and marks may be empty.
	containers []ID
	marks      []Marks
	tracks     []track
	pages      []*page
	cohorts    *cohorts
	// If learns is set, strides has an entry for each track.
	learns  bool
	strides []stride
	// origin is taken from positions in the world.
	origin vec
	tick   float64

	// The rows from row up to end go to the slots from first on, in one page.
	row, end int
	first    ref
}

// appendMarks are the marks that the kernel takes.
const appendMarks = Teleport | Rest

// appendRecords appends rows for as long as each is valid and simply follows its
// entity's newest waypoint, in the same container and with nothing to learn from. It
// returns where it stopped.
func appendRecords(job *appendJob) int {
	tracks, pages, tick := job.tracks, job.pages, job.tick
	ids, poses := job.ids[:job.end], job.poses[:job.end]
	r, slots := job.first, pages[job.first>>pageBits]
	for i := job.row; i < len(ids); i, r = i+1, r+1 {
		var container ID
		var marks Marks
		if i < len(job.containers) {
			container = job.containers[i]
		}
		if i < len(job.marks) {
			marks = job.marks[i]
		}
		if int(ids[i].Index) >= len(tracks) || marks&^appendMarks != 0 {
			return i
		}
		t := &tracks[ids[i].Index]
		p, q := vecOf(&poses[i].Position), quatOf(&poses[i].Rotation)
		if t.generation != ids[i].Generation || t.newest == 0 || t.ahead >= MaxWaypoints || t.is(carries) || tick <= t.newestTick ||
			!(p.squared() <= MaxMagnitude*MaxMagnitude && math.Abs(q.dot(q)-1) <= unitSlack) {
			return i
		}
		before := recordAt(pages, t.newest)
		if before.container() != container {
			return i
		}
		if container == (ID{}) {
			p = p.sub(job.origin)
		}
		if job.learns {
			last, step, span := &job.strides[ids[i].Index], p.sub(before.position), tick-before.tick
			if marks != 0 || before.has(Rest) || last.kinksInto(step, span) {
				return i
			}
			*last = strideOf(step, span)
		}
		rec := &slots[r%pageSize]
		rec.set(tick, p, q, spaceOf(container, marks))
		rec.prev, rec.next = t.newest, 0
		before.next = r
		t.follow(r, tick)
	}
	return len(ids)
}
