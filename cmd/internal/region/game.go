package region

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

// Game is one worker's world.
type Game struct {
	*ecs.World
	Worker *mesh.Worker
	// Halted keeps the bots where they are.
	Halted bool
	// Marina, if set, hears the clients' messages.
	Marina *bots.Marina
	// Arrivals counts the clients that have come from other workers, and ArrivalsAboard those that came on a ship.
	Arrivals, ArrivalsAboard int

	grid                         mesh.Grid
	center                       mgl64.Vec3
	transform, container, course ecs.ID
	err                          error
}

// Join starts a game with no bots. Close it to leave the mesh.
func Join(ctx context.Context, tickRate float64, config mesh.Config) (*Game, error) {
	world := ecs.NewWorld(tickRate)
	g := &Game{
		World: world, grid: config.Grid,
		transform: ecs.ComponentID[components.Transform](world.Arche),
		container: ecs.ComponentID[components.Container](world.Arche),
		course:    ecs.ComponentID[course](world.Arche),
	}
	config.Save, config.Server.History = g.save, interp.Off // nobody shoots
	var err error
	g.Worker, err = mesh.Join(ctx, world, &config)
	if err != nil {
		return nil, err
	}
	world.AddSystem(ecs.SystemFunc(g.update), g.Worker)
	// Each worker has its origin in the middle of its region.
	g.center = config.Grid.Center(config.Region, interp.ZUp)
	if err := cmp.Or(g.Worker.Interpolation().Shift(g.center.Mul(-1)), bots.Declare(g.Worker.Interpolation())); err != nil {
		world.Close()
		return nil, err
	}
	return g, nil
}

// Populate adds bots, and returns their true paths by id. The ships circle the
// region's inner corner, so they pass through up to four regions.
func (g *Game) Populate(walkers, ships int, dice *rand.Rand) (map[uint64]*bots.Bot, error) {
	paths := map[uint64]*bots.Bot{}
	add := func(kind string, c course, ship ecs.Entity, place func(interp.Pose, float64) interp.Pose) ecs.Entity {
		e := g.NewEntity(g.transform, g.container, g.course)
		*(*course)(g.Get(e, g.course)) = c
		(*components.Container)(g.Get(e, g.container)).Entity = ship
		(*components.Transform)(g.Get(e, g.transform)).Scale = mgl64.Vec3{1, 1, 1}
		id, err := g.Worker.Replicate(e, &netsync.Spawn{Kind: kind})
		g.err = cmp.Or(g.err, err)
		paths[id] = &bots.Bot{Kind: kind, Path: func(t float64) bots.Place {
			return bots.Place{Pose: place(c.at(t), t), Aboard: !ship.IsZero()}
		}}
		return e
	}
	ashore := func(p interp.Pose, _ float64) interp.Pose { return p }
	for range ships {
		voyage := sail(dice, g.Anchorage())
		ship := add("ship", voyage, ecs.Entity{}, ashore)
		for _, c := range deck() {
			add("passenger", c, ship, func(p interp.Pose, t float64) interp.Pose { return voyage.at(t).Place(p) })
		}
	}
	for range walkers {
		add("circle", walk(dice, g.center, g.grid.Size), ecs.Entity{}, ashore)
	}
	return paths, g.err
}

// Bots returns the ids of the bots that this worker simulates.
func (g *Game) Bots() []uint64 {
	var ids []uint64
	for query := g.Query(ecs.All(g.course)); query.Next(); {
		id, _ := g.Worker.Server().ID(query.Entity())
		ids = append(ids, id)
	}
	return ids
}

// Err returns the first error that the game or its worker met.
func (g *Game) Err() error { return cmp.Or(g.Worker.Err(), g.err) }

func (g *Game) save(e ecs.Entity) []byte {
	state, _ := json.Marshal((*course)(g.Get(e, g.course))) // its numbers are finite
	return state
}

func (g *Game) update(w *ecs.Arche) {
	for _, event := range g.Worker.Events() {
		switch server := g.Worker.Server(); {
		case event.Name == "player":
			// One from a save has no client any more.
			if event.Type == systems.Granted && server.Owner(event.Entity) == nil && server.Controller(event.Entity) == nil {
				w.RemoveEntity(event.Entity)
			}
		case event.Type == systems.Granted:
			w.Add(event.Entity, g.course)
			if err := json.Unmarshal(event.Data, (*course)(w.Get(event.Entity, g.course))); err != nil {
				g.err = cmp.Or(g.err, fmt.Errorf("entity %d is from another game: %w", event.ID, err))
			}
		case event.Type == systems.Revoked:
			w.Remove(event.Entity, g.course)
		}
	}
	g.seatPlayers()
	if g.Halted {
		return
	}
	now, origin := ecs.TimeOf(w), g.Worker.Interpolation().Origin()
	for query := w.Query(ecs.All(g.course)); query.Next(); {
		pose := (*course)(query.Get(g.course)).at(float64(now.Tick) / now.TickRate)
		if seat := (*components.Container)(query.Get(g.container)); !seat.Entity.IsZero() {
			seat.Local = pose
			continue
		}
		t := (*components.Transform)(query.Get(g.transform))
		t.Position, t.Rotation = pose.Position.Add(origin), pose.Rotation
	}
}

// seatPlayers gives each client an entity, in the middle of the region.
func (g *Game) seatPlayers() {
	for _, m := range g.Worker.Server().Poll() {
		if g.Marina != nil {
			g.Marina.Take(m)
		}
		switch m.Type {
		case netsync.Joined:
			e := g.NewEntity(g.transform)
			if _, err := g.Worker.Replicate(e, &netsync.Spawn{Kind: "player", Owner: m.Peer}); err != nil {
				g.RemoveEntity(e)
				m.Peer.Kick(err.Error())
			}
		case netsync.Arrived:
			g.Arrivals++
			if !m.Entity.IsZero() && !(*components.Container)(g.Get(m.Entity, g.container)).Entity.IsZero() {
				g.ArrivalsAboard++
			}
		case netsync.Left:
			if !m.Entity.IsZero() {
				g.RemoveEntity(m.Entity)
			}
		}
	}
}

// Anchorage returns the corner of the region that its ships sail round, which is the one nearest to the world's middle.
func (g *Game) Anchorage() mgl64.Vec3 {
	corner := g.center
	for axis := range 2 {
		corner[axis] -= math.Copysign(g.grid.Size/2, corner[axis])
	}
	return corner
}
