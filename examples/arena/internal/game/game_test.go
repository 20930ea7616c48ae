package game

import (
	"log"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newArena(t *testing.T) (*game, *nettest.Harness) {
	var complaints strings.Builder
	log.SetOutput(&complaints)
	t.Cleanup(func() {
		log.SetOutput(os.Stderr)
		if complaints.Len() > 0 {
			t.Errorf("the game logged %.500s", &complaints)
		}
	})
	world := ecs.NewWorld(TickRate)
	harness := must(nettest.NewHarness(world, nil, 1))
	return must(newGame(world, harness.Server)), harness
}

func TestBotsFightAndMispredictOnlyWhatTheServerDoesToThem(t *testing.T) {
	g, harness := newArena(t)
	var players []*nettest.Connection
	for seed, link := range []string{"clean", "wifi", "mobile", "lossy"} {
		world := ecs.NewWorld(60)
		players = append(players, must(harness.Join(world, nil, must(nettest.ParseLink(link)))))
		frame := must(NewBot(world, players[seed].Client, rand.New(rand.NewPCG(uint64(seed), 1))))
		world.AddSystem(ecs.SystemFunc(func(*ecs.Arche) { must(0, frame()) }), players[seed].Client)
	}
	harness.Run(2 * time.Minute)
	kills := 0
	for _, sailor := range g.sailors {
		kills += ecs.Get[Standing](g.Arche, sailor).Kills
	}
	if kills < 5 {
		t.Errorf("there were %d kills", kills)
	}
	for _, p := range players {
		if stats := p.Client.Stats(); stats.Unexplained > 0 || stats.Mispredictions > 40 || stats.Commands < 7000 || p.Client.Err() != nil {
			t.Errorf("%+v, and the error is %v", stats, p.Client.Err())
		}
		must(0, p.Leave())
	}
	harness.Run(3 * time.Second)
	if len(g.sailors)+len(g.grenades) > 0 {
		t.Errorf("%d sailors and %d grenades are left", len(g.sailors), len(g.grenades))
	}
}

func TestAPlayerTakesTheWheelAndLosesItByJumpingOverboard(t *testing.T) {
	g, harness := newArena(t)
	world := ecs.NewWorld(60)
	client := must(harness.Join(world, nil, must(nettest.ParseLink("wifi")))).Client
	must(0, netsync.Predict(client, stepSailor))
	must(0, netsync.Predict(client, stepShip))
	world.AddSystem(client)
	harness.Run(time.Second)
	me, ship, peer := client.Controlled()[0], g.ships[0], g.server.Peers()[0]
	order := func(orders Orders) {
		must(0, netsync.SetInput(client, me, orders))
		harness.Run(time.Second)
	}

	order(Orders{Use: true})
	if g.server.Controller(ship) != nil {
		t.Fatal("it took the wheel from amidships")
	}
	ecs.Get[components.Container](g.Arche, g.sailors[peer]).Local.Position = wheel.Add(mgl64.Vec3{1, 0, 0})
	order(Orders{})
	order(Orders{Use: true})
	if len(client.Controlled()) != 2 {
		t.Fatal("it has not got the wheel")
	}
	must(0, netsync.SetInput(client, client.Controlled()[1], Helm{Throttle: 100, Rudder: -1}))
	harness.Run(4 * time.Second)
	if hull := *ecs.Get[Ship](g.Arche, ship); hull.Speed < 7.5 || hull.Speed > cruiseSpeed+throttleSpeed || hull.Turn > -0.69 {
		t.Errorf("at full throttle and right rudder the ship is %+v", hull)
	}
	order(Orders{Jump: true})
	if stats := client.Stats(); len(client.Controlled()) != 1 || stats.Unexplained > 0 {
		t.Errorf("it controls %v, with %+v", client.Controlled(), stats)
	}
}
