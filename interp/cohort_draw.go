package interp

// outcome is what an update has made of a cohort. The cohort is not changed until its leavers have
// gone, since they take its state as it was.
type outcome struct {
	cohort          *cohort
	shown           moment
	leaving, fading laneSet
	decay           float64
}

// commit moves the cohort on, and counts the sheets that it no longer needs as freed.
func (o *outcome) commit(r *frameRules, freed []int32) {
	c := o.cohort
	if c.members == 0 {
		return
	}
	c.shown, c.fading, c.decay = o.shown, o.fading&c.members, o.decay
	if old := c.shown.from - r.behind(&c.shown); old > 0 {
		c.dropOldest(old, freed)
		r.intakes[c.number] = c.intake()
	}
}

// frameRules is what the cohorts need to know of an update.
type frameRules struct {
	*rules
	tick, fade float64
	// constrained says that the game has a say in guesses, which only the log's entities can give it.
	constrained bool
	// fewest is how few members are worth a cohort.
	fewest  int
	columns []Columns
	drawn   [][]byte
	intakes []intake
}

// cohortDrawer draws cohorts one after another. It works a cohort ahead, so that the kernel can
// prefetch the next while it draws this one.
type cohortDrawer struct {
	frameRules
	tally
	// mixes and outcomes are this cohort's and the next's, in turns.
	mixes    [2]mix
	outcomes [2]outcome
	// corrected is the mix of the last update's tick.
	corrected mix
	// column is the one that writing has, or -1.
	column int

	// Each of these is an allocation of its own, which aligns it with the cache lines.
	now, was, truth *poses
	mixing          mixJob
	fading          fadeJob
	writing         writeJob
	// unsettled lists the outcomes that have leavers.
	unsettled []outcome
}

func newCohortDrawer() *cohortDrawer {
	return &cohortDrawer{column: -1, now: &poses{}, was: &poses{}, truth: &poses{}}
}

// drawAll draws the cohorts of a list that are in use.
func (d *cohortDrawer) drawAll(list []*cohort, freed []int32) {
	i := nextInUse(list, 0)
	if i < len(list) {
		d.prepare(list[i], 0)
	}
	for turn := 0; i < len(list); turn = 1 - turn {
		c, next := list[i], nextInUse(list, i+1)
		following := list[min(next, len(list)-1)]
		if following.members == 0 {
			following = c
		}
		d.prepare(following, 1-turn)
		d.writing.next, d.writing.afterNext = following, list[min(next+1, len(list)-1)]
		d.mixing.next = &d.mixes[1-turn]
		o := &d.outcomes[turn]
		d.draw(o, &d.mixes[turn])
		if o.leaving == 0 {
			o.commit(&d.frameRules, freed)
		} else {
			d.unsettled = append(d.unsettled, *o)
		}
		i = next
	}
}

// finish lets go of the update's memory, so that it keeps none from the collector.
func (d *cohortDrawer) finish() {
	d.unsettled, d.column = d.unsettled[:0], -1
	d.mixes, d.corrected, d.writing = [2]mix{}, mix{}, writeJob{}
}

func nextInUse(list []*cohort, i int) int {
	for i < len(list) && list[i].members == 0 {
		i++
	}
	return i
}

func (d *cohortDrawer) prepare(c *cohort, turn int) {
	o := &d.outcomes[turn]
	o.cohort, o.leaving, o.fading, o.decay = c, c.members, c.fading, c.decay*d.fade
	c.momentAt(d.rules, d.tick, &o.shown)
	c.mixAt(d.rules, &o.shown, &d.mixes[turn])
}

// draw writes the rows of the members that can stay.
func (d *cohortDrawer) draw(o *outcome, x *mix) {
	c, now := o.cohort, &o.shown
	if c.members.count() < d.fewest || now.guess && d.constrained || !d.findColumn(c) {
		return
	}
	staying := c.members &^ c.sheets[now.last()].missing &^ d.testSteps(c, now)
	corrects := c.shown.guess && c.shown.from+1 < len(c.sheets) && d.correction > 0
	if !d.vector && !corrects && !now.guess && c.fading == 0 && c.berths == nil && c.touchingAt(now) == 0 {
		staying &^= mixAndWrite(x, d.writeJob(c, now.state, staying))
	} else {
		staying = d.drawInPasses(o, x, staying, corrects)
	}
	d.count(c, now, staying)
	o.leaving = c.members &^ staying
}

// drawInPasses mixes, corrects and writes some lanes, and returns those that it could.
func (d *cohortDrawer) drawInPasses(o *outcome, x *mix, lanes laneSet, corrects bool) laneSet {
	c := o.cohort
	if corrects {
		lanes &^= d.compare(c, lanes)
	} else if c.shown.state == Extrapolated && o.shown.state == Held {
		lanes &^= c.fading // the end of a passenger's reach starts its correction afresh
	}
	lanes &^= d.mix(c, &o.shown, x, lanes, d.now)
	if corrects {
		// A lane that leaves needs its old correction, so it must be known by now.
		lanes = d.writing.holding(c, lanes)
		o.fading, o.decay = c.guesses.correct(lanes, d.was, d.truth), d.fade
	}
	if o.fading != 0 {
		o.fading &= d.addCorrections(c, o.decay, d.now)
	}
	if lanes == 0 {
		return 0
	}
	return lanes &^ d.writeKernel(d.writeJob(c, o.shown.state, lanes))
}

// findColumn looks for the column that holds a cohort's rows, since an ECS lists its tables afresh
// for each update. It reports whether there is one to try.
func (d *cohortDrawer) findColumn(c *cohort) bool {
	lane := c.members.first()
	holds := func(n int) bool {
		ids := d.columns[n].IDs
		return int(c.rows[lane]) < len(ids) && ids[c.rows[lane]] == c.ids[lane]
	}
	if c.column >= len(d.columns) || !holds(c.column) {
		for n := range d.columns {
			if holds(n) {
				c.column = n
			}
		}
	}
	if c.column >= len(d.columns) {
		return false
	}
	if d.column != c.column {
		d.column, d.writing.Columns, d.writing.drawn = c.column, d.columns[c.column], d.drawn[c.column]
	}
	return true
}

// testSteps returns the lanes that fail any step that is new to this moment.
func (d *cohortDrawer) testSteps(c *cohort, now *moment) (failed laneSet) {
	for end := c.shown.from + 1; end <= now.last() && d.testsSteps(); end++ {
		if !c.sheets[end].tested {
			c.sheets[end].tested = true
			test := c.stepTestInto(d.rules, end)
			suspect := d.stepKernel(&test) & c.members
			c.sheets[end].touching = test.onlyTouching(suspect)
			failed |= suspect &^ c.sheets[end].touching
		}
	}
	return failed
}

// compare works out what was shown at the last update, and what the new sheets say of that tick. It
// returns the lanes for which it cannot.
func (d *cohortDrawer) compare(c *cohort, lanes laneSet) laneSet {
	x := &d.corrected
	c.mixAt(d.rules, &c.shown, x)
	failed := d.mix(c, &c.shown, x, lanes, d.was)
	if c.fading != 0 {
		d.addCorrections(c, c.decay, d.was)
	}
	var truth moment
	c.momentAt(d.rules, c.shown.tick, &truth)
	c.mixAt(d.rules, &truth, x)
	return failed | d.mix(c, &truth, x, lanes, d.truth)
}

// mix works out the poses of some lanes at a moment, and returns those that are not right.
func (d *cohortDrawer) mix(c *cohort, m *moment, x *mix, lanes laneSet, out *poses) (failed laneSet) {
	if m.guess {
		if from := c.sheets[m.from].tick; c.turnsFrom != from {
			c.turning, c.turnsFrom = 0, from
		}
		failed = c.wary | c.guesses.aim(lanes&^c.turning, c.sheets[m.from-d.behind(m):m.from+1])
		c.turning |= lanes
	}
	d.mixing.mix, d.mixing.out = x, out
	failed |= d.mixKernel(&d.mixing)
	for lane := range c.touchingAt(m).all() {
		out.positions[lane] = c.touchedPosition(lane, m)
	}
	return failed
}

// addCorrections returns the lanes that have any of theirs left.
func (d *cohortDrawer) addCorrections(c *cohort, decay float64, to *poses) laneSet {
	next := d.writing.next.guesses
	if next == nil {
		next = c.guesses
	}
	d.fading = fadeJob{guesses: c.guesses, next: next, decay: decay, out: to}
	return d.fadeKernel(&d.fading)
}

func (d *cohortDrawer) writeJob(c *cohort, state State, lanes laneSet) *writeJob {
	job := &d.writing
	job.cohort, job.poses, job.lanes, job.was, job.state = c, d.now, lanes, c.shown.state, state
	return job
}

func (d *cohortDrawer) count(c *cohort, now *moment, drawn laneSet) {
	d.samples += uint64(drawn.count())
	for i := now.from + 1; i < len(c.sheets); i++ {
		d.depth += uint64((drawn &^ c.sheets[i].missing).count())
	}
	if now.starved && drawn != 0 {
		d.starved += uint64(drawn.count())
		d.overshoot = max(d.overshoot, now.tick-c.sheets[now.from].tick)
	}
}
