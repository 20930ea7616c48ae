package predict

import (
	"slices"
	"testing"
)

func TestALatchKeepsWhatFellBetweenTwoCommands(t *testing.T) {
	const held, tap = 1, 2
	for name, c := range map[string]struct {
		part      int
		set, want []int64
	}{
		"a held key":         {held, []int64{1}, []int64{1, 1, 1}},
		"two taps of one":    {held, []int64{1, 0, 1, 0}, []int64{1, 0, 0}},
		"a press that stays": {tap, []int64{1, 1, 1}, []int64{1, 0, 0}},
		"two presses":        {tap, []int64{1, 0, 1, 0}, []int64{1, 1, 0}},
		"more than may wait": {tap, slices.Repeat([]int64{1, 0}, 9), []int64{1, 1, 1, 1, 0}},
	} {
		latch, input := newLatch(counting(t)), make([]int64, 3)
		for _, word := range c.set {
			input[c.part] = word
			latch.Set(input)
		}
		var got []int64
		for range c.want {
			latch.take(input)
			got = append(got, input[c.part])
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the commands have %v, want %v", name, got, c.want)
		}
	}
}
