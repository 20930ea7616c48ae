package interp

// trialRounds is how many of the gatherer's rounds a stay must last to repay the joining and the leaving.
const trialRounds = 3

// standings keeps the entities that often break step out of cohorts. It is by entity index, and
// counts rounds towards zero: above it those left of a member's trial, and below it those of a bar.
type standings []int8

func (s *standings) join(index uint32) {
	if short := int(index) + 1 - len(*s); short > 0 {
		*s = append(*s, make([]int8, short)...)
	}
	(*s)[index] = trialRounds
}

// leave bars a member that is still on trial.
func (s standings) leave(index uint32, barredRounds int8) {
	if s[index] > 0 {
		s[index] = -barredRounds
	}
}

// visit counts a round, and reports whether the entity is barred in it.
func (s standings) visit(index uint32) (barred bool) {
	switch {
	case int(index) >= len(s):
	case s[index] > 0:
		s[index]--
	case s[index] < 0:
		s[index]++
		return true
	}
	return false
}
