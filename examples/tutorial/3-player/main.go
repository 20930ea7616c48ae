// Each browser moves a player of its own.
package main

import (
	"context"
	"embed"
	"flag"
	"log"
	"math"
	"net/http"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/web"
)

//go:embed index.html game.js
var page embed.FS

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address to serve on")
	flag.Parse()

	world := ecs.NewWorld(10)
	server, err := netsync.NewServer(world, nil)
	check(err)

	ship := world.NewEntity()
	ecs.Set(world.Arche, ship, components.At(mgl64.Vec3{0, -8, 0}))
	_, err = server.Replicate(ship, &netsync.Spawn{Kind: "ship"})
	check(err)

	world.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		sail(w, ship)
		seatPlayers(w, server)
	}), server)

	http.Handle("/ws", server)
	http.Handle("/driftless/", web.Client())
	http.Handle("/", http.FileServerFS(page))
	go func() { check(http.ListenAndServe(*address, nil)) }()
	log.Printf("open http://%s/", *address)
	check(world.Run(context.Background()))
}

// sail takes the ship round a circle, bow first.
func sail(w *ecs.Arche, ship ecs.Entity) {
	heading := ecs.TimeOf(w).Elapsed.Seconds() / 2
	transform := ecs.Get[components.Transform](w, ship)
	transform.Position = mgl64.Vec3{8 * math.Sin(heading), -8 * math.Cos(heading), 0}
	transform.Rotation = interp.ZUp.Yaw(heading)
}

// seatPlayers gives each client a player that it moves itself.
func seatPlayers(w *ecs.Arche, server *netsync.Server) {
	for _, m := range server.Poll() {
		switch m.Type {
		case netsync.Joined:
			player := w.NewEntity()
			ecs.Set(w, player, components.At(mgl64.Vec3{}))
			_, err := server.Replicate(player, &netsync.Spawn{Kind: "player", Owner: m.Peer})
			check(err)
		case netsync.Left:
			if player, ok := m.Peer.Player(); ok {
				w.RemoveEntity(player)
			}
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
