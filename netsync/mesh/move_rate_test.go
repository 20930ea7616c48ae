package mesh_test

import (
	"math"
	"sync/atomic"
	"testing"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

// The guard takes a step of 1 at every fifth tick, from x = -6 in the west to x = 7 in the
// east. It shouts at -2 and at 4, and is removed when its next step is due.
func TestASlowMoverIsSmoothAsAGhostAndThroughAHandover(t *testing.T) {
	for region, name := range []string{"seen from the west", "seen from the east"} {
		t.Run(name, func(t *testing.T) {
			var now atomic.Int64
			r := newRig(t, mesh.Config{Grid: pair, Server: netsync.ServerConfig{Now: virtual(&now), Spread: interp.Off}}, nil)
			west, east := r.join(0), r.join(1)
			o := observe(r.nodes[region], &now)
			e, id := west.spawn(orbit{Center: vec{-6, 0, 0}}, ecs.Entity{}, &netsync.Spawn{MoveRate: 4})
			for _, n := range r.nodes {
				n.game = func() { stepGuard(n, id) }
			}
			var seen guardWatch
			o.drawn = func(tick float64) { seen.frame(t, o, id, tick) }
			for range 130 {
				r.run(1)
				o.draw()
			}
			if seen.frames < 150 || seen.shouts != 2 || seen.x != 7 || !seen.gone || west.Alive(e) || east.worker.Stats().Granted != 1 {
				t.Errorf("the client saw %+v, and the east has %+v", seen, east.worker.Stats())
			}
		})
	}
}

func stepGuard(n *node, id uint64) {
	e := n.entity(id)
	if !n.owns(id) || n.tick() < firstTick+20 || int(n.tick())%5 != 0 {
		return
	}
	o := n.orbits[e]
	o.Center[0]++
	n.put(e, o.after(0))
	switch o.Center[0] {
	case -2, 4:
		check(n.worker.Emit(e, "shout", nil))
	case 8:
		delete(n.orbits, e)
		n.RemoveEntity(e)
	}
}

// guardWatch is what a client has drawn of the guard.
type guardWatch struct {
	tick, x        float64
	frames, shouts int
	gone           bool
}

func (w *guardWatch) frame(t *testing.T, o *observer, id uint64, tick float64) {
	at, drawn := o.at(id)
	for _, event := range o.client.Events() {
		w.gone = w.gone || event.Type == systems.Despawned
		if event.Type != systems.Emitted {
			continue
		}
		if want := []float64{-2, 4}[w.shouts]; math.Abs(at[0]-want) > 0.07 {
			t.Errorf("it shouts at %v, want %v", at[0], want)
		}
		w.shouts++
	}
	if !drawn {
		return
	}
	if w.tick != 0 && w.x > -6 && at[0] < 7 {
		w.frames++
		if speed := (at[0] - w.x) / (tick - w.tick); math.Abs(speed-0.2) > 0.001 {
			t.Fatalf("at %v it moves by %v a tick, want 0.2", at[0], speed)
		}
	}
	w.tick, w.x = tick, at[0]
}
