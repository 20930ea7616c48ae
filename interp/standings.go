package interp

// trialRounds is how many of the gatherer's rounds a stay must last to repay the joining and the leaving.
const trialRounds = 3

// A standing keeps an entity that often breaks step out of cohorts. Each stay in a row that fails
// its trial bars it for longer: for no round, then for 3, 15 and so on.
type standing struct {
	// rounds counts towards zero: above it those left of a trial, and below it those of a bar.
	rounds  int8
	nextBar int8
}

// standings is by entity index.
type standings []standing

func (s *standings) join(index uint32) {
	lengthen(s, int(index)+1)
	(*s)[index].rounds = trialRounds
}

// leave bars a member that is still on trial.
func (s standings) leave(index uint32, longestBar int8) {
	if at := &s[index]; at.rounds > 0 {
		at.rounds, at.nextBar = -at.nextBar, int8(min(4*int(at.nextBar)+3, int(longestBar)))
	} else {
		at.nextBar = 0
	}
}

// forget is for an entity's end, so that the next to have its index starts afresh.
func (s standings) forget(index uint32) {
	if int(index) < len(s) {
		s[index] = standing{}
	}
}

// visit counts a round, and reports whether the entity is barred in it.
func (s standings) visit(index uint32) (barred bool) {
	switch {
	case int(index) >= len(s):
	case s[index].rounds > 0:
		s[index].rounds--
	case s[index].rounds < 0:
		s[index].rounds++
		return true
	}
	return false
}
