package flow_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/flow"
)

const ms = time.Millisecond

func at(d time.Duration) time.Time { return time.Unix(1000, 0).Add(d) }

func TestEveryEighthSnapshotAt20HzIsPingedThoughTicksComeEarly(t *testing.T) {
	c := flow.New(at(0))
	var pinged []int
	for tick := range 20 {
		if _, due := c.Ping(at(time.Duration(tick)*49*ms), float64(tick)); due {
			pinged = append(pinged, tick)
		}
	}
	if !slices.Equal(pinged, []int{0, 8, 16}) {
		t.Errorf("it pinged after ticks %v", pinged)
	}
}

func TestNothingGoesWhileAnAnswerIsOverdue(t *testing.T) {
	const least = 100 * ms
	c := flow.New(at(0))
	number, _ := c.Ping(at(0), 0)
	if !c.MaySend(at(600*ms), least) || c.MaySend(at(601*ms), least) {
		t.Error("it did not stop half a second after the least round trip")
	}
	if got := c.BlockedFor(at(2000 * ms)); got != 1400*ms {
		t.Errorf("it has been blocked for %v", got)
	}
	c.Answer(number, at(2000*ms))
	if !c.MaySend(at(2000*ms), least) || c.BlockedFor(at(2000*ms)) != 0 {
		t.Error("the answer did not unblock it")
	}
}

func TestNothingGoesWhileTheWriterIsBehind(t *testing.T) {
	c := flow.New(at(0))
	for _, congested := range []bool{true, false} {
		c.SetCongested(congested)
		if c.MaySend(at(0), 0) == congested {
			t.Errorf("wrong while congested is %v", congested)
		}
	}
}

func TestAnAnswerCoversEarlierPingsAndCountsOnce(t *testing.T) {
	c := flow.New(at(0))
	for i := range 3 {
		c.Ping(at(time.Duration(i)*400*ms), float64(8*i))
	}
	if !math.IsInf(c.Read(), -1) {
		t.Errorf("with no answer it has read tick %v", c.Read())
	}
	if trip, ok := c.Answer(2, at(450*ms)); !ok || trip != 50*ms {
		t.Errorf("the second ping took %v, %v", trip, ok)
	}
	for _, number := range []uint64{0, 1, 2, 4} {
		if _, ok := c.Answer(number, at(900*ms)); ok || c.Read() != 8 {
			t.Errorf("answer %d was taken: it has read tick %v", number, c.Read())
		}
	}
	if trip, ok := c.Answer(3, at(799*ms)); !ok || trip != 0 {
		t.Errorf("an answer before its ping was due took %v, %v", trip, ok)
	}
}
