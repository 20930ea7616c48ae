package web_test

import (
	"context"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// game is the server's half of test/game.js. It does what a relay never does:
// it reads inputs, teleports a client's entity, takes it back and kicks.
type game struct {
	t      *testing.T
	server *netsync.Server
	health *systems.Var[float64]
	crate  ecs.Entity
}

type cargo struct {
	Weight float32
	Slots  [2]struct{ Count uint8 }
}

func (*game) Initialize(*ecs.Arche) {}
func (*game) Finalize(*ecs.Arche)   {}

func (g *game) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Error(err)
	}
}

func (g *game) Update(w *ecs.Arche) {
	for _, m := range g.server.Poll() {
		switch {
		case m.Type == netsync.Joined:
			g.must(g.server.SetOwner(g.crate, m.Peer))
		case m.Type == netsync.Input && string(m.Data) == "fire":
			g.must(m.Peer.Emit(g.crate, "hit", strconv.AppendFloat(nil, m.RenderTick, 'g', -1, 64)))
		case m.Type == netsync.Input && string(m.Data) == "buy":
			ecs.Get[cargo](w, g.crate).Slots[1].Count++
			g.must(m.Peer.Reply("bought", nil))
		case m.Type == netsync.Input && string(m.Data) == "drop":
			g.must(g.server.SetOwner(g.crate, nil))
		case m.Type == netsync.Emitted && m.Name == "bye":
			m.Peer.Kick("well played")
		}
	}
	transform := (*components.Transform)(w.Get(g.crate, ecs.ComponentID[components.Transform](w)))
	if health, _ := g.health.Get(g.crate); health == 7.5 && transform.Position == (mgl64.Vec3{1, 20, 3}) {
		transform.Position = mgl64.Vec3{50, 0, 0}
		g.must(g.server.Teleport(g.crate))
	}
}

func TestNodePlaysAGame(t *testing.T) {
	needNode(t)
	world := ecs.NewWorld(20)
	defer world.Close()
	server, err := netsync.NewServer(world, nil)
	if err != nil {
		t.Fatal(err)
	}
	transform := ecs.ComponentID[components.Transform](world.Arche)
	g := &game{t: t, server: server, crate: world.NewEntity(transform)}
	*(*components.Transform)(world.Get(g.crate, transform)) = components.Transform{
		Position: mgl64.Vec3{1, 2, 3}, Rotation: mgl64.QuatIdent(), Scale: mgl64.Vec3{1, 1, 1},
	}
	if g.health, err = systems.NewVar[float64](server.Interpolation(), "health", interp.Number, interp.Simulation); err != nil {
		t.Fatal(err)
	}
	g.must(g.health.Set(g.crate, 100))
	g.must(netsync.SendComponent[cargo](server, &netsync.ComponentConfig{Name: "Cargo", OwnerOnly: true}))
	ecs.Set(world.Arche, g.crate, cargo{2.5, [2]struct{ Count uint8 }{{3}}})
	_, err = server.Replicate(g.crate, &netsync.Spawn{Kind: "crate"})
	g.must(err)
	world.AddSystem(g, server)
	site := httptest.NewServer(server)
	defer site.Close()

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	played := make(chan struct{})
	go func() {
		defer close(played)
		defer stop()
		node(ctx, t, "test/game.js", site.URL)
	}()
	_ = world.Run(ctx) // it ends only with the context
	<-played
	g.must(server.Shutdown(t.Context()))
}
