package game

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// A bot is a client like any other: it sees what a player sees, and sends only orders.
type bot struct {
	*ecs.World
	client *netsync.Client
	dice   *rand.Rand
	byKind map[string][]ecs.Entity
	// It keeps to a place on the deck, and to an error in its aim, for a number of frames.
	post, wobble mgl64.Vec3
	frames       int
}

// NewBot has a client predict its sailor. It returns what to do before each of the client's frames, at 60 a second.
func NewBot(world *ecs.World, client *netsync.Client, dice *rand.Rand) (frame func() error, err error) {
	b := &bot{World: world, client: client, dice: dice, byKind: map[string][]ecs.Entity{}}
	return b.frame, netsync.Predict(client, stepSailor)
}

func (b *bot) frame() error {
	for _, event := range b.client.Events() {
		switch event.Type {
		case systems.Spawned:
			b.byKind[event.Name] = append(b.byKind[event.Name], event.Entity)
		case systems.Despawned:
			for kind, entities := range b.byKind {
				b.byKind[kind] = slices.DeleteFunc(entities, func(e ecs.Entity) bool { return e == event.Entity })
			}
		}
	}
	me, ok := b.client.Player()
	if !ok {
		return nil
	}
	return netsync.SetInput(b.client, me, b.think(me))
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
	here, least := b.transform(me).Position, math.Inf(1)
	for _, e := range b.byKind[kind] {
		if other := b.transform(e); e != me && other.Position.Sub(here).LenSqr() < least {
			best, least = other, other.Position.Sub(here).LenSqr()
		}
	}
	return best
}

func (b *bot) transform(e ecs.Entity) *components.Transform {
	return ecs.Get[components.Transform](b.Arche, e)
}
