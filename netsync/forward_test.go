package netsync_test

import (
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
)

func TestAGhostBecomesLocalAndAGhostAgainWithNoJump(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	ghostly := ecs.ComponentID[components.InterpolationComponent](r.Arche)
	e, id := r.spawn(vec{}, nil)
	x := 0.0
	r.game = func() {
		x += 0.3
		switch tick := r.tick(); {
		case tick == 60:
			r.Remove(e, ghostly)
			fallthrough
		case tick > 60 && tick < 200:
			r.transform(e).Position[0] = x
		case tick == 0 || tick == 200:
			r.Add(e, ghostly)
			fallthrough
		default:
			// The neighbour's waypoints come ahead of this server's tick at first.
			w := interp.Waypoint{Tick: tick + 1.5, Position: vec{x}, Rotation: interp.ZUp.Yaw(0)}
			if tick >= 200 {
				w.Tick = tick
			}
			check(r.server.Interpolation().AddWaypoint(e, &w))
			check(r.server.Forward(e, &w))
		}
	}
	p := r.joinClean()
	r.run(2 * time.Second)
	steps := p.watch(id)
	r.run(10 * time.Second)
	steps.within(t, "the entity", 0.097, 0.104)
}

func TestLagCoversForwardedWaypointsThatComeLate(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{Lag: 100 * ms})
	e := r.NewEntity(ecs.ComponentID[components.InterpolationComponent](r.Arche))
	id := must(r.server.Replicate(e, nil))
	r.game = func() {
		check(r.server.Forward(e, &interp.Waypoint{Tick: r.tick() - 2, Position: vec{r.tick() - 2}, Rotation: interp.ZUp.Yaw(0)}))
	}
	p := r.joinClean()
	r.run(time.Second)
	p.drawn = func(tick float64) {
		drawn, _ := p.client.Entity(id)
		view := r.peer(0).Rewind(tick)
		if seen, _ := view.Sample(e); p.state(drawn) != interp.Interpolated || view.Clamped || seen.Transform != *p.transform(drawn) {
			t.Fatalf("at render tick %v it is %v at %v, and rewound at %v", tick, p.state(drawn), p.transform(drawn), seen.Transform)
		}
	}
	r.run(time.Second)
}
