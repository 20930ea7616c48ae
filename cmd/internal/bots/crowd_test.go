package bots

import (
	"math"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

func TestAGaitReachesAClientFromTheServerAndFromAnOwner(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	world := ecs.NewWorld(20)
	h, err := nettest.NewHarness(world, &netsync.ServerConfig{Relay: true}, 1)
	must(err)
	must(Declare(h.Server.Interpolation()))
	crowd := NewCrowd(world, h.Server)
	world.AddSystem(crowd, h.Server)
	sprinter, err := crowd.Add(&Bot{Path: sprint}, false)
	must(err)

	ownerWorld, view := ecs.NewWorld(60), ecs.NewWorld(60)
	owner, err := h.Join(ownerWorld, nil, nettest.Link{})
	must(err)
	pilot := NewPilot(owner.Client, &Bot{Path: stroll})
	ownerWorld.AddSystem(pilot, owner.Client)
	observer, err := h.Join(view, nil, nettest.Link{})
	must(err)
	view.AddSystem(observer.Client)
	h.Run(time.Second)
	must(crowd.Err())
	must(pilot.Err())

	player, _ := owner.Client.Player()
	stroller, _ := owner.Client.ID(player)
	v := findVariables(observer.Client.Interpolation())
	for _, c := range []struct {
		id             uint64
		speed, cadence float64
	}{{sprinter, 100, 2}, {stroller, 1, 1 / 1.5}} {
		e, _ := observer.Client.Entity(c.id)
		before, _ := v.cycle.Get(e)
		h.Run(100 * time.Millisecond)
		after, _ := v.cycle.Get(e)
		speed, _ := v.speed.Get(e)
		direction, known := v.direction.Get(e)
		sprinting, _ := v.sprinting.Get(e)
		cadence := 10 * math.Remainder(after-before, 1)
		if speed != c.speed || !known || direction != 0 || sprinting != (c.speed == 100) || math.Abs(cadence/c.cadence-1) > 0.15 {
			t.Errorf("at %v units/s: speed %v, direction %v, sprinting %v, %.3f cycles a second", c.speed, speed, direction, sprinting, cadence)
		}
	}
}

func TestABotThatIsRemovedAndAddedAgainIsMovedOnce(t *testing.T) {
	world := ecs.NewWorld(20)
	defer world.Close()
	server, err := netsync.NewServer(world, nil)
	if err != nil {
		t.Fatal(err)
	}
	crowd, moves := NewCrowd(world, server), 0
	world.AddSystem(crowd, server)
	bot := &Bot{Path: func(seconds float64) Place {
		moves++
		return stroll(seconds)
	}}
	for range 3 {
		if _, err := crowd.Add(bot, false); err != nil {
			t.Fatal(err)
		}
		moves = 0
		world.Step()
		if moves != 1 || crowd.Err() != nil {
			t.Fatalf("a step moved it %d times: %v", moves, crowd.Err())
		}
		crowd.Remove(bot)
	}
}
