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
		weight := (left*job.decay - fadedOut) * (1 / (1 - fadedOut))
		if weight <= 0 {
			continue
		}
		fading |= oneLane(lane)
		out.positions[lane] = out.positions[lane].along(gaps.positions[lane], weight)

		// This is correction.apply. The turn's length needs only its first part, since it is blended from two of unit length.
		k, gap, q := float32(weight), &gaps.rotations[lane], &out.rotations[lane]
		unit := 1 / float32(math.Sqrt(float64(1-2*k*(1-k)*(1-gap[0]))))
		w, x, y, z := unit*(1-k+k*gap[0]), unit*k*gap[1], unit*k*gap[2], unit*k*gap[3]
		q[0], q[1], q[2], q[3] = w*q[0]-x*q[1]-y*q[2]-z*q[3], w*q[1]+x*q[0]+y*q[3]-z*q[2], w*q[2]+y*q[0]+z*q[1]-x*q[3], w*q[3]+z*q[0]+x*q[2]-y*q[1]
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
		if c.berths != nil {
			f, container := c.berths.frames[lane], c.berths.containers[lane]
			if !f.places(container) {
				failed |= oneLane(lane)
				continue
			}
			if len(job.Containers) > 0 {
				aboard := &job.Containers[row]
				aboard.Container = container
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

// mixAndWrite is mixPoses and writePoses in one pass, for a cohort in the world that does not coast.
// Without prefetching, that lets the processor wait for the sheets and the rows at once.
func mixAndWrite(x *mix, job *writeJob) (failed laneSet) {
	c, ids := job.cohort, job.IDs
	transforms, states, drawn := job.Transforms[:len(ids)], job.States[:len(ids)], job.drawn[:len(ids)]
	start, end, a, b := x.base, x.end, &x.series[0], &x.series[1]
	_, _ = start.positions[0], end.positions[0] // one nil check for all lanes
	for rest := job.lanes; rest != 0; rest &= rest - 1 {
		lane := rest.first()
		row, p, q := int(c.rows[lane]), &start.rotations[lane], &end.rotations[lane]
		cos := p.dot(q)
		if row >= len(ids) || ids[row] != c.ids[lane] || states[row] != job.was || cos*cos < narrowTurn*narrowTurn {
			failed |= oneLane(lane)
			continue
		}
		out, position := &transforms[row], start.positions[lane]
		position = position.along(end.positions[lane].sub(position), x.weights[x.steps-1])
		if x.steps > 1 {
			before := x.points[1].positions[lane]
			position = position.along(start.positions[lane].sub(before), x.weights[1]).along(before.sub(x.points[0].positions[lane]), x.weights[0])
		}
		position.add(job.origin).store(&out.Position)

		sign := float32(1)
		if cos < 0 {
			cos, sign = -cos, -1
		}
		d := cos - 1
		kp, kq := a[0]+d*(a[1]+d*(a[2]+d*a[3])), sign*(b[0]+d*(b[1]+d*(b[2]+d*b[3])))
		quat{float64(kp*p[0] + kq*q[0]), float64(kp*p[1] + kq*q[1]), float64(kp*p[2] + kq*q[2]), float64(kp*p[3] + kq*q[3])}.store(&out.Rotation)
		states[row], drawn[row] = job.state, 1
	}
	return failed
}

// fillSheets puts a batch's rows into sheets for as long as each is valid, has no marks and is awaited.
// It returns where it stopped.
func fillSheets(job *appendJob) int {
	ids, poses, all := job.ids[:job.end], job.poses[:job.end], job.cohorts
	for i := job.row; i < len(ids); i++ {
		var container ID
		if i < len(job.containers) {
			container = job.containers[i]
		}
		at := all.seatOf(ids[i])
		if !at.isMember() {
			return i
		}
		in, lane := &all.intakes[at.cohort()], at.lane()
		p, q := vecOf(&poses[i].Position), quatOf(&poses[i].Rotation)
		if !in.awaits(lane, job.tick) || !in.isIn(container, lane) || i < len(job.marks) && job.marks[i] != 0 ||
			!(p.squared() <= MaxMagnitude*MaxMagnitude && math.Abs(q.dot(q)-1) <= unitSlack) {
			return i
		}
		if in.berths == nil {
			p = p.sub(job.origin)
		}
		in.fill(lane, p, q)
	}
	return job.end
}
