package measure

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheListHasTheLongestStallsFirstAndAlwaysTheLargestError(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	var list Moments
	longest, largest := 0.0, 0.0
	for range 2000 {
		m := Moment{Entity: dice.Uint64N(9), Error: dice.Float64(), Cause: NoCause}
		wanted := list.Wants(m.Entity, m.Error)
		if dice.IntN(200) == 0 {
			m.Stall, m.Cause = dice.Float64(), Link
		}
		list, longest, largest = list.With(m), max(longest, m.Stall), max(largest, m.Error)
		if m.Cause == NoCause && slices.Contains(list, m) && !wanted {
			t.Fatalf("%+v was not wanted, yet is in %+v", m, list)
		}
		if len(list) > listedMoments+1 || list[0].Stall != longest || list[list.largest()].Error != largest {
			t.Fatalf("the longest is %v and the largest %v: %+v", longest, largest, list)
		}
	}
}

func TestAnEntitysUsualBendIsListedOnce(t *testing.T) {
	var list Moments
	for _, m := range []Moment{{Entity: 1, Error: 2}, {Entity: 1, Error: 3}, {Entity: 2, Error: 1}} {
		m.Cause = NoCause
		list = list.With(m)
	}
	if len(list) != 2 || list[0].Error != 3 || list[1].Entity != 2 {
		t.Errorf("%+v", list)
	}
}
