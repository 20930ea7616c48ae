package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// game is the server's side.
type game struct {
	world   *ecs.World
	server  *netsync.Server
	sockets *sockets
	// The server sets the sailor's age, and each client its player's score.
	age, score   *systems.Var[float64]
	ship, sailor ecs.Entity
	walkers      []ecs.Entity
	guests       map[*netsync.Peer]*guest
	left         int
}

// guest is what the server has heard from a client, and said to it.
type guest struct {
	player, crate                     ecs.Entity
	inputs, letters, resumes, counted int
	// cutAt is how far its player had come when it was cut off.
	cutAt float64
	done  bool
}

func serve(players int) {
	g := &game{world: ecs.NewWorld(20), guests: map[*netsync.Peer]*guest{}}
	defer g.world.Close()
	g.server = must(netsync.NewServer(g.world, nil))
	g.age = must(systems.NewVar[float64](g.server.Interpolation(), "age", interp.Number, interp.Simulation))
	g.score = must(systems.NewVar[float64](g.server.Interpolation(), "score", interp.Step, interp.Simulation))
	g.ship = g.spawn(&netsync.Spawn{ID: shipID, Kind: "ship", Data: large})
	g.sailor = g.spawn(&netsync.Spawn{ID: sailorID, Kind: "sailor"})
	check(g.server.Interpolation().Board(g.sailor, g.ship))
	for n := range uint64(walkers) {
		g.walkers = append(g.walkers, g.spawn(&netsync.Spawn{ID: firstWalkerID + n, Kind: "walker"}))
	}
	g.world.AddSystem(ecs.SystemFunc(g.move), ecs.SystemFunc(g.poll), g.server)

	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	g.sockets = serveSockets(listener, g.server)
	fmt.Printf("ws://%s\n", listener.Addr())
	if !runUntil(g.world, func() bool { return g.left == players }) {
		fail("only %d of %d players have finished", g.left, players)
	}
}

func (g *game) spawn(spawn *netsync.Spawn) ecs.Entity {
	e := g.world.NewEntity()
	ecs.Set(g.world.Arche, e, components.At(mgl64.Vec3{}))
	must(g.server.Replicate(e, spawn))
	return e
}

func (g *game) position(e ecs.Entity) *mgl64.Vec3 {
	return &ecs.Get[components.Transform](g.world.Arche, e).Position
}

func (g *game) move(w *ecs.Arche) {
	tick := float64(ecs.TimeOf(w).Tick)
	*g.position(g.ship) = shipAt(tick)
	ecs.Get[components.Container](w, g.sailor).Local.Position = sailorOnDeck(tick)
	check(g.age.Set(g.sailor, tick))
	for n, e := range g.walkers {
		*g.position(e) = walkerAt(n, tick)
	}
	for peer, guest := range g.guests {
		guest.counted++
		check(peer.Emit(ecs.Entity{}, "count", []byte(strconv.Itoa(guest.counted))))
	}
}

func (g *game) poll(*ecs.Arche) {
	for _, m := range g.server.Poll() {
		switch from := g.guests[m.Peer]; m.Type {
		case netsync.Joined:
			player := g.spawn(&netsync.Spawn{Kind: "player", Owner: m.Peer})
			crate := g.spawn(&netsync.Spawn{Kind: "crate"})
			g.guests[m.Peer] = &guest{player: player, crate: crate}
			check(m.Peer.Emit(crate, "yours", nil))
		case netsync.Resumed:
			from.resumes++
			if from.resumes > 1 || from.letters == 0 {
				fail("peer %d has lost a connection that was not cut", m.Peer.ID())
			}
			g.world.RemoveEntity(from.crate)
		case netsync.Input:
			from.inputs++
			if string(m.Data) != strconv.Itoa(from.inputs) {
				fail("peer %d's input %d is %q", m.Peer.ID(), from.inputs, m.Data)
			}
		case netsync.Emitted:
			g.hear(from, &m)
		case netsync.Left:
			if !from.done {
				fail("peer %d has left early: %s", m.Peer.ID(), m.Name)
			}
			delete(g.guests, m.Peer)
			g.left++
		}
	}
}

func (g *game) hear(from *guest, m *netsync.Message) {
	switch m.Name {
	case "letter":
		wantLarge("a letter", m.Data)
		from.letters++
		check(m.Peer.Emit(g.ship, "parcel", large))
	case "cut":
		from.cutAt = g.position(from.player).X()
		check(m.Peer.Emit(g.ship, "parcel", large))
		g.sockets.cut(string(m.Data))
	case "done":
		score, _ := g.score.Get(from.player)
		moved := from.cutAt > 0 && g.position(from.player).X() > from.cutAt
		if string(m.Data) != strconv.Itoa(from.inputs) || from.letters != 1 || from.resumes != 1 || score != 7 || !moved {
			fail("peer %d sent %s inputs, and ends as %+v at %v with the score %v", m.Peer.ID(), m.Data, *from, *g.position(from.player), score)
		}
		from.done = true
		check(m.Peer.Emit(ecs.Entity{}, "bye", nil))
	default:
		fail("peer %d has emitted %q", m.Peer.ID(), m.Name)
	}
}

// sockets holds each client's newest connection, by the name that is its URL's path.
type sockets struct {
	mu     sync.Mutex
	byName map[string]net.Conn
}

func serveSockets(listener net.Listener, server http.Handler) *sockets {
	type connKey struct{}
	s := &sockets{byName: map[string]net.Conn{}}
	site := &http.Server{
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			s.byName[r.URL.Path[1:]] = r.Context().Value(connKey{}).(net.Conn)
			s.mu.Unlock()
			server.ServeHTTP(w, r)
		}),
	}
	go func() { _ = site.Serve(listener) }() // it lasts as long as the process
	return s
}

// cut closes a connection with no close frame.
func (s *sockets) cut(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	check(s.byName[name].Close())
}
