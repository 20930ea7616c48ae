package systems_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

type vec = mgl64.Vec3

func yaw(degrees float64) mgl64.Quat { return interp.ZUp.Yaw(mgl64.DegToRad(degrees)) }

// game is a world with an interpolation system.
type game struct {
	*ecs.World
	t                                        testing.TB
	system                                   *systems.InterpolationSystem
	interpolatedID, transformID, containerID ecs.ID
}

func newGame(t testing.TB, config *interp.Config) *game {
	g := &game{World: ecs.NewWorld(60), t: t}
	var err error
	g.system, err = systems.NewInterpolationSystem(config)
	g.must(err)
	g.AddSystem(g.system)
	g.interpolatedID = ecs.ComponentID[components.InterpolationComponent](g.Arche)
	g.transformID = ecs.ComponentID[components.Transform](g.Arche)
	g.containerID = ecs.ComponentID[components.Container](g.Arche)
	return g
}

func (g *game) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *game) remote() ecs.Entity {
	return g.NewEntity(g.interpolatedID, g.transformID, g.containerID)
}

func (g *game) own(at vec, degrees float64) ecs.Entity {
	e := g.NewEntity(g.transformID)
	*g.transform(e) = components.Transform{Position: at, Rotation: yaw(degrees), Scale: vec{1, 1, 1}}
	return e
}

func (g *game) transform(e ecs.Entity) *components.Transform {
	return (*components.Transform)(g.Get(e, g.transformID))
}

func (g *game) container(e ecs.Entity) *components.Container {
	return (*components.Container)(g.Get(e, g.containerID))
}

func (g *game) state(e ecs.Entity) *components.InterpolationComponent {
	return (*components.InterpolationComponent)(g.Get(e, g.interpolatedID))
}

func (g *game) add(e, container ecs.Entity, tick float64, at vec, marks interp.Marks) {
	g.t.Helper()
	g.must(g.system.AddWaypoint(e, &interp.Waypoint{Tick: tick, Position: at, Rotation: yaw(0), Container: systems.ID(container), Marks: marks}))
}

// along adds a waypoint in the world for each pair of a tick and an x.
func (g *game) along(e ecs.Entity, pairs ...float64) {
	g.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		g.add(e, ecs.Entity{}, pairs[i], vec{pairs[i+1]}, 0)
	}
}

func (g *game) frame(tick float64) *game {
	g.system.SetRenderTick(tick)
	g.Step()
	return g
}

func (g *game) expect(e ecs.Entity, want vec) {
	g.t.Helper()
	if got := g.transform(e); got == nil || !(got.Position.Sub(want).Len() < 1e-5) {
		g.t.Fatalf("got %v, want it at %v\n%v", got, want, g.system.Explain(e))
	}
}

// expectEvents takes each event as its type, and its name if it has one.
func (g *game) expectEvents(want ...string) {
	g.t.Helper()
	var got []string
	for _, e := range g.system.Events() {
		if e.Name != "" {
			got = append(got, fmt.Sprint(e.Type, " ", e.Name))
		} else {
			got = append(got, e.Type.String())
		}
	}
	if !slices.Equal(got, want) {
		g.t.Fatalf("at tick %v the events are %q, want %q", g.system.RenderTick(), got, want)
	}
}
