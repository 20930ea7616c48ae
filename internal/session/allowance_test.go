package session_test

import (
	"testing"
	"time"

	"github.com/driftless/driftless/internal/session"
)

func TestAnAllowanceSavesOnlyWhilePingsGoUnanswered(t *testing.T) {
	for name, c := range map[string]struct {
		answerEvery, length time.Duration
		want                int
	}{
		"a working link":        {time.Second, time.Minute, 50},
		"an outage":             {20 * time.Second, 20 * time.Second, 50 + 200},
		"two outages":           {10 * time.Second, 20 * time.Second, 50 + 200},
		"the longest outage":    {30 * time.Second, 30 * time.Second, 50 + 300},
		"outages with no limit": {20 * time.Second, time.Hour, 50 + 300},
	} {
		a := session.NewAllowance(session.Rates{Events: 10, OutageSeconds: 30})
		start := time.Unix(1000, 0)
		for passed := time.Duration(0); passed <= c.length; passed += c.answerEvery {
			a.Answered(start.Add(passed))
		}
		allowed := 0
		for allowed < 1000 && a.Event(start.Add(c.length), 0) == nil {
			allowed++
		}
		if allowed != c.want {
			t.Errorf("after %s it allowed %d events, want %d", name, allowed, c.want)
		}
	}
}

func TestABacklogMayDrainSlowly(t *testing.T) {
	a := session.NewAllowance(session.Rates{Events: 10, OutageSeconds: 30})
	start := time.Unix(1000, 0)
	a.Answered(start)
	// Events are made at the full rate. After 30 s, the link carries them at 1.25 times that.
	for n := range 2000 {
		at := start.Add(max(time.Duration(n)*100*ms, 30*time.Second+time.Duration(n)*80*ms))
		a.Answered(at)
		if err := a.Event(at, 0); err != nil {
			t.Fatalf("event %d: %v", n, err)
		}
	}
}
