package netsync_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
)

// abandon starts sessions from loopback, and breaks their links after a tick.
func (r *rig) abandon(count int) {
	lines := make([]*netsync.Line, count)
	for i := range lines {
		lines[i] = must(r.server.Accept(netsync.Hello{Address: "127.0.0.1", Session: fmt.Sprintf("%016x", r.random.Uint64())}))
	}
	r.run(50 * ms)
	for _, line := range lines {
		line.Put(netsync.Packet{Type: netsync.ClosePacket, Code: 1006}, r.now)
	}
}

func (h *host) story(p *netsync.Peer) (types []string) {
	for _, m := range h.mail {
		if m.Peer == p {
			types = append(types, m.Type.String())
		}
	}
	return types
}

func TestTheDefaultLimitOnAbandonedSessions(t *testing.T) {
	for count, evicted := range map[int]uint64{2048: 0, 2049: 1} {
		r := newRig(t, netsync.ServerConfig{Limits: netsync.Limits{Clients: 10_000}})
		r.abandon(count)
		r.run(100 * ms)
		if s := r.server.Stats(); s.Away != 2048 || s.Evicted != evicted || len(r.messages(netsync.Left)) != int(evicted) {
			t.Errorf("of %d, %d are away and %d evicted", count, s.Away, s.Evicted)
		}
	}
}

func TestAFloodOfSessionsNeitherFillsTheServerNorEvictsAPlayer(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{Limits: netsync.Limits{Clients: 100}})
	hello := netsync.Hello{Address: "127.0.0.1", Session: "an honest player"}
	far := must(r.server.Accept(hello))
	far.Put(text(`{"type":"playback"}`), r.now)
	r.run(200 * ms)
	far.Put(netsync.Packet{Type: netsync.ClosePacket, Code: 1006}, r.now)
	for range 200 {
		r.abandon(20)
	}
	newcomer := r.joinClean()
	must(r.server.Accept(hello))
	r.run(200 * ms)
	if got := r.story(r.peer(0)); !slices.Equal(got, []string{"joined", "away", "resumed"}) || !newcomer.client.Connected() || len(r.server.Peers()) > 52 {
		t.Errorf("the player %v, and there are %d peers", got, len(r.server.Peers()))
	}
}

func TestAFullServerKeepsEveryPlayerThroughAnOutage(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{Limits: netsync.Limits{Clients: 12, Abandoned: 1}})
	for range 12 {
		r.joinClean()
	}
	r.run(8 * time.Second)
	for _, p := range r.players {
		p.cut()
		p.frozen = true
	}
	r.run(29 * time.Second)
	if r.server.Stats().Away != 12 {
		t.Errorf("%d are kept", r.server.Stats().Away)
	}
}

func TestTheGameIsToldWhenALinkDrops(t *testing.T) {
	bothTransports(t, func(t *testing.T) {
		r := newRig(t, netsync.ServerConfig{Relay: true})
		p := r.joinClean()
		r.run(200 * ms)
		p.cut()
		r.run(60 * ms)
		if away := r.messages(netsync.Away); len(away) != 1 || away[0].Entity != r.peer(0).Owned()[0] {
			t.Fatalf("the game heard %+v", r.mail)
		}
		p.connect()
		r.run(time.Second)
		r.peer(0).Kick("")
		r.run(100 * ms)
		if got := r.story(r.peer(0)); !slices.Equal(got, []string{"joined", "away", "resumed", "left"}) {
			t.Errorf("the game heard %v", got)
		}
	})
}

func TestAwayComesBeforeEachResumedAndOnlyIfThatCanFollow(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{Limits: netsync.Limits{Resume: interp.Off}})
	p := r.joinClean()
	r.run(200 * ms)
	p.connect() // while the server still trusts the old link
	r.run(200 * ms)
	p.cut()
	r.run(200 * ms)
	if got := r.story(r.peer(0)); !slices.Equal(got, []string{"joined", "away", "resumed", "left"}) {
		t.Errorf("the game heard %v", got)
	}
}

func TestMessageTypesKeepTheirNumbers(t *testing.T) {
	for number, name := range []string{"joined", "resumed", "left", "input", "emitted", "away", "step emitted", "step spawned", "arrived", "departed", "unknown"} {
		if got := netsync.MessageType(number).String(); got != name {
			t.Errorf("%d is %s, want %s", number, got, name)
		}
	}
}
