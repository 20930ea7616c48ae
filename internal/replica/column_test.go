package replica

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/driftless/driftless/ecs"
)

// A mirror that applies only what each scan reports must equal the world, however rows move.
func TestAScanReportsEveryChangeAndNothingWhenAllIsStill(t *testing.T) {
	type score struct{ Points int64 }
	type badge struct{}
	random, w := rand.New(rand.NewPCG(1, 2)), ecs.NewWorld(20).Arche
	id := ecs.ComponentID[score](w)
	watch, mirror := newColumnWatch(id, 8), map[ecs.Entity]score{}
	entities := make([]ecs.Entity, 60)
	for n := range entities {
		entities[n] = w.NewEntity()
	}
	for round := range 500 {
		for range random.IntN(6) {
			switch e := &entities[random.IntN(len(entities))]; {
			case random.IntN(8) == 0:
				w.RemoveEntity(*e)
				*e = w.NewEntity()
			case random.IntN(4) == 0:
				ecs.Set(w, *e, badge{})
			case random.IntN(4) == 0 && w.Has(*e, id):
				w.Remove(*e, id)
			default:
				ecs.Set(w, *e, score{random.Int64N(3)})
			}
		}
		changed, left := watch.scan(w)
		for _, e := range left {
			delete(mirror, e)
		}
		for _, row := range changed {
			mirror[row.entity] = *(*score)(row.component)
		}
		truth := map[ecs.Entity]score{}
		for query := w.Query(ecs.All(id)); query.Next(); {
			truth[query.Entity()] = *(*score)(query.Get(id))
		}
		if !maps.Equal(mirror, truth) {
			t.Fatalf("round %d: the scans give %v for %v", round, mirror, truth)
		}
		if changed, left := watch.scan(w); len(changed)+len(left) > 0 {
			t.Fatalf("round %d: a second scan reports %v and %v", round, changed, left)
		}
	}
}
