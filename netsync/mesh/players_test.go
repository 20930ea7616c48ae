package mesh_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

func TestAPredictedPlayerWalksAcrossAndBack(t *testing.T) {
	onEveryLink(t, func(t *testing.T, b *border, protocol netsync.Protocol) {
		b.nodes[0].spawn(orbit{Center: vec{-8, 0, 0}, Radius: 4, Turn: 0.05}, ecs.Entity{}, &netsync.Spawn{Kind: "ship"})
		b.seat = controlled(vec{-10, 0, 0})
		p := b.connect(0, protocol)
		b.play(10)
		b.seat = func(*node, *netsync.Peer) {}
		watcher := b.connect(1, netsync.Binary)
		b.play(tickRate)

		direction, shots := 1.0, 0
		p.act = func(e ecs.Entity) {
			shoot := p.inputs%4 == 0
			p.input()
			if shoot {
				shots++
			}
			check(netsync.SetInput(p.client, e, keys{X: direction, Shoot: shoot}))
			if ecs.Get[secret](p.Arche, e) == nil {
				t.Fatal("it has lost its private component")
			}
		}
		me, _ := p.client.Player()
		id, _ := p.client.ID(me)
		for _, direction = range []float64{1, -1} {
			p.drawn, watcher.drawn = nil, nil
			b.play(tickRate)
			own, seen, beacon := p.pace(id), watcher.pace(id), p.pace(b.beacons[1])
			b.play(4 * tickRate)
			own.within(t, "the player", walkSpeed, 0.01)
			seen.within(t, "the player, to another", walkSpeed, 0.2)
			beacon.within(t, "a beacon", 6, 0.15)
		}
		b.checkUnbroken(p, 2, 4)

		stats := p.client.Stats()
		if stats.Mispredictions != 0 || stats.Reconnects != 0 || p.listed(systems.Granted) != 1 {
			t.Errorf("it was granted its player %d times, and has %+v", p.listed(systems.Granted), stats)
		}
		if state := componentAt[walker](b.nodes[0], id); int(state.Shots) != shots {
			t.Errorf("it shot %d times, and its state has %d", shots, state.Shots)
		}
		inARow(t, "its own shots", p.counts("shot", id), shots)
		inARow(t, "its shots, to another", watcher.counts("shot", id), shots)
		if e, _ := watcher.client.Entity(id); ecs.Get[secret](watcher.Arche, e) != nil {
			t.Error("another has its private component")
		}
	})
}

func TestAnOwnerCrossesAboardAShipWithAllThatItHas(t *testing.T) {
	onEveryLink(t, func(t *testing.T, b *border, protocol netsync.Protocol) {
		ship, _ := b.nodes[0].spawn(orbit{Radius: 12, Angle: -2.8, Turn: 0.02}, ecs.Entity{}, nil)
		var crew, pet ecs.Entity
		b.seat = func(n *node, peer *netsync.Peer) {
			crew, pet = avatar(n, vec{}, ship), avatar(n, vec{-15, 0, 0}, ecs.Entity{})
			check(errors.Join(n.worker.Server().SetOwner(crew, peer), n.worker.Server().SetOwner(pet, peer)))
		}
		p := b.connect(0, protocol)
		b.play(10)
		b.seat = func(*node, *netsync.Peer) {}
		watcher, id, petID := b.connect(0, netsync.Binary), b.nodes[0].id(crew), b.nodes[0].id(pet)
		p.act = func(e ecs.Entity) {
			p.input()
			ecs.Get[components.Container](p.Arche, e).Local.Position[1] += frameTime.Seconds()
		}
		b.play(tickRate)
		own, seen := p.pace(id), watcher.pace(id)
		b.play(5 * tickRate)
		own.within(t, "the player", 1, 1e-6)
		seen.within(t, "the player, to another", 1, 0.25)
		b.checkUnbroken(p, 1, 5)

		east := b.nodes[1]
		if peer := east.worker.Server().Owner(east.entity(id)); peer == nil || east.worker.Server().Owner(east.entity(petID)) != peer || p.listed(systems.Granted) != 2 {
			t.Fatalf("it does not have both of its entities, or was granted them %d times", p.listed(systems.Granted))
		}
		me, _ := p.client.Player()
		near(t, "the player on the deck", east.seat(east.entity(id)).Local.Position, ecs.Get[components.Container](p.Arche, me).Local.Position, 0.001)
	})
}

func TestAClientThatCannotReachTheNextWorkerStaysUntilItCan(t *testing.T) {
	b := newBorder(t, links["far"])
	b.network.change(func() { b.hosts[1].unreachable = true })
	b.seat = controlled(vec{5, 0, 0})
	p := b.connect(0, netsync.Binary)
	p.act = func(ecs.Entity) { p.input() }
	b.play(12 * tickRate)
	if len(b.letters(netsync.Departed)) != 0 || !p.client.Connected() {
		t.Fatal("it has not stayed")
	}
	b.network.change(func() { b.hosts[1].unreachable = false })
	b.playUntil("the move", func() bool { return p.client.Stats().Moves == 1 })
	b.checkUnbroken(p, 1, 3)
}

func TestAMoveOutlastsABrokenLinkAtAnyMoment(t *testing.T) {
	for moment := range 28 {
		t.Run(fmt.Sprint(hostNames[moment%2], "-", moment), func(t *testing.T) {
			b := newBorder(t, links["uneven"])
			b.seat = controlled(vec{-1, 0, 0})
			p := b.connect(0, netsync.Binary)
			b.play(2 * tickRate)
			p.act = func(e ecs.Entity) {
				p.input()
				check(netsync.SetInput(p.client, e, keys{X: 1}))
			}
			b.play(12 + moment/2)
			b.network.change(b.hosts[moment%2].cut)
			b.play(1)
			time.Sleep(120 * time.Millisecond) // the client's first backoff is in real time
			b.play(tickRate)
			b.playUntil("the move", func() bool { return p.client.Stats().Moves == 1 && p.client.Connected() })
			b.checkUnbroken(p, 1, 3)
			if stats := p.client.Stats(); stats.Unexplained != 0 {
				t.Error(stats.LastMisprediction)
			}
		})
	}
}

func TestWhatComesAndGoesDuringAMoveIsListedOnce(t *testing.T) {
	onEveryLink(t, func(t *testing.T, b *border, protocol netsync.Protocol) {
		b.seat = controlled(vec{-2, 0, 0})
		p := b.connect(0, protocol)
		b.play(tickRate)
		checkListed := b.scatter()
		p.act = func(e ecs.Entity) { check(netsync.SetInput(p.client, e, keys{X: 1})) }
		b.play(4 * tickRate)
		if p.client.Stats().Moves != 1 {
			t.Fatal("it has not moved")
		}
		checkListed(&p.witness)
	})
}

func TestAShipThatCirclesACornerTakesItsPlayerRoundFourWorkers(t *testing.T) {
	for _, turn := range []float64{0.06, 0.15} {
		b := newBorders(t, mesh.Grid{Columns: 2, Rows: 2, Size: 40, Cells: 4}, []time.Duration{20 * ms, 50 * ms, 0, 90 * ms}, func(*mesh.Config) {})
		ship, _ := b.nodes[0].spawn(orbit{Radius: 3, Angle: -2.8}, ecs.Entity{}, &netsync.Spawn{Kind: "ship"})
		b.seat = func(n *node, peer *netsync.Peer) {
			e := avatar(n, vec{}, ship)
			ecs.Set(n.Arche, e, walker{})
			check(n.worker.Server().SetController(e, peer))
		}
		p := b.connect(0, netsync.Binary)
		b.nodes[0].orbits[ship].Turn = turn
		p.act = func(ecs.Entity) { p.input() }
		b.playUntil("six moves", func() bool { return p.client.Stats().Moves == 6 })
		for _, n := range b.nodes {
			for _, o := range n.orbits {
				o.Turn = 0
			}
		}
		b.play(3 * tickRate)
		b.checkUnbroken(p, len(b.letters(netsync.Arrived)), 4)
	}
}

func TestAPredictedHullCrossesWithElevenPassengers(t *testing.T) {
	b := newBorder(t, links["uneven"])
	var hull ecs.Entity
	b.seat = func(n *node, peer *netsync.Peer) {
		e := avatar(n, vec{-6, 0, 0}, hull)
		if hull.IsZero() {
			hull = e
			n.spawn(orbit{Radius: 1, Turn: 0.1}, hull, nil)
		} else {
			n.seat(e).Local.Position = vec{}
		}
		ecs.Set(n.Arche, e, walker{})
		if len(b.players)%2 == 0 {
			check(n.worker.Server().SetController(e, peer))
		} else {
			check(n.worker.Server().SetOwner(e, peer))
		}
	}
	for range 12 {
		b.connect(0, netsync.Binary)
		b.play(3)
	}
	b.play(tickRate)
	x := 1.0
	for i, p := range b.players {
		p.act = func(e ecs.Entity) {
			if i == 0 {
				check(netsync.SetInput(p.client, e, keys{X: x}))
			} else if i%2 == 0 {
				check(netsync.SetInput(p.client, e, keys{}))
			}
		}
	}
	b.play(10)
	b.play(4 * tickRate)
	x = -1
	b.play(6 * tickRate)
	for i, p := range b.players {
		s := p.client.Stats()
		e, _ := p.client.Player()
		aboard := i == 0 || !ecs.Get[components.Container](p.Arche, e).Entity.IsZero()
		if s.Moves != 2 || s.Mispredictions != 0 || !aboard || p.listed(systems.Despawned)+p.listed(systems.Revoked) != 0 {
			t.Errorf("%d: moves %d, mispredictions %d (%v), aboard %v, despawns %d", i, s.Moves, s.Mispredictions, s.LastMisprediction, aboard, p.listed(systems.Despawned))
		}
		inARow(t, "counts", p.counts("count", b.beacons[0]), 100)
		inARow(t, "counts", p.counts("count", b.beacons[1]), 100)
	}
}

func TestAPlayerMayWaverOnTheBorder(t *testing.T) {
	for _, period := range []int{17, 24, 40} {
		t.Run(fmt.Sprint(period), func(t *testing.T) {
			b := newBorder(t, links["uneven"])
			b.seat = controlled(vec{-0.1 * float64(period), 0, 0})
			p := b.connect(0, netsync.Binary)
			b.play(tickRate)
			frames, shots := 0, 0
			p.act = func(e ecs.Entity) {
				shoot := frames%4 == 0
				p.input()
				if shoot {
					shots++
				}
				check(netsync.SetInput(p.client, e, keys{X: 1 - 2*float64(frames/3/period%2), Shoot: shoot}))
				frames++
			}
			b.play(20 * tickRate)
			p.act = func(e ecs.Entity) { check(netsync.SetInput(p.client, e, keys{})) }
			b.play(3 * tickRate)
			me, _ := p.client.Player()
			id, _ := p.client.ID(me)
			b.checkUnbroken(p, int(p.client.Stats().Moves), 3)
			inARow(t, "shots", p.counts("shot", id), shots)
		})
	}
}

func TestAVisitorSeesFromItsFocus(t *testing.T) {
	b := newBorders(t, pair, []time.Duration{20 * ms, 20 * ms}, func(c *mesh.Config) { c.Server.Radius = 8 })
	_, camera := b.nodes[0].place(vec{-25, 20, 0})
	b.seat = func(n *node, peer *netsync.Peer) { controlled(vec{-1, 0, 0})(n, peer); peer.SetFocus(n.entity(camera)) }
	b.onMail(1, func(l letter) {
		if l.Type == netsync.Arrived {
			l.Peer.SetFocus(b.nodes[1].entity(camera))
		}
	})
	p := b.connect(0, netsync.Binary)
	b.nodes[1].place(vec{4, 0, 0})
	b.play(tickRate)
	walkEast(p)
	b.play(3 * tickRate)
	if p.listed(systems.Spawned) != 2 || p.listed(systems.Despawned) != 0 {
		t.Errorf("moves %d, %d spawns, %d despawns", p.client.Stats().Moves, p.listed(systems.Spawned), p.listed(systems.Despawned))
	}
}

func TestWhatAVisitorLostSightOfForAMomentStaysOnItsScreen(t *testing.T) {
	var b *border
	blink := 0
	b = newBorders(t, pair, []time.Duration{60 * ms, 60 * ms}, func(c *mesh.Config) {
		c.Server.Visible = func(p *netsync.Peer, e ecs.Entity) bool {
			east := b.nodes[1]
			if p == b.letters(netsync.Joined)[0].Peer || e != east.entity(b.beacons[1]) {
				return true
			}
			blink++
			return blink != 3
		}
	})
	b.seat = controlled(vec{-4, 0, 0})
	p := b.connect(0, netsync.Binary)
	walkEast(p)
	b.play(10)
	before := p.client.Stats()
	b.play(4 * tickRate)
	now := p.client.Stats()
	if now.Moves != 1 || blink < 4 || p.listed(systems.Despawned) != 0 {
		t.Errorf("it has moved %d times, and listed %d despawns", now.Moves, p.listed(systems.Despawned))
	}
	if snapshots := now.Snapshots - before.Snapshots; float64(snapshots) > now.Tick-before.Tick {
		t.Errorf("its clock has had %d snapshots for %v ticks", snapshots, now.Tick-before.Tick)
	}
}

func TestTheNextWorkerGetsTheQueryOfTheFirst(t *testing.T) {
	b := newBorders(t, pair, []time.Duration{0, 0}, func(c *mesh.Config) {
		c.Server.Authenticate = func(r *http.Request) (string, error) { return r.URL.Query().Get("name"), nil }
	})
	b.seat, b.query = controlled(vec{-1, 0, 0}), "?name=ann"
	p := b.connect(0, netsync.Binary)
	walkEast(p)
	b.play(4 * tickRate)
	b.checkUnbroken(p, 1, 3)
}

func TestAClientThatLosesItsPlayerOnArrivalLosesItsSecrets(t *testing.T) {
	for _, latencies := range [][2]time.Duration{links["far"], {0, 150 * ms}} {
		for _, code := range []secret{{Code: 42}, {Code: 99}} {
			b := newBorder(t, latencies)
			b.seat = controlled(vec{-1, 0, 0})
			b.onMail(1, func(l letter) {
				if east := b.nodes[1]; l.Type == netsync.Arrived {
					check(east.worker.Server().SetController(l.Entity, nil))
					ecs.Set(east.Arche, l.Entity, code)
				}
			})
			p := b.connect(0, netsync.Binary)
			walkEast(p)
			b.play(10)
			me, _ := p.client.Player()
			p.drawn = func() {
				if has := ecs.Get[secret](p.Arche, me); has != nil && has.Code != 42 {
					t.Fatal("it has a secret that was set after it lost the entity")
				}
			}
			b.play(5 * tickRate)
			if p.client.Stats().Moves != 1 || ecs.Get[secret](p.Arche, me) != nil {
				t.Errorf("after %d moves it has %v", p.client.Stats().Moves, ecs.Get[secret](p.Arche, me))
			}
		}
	}
}

func TestAClientStaysWhileItsPetRidesAShipThatTheNextWorkerCannotSee(t *testing.T) {
	b := newBorders(t, pair, []time.Duration{20 * ms, 50 * ms}, func(c *mesh.Config) { c.Reach = 10 })
	west := b.nodes[0]
	ship, _ := west.spawn(orbit{Center: vec{-30, 0, 0}, Radius: 3, Turn: 0.02}, ecs.Entity{}, nil)
	var petID uint64
	b.seat = func(n *node, peer *netsync.Peer) {
		owned(vec{5, 0, 0})(n, peer)
		pet := avatar(n, vec{1, 0, 0}, ship)
		check(n.worker.Server().SetOwner(pet, peer))
		petID = n.id(pet)
	}
	p := b.connect(0, netsync.Binary)
	b.play(3 * tickRate)
	if p.client.Stats().Moves != 0 {
		t.Fatal("it has moved")
	}
	west.orbits[ship].Center[0] = -5
	b.play(3 * tickRate)
	if east := b.nodes[1]; p.client.Stats().Moves != 1 || east.seat(east.entity(petID)).Entity.IsZero() {
		t.Error("it has not moved with its pet aboard, though the ship is in reach")
	}
}

// The next worker's despawn is from before the former worker first sent the beacon, and so does not end it.
func TestWhatOnlyTheFormerWorkerShowsAtTheEndOfAVisitGoes(t *testing.T) {
	var b *border
	looks := 0
	b = newBorders(t, pair, []time.Duration{60 * ms, 60 * ms}, func(c *mesh.Config) {
		c.Server.Visible = func(p *netsync.Peer, e ecs.Entity) bool {
			if p == b.letters(netsync.Joined)[0].Peer {
				return e != b.nodes[0].entity(b.beacons[0]) || looks > 4
			}
			if e != b.nodes[1].entity(b.beacons[0]) {
				return true
			}
			looks++
			return looks < 3
		}
	})
	b.seat = controlled(vec{-4, 0, 0})
	p := b.connect(0, netsync.Binary)
	walkEast(p)
	b.play(5 * tickRate)
	if _, drawn := p.client.Entity(b.beacons[0]); drawn || p.listed(systems.Spawned) != 3 || p.client.Stats().Moves != 1 {
		t.Errorf("it has listed %d spawns and %d despawns", p.listed(systems.Spawned), p.listed(systems.Despawned))
	}
}
