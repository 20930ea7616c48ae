package predict

import (
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

func along(x float64, container uint64) Place {
	return Place{interp.Pose{Position: mgl64.Vec3{x, 0, 0}, Rotation: mgl64.QuatIdent()}, container}
}

// moored has one ship, at x = 100.
type moored struct{}

func (moored) PlaceOf(id uint64) (Place, bool) { return along(100, 0), id == 1 }

func TestAnEaserHidesTheSeamOfACrossingAndEndsOnThePath(t *testing.T) {
	var e Easer
	last := 0.0
	for frame := range 200 {
		x := float64(frame) / 60
		place := along(x, 0)
		if frame >= 60 {
			place = along(x+2-100, 1)
		}
		shown := e.Follow(place, 0, 1.0/60, SeamSeconds, moored{})
		inWorld, _ := shown.Into(0, moored{})
		// It walks at 1, and the seam of 2 is eased out at up to 3.
		if speed := (inWorld.Position[0] - last) * 60; frame > 0 && (speed < 0.99 || speed > 4.01) || shown.Container != place.Container {
			t.Fatalf("frame %d moves at %v, in container %d", frame, speed, shown.Container)
		}
		last = inWorld.Position[0]
	}
	if !e.Settled() || math.Abs(last-(199.0/60+2)) > 1e-9 {
		t.Errorf("it ends at %v", last)
	}
}

func TestAnEaserShowsATeleportAsItIs(t *testing.T) {
	var e Easer
	e.Displace(along(0, 0), mgl64.Vec3{5, 0, 0}, 1)
	e.Break(1)
	if shown := e.Follow(along(50, 0), 1, 1.0/60, 1, moored{}); shown != along(50, 0) {
		t.Errorf("it shows %v", shown)
	}
}
