package interp

// kinkMargin makes a cohort give up a step that is nearly a kink, so that rounding never decides.
const kinkMargin = 1.001

// A stepTest finds the lanes whose step between two sheets is more than a mix can draw, or has
// something to learn from: a jump, a kink or a contact. A contact shapes only its own step, so that lane stays.
type stepTest struct {
	// The step is from points[2] to points[3]. Those before are read only for kinks and for contacts.
	points [4]*poses
	spanRatios
	snapSquared     float64
	kinks, contacts bool
}

// testsSteps says whether any step can fail.
func (r *rules) testsSteps() bool { return r.snaps || r.smooth || r.learnsStrides() }

// stepTest returns the test for the last step between some ticks, without its points.
func (r *rules) stepTest(ticks []float64) stepTest {
	test := stepTest{snapSquared: r.snapSquared}
	switch n := len(ticks); {
	case n > 3 && r.smooth:
		test.kinks, test.contacts, test.spanRatios = true, true, spanRatiosOf(ticks[n-4], ticks[n-3], ticks[n-2], ticks[n-1])
	case n > 2 && (r.smooth || r.learnsStrides()):
		test.kinks, test.stretch = true, (ticks[n-1]-ticks[n-2])/(ticks[n-2]-ticks[n-3])
	}
	return test
}

// stepTestInto returns the test for the step into a sheet.
func (c *cohort) stepTestInto(r *rules, end int) stepTest {
	var ticks [4]float64
	var points [4]*poses
	for i := range points {
		h := &c.sheets[max(end-3+i, 0)]
		ticks[i], points[i] = h.tick, h.poses
	}
	test := r.stepTest(ticks[max(3-end, 0):])
	test.points = points
	return test
}

// passesSteps says whether every step of an entity's waypoints passes.
func (r *rules) passesSteps(trail []point) bool {
	for end := 1; end < len(trail); end++ {
		var ticks [4]float64
		var at [4]*vec
		for i := range at {
			p := &trail[max(end-3+i, 0)]
			ticks[i], at[i] = p.tick, &p.position
		}
		if test := r.stepTest(ticks[max(3-end, 0):]); test.fails(at[0], at[1], at[2], at[3]) {
			return false
		}
	}
	return true
}

// fails tests one entity's step from c to d. The arithmetic is that of [bend.follow].
func (t *stepTest) fails(a, b, c, d *vec) bool {
	step := d.sub(*c)
	size := step.squared()
	if size > t.snapSquared || !t.kinks {
		return size > t.snapSquared
	}
	before := c.sub(*b)
	last := before.times(t.stretch)
	change := step.sub(last)
	if kink := change.squared() * (kinkMargin / (kinkRatio * kinkRatio)); kink > size && kink > last.squared() {
		return true
	}
	if !t.contacts {
		return false
	}
	carried := before.along(b.sub(*a), -t.lastStretch).times(t.lastShare * t.stretch)
	early, late := carried.sub(change), change.times(t.share)
	return mayTouch(early.x, late.x, step.x, size) || mayTouch(early.y, late.y, step.y, size) || mayTouch(early.z, late.z, step.z, size)
}

// onlyTouching returns those of some lanes that fail for nothing but a contact.
func (t stepTest) onlyTouching(failed laneSet) (touching laneSet) {
	if !t.contacts {
		return 0 // the kernel rounds differently, so it can fail a lane that passes here
	}
	t.contacts = false
	for lane := range failed.all() {
		if !t.fails(&t.points[0].positions[lane], &t.points[1].positions[lane], &t.points[2].positions[lane], &t.points[3].positions[lane]) {
			touching |= oneLane(lane)
		}
	}
	return touching
}

// testSteps returns the lanes that fail.
func testSteps(t *stepTest) (failed laneSet) {
	a, b, c, d := &t.points[0].positions, &t.points[1].positions, &t.points[2].positions, &t.points[3].positions
	for lane := range cohortSize {
		if t.fails(&a[lane], &b[lane], &c[lane], &d[lane]) {
			failed |= oneLane(lane)
		}
	}
	return failed
}
