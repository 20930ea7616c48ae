package receive

import (
	"reflect"
	"testing"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/internal/wire"
)

func TestAKeyMayComeBeforeItsTypeIsBoundAndBeforeItsEntity(t *testing.T) {
	type pet struct {
		Age   int
		Owner ecs.Entity
	}
	binding, err := schema.Bind(reflect.TypeFor[pet](), "")
	if err != nil {
		t.Fatal(err)
	}
	r := newRig(t, nil)
	r.Declare(binding.Type)
	key := &wire.Key{Type: binding.Type, Span: 1, Whole: true, Words: []int64{3, 2}, Changed: []bool{true, true}}
	r.send(&wire.Message{Type: wire.TypeComponent, ID: 1, Key: key})
	if err := r.Bind(binding, ecs.ComponentID[pet](r.world)); err != nil {
		t.Fatal(err)
	}
	r.send(at(1, 0, 0), at(2, 5, 0))
	r.frame(1, "spawned 1")
	if got := ecs.Get[pet](r.world, r.entity(1)); got == nil || *got != (pet{Age: 3}) {
		t.Fatalf("it spawns with %v", got)
	}
	r.frame(5, "spawned 2")
	if got := ecs.Get[pet](r.world, r.entity(1)); got.Owner != r.entity(2) {
		t.Errorf("it names %v, want the entity that has just spawned", got.Owner)
	}
}
