package netsync_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

var seeds = flag.Int("seeds", 12, "how many random worlds to simulate")

// chaos does at random all that a game and its links can do.
type chaos struct {
	*rig
	*rand.Rand
	entities []ecs.Entity
	level    *systems.Var[float64]
	events   int
}

func (c *chaos) place() vec {
	return vec{c.Float64()*160 - 80, c.Float64()*160 - 80}.Add(c.server.Interpolation().Origin())
}

func (c *chaos) act() {
	if len(c.entities) < 12 || c.IntN(10) == 0 {
		e, _ := c.spawn(c.place(), &netsync.Spawn{Kind: "thing", Always: c.IntN(10) == 0})
		check(c.level.Set(e, 0))
		c.entities = append(c.entities, e)
	}
	i, who := c.IntN(len(c.entities)), c.IntN(len(c.players))
	e, p, system := c.entities[i], c.players[who], c.server.Interpolation()
	switch owned := c.server.Owner(e) != nil; c.IntN(16) {
	case 0:
		c.RemoveEntity(e)
		c.entities = slices.Delete(c.entities, i, i+1)
	case 1:
		check(system.Board(e, ecs.Entity{}))
		c.transform(e).Position = c.place()
		check(c.server.Teleport(e))
	case 2, 3:
		if !owned {
			_ = system.Board(e, c.entities[c.IntN(len(c.entities))]) // a cycle is refused
		}
	case 4:
		check(system.Shift(vec{c.NormFloat64() * 1e4, 3, -2}))
	case 5:
		check(p.client.Interpolation().Shift(vec{c.NormFloat64() * 1e4}))
	case 6, 7:
		check(c.server.SetOwner(e, c.peer(who)))
	case 8:
		check(c.server.SetOwner(e, nil))
	case 9:
		c.events++
		check(c.server.Emit(ecs.Entity{}, fmt.Sprint(c.events), nil))
	case 10:
		if c.IntN(4) == 0 {
			p.cut()
			p.connect()
		}
	case 11:
		p.down.stalled = !p.down.stalled && c.IntN(4) == 0
	case 12:
		p.up.stalled = !p.up.stalled && c.IntN(4) == 0
	case 13:
		if c.IntN(4) == 0 {
			check(p.client.SetPlayback(netsync.Playback{SendRate: float64(c.IntN(20))}))
		}
	default:
		check(c.level.Set(e, float64(c.IntN(100))))
	}
}

func drift(s *stage, e ecs.Entity, by vec) {
	if seat := s.container(e); seat != nil && !seat.Entity.IsZero() {
		seat.Local.Position = seat.Local.Position.Add(by.Mul(0.1))
	} else {
		s.transform(e).Position = s.transform(e).Position.Add(by)
	}
}

func TestEveryClientEndsEqualToTheServerWhateverHappened(t *testing.T) {
	for seed := range uint64(*seeds) {
		if racing() && seed > 0 {
			break
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) { simulate(t, seed) })
	}
}

func simulate(t *testing.T, seed uint64) {
	const radius = 60
	config := netsync.ServerConfig{Radius: radius, Curve: interp.Curve(seed % 2), RotationBits: 16}
	if seed%3 == 0 {
		config.Visible = func(*netsync.Peer, ecs.Entity) bool { return true }
	}
	c := &chaos{rig: newRig(t, config), Rand: rand.New(rand.NewPCG(seed, 9))}
	c.level = must(systems.NewVar[float64](c.server.Interpolation(), "level", interp.Number, interp.Latch(seed/2%2)))
	for i := range 3 {
		p := c.join(netsync.ClientConfig{Protocol: netsync.Protocol(i % 2), PoseRate: float64(5 + 12*i)}, time.Duration(i)*40*ms, time.Duration(i)*30*ms)
		p.game = func() {
			for _, e := range p.client.Owned() {
				drift(p.stage, e, vec{0.1 * float64(int(p.tick())/50%3-1)})
			}
		}
	}
	c.run(time.Second)
	focus, _ := c.spawn(vec{}, nil)
	for _, peer := range c.server.Peers() {
		peer.SetFocus(focus)
	}
	c.game = func() {
		c.act()
		for i, e := range c.entities {
			if c.server.Owner(e) == nil && (int(c.tick())/20+i)%3 > 0 {
				drift(c.stage, e, vec{c.NormFloat64(), c.NormFloat64()})
				c.transform(e).Rotation = interp.ZUp.Yaw(c.tick() / 50)
			}
		}
	}
	c.run(25 * time.Second)
	c.game = nil
	for _, p := range c.players {
		p.game, p.up.stalled, p.down.stalled = nil, false, false
	}
	c.run(8 * time.Second)
	for i, p := range c.players {
		c.compare(t, c.peer(i), p, c.transform(focus).Position, radius)
	}
}

func (c *chaos) compare(t *testing.T, peer *netsync.Peer, p *player, focus vec, radius float64) {
	level := must(systems.FindVar[float64](p.client.Interpolation(), "level"))
	seen := 1 // the focus
	for _, e := range c.entities {
		id, _ := c.server.ID(e)
		truth := c.transform(e).Position
		drawn, ok := p.client.Entity(id)
		if !ok {
			if truth.Sub(focus).Len() < radius-0.01 || c.server.Owner(e) == peer {
				t.Errorf("peer %d does not see entity %d", peer.ID(), id)
			}
			continue
		}
		seen++
		want, _ := c.level.Get(e)
		off := p.transform(drawn).Position.Sub(p.client.Interpolation().Origin()).Sub(truth.Sub(c.server.Interpolation().Origin())).Len()
		if got, _ := level.Get(drawn); off > 0.01 || got != want || slices.Contains(p.client.Owned(), drawn) != (c.server.Owner(e) == peer) {
			t.Errorf("peer %d has entity %d off by %v and %v, with the level %v for %v; owned is %v",
				peer.ID(), id, off, p.state(drawn), got, want, c.server.Owner(e) == peer)
		}
	}
	if living := len(p.listed(systems.Spawned)) - len(p.listed(systems.Despawned)); living != seen || peer.Stats().Visible != seen {
		t.Errorf("peer %d has %d entities, of which %d are the server's, which says %d", peer.ID(), living, seen, peer.Stats().Visible)
	}
	events := p.listed(systems.Emitted)
	for i, e := range events {
		if e.Name != fmt.Sprint(i+1) {
			t.Fatalf("peer %d got %q as event %d", peer.ID(), e.Name, i+1)
		}
	}
	if len(events) != c.events || !p.client.Connected() {
		t.Errorf("peer %d got %d of %d events, and has the error %v", peer.ID(), len(events), c.events, p.client.Err())
	}
}
