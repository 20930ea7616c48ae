package interp

import "math"

// mixJob is a mix for the kernel to work out. next is only prefetched.
type mixJob struct {
	mix, next *mix
	out       *poses
}

// mixPoses works out every lane, and returns those that turn too far for its series.
func mixPoses(job *mixJob) laneSet {
	mixPositions(job.mix, &job.out.positions)
	if job.mix.coasts {
		return coastRotations(job.mix, &job.out.rotations)
	}
	return slerpRotations(job.mix, &job.out.rotations)
}

func mixPositions(x *mix, out *[cohortSize]vec) {
	base := &x.base.positions
	for i, weight := range x.weights[:x.steps] {
		from, to := &x.points[i].positions, &x.points[i+1].positions
		for lane := range out {
			out[lane] = base[lane].along(to[lane].sub(from[lane]), weight)
		}
		base = out
	}
}

func slerpRotations(x *mix, out *[cohortSize]narrowQuat) (wide laneSet) {
	starts, ends, a, b := &x.base.rotations, &x.end.rotations, &x.series[0], &x.series[1]
	for lane := range out {
		p, q := &starts[lane], &ends[lane]
		cos, sign := p.dot(q), float32(1)
		if cos < narrowTurn {
			cos, sign = -cos, -1
			if cos < narrowTurn {
				wide |= oneLane(lane)
			}
		}
		d := cos - 1
		out[lane].blend(a[0]+d*(a[1]+d*(a[2]+d*a[3])), p, sign*(b[0]+d*(b[1]+d*(b[2]+d*b[3]))), q)
	}
	return wide
}

// coastRotations is [segment.at], to the precision of a float32.
func coastRotations(x *mix, out *[cohortSize]narrowQuat) (wide laneSet) {
	starts, turns, u := &x.base.rotations, &x.guesses.turns, x.elapsed
	for lane := range out {
		turn := &turns[lane]
		a := turn.dot(turn) * (u * u)
		if a > wideAngle {
			wide |= oneLane(lane)
		}
		cos := 1 - a*(1.0/2-a*(1.0/24-a*(1.0/720-a*(1.0/40320))))
		sinc := 1 - a*(1.0/6-a*(1.0/120-a*(1.0/5040-a*(1.0/362880))))
		out[lane].blend(cos, &starts[lane], u*sinc, turn)
	}
	return wide
}

// fadeJob is a cohort's corrections for the kernel to add to its poses. next is only prefetched.
type fadeJob struct {
	guesses, next *guesses
	decay         float64
	out           *poses
}

// fadePoses returns the lanes that have any of their correction left.
func fadePoses(job *fadeJob) (fading laneSet) {
	gaps, out := &job.guesses.gaps, job.out
	for lane, left := range &job.guesses.left {
		c := correction{offset: gaps.positions[lane], turn: gaps.rotations[lane].quat(), left: left * job.decay}
		if c.left > fadedOut {
			position, rotation := c.apply(out.positions[lane], out.rotations[lane].quat())
			out.positions[lane] = position
			out.rotations[lane].set(rotation)
			fading |= oneLane(lane)
		}
	}
	return fading
}

// writeJob is a cohort's poses for the kernel to write to its rows.
type writeJob struct {
	cohort *cohort
	poses  *poses
	lanes  laneSet
	// was is the state that the rows must have, and state the one that they get.
	was, state State

	Columns
	drawn  []byte
	frames *table[frame]
	origin vec
	// next has its rows prefetched, and afterNext itself.
	next, afterNext *cohort
}

// holds says whether a member's row is still its own, and as it was drawn.
func (job *writeJob) holds(c *cohort, lane int) bool {
	row := int(c.rows[lane])
	return row < len(job.IDs) && job.IDs[row] == c.ids[lane] && job.States[row] == c.shown.state
}

func (job *writeJob) holding(c *cohort, lanes laneSet) laneSet {
	for lane := range lanes.all() {
		if !job.holds(c, lane) {
			lanes &^= oneLane(lane)
		}
	}
	return lanes
}

// writePoses returns the lanes that it could not write.
func writePoses(job *writeJob) (failed laneSet) {
	c, poses := job.cohort, job.poses
	for rest := job.lanes; rest != 0; rest &= rest - 1 {
		lane := rest.first()
		if !job.holds(c, lane) {
			failed |= oneLane(lane)
			continue
		}
		row, position, rotation := c.rows[lane], poses.positions[lane], poses.rotations[lane].quat()
		if c.containers != nil {
			f := placedFrame(job.frames, c.containers[lane])
			if f == nil {
				failed |= oneLane(lane)
				continue
			}
			if len(job.Containers) > 0 {
				aboard := &job.Containers[row]
				aboard.Container = c.containers[lane]
				position.store(&aboard.Local.Position)
				rotation.store(&aboard.Local.Rotation)
			}
			position, rotation = f.world.place(position, rotation)
		}
		out := &job.Transforms[row]
		position.add(job.origin).store(&out.Position)
		rotation.store(&out.Rotation)
		job.States[row], job.drawn[row] = job.state, 1
	}
	return failed
}

// fillSheets puts a batch's rows into sheets for as long as each is valid, has no marks and is awaited.
// It returns where it stopped.
func fillSheets(job *appendJob) int {
	for i := job.row; i < job.end; i++ {
		var container ID
		if i < len(job.containers) {
			container = job.containers[i]
		}
		in, lane := job.cohorts.awaiting(job.ids[i], job.tick)
		p, q := vecOf(&job.poses[i].Position), quatOf(&job.poses[i].Rotation)
		if in == nil || !in.isIn(container, lane) || i < len(job.marks) && job.marks[i] != 0 ||
			!(p.squared() <= MaxMagnitude*MaxMagnitude && math.Abs(q.dot(q)-1) <= unitSlack) {
			return i
		}
		if container == (ID{}) {
			p = p.sub(job.origin)
		}
		in.fill(lane, p, q)
	}
	return job.end
}
