package travel

import (
	"testing"

	"github.com/driftless/driftless/internal/timeline"
)

var clock = &timeline.Schedule{Second: 20, Interval: 1}

// ticksAt returns those from 100 up to 1,000 at which something happens.
func ticksAt(happens func(now timeline.Tick) bool) (ticks []timeline.Tick) {
	for now := timeline.Tick(100); now < 1000; now++ {
		if happens(now) {
			ticks = append(ticks, now)
		}
	}
	return ticks
}

func TestAClientSettlesOnceWhenItHasCaughtUp(t *testing.T) {
	for caughtUpAt, want := range map[timeline.Tick]timeline.Tick{100: 105, 150: 150, timeline.Forever: 400} {
		a := Arrive(clock, 100, 0)
		got := ticksAt(func(now timeline.Tick) bool { return a.Settles(now, now >= caughtUpAt) })
		if len(got) != 1 || got[0] != want || a.Settling() {
			t.Errorf("caught up at %v, it settles at %v, want %v", caughtUpAt, got, want)
		}
	}
}

func TestTheFormerWorkersStampsPassALagAfterTheClientHasLeftIt(t *testing.T) {
	a := Arrive(clock, 100, 8)
	got := ticksAt(func(now timeline.Tick) bool {
		if now >= 200 {
			a.TakeUp(now)
		}
		since, ok := a.Overtakes(now)
		if ok && since != 54 {
			t.Errorf("it repeats what has changed since %v", since)
		}
		return ok
	})
	if len(got) != 1 || got[0] != 213 || a.FormerLag() != 0 {
		t.Errorf("it overtakes at %v", got)
	}
}

func TestEventsKeepTheirNumbersUntilTheClientHasReadTheOverlap(t *testing.T) {
	for waitsUntil, want := range map[timeline.Tick]timeline.Tick{0: 239, 300: 309, timeline.Forever: 799} {
		a := Arrive(clock, 100, 0)
		a.TakeUp(200)
		got := ticksAt(func(now timeline.Tick) bool {
			a.Deliver(now, Delivery{Sent: timeline.Present(now), Read: timeline.Present(now - 10), Waits: now < waitsUntil})
			return a.Numbers()
		})
		if last := got[len(got)-1]; last != want {
			t.Errorf("with events that wait until %v, they are numbered until %v, want %v", waitsUntil, last, want)
		}
	}
}

func TestAClientThatHasNotArrivedIsOwedNothing(t *testing.T) {
	var a Arrival
	got := ticksAt(func(now timeline.Tick) bool {
		a.TakeUp(now)
		a.Deliver(now, Delivery{})
		_, overtakes := a.Overtakes(now)
		return overtakes || a.Settles(now, true) || a.Numbers()
	})
	if got != nil {
		t.Errorf("it is owed something at %v", got)
	}
}
