package interp

import "math"

// guesses is the memory that a cohort needs once it has been starved.
type guesses struct {
	// turns holds each lane's segment.turn, for coasting.
	turns [cohortSize]narrowQuat
	// gaps holds each lane's correction, whose left is that lane's left here times the decay.
	gaps poses
	left [cohortSize]float64
}

// guessing is a cohort's extrapolations and corrections.
type guessing struct {
	guesses *guesses
	// turning is the lanes whose turns have been worked out, for the sheet at the tick turnsFrom.
	turning   laneSet
	turnsFrom float64
	// fading is the lanes that have a correction.
	fading laneSet
	decay  float64
}

// leastDecay keeps a correction that is brought into a cohort within the range of a float64.
const leastDecay = 1e-100

func (g *guessing) ensureGuesses() *guesses {
	if g.guesses == nil {
		g.guesses = &guesses{}
	}
	return g.guesses
}

func (g *guessing) forget(lane int) {
	g.turning &^= oneLane(lane)
	g.fading &^= oneLane(lane)
	if g.guesses != nil {
		g.guesses.left[lane] = 0
	}
}

func (g *guessing) takesCorrections() bool { return g.fading == 0 || g.decay > leastDecay }

// adopt takes over an entity's correction, which must not be quick.
func (g *guessing) adopt(lane int, c *correction) {
	memory := g.ensureGuesses()
	if g.fading == 0 {
		g.decay = 1
		clear(memory.left[:])
	}
	g.fading |= oneLane(lane)
	memory.gaps.positions[lane] = c.offset
	memory.gaps.rotations[lane].set(c.turn)
	memory.left[lane] = c.left / g.decay
}

// correction returns that of a lane that is fading.
func (g *guessing) correction(lane int) correction {
	gaps := &g.guesses.gaps
	return correction{offset: gaps.positions[lane], turn: gaps.rotations[lane].quat().normalised(), left: g.guesses.left[lane] * g.decay}
}

// correct starts the corrections of some lanes, as [Store.correct] does, and returns those that need one.
func (g *guesses) correct(lanes laneSet, was, truth *poses) (fading laneSet) {
	for lane := range lanes.all() {
		position := truth.positions[lane]
		offset, turn := was.positions[lane].sub(position), was.rotations[lane].quat().mul(truth.rotations[lane].quat().inverse())
		g.left[lane] = 0
		if isRounding(offset, turn, position) {
			continue
		}
		g.gaps.positions[lane] = offset
		g.gaps.rotations[lane].set(turn.times(math.Copysign(1, turn.w)))
		g.left[lane] = 1
		fading |= oneLane(lane)
	}
	return fading
}

// aim works out the turns of some lanes from the last sheets, as [planner.estimate] does. It returns
// the lanes that stand still, which are held and not extrapolated.
func (g *guesses) aim(lanes laneSet, sheets []sheet) (still laneSet) {
	a, b := &sheets[len(sheets)-2], &sheets[len(sheets)-1]
	perTick := 1 / (b.tick - a.tick)
	for lane := range lanes.all() {
		q := b.rotations[lane].quat()
		half := a.rotations[lane].quat().turnTo(q).times(perTick / 2)
		g.turns[lane].set(quat{0, half.x, half.y, half.z}.mul(q))
		if half == (vec{}) && endVelocity(sheets, lane) == (vec{}) {
			still |= oneLane(lane)
		}
	}
	return still
}

// endVelocity returns a lane's velocity at the last of two sheets, or of three.
func endVelocity(sheets []sheet, lane int) vec {
	var before, last leg
	for i := 1; i < len(sheets); i++ {
		span := sheets[i].tick - sheets[i-1].tick
		before, last = last, leg{sheets[i].positions[lane].sub(sheets[i-1].positions[lane]).times(1 / span), span}
	}
	return last.tangent(before)
}
