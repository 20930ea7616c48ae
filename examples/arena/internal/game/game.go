// Package game is the arena's rules, its server's game and its bot. sailor.go and ship.go have the
// step functions, and the page's rules.mjs has the same in JavaScript. game.go is the rest of the server.
package game

import (
	"errors"
	"log"
	"math"
	"strconv"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

// TickRate is the server's ticks a second.
const TickRate = 30

const (
	shipCount, anchorage = 3, 12.0
	fullHealth           = 100
	shotDamage           = 20
)

var names = []name{"Gull", "Tern", "Petrel", "Puffin", "Skua", "Gannet", "Fulmar", "Auk", "Shag", "Noddy"}

// Standing is what everybody knows of a sailor. The scoreboard is made of these.
type Standing struct {
	Health, Kills, Deaths int
}

// name is a sailor's. Clients have it as the data of its spawn.
type name string

// game is all that the server does beside running the steps.
type game struct {
	*ecs.World
	server   *netsync.Server
	ships    []ecs.Entity
	sailors  map[*netsync.Peer]ecs.Entity
	grenades []grenade
	// joins and landings count the sailors that have come, and those that have been put on a ship.
	joins, landings int
}

// Open puts the game in a server's world, and schedules both.
func Open(world *ecs.World, server *netsync.Server) error {
	_, err := newGame(world, server)
	return err
}

func newGame(world *ecs.World, server *netsync.Server) (*game, error) {
	g := &game{World: world, server: server, sailors: map[*netsync.Peer]ecs.Entity{}}
	world.AddSystem(ecs.SystemFunc(g.update), server)
	err := errors.Join(
		netsync.Simulate(server, stepSailor),
		netsync.Simulate(server, stepShip),
		netsync.SendComponent[Standing](server, nil),
	)
	for n := range shipCount {
		ship, angle := world.NewEntity(), 2*math.Pi*float64(n)/shipCount
		ecs.Set(g.Arche, ship, components.At(mgl64.Vec3{math.Cos(angle), math.Sin(angle), 0}.Mul(anchorage)))
		ecs.Set(g.Arche, ship, components.Velocity{})
		ecs.Set(g.Arche, ship, Ship{Heading: angle + math.Pi/2})
		_, refused := server.Replicate(ship, &netsync.Spawn{Kind: "ship"})
		g.ships, err = append(g.ships, ship), errors.Join(err, refused)
	}
	return g, err
}

func (g *game) update(*ecs.Arche) {
	for _, m := range g.server.Poll() {
		switch {
		case m.Type == netsync.Joined:
			g.join(m.Peer)
		case m.Type == netsync.Left:
			g.RemoveEntity(g.sailors[m.Peer])
			delete(g.sailors, m.Peer)
		case m.Type == netsync.StepSpawned:
			g.grenades = append(g.grenades, grenade{m.Entity, g.sailors[m.Peer]})
		case m.Type == netsync.StepEmitted && m.Name == "wheel":
			g.useWheel(m.Peer)
		case m.Type == netsync.StepEmitted && m.Name == "shot":
			id, _ := strconv.ParseUint(string(m.Data), 10, 64) // the server's own step wrote it
			if victim, ok := g.server.Entity(id); ok {
				g.hurt(victim, m.Entity, shotDamage)
			}
		}
	}
	g.flyGrenades()
	for _, ship := range g.ships {
		g.tend(ship)
	}
}

func (g *game) join(peer *netsync.Peer) {
	sailor, called := g.NewEntity(), names[g.joins%len(names)]
	if g.joins >= len(names) {
		called += name(" " + strconv.Itoa(g.joins/len(names)+1))
	}
	g.sailors[peer], g.joins = sailor, g.joins+1
	ecs.Set(g.Arche, sailor, components.At(mgl64.Vec3{}))
	ecs.Set(g.Arche, sailor, Standing{})
	ecs.Set(g.Arche, sailor, called)
	g.putAboard(sailor)
	_, err := g.server.Replicate(sailor, &netsync.Spawn{Kind: "sailor", Data: []byte(called)})
	report(errors.Join(err, g.server.SetController(sailor, peer)))
}

// putAboard begins a sailor's life. Whatever the game writes wins over the client's prediction.
func (g *game) putAboard(sailor ecs.Entity) {
	seat := components.Container{Entity: g.ships[g.landings%shipCount]}
	seat.Local.Position[0] = float64(g.landings/shipCount%4*2 - 2)
	g.landings++
	ecs.Set(g.Arche, sailor, seat)
	ecs.Set(g.Arche, sailor, components.Velocity{})
	ecs.Set(g.Arche, sailor, Sailor{Ammo: fullPouch})
	ecs.Get[Standing](g.Arche, sailor).Health = fullHealth
}

func (g *game) hurt(victim, attacker ecs.Entity, damage int) {
	standing := ecs.Get[Standing](g.Arche, victim)
	standing.Health -= damage
	if standing.Health > 0 {
		return
	}
	standing.Deaths++
	news := *ecs.Get[name](g.Arche, victim) + " went down"
	if attacker != victim && g.Alive(attacker) {
		ecs.Get[Standing](g.Arche, attacker).Kills++
		news = *ecs.Get[name](g.Arche, attacker) + " sank " + *ecs.Get[name](g.Arche, victim)
	}
	g.putAboard(victim)
	report(errors.Join(g.server.Teleport(victim), g.server.Emit(ecs.Entity{}, "news", []byte(news))))
}

// shipOf returns the ship that a player stands on, or the zero entity.
func (g *game) shipOf(peer *netsync.Peer) ecs.Entity {
	return ecs.Get[components.Container](g.Arche, g.sailors[peer]).Entity
}

// useWheel takes the wheel if it is free, and lets go of it if the player has it.
func (g *game) useWheel(peer *netsync.Peer) {
	ship := g.shipOf(peer)
	switch {
	case ship.IsZero():
	case g.server.Controller(ship) == nil:
		report(g.server.SetController(ship, peer))
	case g.server.Controller(ship) == peer:
		report(g.server.SetController(ship, nil))
	}
}

// tend takes the wheel from one who has left the ship, and sails a ship that nobody steers in circles.
func (g *game) tend(ship ecs.Entity) {
	if helmsman := g.server.Controller(ship); helmsman != nil {
		if g.shipOf(helmsman) != ship {
			report(g.server.SetController(ship, nil))
		}
		return
	}
	var others []mgl64.Vec3
	for _, other := range g.ships {
		others = append(others, g.transform(other).Position) // its own pushes it nowhere
	}
	body := netsync.Body{Position: g.transform(ship).Position}
	ecs.Get[Ship](g.Arche, ship).sail(&body, 0, cruiseSpeed/anchorage/turnRate, others, 1.0/TickRate)
	g.transform(ship).Position, g.transform(ship).Rotation = body.Position, body.Rotation
	ecs.Set(g.Arche, ship, components.Velocity{Linear: body.Velocity, Angular: body.AngularVelocity})
}

func (g *game) transform(e ecs.Entity) *components.Transform {
	return ecs.Get[components.Transform](g.Arche, e)
}

func report(err error) {
	if err != nil {
		log.Print(err)
	}
}
