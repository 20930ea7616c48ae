package sparse

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestATableAndASetAgreeWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var table Table[int32, int]
	var set Set[int32]
	model := map[int32]int{}
	for range 5000 {
		index := random.Int32N(300)
		if random.IntN(2) == 0 {
			*table.Ensure(index)++
			set.Add(index)
			model[index]++
		} else {
			table.Delete(index)
			set.Remove(index)
			delete(model, index)
		}
		probe := random.Int32N(400)
		want, has := model[probe]
		if got := table.Find(probe); (got != nil) != has || has && *got != want || set.Has(probe) != has {
			t.Fatalf("index %d has %v, and is in the set: %v; want %d and %v", probe, got, set.Has(probe), want, has)
		}
	}
	if got, want := slices.Collect(set.All()), slices.Sorted(maps.Keys(model)); !slices.Equal(got, want) {
		t.Errorf("the set is %v, want %v", got, want)
	}
	if len(table.values) > 301 {
		t.Errorf("300 indexes take %d places", len(table.values))
	}
}
