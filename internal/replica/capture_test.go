package replica

import (
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/interest"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

func newSet(world *ecs.World, system *systems.InterpolationSystem) *Set {
	precision, _ := wire.NewPrecision(0, 0)
	sender := send.New(&send.Config{Schedule: timeline.Schedule{Second: 20, Interval: 1}, Precision: precision, History: 20}, 0)
	return New(&Config{World: world.Arche, System: system, Sender: sender, Map: interest.New[send.Index](30), Logger: slog.New(slog.DiscardHandler)})
}

func newWorld() (*ecs.World, *systems.InterpolationSystem) {
	world := ecs.NewWorld(20)
	system, _ := systems.NewInterpolationSystem(nil)
	world.AddSystem(system)
	return world, system
}

// inSight returns the ids that a new viewer would see.
func (s *Set) inSight(x float64) (ids []uint64) {
	entered, _ := s.locator.places.Look(&interest.Viewer[send.Index]{X: x, Limit: 1000}, nil, nil)
	for _, i := range entered {
		ids = append(ids, s.sender.Entities.ID(i))
	}
	slices.Sort(ids)
	return ids
}

// keyframe returns an entity's last few points, as far as the log must keep them.
func (s *Set) keyframe(e ecs.Entity) (points []wire.Point) {
	for _, item := range s.sender.FullRate().Keyframe(s.Find(e)).Items {
		if item.Tick() > float64(s.Now())-20 {
			points = append(points, item.Point)
		}
	}
	return points
}

// Two sets capture one world. One of them attends to every entity, which is the
// definition, and the other leaves all that it can to its scanner.
func TestTheScannerCapturesWhatAttendingDoes(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 1))
		world, system := newWorld()
		scanning, attending := newSet(world, system), newSet(world, system)
		var entities []ecs.Entity
		scanned := 0
		for tick := range 300 {
			for len(entities) < 150 {
				e := world.NewEntity()
				ecs.Set(world.Arche, e, components.Transform{Position: mgl64.Vec3{random.Float64() * 200}})
				entities = append(entities, e)
			}
			for range 8 {
				n := random.IntN(len(entities))
				if !meddle(random, world, system, entities[n], entities[random.IntN(10)], scanning, attending) {
					entities = slices.Delete(entities, n, n+1)
				}
			}
			for n, e := range entities {
				if t := ecs.Get[components.Transform](world.Arche, e); t != nil && (tick/9+n)%3 > 0 {
					step := mgl64.Vec3{random.NormFloat64(), random.NormFloat64()}.Mul([]float64{0.0005, 1, 1, 30}[n%4])
					t.Position, t.Rotation = t.Position.Add(step), interp.ZUp.Yaw(float64(tick*(n%3))/5)
					if v := ecs.Get[components.Velocity](world.Arche, e); v != nil && n%2 == 0 {
						v.Angular = step
					}
					if seat := ecs.Get[components.Container](world.Arche, e); seat != nil {
						seat.Local.Position = seat.Local.Position.Add(step)
					}
				}
			}
			world.Step()
			for _, e := range entities {
				if i := attending.Find(e); i != send.None {
					attending.attention.attend(i)
				}
			}
			for _, s := range []*Set{scanning, attending} {
				s.Capture()
				s.sender.Encode()
				s.Finish()
			}
			for _, e := range entities {
				var got, want send.Entry
				scanning.sender.Log.Newest(scanning.Find(e), &got)
				attending.sender.Log.Newest(attending.Find(e), &want)
				if got.Point != want.Point {
					t.Fatalf("seed %d, tick %d: entity %v has %+v, want %+v", seed, tick, e, got.Point, want.Point)
				}
				if got, want := scanning.keyframe(e), attending.keyframe(e); !slices.Equal(got, want) {
					t.Fatalf("seed %d, tick %d: entity %v has the keyframe %+v, want %+v", seed, tick, e, got, want)
				}
				if i := scanning.Find(e); i != send.None && !scanning.attention.attended.Has(i) {
					scanned++
				}
			}
			x := random.Float64() * 200
			if got, want := scanning.inSight(x), attending.inSight(x); !slices.Equal(got, want) {
				t.Fatalf("seed %d, tick %d: these are in sight: %v, want %v", seed, tick, got, want)
			}
		}
		if scanned < 10_000 {
			t.Errorf("seed %d: the scanner had only %d entities", seed, scanned)
		}
	}
}

// meddle does one thing that a game can do to an entity. It is false if it removed it.
func meddle(random *rand.Rand, world *ecs.World, system *systems.InterpolationSystem, e, ship ecs.Entity, sets ...*Set) bool {
	w, action := world.Arche, random.IntN(24)
	t := ecs.Get[components.Transform](w, e)
	switch {
	case t == nil || math.IsNaN(t.Position[0]):
		ecs.Set(w, e, components.At(system.Origin()))
	case action == 0:
		world.RemoveEntity(e)
		return false
	case action == 1:
		world.Remove(e, ecs.ComponentID[components.Transform](w))
	case action == 2:
		t.Position[0] = math.NaN()
	case action == 3:
		t.Scale = mgl64.Vec3{1, 1, 1}.Mul(float64(random.IntN(3)))
	case action == 4:
		ecs.Set(w, e, components.Velocity{Linear: mgl64.Vec3{[]float64{0, 1e-5, 1, 50, 1e10, 1e30, math.NaN()}[random.IntN(7)]}})
	case action == 5 || action == 6:
		_ = system.Board(e, ship) // a cycle is refused
	case action == 7:
		_ = system.Board(e, ecs.Entity{})
	case action == 8 && ecs.Get[components.Container](w, e) != nil:
		world.Remove(e, ecs.ComponentID[components.Container](w))
	case action == 9:
		// A game that pins an entity to the origin writes the same Transform again.
		was := *t
		_ = system.Shift(mgl64.Vec3{float64(random.IntN(9) - 4)})
		*t = was
	}
	for _, s := range sets {
		switch i := s.Find(e); {
		case i == send.None:
			s.Add(e, Spawn{MoveRate: []float64{0, 0, 0, 4, 12}[e.ID()%5]})
		case action == 10:
			s.Drop(i)
		case action == 11:
			s.Teleport(i)
		}
	}
	return true
}

func TestASignatureChangesWithEveryBitOfATransformAndTheOrigin(t *testing.T) {
	at, origin := components.At(mgl64.Vec3{1, 0, -7.25}), mgl64.Vec3{}
	seen := map[signature]bool{sign(&at, seedOf(origin)): true, unscanned: true, moving: true}
	numbers := []*float64{&at.Rotation.W}
	for axis := range 3 {
		numbers = append(numbers, &at.Position[axis], &at.Rotation.V[axis], &at.Scale[axis], &origin[axis])
	}
	for _, number := range numbers {
		was := *number
		for bit := range 64 {
			*number = math.Float64frombits(math.Float64bits(was) ^ 1<<bit)
			seen[sign(&at, seedOf(origin))] = true
		}
		*number = was
	}
	if want := 3 + 13*64; len(seen) != want {
		t.Errorf("there are %d signatures, want %d", len(seen), want)
	}
}

func TestTheAssemblySkipsTheRowsThatPlainGoDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	world, seed := ecs.NewWorld(20), seedOf(mgl64.Vec3{1, 2, 3})
	entities, transforms, signatures := make([]ecs.Entity, 2000), make([]components.Transform, 2000), make([]signature, 1900)
	for row := range entities {
		entities[row] = world.NewEntity()
	}
	random.Shuffle(len(entities), func(a, b int) { entities[a], entities[b] = entities[b], entities[a] })
	for row, e := range entities {
		at := &transforms[row]
		at.Rotation.W = random.Float64()
		for axis := range 3 {
			at.Position[axis], at.Rotation.V[axis], at.Scale[axis] = random.NormFloat64(), random.NormFloat64(), random.Float64()
		}
		if int(e.ID()) < len(signatures) {
			signatures[e.ID()] = []signature{unscanned, moving, 7, sign(at, seed)}[min(random.IntN(20), 3)]
		}
	}
	longest := 0
	for row := range len(entities) + 1 {
		got, want := untouched(entities[row:], transforms[row:], signatures, seed), untouchedRows(entities[row:], transforms[row:], signatures, seed)
		longest = max(longest, want)
		if got != want {
			t.Fatalf("from row %d it skips %d rows, want %d", row, got, want)
		}
	}
	if longest < 20 {
		t.Errorf("it never skipped more than %d rows", longest)
	}
}

func TestTheDirectoryKeepsEachLifeUntilItIsFreed(t *testing.T) {
	world, system := newWorld()
	s := newSet(world, system)
	pooled := world.NewEntity()
	first := s.Add(pooled, Spawn{})
	s.Drop(first)
	second := s.Add(pooled, Spawn{})
	world.RemoveEntity(pooled)
	heir := world.NewEntity()
	third := s.Add(heir, Spawn{})
	if heir.ID() != pooled.ID() || s.Find(pooled) != second || s.Find(heir) != third || s.Living(second) {
		t.Fatal("until a send, a removed entity must be found beside the one that has its id")
	}
	for sends := range 30 {
		s.Capture()
		s.Finish()
		if got := slices.Collect(s.Lives(pooled)); sends < 20 && !slices.Equal(got, []send.Index{second, first}) {
			t.Fatalf("after %d sends its lives are %v", sends, got)
		}
	}
	if s.Find(heir) != third || len(s.ended)+len(s.earlier)+len(s.displaced) > 0 {
		t.Errorf("the directory still has %v, %v and %v", s.ended, s.earlier, s.displaced)
	}
}
