package session_test

import (
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/session"
)

// absences has every player go away at the time zero.
type absences struct{ session.Absences }

func at(d time.Duration) time.Time { return time.Unix(1e9, 0).Add(d) }

func (a *absences) add(t *testing.T, count int, r session.Request, played time.Duration) (list []*session.Session) {
	for range count {
		s := newAdmission(1, 1).expect(t, 0, r).session
		a.Connected(s, at(-played))
		a.Away(s, at(0), true)
		list = append(list, s)
	}
	return list
}

func TestHowManyAbandonedSessionsFit(t *testing.T) {
	for _, c := range []struct{ most, places, connected, fit int }{
		{30, 100, 0, 30}, {2048, 100, 0, 50}, {2048, 100, 60, 20}, {2048, 10, 0, 8}, {1, 10, 0, 1},
	} {
		a := absences{session.Absences{Most: c.most, Places: c.places}}
		a.add(t, c.fit, session.Request{}, 0)
		within := len(a.Excess(at(0), c.connected))
		a.add(t, 1, session.Request{}, 0)
		if past := len(a.Excess(at(0), c.connected)); within != 0 || past != 1 {
			t.Errorf("%+v: %d are evicted at the limit, and %d past it", c, within, past)
		}
	}
}

func TestASessionIsAbandonedAfterFourTimesItsPlay(t *testing.T) {
	a := absences{session.Absences{Most: 1, Places: 100}}
	for _, s := range a.add(t, 3, session.Request{}, time.Second) {
		a.Connected(s, at(0))
		a.Away(s, at(time.Second), true)
	}
	if before, after := len(a.Excess(at(9*time.Second-1), 0)), len(a.Excess(at(9*time.Second), 0)); before != 0 || after != 2 {
		t.Errorf("%d are evicted before 8 s away, and %d after", before, after)
	}
}

func TestAFloodPaysForItself(t *testing.T) {
	for name, c := range map[string]struct {
		flood  session.Request
		played time.Duration
	}{
		"briefer, from the same address": {session.Request{Address: "10.0.0.1"}, time.Second / 2},
		"longer, from another address":   {session.Request{Address: "10.0.0.2"}, 2 * time.Second},
		"longer, with another identity":  {session.Request{Address: "10.0.0.1", Identity: "eve"}, 2 * time.Second},
	} {
		a := absences{session.Absences{Most: 20, Places: 100}}
		honest := a.add(t, 3, session.Request{Address: "10.0.0.1"}, time.Second)
		for range 5 {
			a.add(t, 20, c.flood, c.played)
			for _, s := range a.Excess(at(10*time.Second), 0) {
				if slices.Contains(honest, s) {
					t.Errorf("%s: an honest player is evicted", name)
				}
				a.Left(s)
			}
		}
		if a.Len() != 20 {
			t.Errorf("%s: %d are kept", name, a.Len())
		}
	}
}
