package interp

// A moment is where a render tick falls among a cohort's sheets. It is what plan.go finds for each member.
type moment struct {
	tick float64
	// from is the last sheet at or before the tick, and leads says that another follows.
	from  int
	leads bool
	state State
	// starved and guess are as in a segment.
	starved, guess bool
}

// last returns the newest sheet that the moment is drawn from.
func (m *moment) last() int {
	if m.leads {
		return m.from + 1
	}
	return m.from
}

// momentAt sets m to the moment of a tick that is not before the one shown.
func (c *cohort) momentAt(r *rules, tick float64, m *moment) {
	from := c.shown.from
	for from+1 < len(c.sheets) && c.sheets[from+1].tick <= tick {
		from++
	}
	m.set(r, tick, from, c.sheets[from].tick, from+1 < len(c.sheets))
}

// set takes the tick of the sheet from as start.
func (m *moment) set(r *rules, tick float64, from int, start float64, leads bool) {
	m.tick, m.from, m.leads = tick, from, leads
	m.starved = !leads && tick > start
	m.guess = m.starved && r.estimates
	switch {
	case !m.starved:
		m.state = Interpolated
	case m.guess && tick < start+r.maxExtrapolation:
		m.state = Extrapolated
	default:
		m.state = Held
	}
}

// behind returns how many sheets before from still shape the path, as [Store.needed] does.
func (r *rules) behind(m *moment) int {
	switch {
	case r.smooth:
		return 2
	case !m.leads && (r.estimates || r.snaps):
		return 1
	}
	return 0
}

// A mix says how every lane's pose at a moment is made from the sheets. With the same ticks, a hold, a
// line, a curve and an extrapolation are all one sum, whose weights are worked out once:
//
//	position = base + Σ weights[i]·(points[i+1] − points[i])
type mix struct {
	// These point to whole sheets, since taking the address of a part would read it for a nil check.
	base    *poses
	points  [4]*poses
	weights [3]float64
	steps   int

	// The rotation is the slerp from base to end. series holds the weight of each as a
	// polynomial in cos θ − 1. If coasts is set, it is instead that of a segment with
	// the turns in guesses, and elapsed is its u.
	end     *poses
	guesses *guesses
	series  [2][4]float32
	// share is what series is for, unless that is zero.
	share   float64
	elapsed float32
	coasts  bool
}

// mixAt sets x to the mix for a moment.
func (c *cohort) mixAt(r *rules, m *moment, x *mix) {
	a := &c.sheets[m.from]
	x.base, x.coasts = a.poses, m.guess
	switch {
	case m.guess:
		u := min(m.tick-a.tick, r.maxExtrapolation)
		x.guesses, x.elapsed = c.ensureGuesses(), float32(u)
		x.coast(c.sheets[m.from-r.behind(m):m.from+1], u)
	case m.leads:
		b := &c.sheets[m.from+1]
		t := (m.tick - a.tick) / (b.tick - a.tick)
		x.turn(b, t)
		x.move(c.sheets[m.from-r.behind(m):m.from+2], t)
	default:
		x.turn(a, 0)
		x.points[0], x.points[1], x.weights[0], x.steps = x.base, x.base, 0, 1
	}
}

func (x *mix) through(sheets []sheet) {
	x.steps = len(sheets) - 1
	for i := range sheets {
		x.points[i] = sheets[i].poses
	}
}

// move goes a share t of the way along the last step of the sheets: straight if there are
// two, and on the smooth curve if there are four. The curve is the one that a bend describes.
func (x *mix) move(sheets []sheet, t float64) {
	x.through(sheets)
	if len(sheets) == 2 {
		x.weights[0] = t
		return
	}
	p := spanRatiosOf(sheets[0].tick, sheets[1].tick, sheets[2].tick, sheets[3].tick)
	early, late := t*(1-t)*(1-t), t*t*(1-t)
	change, carried := -early-late*p.share, early*p.stretch*p.lastShare
	x.weights = [3]float64{-carried * p.lastStretch, carried - change*p.stretch, t + change}
}

// coast goes on from the last of the sheets for u ticks, by [planner.estimate]: along the last
// step if there are two, and along the curve's tangent if there are three.
func (x *mix) coast(sheets []sheet, u float64) {
	x.through(sheets)
	first := sheets[1].tick - sheets[0].tick
	if len(sheets) == 2 {
		x.weights[0] = u / first
		return
	}
	second := sheets[2].tick - sheets[1].tick
	share := second / (first + second)
	x.weights[0], x.weights[1] = -u*share/first, u*(1+share)/second
}

// turn goes a share t of the way to a sheet's rotations. The series is slerpWeight's, multiplied out.
func (x *mix) turn(to *sheet, t float64) {
	x.end = to.poses
	if x.share == t && x.series[0][0]+x.series[1][0] != 0 {
		return // most cohorts have the ticks of the one before
	}
	x.share = t
	for i, t := range [...]float32{float32(1 - t), float32(t)} {
		first := t * (t*t - 1) * (1.0 / 3)
		second := first * (t*t - 4) * (1.0 / 10)
		x.series[i] = [4]float32{t, first, second, second * (t*t - 9) * (1.0 / 21)}
	}
}

// touchingAt returns the lanes whose positions at a moment are not the mix's.
func (c *cohort) touchingAt(m *moment) laneSet {
	if !m.leads {
		return 0
	}
	return c.sheets[m.from+1].touching
}

// touchedPosition is [planner.curve] for a lane that may meet a surface, and has no kink.
func (c *cohort) touchedPosition(lane int, m *moment) vec {
	var legs [3]leg
	sheets := c.sheets[m.from-2 : m.from+2]
	for i := range legs {
		span := sheets[i+1].tick - sheets[i].tick
		legs[i] = leg{sheets[i+1].positions[lane].sub(sheets[i].positions[lane]).times(1 / span), span}
	}
	g := segment{start: sheets[2].tick, until: sheets[3].tick, c0: sheets[2].positions[lane], c1: legs[2].slope}
	g.bend(legs[2].stopAtContacts(legs[1].tangent(legs[0]), legs[2].tangent(legs[1])))
	position, _ := g.at(m.tick)
	return position
}

// spanRatios compares the spans of three steps. stretch is the third's over the second's, and share
// is the third's part of those two. The other two are the same for the second and the first.
type spanRatios struct{ stretch, share, lastStretch, lastShare float64 }

func spanRatiosOf(t0, t1, t2, t3 float64) spanRatios {
	first, second, third := t1-t0, t2-t1, t3-t2
	return spanRatios{third / second, third / (second + third), second / first, second / (first + second)}
}
