package bots

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// Deckhand plays a sailor on a client: it runs after the nearest ship, rides it, jumps, and runs off again.
type Deckhand struct {
	// Crossings counts the times that it has boarded or left a ship.
	Crossings int

	world  *ecs.World
	client *netsync.Client
	dice   *rand.Rand
	ships  []ecs.Entity
	aboard ecs.Entity
	// It aims at a point in the ship's space, until some seconds have passed.
	aim     mgl64.Vec3
	seconds float64
	err     error
}

// NewDeckhand is for a client that has not yet been updated.
func NewDeckhand(world *ecs.World, client *netsync.Client, dice *rand.Rand) (*Deckhand, error) {
	d := &Deckhand{world: world, client: client, dice: dice}
	return d, netsync.Predict(client, StepSailor)
}

// Steer gives the orders for the client's next frame.
func (d *Deckhand) Steer() error {
	w := d.world.Arche
	for _, event := range d.client.Events() {
		d.note(event)
	}
	me, ok := d.client.Player()
	if !ok || !w.Has(me, ecs.ComponentID[Sailor](w)) || len(d.ships) == 0 {
		return d.err
	}
	if ship := ecs.Get[components.Container](w, me).Entity; ship != d.aboard {
		d.aboard = ship
		d.Crossings++
	}
	return cmp.Or(d.err, netsync.SetInput(d.client, me, d.orders(me, 1/ecs.TimeOf(w).TickRate)))
}

func (d *Deckhand) note(event systems.Event) {
	switch {
	case event.Type == systems.Spawned && event.Name == "ship":
		d.ships = append(d.ships, event.Entity)
	case event.Type == systems.Despawned:
		d.ships = slices.DeleteFunc(d.ships, func(ship ecs.Entity) bool { return ship == event.Entity })
	case event.Type == systems.Granted && !slices.Contains(d.client.Controlled(), event.Entity):
		_, err := d.client.Input([]byte(sailInput))
		d.err = cmp.Or(d.err, err)
	}
}

func (d *Deckhand) orders(me ecs.Entity, elapsed float64) Orders {
	var orders Orders
	d.seconds -= elapsed
	if d.seconds <= 0 {
		// About one point in three is over the side.
		d.aim = mgl64.Vec3{(2*d.dice.Float64() - 1) * deckLength, (3*d.dice.Float64() - 1.5) * deckWidth, 0}
		d.seconds, orders.Jump = 0.5+d.dice.Float64(), d.dice.IntN(2) == 0
	}
	transform := func(e ecs.Entity) *components.Transform { return ecs.Get[components.Transform](d.world.Arche, e) }
	here := transform(me).Position
	ship := transform(slices.MinFunc(d.ships, func(a, b ecs.Entity) int {
		return cmp.Compare(transform(a).Position.Sub(here).Len(), transform(b).Position.Sub(here).Len())
	}))
	way := ship.Position.Add(ship.Rotation.Rotate(d.aim)).Sub(here)
	if distance := math.Hypot(way[0], way[1]); distance > 0.5 {
		orders.Move = [2]float64{way[0] / max(distance, 2), way[1] / max(distance, 2)}
	}
	return orders
}
