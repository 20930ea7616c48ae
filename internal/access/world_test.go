package access_test

import (
	"testing"

	"github.com/go-gl/mathgl/mgl64"
	"github.com/mlange-42/arche/ecs/event"
	"github.com/mlange-42/arche/listener"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

func TestAListenerSeesThePoseThatIsWritten(t *testing.T) {
	w := access.Bind(ecs.NewWorld(0).Arche)
	ship, e := w.NewEntity(), w.NewEntity()
	ecs.Set(w.Arche, ship, components.At(mgl64.Vec3{10}))
	var seen []components.Transform
	added := listener.NewCallback(func(*arche.World, arche.EntityEvent) { seen = append(seen, *w.Transform(e)) }, event.ComponentAdded)
	w.SetListener(&added)
	w.WritePose(e, ship, mgl64.Vec3{}, &interp.Waypoint{Position: mgl64.Vec3{1}, Rotation: mgl64.QuatIdent()})
	if len(seen) != 1 || seen[0] != components.At(mgl64.Vec3{11}) {
		t.Errorf("the listener saw %v", seen)
	}
}

func TestAWorldKnowsItsSystemUntilThatIsFinalised(t *testing.T) {
	w := ecs.NewWorld(0)
	system, _ := systems.NewInterpolationSystem(nil)
	expect := func(when string, want *systems.InterpolationSystem) {
		t.Helper()
		if got, ok := access.SystemOf[*systems.InterpolationSystem](w.Arche); got != want || ok != (want != nil) {
			t.Errorf("%s the system is %p, want %p", when, got, want)
		}
	}
	expect("at first", nil)
	w.AddSystem(system)
	expect("once it is added", system)
	w.Reset()
	w.Step()
	expect("after a reset", system)
	w.Close()
	expect("after Close", nil)
}
