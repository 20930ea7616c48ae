package replica

import (
	"math"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// The owner runs by the clock at a unit a tick. It hangs, and its stamps leave that time out.
func TestStampsThatLeaveOutAHitchAreNoBurstOfSpeed(t *testing.T) {
	for _, hitch := range []int{4, 10, 40} {
		world, system := newWorld()
		s := newSet(world, system)
		relay, owner := Relay{Set: s}, s.NewOwner(1, s.sender.NewReader())
		owner.MarksRests = true
		i := s.Add(world.NewEntity(), Spawn{ID: 7})
		s.Connected(owner)
		s.Hand(i, owner)
		var stamp float64
		var last, newest send.Entry
		for tick := range 120 {
			now := time.Unix(1e9, 0).Add(time.Duration(tick) * 50 * time.Millisecond)
			relay.Step(now)
			if tick < 30 || tick >= 30+hitch {
				stamp++
				m := wire.Message{ID: 7, Tick: stamp, HasPose: true, Pose: interp.Waypoint{Position: mgl64.Vec3{float64(tick)}, Rotation: mgl64.QuatIdent()}}
				if _, err := relay.Take(owner, &m, now); err != nil {
					t.Fatal(err)
				}
			}
			s.Capture()
			s.Finish()
			world.Step()
			s.sender.Log.Newest(i, &newest)
			if speed := float64(newest.Parts[0]-last.Parts[0]) / 1000 / (newest.Tick() - last.Tick()); tick > 5 && math.Abs(speed-1) > 0.05 {
				t.Fatalf("after a hitch of %d ticks its speed at tick %d is %.2f", hitch, tick, speed)
			}
			last = newest
		}
		if last.Parts[0] != 119_000 {
			t.Errorf("after a hitch of %d ticks it ends at %v", hitch, last.Parts[0])
		}
	}
}
