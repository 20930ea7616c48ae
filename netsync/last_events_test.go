package netsync_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

func TestWhatWasEmittedBeforeTheEndArrives(t *testing.T) {
	for name, end := range map[string]func(*rig){
		"kick": func(r *rig) { r.peer(0).Kick("the match is over") },
		// Over websockets, Shutdown waits for a close frame that only the rig can carry.
		"shutdown": func(r *rig) {
			done, cancel := context.WithCancel(context.Background())
			cancel()
			_ = r.server.Shutdown(done)
		},
	} {
		t.Run(name, func(t *testing.T) {
			bothProtocols(t, func(t *testing.T, protocol netsync.Protocol) {
				r := newRig(t, netsync.ServerConfig{Radius: 10})
				p := r.join(netsync.ClientConfig{Protocol: protocol, Playback: netsync.Playback{SendRate: 5}}, 20*ms, 0)
				seen, _ := r.spawn(vec{}, nil)
				far, _ := r.spawn(vec{100}, nil)
				r.run(time.Second + 60*ms)
				// The first is in the client's queue by the end, and the others wait for a send.
				check(r.server.Emit(ecs.Entity{}, "queued", nil))
				r.run(50 * ms)
				check(r.server.Emit(seen, "seen", nil))
				check(r.server.Emit(far, "unseen", nil))
				check(r.peer(0).Emit(ecs.Entity{}, "results", nil))
				end(r)
				r.run(time.Second)
				var names []string
				for _, e := range p.listed(systems.Emitted) {
					names = append(names, e.Name)
				}
				if got := fmt.Sprint(names); got != "[queued seen results]" {
					t.Errorf("the client got %v", got)
				}
			})
		})
	}
}

func TestAnEventAboutANewbornGoesToThoseWhoMaySeeIt(t *testing.T) {
	for _, ending := range []string{"kick", "removal"} {
		for _, hides := range []string{"radius", "visible"} {
			var r *rig
			config := netsync.ServerConfig{Radius: 10}
			if hides == "visible" {
				config = netsync.ServerConfig{Visible: func(_ *netsync.Peer, e ecs.Entity) bool { return r.transform(e).Position[0] < 10 }}
			}
			r = newRig(t, config)
			p := r.joinClean()
			r.run(time.Second)
			for name, at := range map[string]vec{"seen": {1}, "unseen": {100}} {
				e, _ := r.spawn(at, nil)
				check(r.server.Emit(e, name, nil))
				if ending == "removal" {
					r.RemoveEntity(e)
				}
			}
			if ending == "kick" {
				r.peer(0).Kick("it was the last shot")
			}
			r.run(time.Second)
			if got := p.listed(systems.Emitted); len(got) != 1 || got[0].Name != "seen" {
				t.Errorf("before a %s, with %s set, the client got %v", ending, hides, got)
			}
		}
	}
}

func TestAClientThatIsKickedAsItJoinsGetsItsEvent(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	r.heard = func(m netsync.Message) {
		if m.Type == netsync.Joined {
			check(m.Peer.Emit(ecs.Entity{}, "full", nil))
			m.Peer.Kick("the match is full")
		}
	}
	p := r.joinClean()
	r.run(time.Second)
	if got := p.listed(systems.Emitted); len(got) != 1 {
		t.Errorf("the client got %v", got)
	}
}

// The race detector is what checks this one most.
func TestShutdownBesideAWorldThatStepsLosesNoEventFromBeforeIt(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	p := r.joinClean()
	r.run(time.Second)
	const before = 20
	var shutdown sync.WaitGroup
	for n := range 10 * before {
		if n == before {
			shutdown.Go(func() { check(r.server.Shutdown(context.Background())) })
		}
		check(r.server.Emit(ecs.Entity{}, fmt.Sprint(n), nil))
		if n%7 == 0 {
			r.Step()
		}
	}
	shutdown.Wait()
	r.run(2 * time.Second)
	got := p.listed(systems.Emitted)
	for n, e := range got {
		if e.Name != fmt.Sprint(n) {
			t.Fatalf("event %d is %q", n, e.Name)
		}
	}
	if len(got) < before {
		t.Errorf("the client got %d events, want %d at least", len(got), before)
	}
}
