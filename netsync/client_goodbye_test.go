package netsync_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// story returns the events that a client has listed, each as its type and name.
func (g *guest) story() (words []string) {
	for _, e := range g.events {
		words = append(words, fmt.Sprint(e.Type, " ", e.Name))
	}
	return words
}

// hearsLastWords returns a client whose inbox holds two events that its render tick
// is far from, followed by a close.
func hearsLastWords(t *testing.T, code int) (*rig, *player) {
	r := newRig(t, netsync.ServerConfig{Lag: 600 * ms})
	e, _ := r.spawn(vec{1}, &netsync.Spawn{Kind: "ball"})
	p := r.joinClean()
	r.run(2 * time.Second)
	p.frozen, p.events = true, nil
	check(r.server.Emit(e, "goal", nil))
	check(r.peer(0).Emit(ecs.Entity{}, "results", nil))
	r.run(100 * ms)
	p.down.to.Put(netsync.Packet{Type: netsync.ClosePacket, Code: code}, r.now)
	p.frozen, p.down.from, p.up.from = false, nil, nil
	return r, p
}

func TestTheFrameOfAKickListsWhatWasSaidBeforeIt(t *testing.T) {
	r, p := hearsLastWords(t, 4001)
	p.Step()
	want := []string{"emitted goal", "emitted results", "faulted "}
	if !slices.Equal(p.story(), want) || p.client.Err() == nil {
		t.Fatalf("the frame lists %q with the error %v, want %q", p.story(), p.client.Err(), want)
	}
	last, _ := p.client.RenderTick()
	p.drawn = func(tick float64) {
		if tick < last {
			t.Errorf("the render tick went back from %v to %v", last, tick)
		}
	}
	r.run(time.Second)
	if len(p.events) != len(want) {
		t.Errorf("it went on to list %q", p.story())
	}
}

func TestAServerThatShutsDownIsHeardOut(t *testing.T) {
	r, p := hearsLastWords(t, 1001)
	r.run(2 * time.Second)
	if !slices.Equal(p.story(), []string{"emitted goal", "emitted results"}) {
		t.Errorf("the client listed %q", p.story())
	}
}

func TestANewServerDoesNotCostTheOldOnesLastEvents(t *testing.T) {
	for _, code := range []int{1001, 1006} {
		r, p := hearsLastWords(t, code)
		r.host = newHost(netsync.ServerConfig{Now: r.clock})
		r.spawn(vec{2}, &netsync.Spawn{Kind: "puck"})
		p.frozen = true
		p.connect()
		r.run(100 * ms)
		p.frozen = false
		r.run(time.Second)
		if want := []string{"emitted goal", "emitted results", "despawned ", "spawned puck"}; !slices.Equal(p.story(), want) {
			t.Errorf("after %d the client listed %q, want %q", code, p.story(), want)
		}
		if tick, _ := p.client.RenderTick(); tick > r.tick() || p.listed(systems.Emitted)[0].Entity != p.listed(systems.Despawned)[0].Entity {
			t.Errorf("after %d it draws tick %v of %v, and listed %v", code, tick, r.tick(), p.events)
		}
	}
}
