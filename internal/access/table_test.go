package access_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/internal/access"
)

type (
	number  struct{ n uint32 }
	tag     struct{}
	childOf struct{ arche.Relation }
)

func TestTablesHoldWhatAQueryVisits(t *testing.T) {
	w, dice := arche.NewWorld(), rand.New(rand.NewPCG(1, 1))
	numberID, tagID, childID := arche.ComponentID[number](&w), arche.ComponentID[tag](&w), arche.ComponentID[childOf](&w)
	parents := []arche.Entity{w.NewEntity(), w.NewEntity(), w.NewEntity()}
	var walker access.Walker
	var alive []arche.Entity
	for range 600 {
		e := w.NewEntity([][]arche.ID{{numberID}, {numberID, tagID}, {numberID, childID}}[dice.IntN(3)]...)
		if w.Has(e, childID) {
			w.Relations().Set(e, childID, parents[dice.IntN(3)])
		}
		(*number)(w.Get(e, numberID)).n = dice.Uint32()
		alive = append(alive, e)
		if dice.IntN(3) == 0 {
			i := dice.IntN(len(alive))
			w.RemoveEntity(alive[i])
			alive = slices.Delete(alive, i, i+1)
		}

		var want, got []arche.Entity
		for query := w.Query(arche.All(numberID)); query.Next(); {
			want = append(want, query.Entity())
		}
		for table := range walker.Tables(&w, arche.All(numberID)) {
			got = append(got, table.Entities...)
			numbers := access.Column[number](table, numberID)
			for i, e := range table.Entities {
				if &numbers[i] != (*number)(w.Get(e, numberID)) || w.Has(e, childID) != (access.Column[childOf](table, childID) != nil) {
					t.Fatalf("row %d is not entity %v's", i, e)
				}
			}
		}
		for range walker.Tables(&w, arche.All()) {
			break
		}
		if !slices.Equal(got, want) || w.IsLocked() {
			t.Fatalf("got %v, want %v, and an unlocked world", got, want)
		}
	}
}
