package systems_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// newCrowd makes entities that rest or move, in the world or aboard, scaled or not.
func newCrowd(t *testing.T, count int, config *interp.Config) (*game, []ecs.Entity) {
	g := newGame(t, config)
	all := []ecs.Entity{g.remote()}
	g.along(all[0], 0, 0, 100, 50)
	for i := range count - 1 {
		e, w := g.remote(), interp.Waypoint{Position: vec{7, float64(i)}, Rotation: yaw(20)}
		if i&1 != 0 {
			w.Container = systems.ID(all[0])
		}
		if i&2 != 0 {
			w.Scale = vec{2, 3, 4}
		}
		if i&4 != 0 {
			w.Marks = interp.Rest
		}
		for ; w.Tick == 0 || w.Marks == 0 && w.Tick < 100; w.Tick++ {
			g.must(g.system.AddWaypoint(e, &w))
			w.Position[0]++
			w.Scale = vec{}
		}
		all = append(all, e)
	}
	return g, all
}

func expectSameCrowd(t *testing.T, got, want *game, all []ecs.Entity) {
	t.Helper()
	for _, e := range all {
		if !got.Alive(e) {
			continue
		}
		a, b := got.transform(e), want.transform(e)
		if a.Position.Sub(b.Position).Len() > 1e-5 || a.Rotation.Sub(b.Rotation).Len() > 1e-5 || a.Scale != b.Scale ||
			got.container(e).Entity != want.container(e).Entity || *got.state(e) != *want.state(e) {
			t.Fatalf("at tick %v entity %v is at %v in %v, want %v in %v", got.system.RenderTick(), e, *a, *got.container(e), *b, *want.container(e))
		}
	}
}

func TestAComponentThatIsPutBackIsWrittenInTheNextFrame(t *testing.T) {
	ways := map[string]func(*game, ecs.Entity){
		"Transform": func(g *game, e ecs.Entity) { g.Remove(e, g.transformID); g.Add(e, g.transformID) },
		"Container": func(g *game, e ecs.Entity) { g.Remove(e, g.containerID); g.Add(e, g.containerID) },
		"InterpolationComponent": func(g *game, e ecs.Entity) {
			g.Remove(e, g.interpolatedID)
			*g.transform(e) = components.At(vec{-9})
			g.Add(e, g.interpolatedID)
		},
		"Transform at the origin": func(g *game, e ecs.Entity) {
			g.Remove(e, g.transformID)
			ecs.Set(g.Arche, e, components.At(vec{}))
		},
	}
	for name, putBack := range ways {
		for i, config := range []interp.Config{{}, {Curve: interp.Smooth}, {PureGo: true}} {
			t.Run(fmt.Sprint(name, i), func(t *testing.T) {
				g, all := newCrowd(t, 600, &config)
				plain, _ := newCrowd(t, 600, &config)
				dice := rand.New(rand.NewPCG(1, 1))
				for tick := 0.0; tick < 30; tick += 0.4 {
					expectSameCrowd(t, g.frame(tick), plain.frame(tick), all)
					putBack(g, all[dice.IntN(len(all))])
				}
			})
		}
	}
}

func TestABlankTransformIsFoundWhereverItsRowHasGone(t *testing.T) {
	g, all := newCrowd(t, 2000, nil)
	plain, _ := newCrowd(t, 2000, nil)
	g.frame(3)
	for i := range 8 {
		g.Remove(all[100+i], g.transformID)
		g.Add(all[100+i], g.transformID)
		g.RemoveEntity(all[1+240*i]) // which moves the last row here
	}
	for range 8 {
		g.frame(4)
	}
	expectSameCrowd(t, g, plain.frame(4), all)
}
