package travel

import (
	"maps"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/wire"
)

// The former worker has sent the first two, and the next has the second and the third in sight.
const onlyFormer, both, onlyNext, passing = 1, 2, 3, 4

var formerLives = map[uint64]float64{onlyFormer: 90, both: 10}

func movingScreen() *Screen {
	s := &Screen{Draws: func(id uint64, _ float64) bool { return formerLives[id] != 0 }}
	s.Begin(&wire.Message{Seq: 7, Move: &wire.Move{IDs: []uint64{both, onlyNext}}}, 100, maps.All(formerLives))
	return s
}

func TestWhatAScreenHidesBeforeAndAfterTheArrival(t *testing.T) {
	for name, c := range map[string]struct {
		message       wire.Message
		before, after bool
	}{
		"a tick that the clock has had":   {wire.Message{Type: wire.TypeTick, Tick: 100}, true, true},
		"a later tick":                    {wire.Message{Type: wire.TypeTick, Tick: 101}, false, false},
		"a waypoint of a new entity":      {wire.Message{Type: wire.TypeWaypoint, ID: onlyNext}, false, false},
		"a waypoint of one that is drawn": {wire.Message{Type: wire.TypeWaypoint, ID: onlyFormer}, false, false},
		"a waypoint of one that has gone": {wire.Message{Type: wire.TypeWaypoint, ID: passing}, true, false},
		"a despawn of one that is back":   {wire.Message{Type: wire.TypeDespawn, ID: both}, true, false},
		"an event with no number":         {wire.Message{Type: wire.TypeEvent, ID: both}, true, false},
		"an event of one that has gone":   {wire.Message{Type: wire.TypeEvent, ID: passing, Seq: 1}, true, false},
		"an event about the world":        {wire.Message{Type: wire.TypeEvent, Seq: 1}, false, false},
	} {
		early, late := movingScreen(), movingScreen()
		late.PassArrival()
		if before, after := early.Hides(new(c.message), 0), late.Hides(new(c.message), 0); before != c.before || after != c.after {
			t.Errorf("%s: hidden before the arrival %v, and after it %v", name, before, after)
		}
	}
}

func TestANumberedEventPassesOnceUntilItIsForgotten(t *testing.T) {
	var s Screen
	hides := func() bool { return s.Hides(&wire.Message{Type: wire.TypeEvent, Seq: 5}, time.Second) }
	if hides() || !hides() {
		t.Fatal("it does not pass exactly once")
	}
	s.ForgetOldEvents(eventMemory)
	if !hides() {
		t.Error("it is forgotten too soon")
	}
	s.ForgetOldEvents(2 * eventMemory)
	if hides() {
		t.Error("it is never forgotten")
	}
}

func TestWhatOnlyTheFormerWorkerSentEndsAfterItBegan(t *testing.T) {
	for settledAt, want := range map[float64]float64{95: 95, 80: 90 + wire.TickStep} {
		s := movingScreen()
		s.End()
		s.Settle(settledAt)
		got := s.TakeDespawns(maps.All(formerLives))
		if len(got) != 1 || got[0].ID != onlyFormer || got[0].Tick != want || s.Settled() {
			t.Errorf("settled at %v, the despawns are %+v", settledAt, got)
		}
	}
}

func TestAnEntityThatTheNextWorkerSendsLaterStays(t *testing.T) {
	s := movingScreen()
	s.End()
	s.Hides(&wire.Message{Type: wire.TypeWaypoint, ID: onlyFormer}, 0)
	s.Settle(95)
	if got := s.TakeDespawns(maps.All(formerLives)); got != nil {
		t.Errorf("the despawns are %+v", got)
	}
}
