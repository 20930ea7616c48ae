package nettest

import (
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
)

func TestAFrozenTabAnswersPingsAndReadsOnWaking(t *testing.T) {
	const length = 2 * time.Second
	r := newRelay(t, 1)
	c, world, took := r.join(Link{Latency: 30 * ms})
	r.Run(time.Second)
	frames, messages := ecs.TimeOf(world.Arche).Tick, len(*took)
	c.Freeze(length)
	r.Run(length)
	if ecs.TimeOf(world.Arche).Tick != frames || len(*took) != messages {
		t.Error("it was stepped or read a message")
	}
	if got := r.Server.Peers()[0].Stats().RoundTrip; got != 60*ms {
		t.Errorf("its round trip is %v", got)
	}
	r.Run(time.Second)
	// Had the pings gone unanswered, the server would have skipped snapshots.
	want := uint64(ecs.TimeOf(r.world.Arche).Tick - 2)
	if got := c.Client.Stats().Snapshots; got < want || slices.Max(*took) != length {
		t.Errorf("it read %d snapshots of %d, the oldest after %v", got, want, slices.Max(*took))
	}
}

func TestALongFreezeStopsTheStreamAndLosesNoEvent(t *testing.T) {
	// The longer one outlasts Limits.Idle, so the tab has to resume.
	for length, stays := range map[time.Duration]bool{30 * time.Second: true, time.Minute: false} {
		r := newRelay(t, 1)
		c, world, _ := r.join(Link{Latency: 30 * ms})
		heard := 0
		world.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
			for _, e := range c.Client.Events() {
				if e.Name == "bell" {
					heard++
				}
			}
		}))
		r.Run(time.Second)
		c.Freeze(length)
		const bells = 10
		for range bells {
			if err := r.Server.Emit(ecs.Entity{}, "bell", nil); err != nil {
				t.Fatal(err)
			}
			r.Run(length / bells)
		}
		r.Run(time.Second)
		if c.Client.Connected() != stays {
			t.Fatalf("frozen for %v, it is connected: %v", length, !stays)
		}
		if !stays {
			if err := c.Reconnect(); err != nil {
				t.Fatal(err)
			}
		}
		r.Run(2 * time.Second)
		if read := c.Client.Stats().Snapshots; heard != bells || read > 200 {
			t.Errorf("frozen for %v, it heard %d of %d events in %d snapshots", length, heard, bells, read)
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
		r.Run(3 * time.Second)
		if len(*took) != messages || c.Client.Connected() {
			t.Errorf("%s: it read %d more messages, and is connected: %v", name, len(*took)-messages, c.Client.Connected())
		}
	}
}

func TestAPausedClientGoesOnReading(t *testing.T) {
	r := newRelay(t, 1)
	c, _, took := r.join(Link{Latency: 30 * ms})
	c.Pause(2 * time.Second)
	r.Run(2 * time.Second)
	if len(*took) < 40 || slices.Max(*took) != 30*ms {
		t.Errorf("its messages took %v", *took)
	}
}
