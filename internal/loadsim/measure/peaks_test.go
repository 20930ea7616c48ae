package measure

import (
	"slices"
	"testing"
	"time"
)

func TestPeaksKeepOneSpikeOfAWeek(t *testing.T) {
	const week, spike = 7 * 24 * time.Hour, 100 * time.Hour
	var p Peaks
	for at := time.Duration(0); at < week; at += time.Minute {
		p.Add(at, 1)
	}
	p.Add(spike, 9)
	if n := slices.Index(p.Values, Of(9)); len(p.Values) > maxPeaks || len(p.Values) < maxPeaks/2 || n != int(spike/p.Stretch()) {
		t.Errorf("the spike is value %d of %d, of %v each", n, len(p.Values), p.Stretch())
	}
}

func TestPeaksOfAShortRunAreFineAndLeaveEmptyStretchesUnmeasured(t *testing.T) {
	var p Peaks
	p.Add(0, -2)
	p.Add(2*shortestStretch, 0)
	p.Add(time.Millisecond, -1)
	if !slices.Equal(p.Values, []Figure{Of(-1), {}, Of(0)}) {
		t.Error(p.Values)
	}
}

func TestPeaksMergeAtTheirOwnTimes(t *testing.T) {
	var fine, coarse Peaks
	fine.Add(time.Second, 5)
	coarse.Add(time.Minute, 7)
	fine.merge(&coarse, 10*time.Second)
	if first, second := slices.Index(fine.Values, Of(5)), slices.Index(fine.Values, Of(7)); first != 2 || second != 175 {
		t.Errorf("they are values %d and %d, of %v each", first, second, fine.Stretch())
	}
}
