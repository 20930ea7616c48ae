// Server is a game server with a loop and an HTTP mux of its own. It moves a
// beacon in a circle, and gives each client a player to move.
package main

import (
	"context"
	"flag"
	"log"
	"math"
	"net"
	"net/http"
	"os"
	"os/signal"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

func main() {
	address := flag.String("listen", "127.0.0.1:7777", "the address to listen on")
	flag.Parse()
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("listening on ws://%s/ws", listener.Addr())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := serve(ctx, listener); err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context, listener net.Listener) error {
	world := ecs.NewWorld(20)
	defer world.Close()
	server, err := netsync.NewServer(world, nil)
	if err != nil {
		return err
	}
	beacon := world.NewEntity()
	ecs.Set(world.Arche, beacon, components.At(mgl64.Vec3{5, 0, 0}))
	if _, err := server.Replicate(beacon, &netsync.Spawn{Kind: "beacon"}); err != nil {
		return err
	}

	game := ecs.SystemFunc(func(w *ecs.Arche) {
		for _, m := range server.Poll() {
			switch m.Type {
			case netsync.Joined:
				player := w.NewEntity()
				ecs.Set(w, player, components.At(mgl64.Vec3{}))
				if _, err := server.Replicate(player, &netsync.Spawn{Kind: "player", Owner: m.Peer}); err != nil {
					w.RemoveEntity(player)
					m.Peer.Kick(err.Error())
				}
			case netsync.Left:
				for _, e := range m.Peer.Owned() {
					w.RemoveEntity(e)
				}
			}
		}
		sin, cos := math.Sincos(ecs.TimeOf(w).Elapsed.Seconds())
		ecs.Get[components.Transform](w, beacon).Position = mgl64.Vec3{5 * cos, 5 * sin, 0}
	})
	world.AddSystem(game, server)

	mux := http.NewServeMux()
	mux.Handle("/ws", server)
	site := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = site.Serve(listener) }() // it returns when the site closes
	_ = world.Run(ctx)                       // it returns when the context ends
	return site.Close()
}
