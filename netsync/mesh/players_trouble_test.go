package mesh_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

// follower is a Go client or a tab that walks east.
type follower struct {
	*witness
	player func() uint64
	closed func() bool
	pace   func(id uint64) *pace
}

type follow func(*testing.T, *border) follower

func followInGo(_ *testing.T, b *border) follower {
	p := b.connect(0, netsync.Binary)
	walkEast(p)
	player := func() uint64 {
		e, _ := p.client.Player()
		id, _ := p.client.ID(e)
		return id
	}
	return follower{&p.witness, player, func() bool { return p.client.Err() != nil }, p.pace}
}

func followInNode(t *testing.T, b *border) follower {
	p := b.openTab(t)
	p.next.Keys.X = 1
	return follower{&p.witness, func() uint64 { return p.last.Player }, func() bool { return p.last.Status == "closed" }, p.pace}
}

var troubles = map[string]func(*testing.T, follow){
	"a kick on arrival": kickOnArrival, "the former worker restarts": restartFormer, "the next worker restarts": restartNext,
	"the former worker shuts down": shutFormerDown, "events of what is never seen": emitUnseen,
}

func TestAMoveMeetsTrouble(t *testing.T) {
	for name, trouble := range troubles {
		t.Run(name, func(t *testing.T) { trouble(t, followInGo) })
	}
}

func TestNodeMeetsTroubleInAMove(t *testing.T) {
	for name, trouble := range troubles {
		t.Run(name, func(t *testing.T) { trouble(t, followInNode) })
	}
}

func kickOnArrival(t *testing.T, start follow) {
	for _, latencies := range [][2]time.Duration{{}, {50 * ms, 20 * ms}} {
		b := newBorder(t, latencies)
		b.seat = controlled(vec{-1, 0, 0})
		b.onMail(1, func(l letter) {
			if l.Type == netsync.Arrived {
				l.Peer.Kick("banned here")
			}
		})
		f := start(t, b)
		b.untilHandedOver()
		b.play(tickRate)
		if !f.closed() {
			t.Error("it plays on")
		}
	}
}

func restartFormer(t *testing.T, start follow) {
	b := newBorder(t, links["uneven"])
	east := b.nodes[1]
	b.seat = controlled(vec{-1, 0, 0})
	f := start(t, b)
	b.untilHandedOver()
	id := f.player()
	b.seat = controlled(vec{-20, 0, 0})
	b.restart(0, b.nodes[0])
	b.play(1)
	time.Sleep(120 * ms) // a Go client's first backoff is in real time
	b.play(4 * tickRate)
	before, _ := east.at(id)
	b.play(2 * tickRate)
	if after, _ := east.at(id); f.player() != id || after[0]-before[0] < walkSpeed {
		t.Errorf("its player was %d and is %d, and the first has gone from %v to %v", id, f.player(), before, after)
	}
}

func restartNext(t *testing.T, start follow) {
	b := newBorder(t, links["uneven"])
	b.seat = controlled(vec{-1, 0, 0})
	f := start(t, b)
	b.untilHandedOver()
	id := f.player()
	b.seat = controlled(vec{-30, 0, 0})
	b.restart(1, b.nodes[1])
	b.play(1)
	time.Sleep(120 * ms) // a Go client's first backoff is in real time
	b.play(6 * tickRate)
	if len(b.letters(netsync.Joined)) != 2 || f.player() == id || f.player() == 0 || f.closed() {
		t.Errorf("it has joined %d times, and its player was %d and is %d", len(b.letters(netsync.Joined)), id, f.player())
	}
}

func shutFormerDown(t *testing.T, start follow) {
	b := newBorder(t, links["near"])
	b.seat = controlled(vec{-8, 0, 0})
	f := start(t, b)
	b.untilHandedOver()
	ended, end := context.WithCancel(t.Context())
	end()
	_ = b.nodes[0].worker.Server().Shutdown(ended) // it does not wait
	speeds := f.pace(b.beacons[1])
	b.play(3 * tickRate)
	speeds.within(t, "a beacon", 6, 0.2)
	if len(b.letters(netsync.Arrived)) != 1 || f.closed() {
		t.Error("it has not arrived")
	}
}

func emitUnseen(t *testing.T, start follow) {
	b := newBorders(t, pair, []time.Duration{60 * ms, 60 * ms}, func(c *mesh.Config) { c.Reach = 10 })
	b.seat = controlled(vec{-2, 0, 0})
	east := b.nodes[1]
	game, sparks := east.game, []ecs.Entity{}
	east.game = func() {
		game()
		spark, _ := east.spawn(orbit{Center: vec{70, 0, 0}, Radius: 1, Turn: 0.1}, ecs.Entity{}, nil)
		sparks = append(sparks, spark)
		check(east.worker.Emit(sparks[0], "fizz", nil))
		if len(sparks) > 4 {
			delete(east.orbits, sparks[0])
			east.RemoveEntity(sparks[0])
			sparks = sparks[1:]
		}
	}
	f := start(t, b)
	b.play(4 * tickRate)
	spawned, heard := map[uint64]bool{}, 0
	for _, e := range f.events {
		spawned[e.ID] = spawned[e.ID] || e.Type == systems.Spawned
		if e.Name == "fizz" {
			heard++
		}
		if !spawned[e.ID] && (e.Name == "fizz" || e.Type == systems.Despawned) {
			t.Errorf("entity %d never spawned, and has the event %v", e.ID, e.Type)
		}
	}
	if heard < tickRate {
		t.Errorf("it has heard %d sparks", heard)
	}
}

func TestNodeLeavesTheNextWorkerIfItClosesBetweenConnections(t *testing.T) {
	b := newBorder(t, links["far"])
	b.seat = controlled(vec{-2, 0, 0})
	p := b.openTab(t)
	p.next.Keys.X = 1
	b.untilHandedOver()
	b.network.change(b.hosts[0].cut)
	b.playUntil("the loss", func() bool { return p.last.Status == "reconnecting" })
	p.next.Close = true
	b.play(tickRate)
	if len(b.letters(netsync.Left)) != 1 {
		t.Error("the game has not heard that it has left")
	}
}

func TestClientAndGameAgreeWhateverHappensDuringAMove(t *testing.T) {
	holder := func(b *border) (*node, *netsync.Peer) {
		for _, n := range b.nodes {
			if peers := n.worker.Server().Peers(); len(peers) > 0 {
				return n, peers[0]
			}
		}
		return nil, nil
	}
	reset := func(region int) func(*border, *player) {
		return func(b *border, _ *player) {
			n := b.nodes[region]
			n.Reset()
			ecs.TimeOf(n.Arche).Tick = b.tick
			clear(n.orbits)
			n.game = func() { b.poll(region, n) }
		}
	}
	withPeer := func(f func(*node, *netsync.Peer)) func(*border, *player) {
		return func(b *border, _ *player) {
			if n, peer := holder(b); n != nil {
				f(n, peer)
			}
		}
	}
	for name, disturb := range map[string]func(*border, *player){
		"resetWest": reset(0), "resetEast": reset(1),
		"giveOwned": withPeer(owned(vec{-5, 0, 0})), "giveControlled": withPeer(controlled(vec{-5, 0, 0})),
		"takeControl": withPeer(func(n *node, p *netsync.Peer) { check(n.worker.Server().SetController(p.Controlled()[0], nil)) }),
		"controlToOwn": withPeer(func(n *node, p *netsync.Peer) {
			e := p.Controlled()[0]
			check(n.worker.Server().SetController(e, nil))
			check(n.worker.Server().SetOwner(e, p))
		}),
		"remove": withPeer(func(n *node, p *netsync.Peer) { n.RemoveEntity(p.Controlled()[0]) }),
		"kick":   withPeer(func(n *node, p *netsync.Peer) { p.Kick("no") }),
		"shift": func(b *border, _ *player) {
			check(b.nodes[0].worker.Interpolation().Shift(vec{100, 0, 0}))
			check(b.nodes[1].worker.Interpolation().Shift(vec{-300, 0, 0}))
		},
		"drainEast": func(b *border, _ *player) { b.nodes[1].worker.Server().Drain() },
		"close": func(b *border, p *player) {
			done := make(chan error, 1)
			b.players = nil
			go func() { done <- p.client.Close() }()
			b.playUntil("the close", func() bool { return len(done) > 0 })
		},
	} {
		for moment := 11; moment < 27; moment += 3 {
			t.Run(fmt.Sprint(name, "/", moment), func(t *testing.T) {
				b := newBorder(t, links["uneven"])
				b.seat = controlled(vec{-1, 0, 0})
				p := b.connect(0, netsync.Binary)
				b.play(tickRate)
				walkEast(p)
				b.play(moment)
				stage := fmt.Sprint("revoked ", b.nodes[0].worker.Stats().Revoked, " arrived ", len(b.letters(netsync.Arrived)), " moved ", p.client.Stats().Moves)
				disturb(b, p)
				b.play(4 * tickRate)
				n, peer := holder(b)
				clients := b.nodes[0].worker.Server().Stats().Clients + b.nodes[1].worker.Server().Stats().Clients
				if in, out := len(b.letters(netsync.Joined))+len(b.letters(netsync.Arrived)), len(b.letters(netsync.Left))+len(b.letters(netsync.Departed)); (in-out == 1) != (n != nil) {
					t.Errorf("%s: %d in, %d out", stage, in, out)
				}
				if n == nil {
					if clients != 0 || name != "close" && p.client.Err() == nil {
						t.Errorf("%s: no game has it; %d connections, err %v", stage, clients, p.client.Err())
					}
					return
				}
				has := len(peer.Owned()) + len(peer.Controlled())
				_, hasPlayer := p.client.Player()
				if clients != 1 || p.client.Err() != nil || hasPlayer != (has > 0) || p.client.Stats().Unexplained != 0 {
					t.Errorf("%s: clients %d, err %v, server gives %d, client has player %v, unexplained %d", stage, clients, p.client.Err(), has, hasPlayer, p.client.Stats().Unexplained)
				}
				if got := p.listed(systems.Granted) - p.listed(systems.Revoked); got < has {
					t.Errorf("%s: granted %d of %d", stage, got, has)
				}
				if e, ok := p.client.Player(); ok {
					id, _ := p.client.ID(e)
					at, _ := n.at(id)
					near(t, stage+": the player", ecs.Get[components.Transform](p.Arche, e).Position, at, 2)
				}
				var inputs []int
				for _, l := range b.letters(netsync.Input) {
					inputs = append(inputs, must(strconv.Atoi(string(l.Data))))
				}
				inARow(t, stage+": inputs", inputs, p.inputs-12)
			})
		}
	}
}

// The neighbour hangs for about as long as its ghosts hold, so that they may expire and spawn again at once.
func TestAStepIsNotBlamedForAShipWhoseWorkerHangs(t *testing.T) {
	skipSweep(t)
	despawns := 0
	for hang := 3*tickRate - 8; hang < 3*tickRate+4; hang++ {
		b := newBorders(t, pair, []time.Duration{40 * ms, 40 * ms}, func(c *mesh.Config) { c.Server.FullRateRadius = float64(hang % 2 * 8) })
		b.nodes[1].spawn(orbit{Center: vec{8, 0, 0}, Radius: 1, Turn: 0.05}, ecs.Entity{}, &netsync.Spawn{Kind: "ship"})
		check(netsync.Simulate(b.nodes[0].worker.Server(), stepSailor))
		b.seat = func(n *node, peer *netsync.Peer) {
			e := avatar(n, vec{8, 0, 0}, ecs.Entity{})
			ecs.Set(n.Arche, e, sailor{})
			check(errors.Join(n.worker.Server().SetController(e, peer), n.worker.Pin(e, true)))
		}
		p, frames := b.connect(0, netsync.Binary), 0
		p.act = func(e ecs.Entity) {
			frames++
			check(netsync.SetInput(p.client, e, sailorKeys{X: float64(frames/10%2) - 0.5}))
		}
		b.play(4 * tickRate)
		both := b.nodes
		b.nodes = both[:1]
		b.play(hang)
		b.nodes, ecs.TimeOf(both[1].Arche).Tick = both, b.tick
		b.play(2 * tickRate)
		if stats := p.client.Stats(); stats.Unexplained != 0 {
			t.Errorf("after a hang of %d ticks, %d are unexplained. The last: %v", hang, stats.Unexplained, stats.LastMisprediction)
		}
		despawns += p.listed(systems.Despawned)
	}
	if despawns == 0 {
		t.Error("no ghost has expired")
	}
}

// sleepThroughAMove has the former worker alone send a new entity well after the next has settled, and returns its id.
func sleepThroughAMove(b *border) uint64 {
	b.untilHandedOver()
	players, tabs, west := b.players, b.tabs, b.nodes[0]
	b.players, b.tabs = nil, nil
	b.play(tickRate)
	local := west.NewEntity()
	ecs.Set(west.Arche, local, components.At(vec{-3, 0, 0}))
	id := must(west.worker.Server().Replicate(local, nil))
	b.play(tickRate / 2)
	b.players, b.tabs = players, tabs
	b.play(2 * tickRate)
	return id
}

func TestWhatTheFormerWorkerSentDuringAHitchGoes(t *testing.T) {
	b := newBorder(t, links["near"])
	b.seat = controlled(vec{-2, 0, 0})
	p := b.connect(0, netsync.Binary)
	walkEast(p)
	id := sleepThroughAMove(b)
	if _, drawn := p.client.Entity(id); drawn || p.client.Stats().Moves != 1 || p.listed(systems.Spawned) != 4 {
		t.Errorf("it has listed %d spawns and %d despawns", p.listed(systems.Spawned), p.listed(systems.Despawned))
	}
}

func TestNodeDropsWhatTheFormerWorkerSentDuringAHitch(t *testing.T) {
	b := newBorder(t, links["near"])
	b.seat = controlled(vec{-2, 0, 0})
	p := b.openTab(t)
	p.next.Keys.X = 1
	id := sleepThroughAMove(b)
	if _, drawn := p.last.Places[id]; drawn || p.last.Moves != 1 {
		t.Errorf("it has listed %d spawns and %d despawns", p.listed(systems.Spawned), p.listed(systems.Despawned))
	}
}

// The client cannot follow, so its player stays outside the region. It is kicked after the game has polled in that step.
func TestAPlayerIsNotHandedOverBeforeTheGameHasHeardThatItsClientLeft(t *testing.T) {
	for _, seat := range []func(*node, *netsync.Peer){controlled(vec{5, 0, 0}), owned(vec{5, 0, 0})} {
		b := newBorder(t, links["near"])
		b.network.change(func() { b.hosts[1].unreachable = true })
		b.seat = seat
		b.connect(0, netsync.Binary)
		b.play(tickRate)
		west, peer := b.nodes[0], b.letters(netsync.Joined)[0].Peer
		player, _ := peer.Player()
		id, game := west.id(player), west.game
		west.game = func() {
			game()
			peer.Kick("no")
		}
		b.onMail(0, func(l letter) {
			if l.Type == netsync.Left {
				west.RemoveEntity(l.Entity)
			}
		})
		b.play(tickRate)
		if left, handed := len(b.letters(netsync.Left)), west.worker.Stats().Revoked; left != 1 || handed != 0 || b.nodes[1].sees(id) {
			t.Errorf("after %d leaves and %d handovers, the east has the player: %v", left, handed, b.nodes[1].sees(id))
		}
	}
}
