// A predicted player boards a ship that sails and turns.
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

// Sailor is what a step keeps from one call to the next, beside the body.
type Sailor struct{ Walked float64 }

// Keys is what a client sends for each step.
type Keys struct{ X, Y float64 }

func stepSailor(step *netsync.Step, sailor *Sailor, keys Keys) {
	way := mgl64.Vec3{mgl64.Clamp(keys.X, -1, 1), mgl64.Clamp(keys.Y, -1, 1), 0}
	if ship, aboard := step.Sample(step.Body.Container); aboard {
		way = ship.Transform.Rotation.Conjugate().Rotate(way) // a passenger's position is on the deck
	}
	stride := way.Mul(6 * step.Seconds)
	step.Body.Position = step.Body.Position.Add(stride)
	sailor.Walked += stride.Len()
	step.Board(shipUnderfoot(step))
}

// shipUnderfoot returns the id of the ship that the player stands on, or 0.
func shipUnderfoot(step *netsync.Step) uint64 {
	for ship := range step.All("ship") {
		onDeck := ship.Transform.Pose().Local(step.World()).Position
		if math.Abs(onDeck[0]) < 4 && math.Abs(onDeck[1]) < 2 {
			return ship.ID
		}
	}
	return 0
}

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address to serve on")
	flag.Parse()

	world := ecs.NewWorld(10)
	server, err := netsync.NewServer(world, nil)
	check(err)
	check(netsync.Simulate(server, stepSailor))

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

// seatPlayers gives each client a player that the server moves, by that client's keys.
func seatPlayers(w *ecs.Arche, server *netsync.Server) {
	for _, m := range server.Poll() {
		switch m.Type {
		case netsync.Joined:
			player := w.NewEntity()
			ecs.Set(w, player, components.At(mgl64.Vec3{}))
			ecs.Set(w, player, Sailor{})
			_, err := server.Replicate(player, &netsync.Spawn{Kind: "player"})
			check(err)
			check(server.SetController(player, m.Peer))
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
