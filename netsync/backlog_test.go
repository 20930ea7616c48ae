package netsync_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

func narrowLink(bits float64) nettest.Link { return nettest.Link{Latency: 30 * ms, Bandwidth: bits} }

// departures returns why players have left since the last call.
func (c *square) departures() (reasons []string) {
	for _, m := range c.Server.Poll() {
		if m.Type == netsync.Left {
			reasons = append(reasons, m.Name)
		}
	}
	return reasons
}

// pollEachTick has the game read its mail, and keeps why players left.
func (c *square) pollEachTick() *[]string {
	var reasons []string
	c.AddSystem(ecs.SystemFunc(func(*ecs.Arche) { reasons = append(reasons, c.departures()...) }))
	return &reasons
}

func TestARelayBoundsTheEventsOfPlayersWhoHaveLeft(t *testing.T) {
	const backlog = 256 << 10
	s := newSquare(1, netsync.ServerConfig{Relay: true, Limits: netsync.Limits{Backlog: backlog}}, nil, 1)
	s.pollEachTick()
	reader := s.join(netsync.ClientConfig{}, narrowLink(64e3))
	visit := func(count int) float64 {
		for range count {
			talker := s.join(netsync.ClientConfig{}, nettest.Link{})
			s.Run(50 * ms)
			check(talker.client.Emit(ecs.Entity{}, "hello", make([]byte, 60000)))
			s.Run(100 * ms)
			check(talker.link.Leave())
		}
		s.Run(time.Second)
		return float64(liveHeap())
	}
	before := visit(20)
	after := visit(300)
	t.Logf("grew %.1f MB; heard %d of 320, dropped %d, connected %v", (after-before)/1e6, len(reader.heard()), reader.peer.Stats().DroppedEvents, reader.peer.Stats().Connected)
	waiting := 320 - len(reader.heard()) - int(reader.peer.Stats().DroppedEvents)
	below(t, "backlogs that wait for the reader", float64(waiting*60000)/backlog, 3)
}

func TestAnAcceptedBurstOfSmallEventsAboutAnEntityArrives(t *testing.T) {
	for _, backlog := range []int{100_000, 400_000} {
		s := newSquare(10, netsync.ServerConfig{Limits: netsync.Limits{Backlog: backlog}}, nil, 1)
		left := s.pollEachTick()
		o := s.join(netsync.ClientConfig{}, thirtyMilliseconds)
		s.Run(2 * time.Second)
		accepted := 0
		for range backlog / 30 {
			if s.Server.Emit(s.walkers[0], "hit", nil) == nil {
				accepted++
			}
		}
		s.Run(10 * time.Second)
		if heard := len(o.heard()); heard != accepted {
			t.Errorf("with a backlog of %d, %d of %d accepted events arrived, and these left: %q", backlog, heard, accepted, *left)
		}
	}
}

// The game does what the manual says: it emits a refused event again in a later tick.
func TestABurstThatIsRetriedArrives(t *testing.T) {
	skipIfShort(t)
	for name, c := range map[string]struct {
		bits   float64
		chunks int
		toOne  bool
		upset  func(*onlooker)
	}{
		"to all, 1 Mbit, 6 MB":    {1e6, 100, false, nil},
		"to all, 10 Mbit":         {10e6, 300, false, nil},
		"to all, 10 Mbit, hiccup": {10e6, 300, false, func(o *onlooker) { o.link.Stall(500 * ms) }},
		"to one, 1 Mbit":          {1e6, 200, true, nil},
		"to one, 1 Mbit, stall":   {1e6, 200, true, func(o *onlooker) { o.link.Stall(3 * time.Second) }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSquare(10, netsync.ServerConfig{}, nil, 1)
			left := s.pollEachTick()
			o := s.join(netsync.ClientConfig{}, narrowLink(c.bits))
			s.Run(3 * time.Second)
			emit, accepted, worst := s.Server.Emit, 0, 0.0
			if c.toOne {
				emit = o.peer.Emit
			}
			for step := 0; step < 2600 && len(*left) == 0 && len(o.heard()) < c.chunks; step++ {
				if step == 40 && c.upset != nil {
					c.upset(o)
				}
				for ; accepted < c.chunks; accepted++ {
					if err := emit(ecs.Entity{}, "chunk", make([]byte, 60000)); err != nil {
						break
					}
				}
				worst = max(worst, o.worstFor(50*ms))
			}
			t.Logf("at %.1f s: accepted %d, heard %d, stale %.2f s", s.seconds()-3, accepted, len(o.heard()), worst)
			if len(o.heard()) != accepted {
				t.Errorf("these left: %q", *left)
			}
		})
	}
}

func TestAShortOutageDuringADownloadKeepsTheSession(t *testing.T) {
	s := newSquare(10, netsync.ServerConfig{}, nil, 1)
	left := s.pollEachTick()
	o := s.join(netsync.ClientConfig{}, narrowLink(1e6))
	s.Run(3 * time.Second)
	for !errors.Is(o.peer.Emit(ecs.Entity{}, "chunk", make([]byte, 1000)), netsync.ErrTryLater) {
	}
	s.Run(50 * ms)
	o.link.Cut()
	s.Run(200 * ms)
	err := s.Server.Emit(ecs.Entity{}, "news", make([]byte, 1000))
	s.Run(200 * ms)
	if len(*left) > 0 {
		t.Errorf("Emit gave %v, and these left: %q", err, *left)
	}
}

func TestAnEventOfARemovedEntityArrivesOnceOnAFullLink(t *testing.T) {
	for name, c := range map[string]struct {
		protocol netsync.Protocol
		chunks   int
		cut      bool
	}{"short": {netsync.Binary, 5, false}, "long": {netsync.Binary, 60, false}, "long, cut": {netsync.Binary, 60, true}, "json": {netsync.JSON, 40, false}} {
		t.Run(name, func(t *testing.T) {
			s := newSquare(5, netsync.ServerConfig{}, nil, 1)
			o := s.join(netsync.ClientConfig{Protocol: c.protocol}, narrowLink(256e3))
			e, id := s.spawn(vec{1}, nil)
			s.Run(3 * time.Second)
			var want []string
			for n := range c.chunks {
				want = append(want, fmt.Sprint(n))
				check(s.Server.Emit(ecs.Entity{}, want[n], make([]byte, 10000)))
			}
			check(s.Server.Emit(e, "exploded", nil))
			s.Run(100 * ms)
			s.RemoveEntity(e)
			removedAt, drawnUntil := s.seconds(), 0.0
			o.drawn = func(float64) {
				if o.sees(id) {
					drawnUntil = s.seconds()
				}
			}
			for range 8 {
				s.Run(3300 * ms)
				if c.cut {
					check(o.link.Reconnect())
				}
			}
			s.Run(40 * time.Second)
			below(t, "seconds for which it was drawn after its removal", drawnUntil-removedAt, 0.5)
			if !slices.Equal(o.heard(), append(want, "exploded")) || o.sees(id) {
				t.Errorf("it heard %q, and sees the entity: %v", o.heard(), o.sees(id))
			}
		})
	}
}

func TestSmallEventsPassANeighboursLargeOnes(t *testing.T) {
	s := newSquare(5, netsync.ServerConfig{Relay: true}, nil, 1)
	s.pollEachTick()
	reader := s.join(netsync.ClientConfig{}, narrowLink(64e3))
	talker, quiet := s.join(netsync.ClientConfig{}, thirtyMilliseconds), s.join(netsync.ClientConfig{}, thirtyMilliseconds)
	s.Run(3 * time.Second)
	wait := func(name string) float64 {
		began := s.seconds()
		for !slices.Contains(reader.heard(), name) && s.seconds() < began+60 {
			s.Run(50 * ms)
		}
		return s.seconds() - began
	}
	check(talker.client.Emit(ecs.Entity{}, "large", make([]byte, 64000)))
	s.Run(time.Second)
	check(s.Server.Emit(ecs.Entity{}, "game", nil))
	below(t, "seconds for the game's event", wait("game"), 1)
	check(quiet.client.Emit(ecs.Entity{}, "small", nil))
	below(t, "seconds for another neighbour's", wait("small"), 1)
	e, id := s.spawn(vec{1}, nil)
	s.Run(time.Second)
	if !reader.sees(id) {
		t.Error("a new entity is not drawn after a second")
	}
	s.RemoveEntity(e)
	s.Run(time.Second)
	if reader.sees(id) {
		t.Error("a removed entity is drawn after a second")
	}
	t.Logf("the large event took %.1f s more", wait("large"))
}

func TestTheGamesEventsGoBeforeANeighboursLargeOne(t *testing.T) {
	for _, size := range []int{100, 2000} {
		s := newSquare(5, netsync.ServerConfig{Relay: true}, nil, 1)
		s.pollEachTick()
		reader, talker := s.join(netsync.ClientConfig{}, narrowLink(64e3)), s.join(netsync.ClientConfig{}, thirtyMilliseconds)
		s.Run(3 * time.Second)
		check(talker.client.Emit(ecs.Entity{}, "large", make([]byte, 64000)))
		s.Run(time.Second)
		began := s.seconds()
		check(s.Server.Emit(ecs.Entity{}, "game", make([]byte, size)))
		_, id := s.spawn(vec{1}, &netsync.Spawn{Data: make([]byte, size)})
		var event, spawn float64
		for range 600 {
			s.Run(50 * ms)
			if !slices.Contains(reader.heard(), "game") {
				event = s.seconds() - began
			}
			if !reader.sees(id) {
				spawn = s.seconds() - began
			}
		}
		below(t, fmt.Sprintf("seconds for an event of %d bytes", size), event, 3)
		below(t, fmt.Sprintf("seconds for a spawn of %d bytes", size), spawn, 3)
	}
}

func TestManyTalkersAtTheDefaultRateDropNoReader(t *testing.T) {
	skipIfShort(t)
	s := newSquare(100, netsync.ServerConfig{Relay: true}, nil, 1)
	left := s.pollEachTick()
	reader := s.join(netsync.ClientConfig{}, narrowLink(256e3))
	var talkers []*onlooker
	for range 8 {
		talkers = append(talkers, s.join(netsync.ClientConfig{}, thirtyMilliseconds))
	}
	s.Run(3 * time.Second)
	worst := 0.0
	for n := range 12 {
		for k, talker := range talkers {
			check(talker.client.Emit(ecs.Entity{}, fmt.Sprint(n, k), make([]byte, 64000)))
		}
		worst = max(worst, reader.worstFor(5*time.Second))
	}
	heard := reader.heard()
	t.Logf("stale %.2f s, heard %d, dropped %d, left %q", worst, len(heard), reader.peer.Stats().DroppedEvents, *left)
	below(t, "seconds stale", worst, 1)
	if len(*left) > 0 || len(slices.Compact(slices.Sorted(slices.Values(heard)))) != len(heard) {
		t.Error("somebody left, or an event came twice")
	}
}
