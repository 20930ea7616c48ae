package netsync_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
	"github.com/driftless/driftless/systems"
)

// firingRange is a server with 60 ticks and 20 sends a second, and a client that draws
// at 300 Hz, so that a frame is a fifth of a tick.
type firingRange struct {
	*host
	harness *nettest.Harness
	player  *guest
	heat    *systems.Var[float64]
}

func newFiringRange(config netsync.ServerConfig, playback netsync.Playback) *firingRange {
	config.SendRate = 20
	r := &firingRange{host: &host{stage: newStage(60)}, player: &guest{stage: newStage(300)}}
	r.harness = must(nettest.NewHarness(r.World, &config, 1))
	r.server = r.harness.Server
	r.heat = must(systems.NewVar[float64](r.server.Interpolation(), "heat", interp.Step, interp.Simulation))
	r.AddSystem(r.server)
	link := must(r.harness.Join(r.player.World, &netsync.ClientConfig{Playback: playback}, nettest.Link{Latency: 20 * ms}))
	r.player.client = link.Client
	r.player.AddSystem(link.Client, ecs.SystemFunc(func(*ecs.Arche) {
		r.player.events = append(r.player.events, link.Client.Events()...)
		if tick, ok := link.Client.RenderTick(); ok && r.player.drawn != nil {
			r.player.drawn(tick)
		}
	}))
	return r
}

// arrowFlight is an arrow that flies along x at a unit a tick, from 0.
type arrowFlight struct {
	born, life float64
	// end takes it out of the game.
	end func(*firingRange, ecs.Entity)
}

func emitAndRemove(r *firingRange, e ecs.Entity) {
	check(r.server.Emit(e, "hit", nil))
	r.RemoveEntity(e)
}

func despawnAndNoMore(r *firingRange, e ecs.Entity) { check(r.server.Despawn(e)) }

func emitAndPark(r *firingRange, e ecs.Entity) {
	check(r.server.Emit(e, "hit", nil))
	r.transform(e).Position[0] = -1000
	r.server.Forget(e)
}

// fly returns where the arrow was first and last drawn, and checks each frame between.
func (r *firingRange) fly(t *testing.T, f arrowFlight) (first, last float64) {
	t.Helper()
	var arrow ecs.Entity
	r.game = func() {
		age := r.tick() - f.born
		if age == 0 {
			arrow, _ = r.spawn(vec{}, &netsync.Spawn{ID: 100, Kind: "arrow"})
			check(r.heat.Set(arrow, 1))
		}
		if age > 0 && age <= f.life {
			r.transform(arrow).Position[0]++
		}
		if age == f.life {
			check(r.heat.Set(arrow, 2))
			f.end(r, arrow)
		}
	}
	first, last = math.NaN(), math.NaN()
	r.player.drawn = func(tick float64) {
		at, drawn := r.player.at(100)
		if !drawn {
			return
		}
		if math.IsNaN(first) {
			first = at[0]
		}
		last = at[0]
		if want := min(tick-f.born, f.life); math.Abs(at[0]-want) > 0.01 {
			t.Fatalf("at render tick %v it is at %v, want %v", tick, at[0], want)
		}
		e, _ := r.player.client.Entity(100)
		got, _ := must(systems.FindVar[float64](r.player.client.Interpolation(), "heat")).Get(e)
		if got == 0 || tick >= f.born+f.life && got != 2 {
			t.Fatalf("at render tick %v its heat is %v", tick, got)
		}
	}
	r.harness.Run(4 * time.Second)
	return first, last
}

func TestAnArrowFliesFromTheBowToTheWall(t *testing.T) {
	skipIfShort(t)
	ends := map[string]func(*firingRange, ecs.Entity){"removed": emitAndRemove, "despawned": despawnAndNoMore, "pooled": emitAndPark}
	for name, end := range ends {
		for _, rate := range []float64{20, 5} {
			for _, life := range []float64{0, 1, 2, 5, 31} {
				for born := 120.0; born < 124; born++ {
					t.Run(fmt.Sprintf("%s at %v Hz, from %v for %v", name, rate, born, life), func(t *testing.T) {
						r := newFiringRange(netsync.ServerConfig{Radius: 50}, netsync.Playback{SendRate: rate})
						first, last := r.fly(t, arrowFlight{born, life, end})
						hits := len(r.player.listed(systems.Emitted))
						if !(first <= 0.25) || !(last >= life-0.25) || name != "despawned" && (hits != 1 || last != life) {
							t.Errorf("it flew from %v to %v, with %d hits", first, last, hits)
						}
						if spawns := r.player.listed(systems.Spawned); len(spawns) != 1 || spawns[0].Name != "arrow" || r.player.sees(100) {
							t.Errorf("it spawned as %v, and is still there: %v", spawns, r.player.sees(100))
						}
					})
				}
			}
		}
	}
}

func TestABriefLifeIsShownOnlyToThoseWhoMaySeeIt(t *testing.T) {
	for _, c := range []struct {
		name           string
		allowed, shown bool
		focus          vec
		flight         arrowFlight
	}{
		{"allowed", true, true, vec{}, arrowFlight{121, 1, emitAndRemove}},
		{"hidden", false, false, vec{}, arrowFlight{121, 1, emitAndRemove}},
		{"too far", true, false, vec{0, 51}, arrowFlight{121, 1, emitAndRemove}},
		{"despawned at birth", true, true, vec{}, arrowFlight{121, 0, despawnAndNoMore}},
		{"hidden and despawned at birth", false, false, vec{}, arrowFlight{121, 0, despawnAndNoMore}},
		{"removed at birth, after an event", true, true, vec{}, arrowFlight{121, 0, emitAndRemove}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var r *firingRange
			r = newFiringRange(netsync.ServerConfig{Radius: 50, Visible: func(_ *netsync.Peer, e ecs.Entity) bool {
				if !r.Alive(e) {
					t.Error("Visible was asked about a removed entity")
				}
				return c.allowed
			}}, netsync.Playback{})
			r.harness.Run(100 * ms)
			focus, _ := r.spawn(c.focus, nil)
			r.server.Forget(focus)
			r.server.Peers()[0].SetFocus(focus)
			first, _ := r.fly(t, c.flight)
			if heard := len(r.player.listed(systems.Emitted)) > 0; !math.IsNaN(first) != c.shown || heard && !c.shown {
				t.Errorf("it was first drawn at %v, and heard: %v", first, heard)
			}
		})
	}
}

func TestAnIDThatIsUsedAgainInTheSameTickNamesTwoEntities(t *testing.T) {
	for born := 120.0; born < 123; born++ {
		r := newFiringRange(netsync.ServerConfig{}, netsync.Playback{})
		var old ecs.Entity
		r.game = func() {
			switch r.tick() {
			case 100:
				old, _ = r.spawn(vec{}, &netsync.Spawn{ID: 100, Kind: "old"})
			case born:
				r.transform(old).Position[0] = 5
				emitAndRemove(r, old)
				r.spawn(vec{70}, &netsync.Spawn{ID: 100, Kind: "new"})
			}
		}
		var hitAt vec
		r.player.drawn = func(float64) {
			for _, e := range r.player.client.Events() {
				if e.Type == systems.Emitted {
					hitAt = r.player.transform(e.Entity).Position
				}
			}
			if at, _ := r.player.at(100); at[0] > 5 && at[0] != 70 {
				t.Fatalf("one entity glides to the other's place, through %v", at)
			}
		}
		r.harness.Run(3 * time.Second)
		if at, _ := r.player.at(100); hitAt[0] != 5 || at[0] != 70 || len(r.player.listed(systems.Spawned)) != 2 {
			t.Errorf("at tick %v the hit was at %v and the new one is at %v, after %v", born, hitAt, at, r.player.events)
		}
	}
}

func TestDespawnRefusesWhatIsNotReplicated(t *testing.T) {
	h := newHost(netsync.ServerConfig{})
	e := h.NewEntity()
	if err := h.server.Despawn(e); err == nil || !h.Alive(e) {
		t.Errorf("the error is %v, and the entity is alive: %v", err, h.Alive(e))
	}
}
