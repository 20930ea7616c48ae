package systems_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

func (g *game) despawnAt(e ecs.Entity, tick float64) {
	g.t.Helper()
	g.must(g.system.Schedule(systems.Event{Type: systems.Despawned, Tick: tick, Entity: e}))
}

// fleet is a world of ships that sail along x at one unit a tick, each with nine
// passengers at y = 1.
type fleet struct {
	*game
	history    *systems.History
	passengers []ecs.Entity
	// ends holds, for each passenger, the x at which it is to be left.
	ends []float64
}

// fleetShape says when a fleet's ships despawn, and who is aboard them.
type fleetShape struct {
	name string
	// gap is the ticks between two despawns.
	gap float64
	// nested puts three ships in four aboard the ship before, and own makes the
	// passengers the game's own.
	nested, own bool
}

var fleetShapes = []fleetShape{
	{name: "apart", gap: 3},
	{name: "together"},
	{name: "nested", gap: 3, nested: true},
	{name: "own", gap: 3, own: true},
}

// afterFleet is a tick by which every ship of a fleet has despawned.
const afterFleet = 1e5

// newFleet gives the waypoints and despawns to a history if remembered is set,
// and otherwise to the system.
func newFleet(t testing.TB, shape fleetShape, entities int, remembered bool) *fleet {
	f := &fleet{game: newGame(t, nil)}
	add, end := f.system.AddWaypoint, f.despawnAt
	if remembered {
		var err error
		f.history, err = systems.NewHistory(f.system, 0)
		f.must(err)
		add, end = f.history.AddWaypoint, f.history.End
	}
	rest := func(e, container ecs.Entity, at vec) {
		f.must(add(e, &interp.Waypoint{Position: at, Rotation: yaw(0), Container: systems.ID(container), Marks: interp.Rest}))
	}
	var outer ecs.Entity
	var stop float64
	for i := range entities / 10 {
		ship, tick := f.remote(), 5+shape.gap*float64(i)
		if shape.nested && i%4 != 0 {
			rest(ship, outer, vec{})
		} else {
			stop = tick
			f.must(add(ship, &interp.Waypoint{Rotation: yaw(0)}))
			f.must(add(ship, &interp.Waypoint{Tick: afterFleet, Position: vec{afterFleet}, Rotation: yaw(0)}))
		}
		outer = ship
		end(ship, tick)
		for range 9 {
			var passenger ecs.Entity
			if shape.own {
				passenger = f.NewEntity(f.transformID, f.containerID)
				f.container(passenger).Entity = ship
				f.container(passenger).Local.Position = vec{0, 1}
			} else {
				passenger = f.remote()
				rest(passenger, ship, vec{0, 1})
			}
			f.passengers, f.ends = append(f.passengers, passenger), append(f.ends, stop)
		}
	}
	return f
}

func TestOneLongFrameLeavesEachPassengerWhereItsShipEnded(t *testing.T) {
	for _, shape := range []fleetShape{{gap: 3}, {gap: 1}, {}, {gap: 3, nested: true}, {nested: true}} {
		f := newFleet(t, shape, 200, false)
		f.frame(0)
		for _, tick := range []float64{afterFleet, afterFleet + 1} {
			f.frame(tick)
			for i, e := range f.passengers {
				f.expect(e, vec{f.ends[i], 1})
			}
		}
		if held := f.system.Store().Stats().Waypoints; held != len(f.passengers) {
			t.Errorf("%+v: the store holds %d waypoints for %d passengers at rest", shape, held, len(f.passengers))
		}

		f = newFleet(t, shape, 200, true)
		f.history.Advance(afterFleet)
		for i, e := range f.passengers {
			got, ok := f.history.Sample(e, afterFleet)
			if !ok || got.Transform.Position.Sub(vec{f.ends[i], 1}).Len() > 1e-5 {
				t.Fatalf("%+v: the history has passenger %d at %v, want x = %v", shape, i, got, f.ends[i])
			}
		}
	}
}

func TestALongFrameLeavesPassengersWhereTheGamesOwnShipEnded(t *testing.T) {
	g := newGame(t, nil)
	ship, guest := g.own(vec{100}, 90), g.remote()
	g.add(guest, ship, 0, vec{2}, interp.Rest)
	g.frame(0).despawnAt(ship, 10)
	g.transform(ship).Position[0] = 150
	g.frame(20).expect(guest, vec{150, 2})
}

// newHarbour makes nested containers, and passengers that walk and cross between
// them. It returns the entities that stay, and the despawn ticks in order.
//
// The containers do not cross. Settling a container's crossing rewrites its
// history, so its passengers would depend on the frames even with no long one.
func newHarbour(t *testing.T, seed uint64) (g *game, survivors []ecs.Entity, despawns []float64) {
	dice := rand.New(rand.NewPCG(seed, 0))
	g = newGame(t, &interp.Config{Curve: interp.Curve(seed % 2)})
	const ships = 6
	containers := []ecs.Entity{{}}
	for i := range 14 {
		e := g.remote()
		var container ecs.Entity
		for tick := 0.0; tick < 60; tick += float64(2 + dice.IntN(6)) {
			if tick == 0 || i >= ships && dice.IntN(3) == 0 {
				container = containers[dice.IntN(len(containers))]
			}
			g.must(g.system.AddWaypoint(e, &interp.Waypoint{
				Tick: tick, Position: vec{9 * dice.Float64(), 9 * dice.Float64()}, Rotation: yaw(90 * dice.Float64()),
				Container: systems.ID(container),
			}))
		}
		if i < ships {
			containers = append(containers, e)
		}
		if i < ships && dice.IntN(4) > 0 {
			despawns = append(despawns, 3+30*dice.Float64())
			g.despawnAt(e, despawns[len(despawns)-1])
		} else {
			survivors = append(survivors, e)
		}
	}
	slices.Sort(despawns)
	return g, survivors, despawns
}

func TestOneLongFrameAgreesWithAFrameAtEachDespawn(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			short, survivors, despawns := newHarbour(t, seed)
			long, _, _ := newHarbour(t, seed)
			short.frame(0)
			long.frame(0)
			for _, tick := range despawns {
				short.frame(math.Nextafter(tick, 0))
			}
			for _, tick := range []float64{34, 36, 50} {
				short.frame(tick)
				long.frame(tick)
				for _, e := range survivors {
					long.expect(e, short.transform(e).Position)
				}
			}
		})
	}
}

// BenchmarkDespawnsInOneFrame times the frame that passes every ship's despawn.
func BenchmarkDespawnsInOneFrame(b *testing.B) {
	for _, shape := range fleetShapes {
		for _, entities := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", shape.name, entities), func(b *testing.B) {
				for range b.N {
					b.StopTimer()
					f := newFleet(b, shape, entities, false)
					f.frame(0)
					b.StartTimer()
					f.frame(afterFleet)
				}
			})
		}
	}
}

// BenchmarkDespawnsInOneAdvance times a history that leaps past every ship's end.
func BenchmarkDespawnsInOneAdvance(b *testing.B) {
	for _, entities := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(entities), func(b *testing.B) {
			for range b.N {
				b.StopTimer()
				f := newFleet(b, fleetShapes[0], entities, true)
				f.history.Advance(20)
				b.StartTimer()
				f.history.Advance(afterFleet)
			}
		})
	}
}
