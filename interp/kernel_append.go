package interp

import "math"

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
