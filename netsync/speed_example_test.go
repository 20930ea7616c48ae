package netsync_test

import (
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

// stamina is how far an entity may still go. It fills by the server's own clock, since a client can stamp its poses as it likes.
type stamina struct {
	Units    float64
	FilledAt time.Duration
}

// speedLimit lets an owner save up two seconds of travel, for poses that its link has held up.
func speedLimit(w *ecs.Arche, perSecond float64) func(*netsync.Peer, ecs.Entity, *interp.Waypoint) bool {
	return func(_ *netsync.Peer, e ecs.Entity, next *interp.Waypoint) bool {
		from := ecs.Get[components.Transform](w, e).Pose()
		// The next pose is in its container's space, so the last is put there too.
		if ship := systems.Entity(next.Container); !ship.IsZero() {
			from = ecs.Get[components.Transform](w, ship).Pose().Local(from)
			if seat := ecs.Get[components.Container](w, e); seat != nil && seat.Entity == ship {
				from = seat.Local
			}
		}
		s, now := ecs.Get[stamina](w, e), ecs.TimeOf(w).Elapsed
		s.Units, s.FilledAt = min(s.Units+perSecond*(now-s.FilledAt).Seconds(), 2*perSecond), now
		distance := next.Position.Sub(from.Position).Len()
		if distance > s.Units {
			return false
		}
		s.Units -= distance
		return true
	}
}

// An owner that runs at 30 units a second is held to 8.
func ExampleServerConfig_checkPose() {
	for _, speed := range []float64{6, 30} {
		world := ecs.NewWorld(20)
		harness, _ := nettest.NewHarness(world, &netsync.ServerConfig{CheckPose: speedLimit(world.Arche, 8)}, 1)
		runner := world.NewEntity()
		ecs.Set(world.Arche, runner, components.At(mgl64.Vec3{}))
		ecs.Set(world.Arche, runner, stamina{})
		world.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
			for _, m := range harness.Server.Poll() {
				if _, err := harness.Server.Replicate(runner, &netsync.Spawn{Owner: m.Peer}); err != nil {
					log.Fatal(err)
				}
			}
		}), harness.Server)

		view := ecs.NewWorld(60)
		connection, _ := harness.Join(view, nil, nettest.Link{Latency: 20 * time.Millisecond})
		view.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
			if player, ok := connection.Client.Player(); ok {
				ecs.Get[components.Transform](w, player).Position[0] += speed / 60
			}
		}), connection.Client)
		harness.Run(time.Minute)
		fmt.Printf("%.0f units a second\n", ecs.Get[components.Transform](world.Arche, runner).Position[0]/60)
	}
	// Output:
	// 6 units a second
	// 8 units a second
}
