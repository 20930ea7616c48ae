package nettest

import (
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
)

func TestAFrozenTabAnswersPingsAndReadsOnWaking(t *testing.T) {
	// The longer freeze leaves more to read than the inbox holds.
	for _, length := range []time.Duration{2 * time.Second, time.Minute} {
		r := newRelay(t, 1)
		c, world, took := r.join(Link{Latency: 30 * ms})
		r.Run(time.Second)
		frames, messages := ecs.TimeOf(world.Arche).Tick, len(*took)
		c.Freeze(length)
		r.Run(length)
		if ecs.TimeOf(world.Arche).Tick != frames || len(*took) != messages {
			t.Errorf("frozen for %v, it was stepped or read a message", length)
		}
		if got := r.Server.Peers()[0].Stats().RoundTrip; got != 60*ms {
			t.Errorf("frozen for %v, its round trip is %v", length, got)
		}
		r.Run(time.Second)
		// Had the pings gone unanswered, the server would have skipped snapshots.
		want := uint64(ecs.TimeOf(r.world.Arche).Tick - 2)
		if got := c.Client.Stats().Snapshots; got < want || slices.Max(*took) != length {
			t.Errorf("frozen for %v, it read %d snapshots of %d, the oldest after %v", length, got, want, slices.Max(*took))
		}
	}
}

func TestAFrozenTabLosesWhatItHadNotReadIfTheConnectionCloses(t *testing.T) {
	for name, end := range map[string]func(relay, *Connection){
		"cut":    func(_ relay, c *Connection) { c.Cut() },
		"kicked": func(r relay, _ *Connection) { r.Server.Peers()[0].Kick("asleep") },
	} {
		r := newRelay(t, 1)
		c, _, took := r.join(Link{Latency: 30 * ms})
		r.Run(time.Second)
		messages := len(*took)
		c.Freeze(2 * time.Second)
		r.Run(time.Second)
		end(r, c)
		if r.Run(3 * time.Second); len(*took) != messages || c.Client.Connected() {
			t.Errorf("%s: it read %d more messages, and is connected: %v", name, len(*took)-messages, c.Client.Connected())
		}
	}
}

func TestAPausedClientGoesOnReading(t *testing.T) {
	r := newRelay(t, 1)
	c, _, took := r.join(Link{Latency: 30 * ms})
	c.Pause(2 * time.Second)
	if r.Run(2 * time.Second); len(*took) < 40 || slices.Max(*took) != 30*ms {
		t.Errorf("its messages took %v", *took)
	}
}
