package lifetime

import (
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

func TestAPassengerStaysWhereItsContainerEnded(t *testing.T) {
	ship, lift, rider := interp.ID{Index: 1}, interp.ID{Index: 2}, interp.ID{Index: 3}
	store, _ := interp.NewStore(nil)
	for _, tick := range []float64{0, 10} {
		for id, w := range map[interp.ID]interp.Waypoint{
			ship: {Position: mgl64.Vec3{tick}}, lift: {Position: mgl64.Vec3{0, tick}, Container: ship}, rider: {Position: mgl64.Vec3{0, 0, tick}, Container: lift},
		} {
			w.Tick, w.Rotation = tick, mgl64.QuatIdent()
			if err := store.Push(id, &w); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, c := range []struct {
		ended     interp.ID
		want      mgl64.Vec3
		container interp.ID
	}{{interp.ID{}, mgl64.Vec3{8, 8, 8}, lift}, {ship, mgl64.Vec3{5, 5, 8}, lift}, {lift, mgl64.Vec3{5, 5, 5}, interp.ID{}}} {
		got := Sample(store, rider, 8, func(id interp.ID) float64 {
			if id == c.ended {
				return 5
			}
			return math.Inf(1)
		})
		if !got.Transform.Position.ApproxEqual(c.want) || got.Container != c.container {
			t.Errorf("with %v ended at tick 5, the rider is at %v in %v, want %v in %v", c.ended, got.Transform.Position, got.Container, c.want, c.container)
		}
	}
}
