package main

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

const botFrameRate = 60

// A bot is a client like any other: it sees what a player sees, and sends only orders.
type bot struct {
	*ecs.World
	client *netsync.Client
	dice   *rand.Rand
	kinds  map[ecs.Entity]string
	// It keeps to a place on the deck, and to an error in its aim, for a number of frames.
	post, wobble mgl64.Vec3
	frames       int
}

func runBot(ctx context.Context, url string, seed uint64) error {
	world := ecs.NewWorld(botFrameRate)
	defer world.Close()
	client, err := netsync.NewClient(world, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(addBot(world, client, seed), client.Dial(ctx, url)); err != nil {
		return err
	}
	_ = world.Run(ctx) // it ends with the context
	return client.Close()
}

func addBot(world *ecs.World, client *netsync.Client, seed uint64) error {
	b := &bot{World: world, client: client, dice: rand.New(rand.NewPCG(seed, 1)), kinds: map[ecs.Entity]string{}}
	world.AddSystem(client, ecs.SystemFunc(b.update))
	return netsync.Predict(client, stepSailor)
}

func (b *bot) update(*ecs.Arche) {
	for _, event := range b.client.Events() {
		switch event.Type {
		case systems.Spawned:
			b.kinds[event.Entity] = event.Name
		case systems.Despawned:
			delete(b.kinds, event.Entity)
		}
	}
	if me, ok := b.client.Player(); ok {
		report(netsync.SetInput(b.client, me, b.think(me)))
	}
}

func (b *bot) think(me ecs.Entity) Orders {
	var orders Orders
	b.frames--
	decides := b.frames <= 0
	if decides {
		b.frames = 50 + b.dice.IntN(80)
		b.post = mgl64.Vec3{deckLength * (2*b.dice.Float64() - 1), deckWidth * (2*b.dice.Float64() - 1), 0}
		b.wobble = mgl64.Vec3{b.dice.NormFloat64(), b.dice.NormFloat64(), 0}
		orders.Jump = b.dice.IntN(4) == 0
	}
	here := b.transform(me).Position
	if ship := b.nearest("ship", me); ship != nil {
		if way := ship.Position.Add(ship.Rotation.Rotate(b.post)).Sub(here); way.Len() > 0.5 {
			orders.Move = [2]float64{way[0] / way.Len(), way[1] / way.Len()}
		}
	}
	if enemy := b.nearest("sailor", me); enemy != nil {
		aim := enemy.Position.Add(b.wobble).Sub(here)
		orders.Aim = [2]float64{aim[0], aim[1]}
		orders.Fire = b.frames == 20 && aim.Len() < musketRange
		orders.Throw = decides && aim.Len() > 2*blastRadius && aim.Len() < throwRange && b.dice.IntN(5) == 0
	}
	return orders
}

// nearest returns where the nearest other entity of a kind is, or nil.
func (b *bot) nearest(kind string, me ecs.Entity) *components.Transform {
	var best *components.Transform
	here := b.transform(me).Position
	for e, is := range b.kinds {
		if is == kind && e != me && (best == nil || b.transform(e).Position.Sub(here).Len() < best.Position.Sub(here).Len()) {
			best = b.transform(e)
		}
	}
	return best
}

func (b *bot) transform(e ecs.Entity) *components.Transform {
	return ecs.Get[components.Transform](b.Arche, e)
}
