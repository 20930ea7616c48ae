package timeline

import (
	"testing"
	"time"
)

func TestAScheduleConverts(t *testing.T) {
	s := Schedule{Second: 60, Interval: 3, Lag: 6}
	if got := s.Ticks(250 * time.Millisecond); got != 15 {
		t.Errorf("250 ms is %v ticks, want 15", got)
	}
	if whole, more := s.Sends(6), s.Sends(6.5); whole != 2 || more != 3 {
		t.Errorf("6 and 6.5 ticks take %d and %d sends, want 2 and 3", whole, more)
	}
	if got := s.Present(100); got != 94 {
		t.Errorf("the present at tick 100 is %v, want 94", got)
	}
}

func TestAnOwnersStampLandsOnATickThatTheWireHolds(t *testing.T) {
	if got := OwnerTick(1000.001).Plus(-990.5); got != 9.5 {
		t.Errorf("got %v, want 9.5", got)
	}
}

func TestASpanLeavesOutItsEnd(t *testing.T) {
	if s := (Span{2, 4}); s.Holds(1.9) || !s.Holds(2) || s.Holds(4) {
		t.Error("want the ticks from 2 up to 4")
	}
}
