package restamp

import (
	"math"
	"math/rand/v2"
	"testing"
)

// sender stamps every 50 ms on a clock that is 1000 s behind the receiver's.
type sender struct {
	Offset
	stamp, arrival float64
}

func newSender() *sender {
	s := &sender{}
	s.Reset(0.05)
	return s
}

// send returns how many stamps were believed, and the largest change of the offset.
func (s *sender) send(count int, transit func() float64) (believed int, jump float64) {
	for range count {
		before := s.Value()
		s.stamp += 0.05
		s.arrival = max(s.arrival, 1000+s.stamp+transit())
		if s.Observe(s.stamp, s.arrival, true) {
			believed++
		}
		jump = max(jump, math.Abs(s.Value()-before))
	}
	return believed, jump
}

func fixed(transit float64) func() float64 { return func() float64 { return transit } }

func (s *sender) want(t *testing.T, offset, within float64) {
	t.Helper()
	if got := s.Value() - 1000; math.Abs(got-offset) > within {
		t.Errorf("the offset is %.4f, want %.4f", got, offset)
	}
}

func TestItCoversTransitJitterAndOneIntervalAndChangesSlowly(t *testing.T) {
	s, random := newSender(), rand.New(rand.NewPCG(1, 1))
	s.send(20, fixed(0.03))
	s.want(t, 0.082, 1e-6)
	_, rising := s.send(400, func() float64 { return 0.03 + 0.1*random.Float64() })
	s.want(t, 0.18, 0.005)
	_, falling := s.send(400, fixed(0.03))
	s.want(t, 0.082, 1e-6)
	if jump := max(rising, falling); jump > 0.001001 {
		t.Errorf("it changed by %v in 50 ms", jump)
	}
}

func TestAStallPassesAndALongerRouteIsTakenUp(t *testing.T) {
	s := newSender()
	s.send(200, fixed(0.03))
	s.send(1, fixed(3))
	if believed, jump := s.send(400, fixed(0.03)); believed != 400 || jump > 0.001001 {
		t.Errorf("after a stall %d were believed, and it jumped by %v", believed, jump)
	}
	s.want(t, 0.082, 1e-6)
	s.send(20, fixed(0.8))
	s.want(t, 0.852, 1e-6)
}

func TestAClockThatJumpsAheadIsBelievedOnlyIfItStaysThere(t *testing.T) {
	s := newSender()
	s.send(50, fixed(0.03))
	if s.Observe(1e12, s.arrival, true) {
		t.Error("one wild stamp was believed")
	}
	s.send(1, fixed(0.03))
	s.want(t, 0.082, 1e-6)
	s.stamp += 60
	if believed, _ := s.send(30, fixed(0.03-60)); believed < 19 || believed > 20 {
		t.Errorf("%d of 30 were believed", believed)
	}
	s.want(t, 0.082-60, 1e-6)
}
