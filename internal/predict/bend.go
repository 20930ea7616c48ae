package predict

// A command is made as its step begins, so input that changes within a step is for the next one. The
// player must see it at once all the same. So from that frame on, the drawn path cuts the corner: it
// heads straight for the end of the next step. That is the plain path plus a bend, which grows
// until the present step ends, and shrinks to nothing over the next.

// bend is one pawn's.
type bend struct {
	// number is the present step, within which the bend began at the share from, if growing is set.
	number  int64
	growing bool
	from    float64
	// turn is how far the next step ends from where carrying straight on would.
	turn flatPose
	// shrinking is what the last step's bend had grown to.
	shrinking flatPose
}

// enter says which step a frame is in.
func (b *bend) enter(number int64, before, after []int64) {
	if number == b.number {
		return
	}
	next := bend{number: number}
	if b.growing && number == b.number+1 && isSmooth(before, after) {
		next.shrinking = flatPose{}.plus(b.turn, b.weight(1))
	}
	*b = next
}

// aim takes the turn at the end of the present step. The last frame was at a share of that step.
func (b *bend) aim(since float64, turn flatPose) {
	if !b.growing {
		b.growing, b.from = true, min(since, 1)
	}
	b.turn = turn
}

func (b *bend) weight(share float64) float64 { return max(share-b.from, 0) / (2 - b.from) }

func (b *bend) apply(place Place, share float64) Place {
	place.Pose = flatten(place.Pose).plus(b.turn, b.weight(share)).plus(b.shrinking, 1-share).pose()
	return place
}

// isSmooth reports whether a step has no crossing and no teleport.
func isSmooth(before, after []int64) bool {
	return before[containerPart] == after[containerPart] && before[teleportsPart] == after[teleportsPart]
}

// turn returns how far the last of three states is from the line through the first two.
func turn(before, now, next []int64, id uint64, s *Stepper) flatPose {
	var a, b, c Body
	a.Read(before)
	b.Read(now)
	c.Read(next)
	if isSmooth(before, now) && isSmooth(now, next) {
		middle := flatten(b.Place().Pose)
		return middle.towards(flatten(c.Place().Pose)).plus(middle.towards(flatten(a.Place().Pose)), 1)
	}
	// Across a crossing, only the velocities can be compared.
	if now[teleportsPart] != next[teleportsPart] || !s.View.board(&c, id, b.Container) {
		return flatPose{}
	}
	change := c.Velocity.Sub(b.Velocity).Mul(s.Seconds)
	return flatPose{change[0], change[1], change[2]}
}
