package netsync_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

const chaosRadius = 60

// chaos is a game that does at random all that a game can do.
type chaos struct {
	*host
	*rand.Rand
	entities []ecs.Entity
	always   map[ecs.Entity]bool
	slow     map[ecs.Entity]bool
	level    *systems.Var[float64]
	events   int
	// teleported, if set, is told of each.
	teleported func(ecs.Entity)
	// calm stops it, and the owners.
	calm bool
}

func newChaos(h *host, seed uint64) *chaos {
	c := &chaos{host: h, Rand: rand.New(rand.NewPCG(seed, 9)), always: map[ecs.Entity]bool{}, slow: map[ecs.Entity]bool{}}
	c.level = must(systems.NewVar[float64](h.server.Interpolation(), "level", interp.Number, interp.Latch(seed/2%2)))
	h.game = func() {
		if !c.calm {
			c.act()
			c.move()
		}
	}
	return c
}

func (c *chaos) place() vec {
	return vec{c.Float64()*160 - 80, c.Float64()*160 - 80}.Add(c.server.Interpolation().Origin())
}

func (c *chaos) act() {
	if len(c.entities) < 12 || len(c.entities) < 40 && c.IntN(10) == 0 {
		always := c.IntN(10) == 0
		spawn := &netsync.Spawn{Kind: "thing", Always: always, MoveRate: []float64{0, 0, 4}[c.IntN(3)]}
		e, _ := c.spawn(c.place(), spawn)
		c.slow[e] = spawn.MoveRate > 0
		check(c.level.Set(e, 0))
		c.entities, c.always[e] = append(c.entities, e), always
	}
	i, system := c.IntN(len(c.entities)), c.server.Interpolation()
	var peer *netsync.Peer
	if peers := c.server.Peers(); len(peers) > 0 {
		peer = peers[c.IntN(len(peers))]
	}
	switch e := c.entities[i]; c.IntN(14) {
	case 0:
		c.RemoveEntity(e)
		c.entities = slices.Delete(c.entities, i, i+1)
		delete(c.always, e)
	case 1:
		check(system.Board(e, ecs.Entity{}))
		c.transform(e).Position = c.place()
		check(c.server.Teleport(e))
		if c.teleported != nil {
			c.teleported(e)
		}
	case 2, 3:
		if c.server.Owner(e) == nil {
			_ = system.Board(e, c.entities[c.IntN(len(c.entities))]) // a cycle is refused
		}
	case 4:
		if c.server.Owner(e) == nil {
			check(system.Board(e, ecs.Entity{}))
		}
	case 5:
		check(system.Shift(vec{c.NormFloat64() * 1e4, 3, -2}))
	case 6:
		if peer != nil {
			check(peer.Shift(vec{1, c.NormFloat64() * 1e4}))
		}
	case 7, 8:
		check(c.server.SetOwner(e, peer))
	case 9, 10:
		check(c.server.SetOwner(e, nil))
	case 11:
		c.events++
		check(c.server.Emit(ecs.Entity{}, fmt.Sprint(c.events), nil))
	default:
		check(c.level.Set(e, float64(c.IntN(100))))
	}
}

func (c *chaos) move() {
	for i, e := range c.entities {
		if c.slow[e] && (int(c.tick())+i)%int(ecs.TimeOf(c.Arche).TickRate/4) != 0 {
			continue
		}
		if c.server.Owner(e) == nil && (int(c.tick())/20+i)%3 > 0 {
			drift(c.stage, e, vec{c.NormFloat64(), c.NormFloat64()})
			c.transform(e).Rotation = interp.ZUp.Yaw(c.tick() / 50)
		}
	}
}

// play has a client move what it owns to and fro, and shift its origin.
func (c *chaos) play(g *guest) {
	g.game = func() {
		if c.calm {
			return
		}
		for _, e := range g.client.Owned() {
			drift(g.stage, e, vec{0.1 * float64(int(g.tick())/50%3-1)})
		}
		if c.IntN(200) == 0 {
			check(g.client.Interpolation().Shift(vec{c.NormFloat64() * 1e4}))
		}
		if c.IntN(600) == 0 {
			check(g.client.SetPlayback(netsync.Playback{SendRate: float64(c.IntN(20))}))
		}
	}
}

func drift(s *stage, e ecs.Entity, by vec) {
	if seat := s.container(e); seat != nil && !seat.Entity.IsZero() {
		seat.Local.Position = seat.Local.Position.Add(by.Mul(0.1))
	} else {
		s.transform(e).Position = s.transform(e).Position.Add(by)
	}
}

// placed returns the entities of a world that have a pose.
func (s *stage) placed() (list []ecs.Entity) {
	for query := s.Query(ecs.All(ecs.ComponentID[components.Transform](s.Arche))); query.Next(); {
		list = append(list, query.Entity())
	}
	return list
}

// inSight is the rule for who sees what, with no grid and no memory.
func (c *chaos) inSight(peer *netsync.Peer, focus ecs.Entity, radius float64) map[ecs.Entity]bool {
	seen := map[ecs.Entity]bool{}
	for _, e := range c.placed() {
		if c.always[e] || c.server.Owner(e) == peer || c.transform(e).Position.Sub(c.transform(focus).Position).Vec2().Len() < radius {
			for !e.IsZero() && !seen[e] {
				seen[e] = true
				if c.container(e) != nil {
					e = c.container(e).Entity
				}
			}
		}
	}
	return seen
}

// compare returns the first way in which a client differs from a server at rest.
func (c *chaos) compare(peer *netsync.Peer, focus ecs.Entity, g *guest) error {
	level, err := systems.FindVar[float64](g.client.Interpolation(), "level")
	if err != nil || !g.client.Connected() {
		return fmt.Errorf("peer %d is not connected, and has the error %w", peer.ID(), g.client.Err())
	}
	needed, allowed, seen := c.inSight(peer, focus, chaosRadius-0.01), c.inSight(peer, focus, 1.1*chaosRadius+0.01), 0
	for _, e := range c.placed() {
		id, _ := c.server.ID(e)
		at, ok := g.at(id)
		if ok && !allowed[e] || !ok && needed[e] {
			return fmt.Errorf("whether peer %d sees entity %d is %v", peer.ID(), id, ok)
		} else if !ok {
			continue
		}
		seen++
		drawn, _ := g.client.Entity(id)
		want, _ := c.level.Get(e)
		got, _ := level.Get(drawn)
		off := at.Sub(g.client.Interpolation().Origin()).Sub(c.transform(e).Position.Sub(c.server.Interpolation().Origin())).Len()
		if owns := slices.Contains(g.client.Owned(), drawn); !(off < 0.02) || got != want || owns != (c.server.Owner(e) == peer) {
			return fmt.Errorf("peer %d has entity %d off by %v and %v, with the level %v for %v; it owns it: %v, and the server says %v",
				peer.ID(), id, off, g.state(drawn), got, want, owns, c.server.Owner(e) == peer)
		}
	}
	if has := len(g.placed()); has != seen || peer.Stats().Visible != seen {
		return fmt.Errorf("peer %d has %d entities, of which %d are the server's, which says %d", peer.ID(), has, seen, peer.Stats().Visible)
	}
	return nil
}
