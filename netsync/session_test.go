package netsync_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// saga gives a client something to lose in every second: an event, a despawn,
// and once a teleport.
type saga struct {
	runner uint64
	events []string
	doomed []uint64
}

func newSaga(h *host) *saga {
	s := &saga{}
	var runner ecs.Entity
	var doomed []ecs.Entity
	runner, s.runner = h.spawn(vec{}, nil)
	for range 30 {
		e, id := h.spawn(vec{}, nil)
		doomed, s.doomed = append(doomed, e), append(s.doomed, id)
	}
	h.game = func() {
		tick := int(h.tick())
		h.transform(runner).Position[0] = float64(tick)
		if tick == 70 {
			h.transform(runner).Position[1] = 1000
			check(h.server.Teleport(runner))
		}
		if tick >= 40 && tick%20 == 5 && len(doomed) > 0 {
			s.events = append(s.events, fmt.Sprint("event ", tick))
			check(h.server.Emit(runner, s.events[len(s.events)-1], nil))
			h.RemoveEntity(doomed[0])
			doomed = doomed[1:]
		}
	}
	return s
}

func (s *saga) watch(t *testing.T, g *guest) {
	g.drawn = func(tick float64) {
		if at, ok := g.at(s.runner); ok && at[1] != 0 && at[1] != 1000 {
			t.Errorf("at render tick %v the teleport was drawn as a move, through %v", tick, at)
		}
	}
}

func (s *saga) verify(t *testing.T, g *guest) {
	t.Helper()
	var events []string
	for _, e := range g.listed(systems.Emitted) {
		events = append(events, e.Name)
	}
	if !slices.Equal(events, s.events) {
		t.Errorf("the events were %q, want %q", events, s.events)
	}
	if gone := len(g.listed(systems.Despawned)); gone != len(s.events) || slices.ContainsFunc(s.doomed[:len(s.events)], g.sees) {
		t.Errorf("%d despawned, want %d", gone, len(s.events))
	}
}

func TestOneOfTenNotReadingFor30Seconds(t *testing.T) {
	for name, stall := range map[string]func(*player, bool){
		"its link stalls": func(p *player, on bool) { p.down.stalled = on },
		"its world stops": func(p *player, on bool) { p.frozen = on },
	} {
		test := func(t *testing.T) {
			r := newRig(t, netsync.ServerConfig{})
			s := newSaga(r.host)
			for i := range 10 {
				s.watch(t, r.join(netsync.ClientConfig{Protocol: netsync.Protocol(i % 2)}, 20*ms, 0).guest)
			}
			r.run(2 * time.Second)
			slow := r.players[0]
			stall(slow, true)
			r.run(10 * time.Second)
			if n := len(slow.down.flying); n > 30 {
				t.Errorf("%d packets are waiting for it", n)
			}
			r.run(20 * time.Second)
			stall(slow, false)
			// Over a socket it has given the silent connection up, and dials again.
			for r.run(500 * ms); !slow.client.Connected(); {
				r.run(500 * ms)
			}
			if at, _ := slow.at(s.runner); r.tick()-at[0] > 10 {
				t.Errorf("at tick %v it draws tick %v", r.tick(), at[0])
			}
			r.run(time.Second)
			for i, p := range r.players {
				s.verify(t, p.guest)
				if skipped := r.peer(i).Stats().Skipped; (skipped > 0) != (i == 0) {
					t.Errorf("client %d was skipped %d times", i, skipped)
				}
			}
		}
		t.Run(name, func(t *testing.T) { bothTransports(t, test) })
	}
}

func TestResumingLosesNothingAndRepeatsNothing(t *testing.T) {
	bothProtocols(t, func(t *testing.T, protocol netsync.Protocol) {
		r := newRig(t, netsync.ServerConfig{Relay: true})
		s := newSaga(r.host)
		p, observer := r.join(netsync.ClientConfig{Protocol: protocol}, 120*ms, 0), r.joinClean()
		s.watch(t, p.guest)
		p.walk(6)
		r.run(2 * time.Second)
		me, _ := p.client.Player()
		for i := range 20 {
			must(p.client.Input([]byte{byte(2 * i)}))
			r.run(time.Duration(i) * 20 * ms)
			if i%3 > 0 || r.network != nil { // otherwise the server still trusts the old link
				p.cut()
			}
			must(p.client.Input([]byte{byte(2*i + 1)}))
			r.run(time.Duration(i%4) * 310 * ms)
			p.connect()
			for r.run(610 * ms); !p.client.Connected(); {
				r.run(610 * ms)
			}
		}
		p.walk(0)
		r.run(35 * time.Second)
		s.verify(t, p.guest)
		inputs := r.messages(netsync.Input)
		for i, m := range inputs {
			if int(m.Data[0]) != i {
				t.Fatalf("input %d is %v", i, m.Data)
			}
		}
		if now, _ := p.client.Player(); now != me || len(inputs) != 40 || len(r.server.Peers()) != 2 || len(r.messages(netsync.Resumed)) != 20 {
			t.Errorf("%d inputs came, from %d peers that resumed %d times", len(inputs), len(r.server.Peers()), len(r.messages(netsync.Resumed)))
		}
		at, _ := observer.at(r.peer(0).ID())
		near(t, "the player", at, p.transform(me).Position, 0.001)
	})
}

func TestAPlayerThatDoesNotResumeLeavesAndComesBackAsANewOne(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{Relay: true, Limits: netsync.Limits{Resume: 2 * time.Second, Clients: 2}})
	p, observer := r.joinClean(), r.joinClean()
	p.walk(6)
	r.run(time.Second)
	old := r.peer(0).ID()
	p.cut()
	r.run(1900 * ms)
	if !observer.sees(old) || r.peer(0).Stats().Connected {
		t.Error("it was not kept as away")
	}
	r.run(time.Second)
	p.connect()
	r.run(time.Second)
	me, _ := p.client.Player()
	if id, _ := p.client.ID(me); observer.sees(old) || p.sees(old) || id != r.peer(2).ID() || !observer.sees(id) || len(r.messages(netsync.Left)) != 1 {
		t.Errorf("it is %d now, and was %d; the server heard %+v", id, old, r.mail)
	}
}

func TestASessionIsItsOwnersAlone(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	hello := netsync.Hello{Session: strings.Repeat("k", 16), Identity: "ann"}
	first := must(r.server.Accept(hello))
	r.run(100 * ms)
	if _, err := r.server.Accept(netsync.Hello{Session: hello.Session, Identity: "bob"}); err == nil {
		t.Error("another identity resumed it")
	}
	if _, err := r.server.Accept(netsync.Hello{Session: "short"}); err == nil {
		t.Error("a session that could be guessed was accepted")
	}
	must(r.server.Accept(hello))
	r.run(100 * ms)
	if code, _ := closeOf(first); code != 4000 || len(r.server.Peers()) != 1 || r.peer(0).Identity() != "ann" {
		t.Errorf("the old connection closed with %d, and there are %d peers", code, len(r.server.Peers()))
	}
}

func closeOf(l *netsync.Line) (code int, reason string) {
	for p, ok := l.Take(); ok; p, ok = l.Take() {
		if p.Type == netsync.ClosePacket {
			return p.Code, string(p.Data)
		}
	}
	return 0, ""
}

func TestTheLimitsOnConnections(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{Limits: netsync.Limits{Clients: 8, ClientsPerAddress: 2}})
	admitted := func(addresses ...string) (n int) {
		for _, a := range addresses {
			if _, err := r.server.Accept(netsync.Hello{Address: a}); err == nil {
				n++
			}
		}
		return n
	}
	v4 := admitted("203.0.113.9", "::ffff:203.0.113.9", "203.0.113.9")
	v6 := admitted("2001:db8::1", "2001:db8::2", "2001:db8::3")
	local := admitted("127.0.0.1", "127.0.0.1", "127.0.0.1", "10.0.0.1", "10.0.0.1")
	if v4 != 2 || v6 != 2 || local != 4 || r.server.Stats().Refused != 3 {
		t.Errorf("admitted %d, %d and %d", v4, v6, local)
	}
	r.run(100 * ms)
	r.peer(0).Kick("to make room")
	r.run(100 * ms)
	if admitted("203.0.113.9") != 1 {
		t.Error("a place that was given up is still taken")
	}
}

func TestAClientThatIsTooSlowIsClosedWithAReason(t *testing.T) {
	for want, limits := range map[string]netsync.Limits{
		"no answer to a ping for 3s": {Idle: 3 * time.Second},
		"50000 bytes of events":      {Backlog: 50_000},
	} {
		r := newRig(t, netsync.ServerConfig{Limits: limits})
		slow, good := r.joinClean(), r.joinClean()
		r.game = func() { check(r.server.Emit(ecs.Entity{}, "news", make([]byte, 1000))) }
		slow.down.stalled = true
		r.run(5 * time.Second)
		last := slow.down.flying[len(slow.down.flying)-1]
		if last.Code != 1013 || !strings.Contains(string(last.Data), want) || !good.client.Connected() || r.server.Stats().Dropped != 1 {
			t.Errorf("it closed with %d: %q, and the server has %+v", last.Code, last.Data, r.server.Stats())
		}
	}
}

func TestAKickIsFinalAndSaysWhy(t *testing.T) {
	bothTransports(t, func(t *testing.T) {
		r := newRig(t, netsync.ServerConfig{})
		p := r.joinClean()
		r.run(100 * ms)
		e, _ := r.spawn(vec{}, &netsync.Spawn{Owner: r.peer(0)})
		r.peer(0).Kick("be nice" + strings.Repeat("é", 100))
		r.run(time.Second)
		closed, _ := errors.AsType[*netsync.CloseError](p.client.Err())
		if closed == nil || closed.Code != 4001 || closed.Reason != "be nice"+strings.Repeat("é", 58) {
			t.Errorf("the client has %v", p.client.Err())
		}
		if left := r.messages(netsync.Left); len(left) != 1 || left[0].Entity != e || r.server.Owner(e) != nil || r.peer(0).Shift(vec{1}) == nil {
			t.Errorf("the server heard %+v", left)
		}
	})
}

func TestARestartedServerStartsANewTimeline(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	r.spawn(vec{1}, &netsync.Spawn{Kind: "old"})
	p := r.joinClean()
	r.run(20 * time.Second)
	p.cut()
	r.host = newHost(netsync.ServerConfig{Now: r.clock, Precision: 0.5})
	_, id := r.spawn(vec{2.2}, &netsync.Spawn{Kind: "new"})
	// The new server's first welcome is lost.
	p.connect()
	p.down.stalled = true
	r.run(100 * ms)
	p.cut()
	p.down.stalled = false
	p.connect()
	r.run(400 * ms)
	tick, _ := p.client.RenderTick()
	if at, _ := p.at(id); at[0] != 2 || tick > 10 || len(p.listed(systems.Despawned)) != 1 || p.listed(systems.Spawned)[1].Name != "new" {
		t.Errorf("at render tick %v it is at %v, after %+v", tick, at, p.events)
	}
}

func TestInputsSurviveAConnectionThatCarriedNothingBack(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	p := r.joinClean()
	p.up.stalled = true
	r.run(300 * ms)
	must(p.client.Input(nil))
	p.cut()
	p.up.stalled = false
	p.connect()
	r.run(300 * ms)
	if len(r.messages(netsync.Input)) != 1 {
		t.Error("the input was lost")
	}
}
