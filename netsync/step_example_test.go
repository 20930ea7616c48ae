package netsync_test

import (
	"errors"
	"fmt"
	"log"
	"strconv"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
	"github.com/driftless/driftless/systems"
)

// quay is a game with a raft that drifts along x, and one player, who stands at x = 10 and has a step function.
type quay struct {
	*nettest.Harness
	world, view *ecs.World
	player      ecs.Entity
	client      *netsync.Client
	// heard, if set, is given each effect at the server.
	heard func(netsync.Message)
}

func openQuay(step func(*netsync.Step, *Runner, Keys)) *quay {
	q := &quay{world: ecs.NewWorld(20), view: ecs.NewWorld(60)}
	q.Harness, _ = nettest.NewHarness(q.world, nil, 1)
	raft := q.world.NewEntity()
	q.player = q.world.NewEntity()
	ecs.Set(q.world.Arche, raft, components.At(mgl64.Vec3{}))
	ecs.Set(q.world.Arche, q.player, components.At(mgl64.Vec3{10, 0, 0}))
	ecs.Set(q.world.Arche, q.player, Runner{})
	_, raftErr := q.Server.Replicate(raft, &netsync.Spawn{Kind: "raft"})
	_, playerErr := q.Server.Replicate(q.player, nil)
	connection, joinErr := q.Join(q.view, nil, nettest.Link{Latency: 50 * time.Millisecond})
	q.client = connection.Client
	if err := errors.Join(raftErr, playerErr, joinErr, netsync.Simulate(q.Server, step), netsync.Predict(q.client, step)); err != nil {
		log.Fatal(err)
	}
	q.world.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		if afloat := ecs.Get[components.Transform](w, raft); afloat != nil {
			afloat.Position[0] += 0.25
		}
		for _, m := range q.Server.Poll() {
			if m.Type == netsync.Joined && q.Server.SetController(q.player, m.Peer) != nil {
				m.Peer.Kick("there is no player for you")
			} else if m.Type == netsync.StepEmitted && q.heard != nil {
				q.heard(m)
			}
		}
	}), q.Server)
	q.view.AddSystem(q.client)
	q.Run(time.Second)
	return q
}

// A player steps on to a raft as that passes. Both ends see the raft at the same place, so they agree on when.
func ExampleStep() {
	q := openQuay(func(step *netsync.Step, _ *Runner, _ Keys) {
		for raft := range step.All("raft") {
			if raft.Transform.Position.Sub(step.World().Position).Len() < 1 {
				step.Board(raft.ID)
			}
		}
	})
	q.Run(3 * time.Second)
	player, _ := q.Server.Peers()[0].Player()
	fmt.Printf("on deck at x = %.0f\n", ecs.Get[components.Container](q.world.Arche, player).Local.Position[0])
	fmt.Println("mispredictions:", q.client.Stats().Mispredictions)
	// Output:
	// on deck at x = 1
	// mispredictions: 0
}

// A step moves its body itself. The velocity is the entity's Velocity at the server, so the game can add a shove to it.
func ExampleBody() {
	q := openQuay(func(step *netsync.Step, _ *Runner, _ Keys) {
		body := step.Body
		body.Position = body.Position.Add(body.Velocity.Mul(step.Seconds))
		body.Velocity = body.Velocity.Mul(1 - 5*step.Seconds)
	})
	ecs.Get[components.Velocity](q.world.Arche, q.player).Linear[1] += 10
	q.Run(3 * time.Second)
	fmt.Printf("it has slid to y = %.0f\n", ecs.Get[components.Transform](q.world.Arche, q.player).Position[1])
	// Output: it has slid to y = 2
}

// A step sees the raft as the client drew it, which is behind where the server has it by now.
func ExampleSeen() {
	q := openQuay(func(step *netsync.Step, runner *Runner, _ Keys) {
		if raft, ok := step.Sample(1); ok {
			runner.Stamina = raft.Transform.Position[0]
		}
	})
	raft, _ := q.Server.Entity(1)
	fmt.Println(ecs.Get[Runner](q.world.Arche, q.player).Stamina < ecs.Get[components.Transform](q.world.Arche, raft).Position[0]-0.5)
	// Output: true
}

// A spear is on the thrower's screen at once, and is confirmed a round trip later.
func ExampleProjectile() {
	q := openQuay(func(step *netsync.Step, _ *Runner, keys Keys) {
		if keys.Dash {
			step.Spawn(netsync.Projectile{Kind: "spear", Position: step.World().Position, Velocity: mgl64.Vec3{0, 20, 0}})
		}
	})
	q.view.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
		for _, event := range q.client.Events() {
			if event.Type == systems.Spawned || event.Type == systems.Confirmed {
				fmt.Println(event.Type, event.Name)
			}
		}
	}))
	player, _ := q.client.Player()
	if err := netsync.SetInput(q.client, player, Keys{Dash: true}); err != nil {
		log.Fatal(err)
	}
	q.Run(time.Second)
	// Output:
	// spawned spear
	// confirmed spear
}

// The game changes a player's state, which its client could not foresee.
func ExampleMisprediction() {
	q := openQuay(stepRunner)
	ecs.Get[Runner](q.world.Arche, q.player).Stamina = 3
	q.Run(time.Second)
	last := q.client.Stats().LastMisprediction
	fmt.Println(last.Field, last.Predicted, last.Actual, last.Cause)
	// Output: Runner.Stamina 0 3 server
}

// Only the player's own client is sent its purse.
func ExampleComponentConfig() {
	type Purse struct{ Coins int }
	server, _ := netsync.NewServer(ecs.NewWorld(20), nil)
	fmt.Println(netsync.SendComponent[Purse](server, &netsync.ComponentConfig{OwnerOnly: true}))
	// Output: <nil>
}

func ExampleHistogram() {
	q := openQuay(stepRunner)
	q.Run(10 * time.Second)
	trips := q.Server.Stats().RoundTrips
	for bound, count := range trips.Buckets() {
		if count == trips.Count {
			fmt.Println("no round trip was over", bound)
			break
		}
	}
	// Output: no round trip was over 100ms
}

// A step goes on seeing a raft that it has taken, until its client has drawn the despawn. So the game checks each claim.
func ExampleStep_Emit() {
	claims, paid := 0, 0
	q := openQuay(func(step *netsync.Step, _ *Runner, _ Keys) {
		for raft := range step.All("raft") {
			if raft.Transform.Position.Sub(step.World().Position).Len() < 1 {
				step.Emit("take", strconv.AppendUint(nil, raft.ID, 10))
			}
		}
	})
	q.heard = func(m netsync.Message) {
		claims++
		id, _ := strconv.ParseUint(string(m.Data), 10, 64) // the server's own step wrote it
		if prize, ok := q.Server.Entity(id); ok && q.Server.Despawn(prize) == nil {
			paid++
		}
	}
	q.Run(3 * time.Second)
	fmt.Println(claims > 1, paid)
	// Output: true 1
}

// A player who dashes comes out at a place that both ends draw alike.
func ExampleStep_Random() {
	q := openQuay(func(step *netsync.Step, _ *Runner, keys Keys) {
		if keys.Dash {
			step.Body.Position[1] = 100 + 100*step.Random()
			step.Teleport()
		}
	})
	for _, e := range q.client.Controlled() {
		if err := netsync.SetInput(q.client, e, Keys{Dash: true}); err != nil {
			log.Fatal(err)
		}
	}
	q.Run(time.Second)
	fmt.Println(ecs.Get[components.Transform](q.world.Arche, q.player).Position[1] >= 100, q.client.Stats().Mispredictions)
	// Output: true 0
}
