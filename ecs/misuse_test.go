package ecs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mlange-42/arche/ecs/event"
	"github.com/mlange-42/arche/listener"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/ecs"
)

type score struct{ points int }

func expectPanic(t *testing.T, says string, misuse func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if got := fmt.Sprint(recover()); !strings.Contains(got, says) {
			t.Errorf("the panic is %q, want it to say %q", got, says)
		}
	}()
	misuse()
}

func TestAHandleFromBeforeAResetHasNoComponents(t *testing.T) {
	w := ecs.NewWorld(0)
	w.RemoveEntity(w.NewEntity())
	recycled, beyond := w.NewEntity(), w.NewEntity()
	w.Reset()
	// This frees the first index, whose next generation is the old handle's.
	w.RemoveEntity(w.NewEntity())
	for _, e := range []ecs.Entity{recycled, beyond} {
		if got := ecs.Get[score](w.Arche, e); got != nil {
			t.Errorf("entity %v has %v", e, *got)
		}
		expectPanic(t, "from before a reset", func() { ecs.Set(w.Arche, e, score{}) })
	}
}

func TestTheTimeOutlastsArchesOwnReset(t *testing.T) {
	w := ecs.NewWorld(0)
	var ticks []int64
	w.AddSystem(ecs.SystemFunc((*ecs.Arche).Reset), ecs.SystemFunc(func(a *ecs.Arche) { ticks = append(ticks, ecs.TimeOf(a).Tick) }))
	w.Step()
	w.Step()
	if fmt.Sprint(ticks) != "[0 1]" {
		t.Errorf("the ticks are %v", ticks)
	}
}

func TestAListenerSeesTheValueThatSetAdds(t *testing.T) {
	w := ecs.NewWorld(0).Arche
	var seen []score
	added := listener.NewCallback(func(_ *ecs.Arche, e arche.EntityEvent) { seen = append(seen, *ecs.Get[score](w, e.Entity)) }, event.ComponentAdded)
	w.SetListener(&added)
	ecs.Set(w, w.NewEntity(), score{7})
	if len(seen) != 1 || seen[0].points != 7 {
		t.Errorf("the listener saw %v", seen)
	}
}

func TestANilArgumentIsNamed(t *testing.T) {
	w := ecs.NewWorld(0)
	e := w.NewEntity()
	expectPanic(t, "world is nil", func() { ecs.Adopt(nil, 0) })
	expectPanic(t, "world is nil", func() { ecs.Get[score](nil, e) })
	expectPanic(t, "world is nil", func() { ecs.Set(nil, e, score{}) })
	expectPanic(t, "world is nil", func() { ecs.ComponentID[score](nil) })
	expectPanic(t, "system is nil", func() { w.AddSystem(nil) })
	expectPanic(t, "system is nil", func() { w.AddSystem(ecs.SystemFunc(nil)) })
	expectPanic(t, "Between is nil", func() { ecs.TimeOf(w.Arche).Between(nil) })
	if err := w.Run(nil); err == nil { //nolint:staticcheck // the nil context is what is tested
		t.Error("Run took a nil context")
	}
}
