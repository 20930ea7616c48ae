package netsync_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
	"github.com/driftless/driftless/systems"
)

// post is a game with one guard at x = 100, and one client, which draws 200 ms behind.
type post struct {
	*nettest.Harness
	world, view *ecs.World
	guard       ecs.Entity
	client      *netsync.Client
}

func openPost(config *netsync.ServerConfig, spawn *netsync.Spawn) *post {
	p := &post{world: ecs.NewWorld(20), view: ecs.NewWorld(60)}
	p.Harness, _ = nettest.NewHarness(p.world, config, 1)
	p.guard = p.world.NewEntity()
	ecs.Set(p.world.Arche, p.guard, components.At(mgl64.Vec3{100, 0, 0}))
	ecs.Set(p.world.Arche, p.guard, Vitals{HP: 100})
	_, guardErr := p.Server.Replicate(p.guard, spawn)
	clock := interp.ClockConfig{Delay: interp.Fixed, Interp: 200 * time.Millisecond}
	connection, joinErr := p.Join(p.view, &netsync.ClientConfig{Playback: netsync.Playback{Clock: clock}}, nettest.Link{})
	p.client = connection.Client
	if err := errors.Join(guardErr, joinErr, registerAtServer(p.Server), registerAtClient(p.client)); err != nil {
		log.Fatal(err)
	}
	p.world.AddSystem(p.Server)
	p.view.AddSystem(p.client)
	p.Run(time.Second)
	return p
}

// drawnGuard is the guard in the client's world.
func (p *post) drawnGuard() ecs.Entity {
	id, _ := p.Server.ID(p.guard)
	e, _ := p.client.Entity(id)
	return e
}

// A health bar need not wait for the render tick.
func ExampleNewestComponent() {
	p := openPost(nil, nil)
	ecs.Get[Vitals](p.world.Arche, p.guard).HP = 40
	p.Run(100 * time.Millisecond)

	newest, _ := netsync.NewestComponent[Vitals](p.client, p.drawnGuard())
	fmt.Println("drawn:", ecs.Get[Vitals](p.view.Arche, p.drawnGuard()).HP, "newest:", newest.HP)
	// Output: drawn: 100 newest: 40
}

// The guard has died at the server, and was alive on the screen of the client that shot at it.
func ExampleRewoundComponent() {
	p := openPost(nil, nil)
	ecs.Get[Vitals](p.world.Arche, p.guard).HP = 0
	p.Run(100 * time.Millisecond)

	renderTick, _ := p.client.RenderTick() // which a game has from the Message of an input
	vitals, ok := netsync.RewoundComponent[Vitals](p.Server.Peers()[0].Rewind(renderTick), p.guard)
	fmt.Println(vitals.HP, ok)
	// Output: 100 true
}

// The reply overtakes an event that was emitted before it.
func ExamplePeer_Reply() {
	p := openPost(nil, nil)
	p.view.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
		for _, event := range p.client.Events() {
			if event.Type == systems.Emitted {
				fmt.Println(event.Name)
			}
		}
	}))
	if err := errors.Join(p.Server.Emit(p.guard, "falls", nil), p.Server.Peers()[0].Reply("hit marker", nil)); err != nil {
		log.Fatal(err)
	}
	p.Run(time.Second)
	// Output:
	// hit marker
	// falls
}

// Beyond 20 units entities get fewer updates, except while the client looks through a scope.
func ExampleServerConfig_rates() {
	scoped := false
	p := openPost(&netsync.ServerConfig{
		FullRateRadius: 20,
		EntityRate: func(*netsync.Peer, ecs.Entity, float64) float64 {
			if scoped {
				return 20
			}
			return 0
		},
	}, nil)
	peer := p.Server.Peers()[0]
	fmt.Println("slowed:", peer.Stats().Slowed)
	scoped = true
	p.Run(time.Second)
	fmt.Println("slowed:", peer.Stats().Slowed)
	// Output:
	// slowed: 1
	// slowed: 0
}

// The game moves the guard in every fifth tick, and the client draws it moving in every frame.
func ExampleSpawn_moveRate() {
	p := openPost(nil, &netsync.Spawn{MoveRate: 4})
	p.world.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		if ecs.TimeOf(w).Tick%5 == 0 {
			ecs.Get[components.Transform](w, p.guard).Position[0]++
		}
	}))
	p.Run(2 * time.Second)

	frozen, last := 0, 0.0
	p.view.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		x := ecs.Get[components.Transform](w, p.drawnGuard()).Position[0]
		if x == last {
			frozen++
		}
		last = x
	}))
	p.Run(time.Second)
	fmt.Println("frozen frames:", frozen)
	// Output: frozen frames: 0
}
