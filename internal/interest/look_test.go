package interest

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// watcher keeps a viewer's slots as a client's table would.
type watcher struct {
	Viewer[int32]
	slots []int32
}

func (w *watcher) look(m *Map[int32], pinned ...int32) (entered []int32) {
	entered, left := m.Look(&w.Viewer, w.slots, pinned)
	for _, slot := range left {
		w.slots[slot] = 0
	}
	for _, i := range entered {
		if free := slices.Index(w.slots, 0); free >= 0 {
			w.slots[free] = i
		} else {
			w.slots = append(w.slots, i)
		}
	}
	return entered
}

func (w *watcher) seen() []int32 {
	return slices.DeleteFunc(slices.Sorted(slices.Values(w.slots)), func(i int32) bool { return i == 0 })
}

type modelEntity struct {
	presence  Presence
	x, y      float64
	container int32
}

// inSight is the rule with no grid and no marks.
func inSight(world []modelEntity, w *watcher, radius float64, pinned int32) []int32 {
	seen := map[int32]bool{}
	see := func(i int32) {
		for first := true; i != 0 && !seen[i] && (first || world[i].presence != Hidden); i, first = world[i].container, false {
			seen[i] = true
		}
	}
	see(pinned)
	for index, e := range world {
		i, reach := int32(index), radius
		if slices.Contains(w.slots, i) {
			reach *= 1 + Hysteresis
		}
		near := e.presence == Anywhere || e.presence == Placed && (radius == 0 || math.Hypot(e.x-w.X, e.y-w.Y) <= reach)
		if e.presence == Always || near && w.allows(i) {
			see(i)
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

func TestALookAgreesWithTheRule(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		radius, far := []float64{0, 10, 35}[seed%3], []float64{0, -1e9}[seed%2]
		m, world := New[int32](radius), make([]modelEntity, 600)
		watchers := []*watcher{{}, {Viewer: Viewer[int32]{Allows: func(i int32) bool { return i%3 > 0 }}}}
		somewhere := func() float64 { return far + random.Float64()*200 - 100 }
		for i := range world {
			m.Show(int32(i), Hidden, 0, 0)
		}
		for round := range 200 {
			for range random.IntN(60) {
				i := 1 + random.Int32N(int32(len(world)-1))
				switch e := &world[i]; random.IntN(12) {
				case 0:
					*e = modelEntity{}
					m.Remove(i)
				case 1:
					e.container = random.Int32N(int32(len(world)))
					m.Need(i, e.container, 0)
				case 2, 3, 4, 5:
					e.x, e.y = e.x+random.NormFloat64()*2, e.y+random.NormFloat64()*2
					m.Move(i, e.x, e.y)
				default:
					e.presence, e.x, e.y = Presence(max(random.IntN(40)-36, 1)), somewhere(), somewhere()
					m.Show(i, e.presence, e.x, e.y)
				}
			}
			for _, w := range watchers {
				w.Limit, w.X, w.Y = len(world), far+float64(round)-100, far+random.NormFloat64()
				if round%50 == 0 {
					w.Refresh()
				}
				pinned := int32(1 + round/50)
				want := inSight(world, w, radius, pinned)
				w.look(m, pinned)
				if !slices.Equal(w.seen(), want) {
					t.Fatalf("seed %d, round %d: it sees %v, want %v", seed, round, w.seen(), want)
				}
			}
		}
	}
}

func TestTheNearestGetTheFreePlaces(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	m, distances := New[int32](100), map[int32]float64{}
	for i := int32(1); i <= 500; i++ {
		x, y := random.Float64()*100-50, random.Float64()*100-50
		m.Show(i, Placed, x, y)
		distances[i] = math.Hypot(x, y)
	}
	byDistance := slices.SortedFunc(maps.Keys(distances), func(a, b int32) int { return cmp.Compare(distances[a], distances[b]) })
	w := &watcher{Viewer: Viewer[int32]{Limit: 20}}
	if got := w.look(m); !slices.Equal(got, byDistance[:20]) {
		t.Fatalf("these entered: %v, want %v", got, byDistance[:20])
	}
	m.Remove(byDistance[3])
	m.Show(501, Always, 0, 0)
	if got := w.look(m); !slices.Equal(got, []int32{501}) {
		t.Errorf("with one place free, these entered: %v, want the one that is always seen", got)
	}
	m.Remove(byDistance[4])
	if got := w.look(m); !slices.Equal(got, byDistance[20:21]) {
		t.Errorf("with another free, these entered: %v, want %v", got, byDistance[20])
	}
}

func TestAContainerEntersBeforeItsPassenger(t *testing.T) {
	m := New[int32](10)
	m.Show(1, Placed, 0, 0)
	m.Show(2, Placed, 500, 0)
	m.Show(3, Placed, 900, 0)
	m.Need(1, 2, 3)
	if got := (&watcher{Viewer: Viewer[int32]{Limit: 1}}).look(m); !slices.Equal(got, []int32{2, 3, 1}) {
		t.Errorf("these entered: %v, want both containers and then the passenger", got)
	}
}

func TestACrowdThatMovesAboutAllocatesNothing(t *testing.T) {
	m, step := New[int32](10), 0.0
	for i := int32(1); i <= 2000; i++ {
		m.Show(i, Placed, 0, 0)
	}
	walk := func() {
		step += 3
		for i := int32(1); i <= 2000; i++ {
			m.Move(i, float64(i%50)*4+step, float64(i/50)*4)
		}
	}
	for range 20 {
		walk()
	}
	if n := testing.AllocsPerRun(1, func() {
		for range 200 {
			walk()
		}
	}); n > 0 {
		t.Errorf("200 steps onto new ground allocate %v times", n)
	}
}
