package ecs_test

import (
	"testing"

	"github.com/driftless/driftless/ecs"
)

func TestGetIsNilWhereThereIsNoComponent(t *testing.T) {
	type health struct{ points int }
	w := ecs.NewWorld(0).Arche
	bare, gone := w.NewEntity(), w.NewEntity()
	ecs.Set(w, gone, health{1})
	w.RemoveEntity(gone)
	heir := w.NewEntity() // it takes the index of the one that has gone
	ecs.Set(w, heir, health{2})
	ecs.Set(w, heir, health{3})

	for name, e := range map[string]ecs.Entity{"bare": bare, "removed": gone, "zero": {}} {
		if got := ecs.Get[health](w, e); got != nil {
			t.Errorf("the %s entity has %v", name, *got)
		}
	}
	if got := ecs.Get[health](w, heir); got == nil || got.points != 3 {
		t.Errorf("got %v, want the last value set", got)
	}
	if n := testing.AllocsPerRun(10, func() { ecs.Set(w, heir, *ecs.Get[health](w, heir)) }); n != 0 {
		t.Errorf("Get and Set allocate %v times", n)
	}
}
