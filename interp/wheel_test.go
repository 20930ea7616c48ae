package interp_test

import (
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

func TestAReportedAngularVelocityDecidesHowAWheelTurns(t *testing.T) {
	for seed := range seeds(48) {
		d := seeded(seed)
		s := newStage(t, 1, &interp.Config{Curve: interp.Curve(seed % 2), PureGo: seed/2%2 == 1})
		axis, start := d.vec(1).Normalize(), d.turn(360)
		// These are in radians and ticks. One wheel starts slowly enough to be the kernel's.
		spin := [...]float64{4.2, -4.2, 2 * math.Pi, 6*math.Pi + 0.01, 40, 0.1}[seed/4%6]
		gain := [...]float64{0, -spin / 8}[seed/24%2]
		turned := func(tick float64) float64 { return spin*tick + gain*tick*tick/2 }
		ticks := []float64{0, 1, 2, 3, 4, 5, 6, 7, 8}
		if gain == 0 {
			ticks = append(ticks, 71, 72)
		}
		for _, tick := range ticks {
			s.push(1, interp.Waypoint{
				Tick: tick, Position: vec{tick}, Rotation: mgl64.QuatRotate(turned(tick), axis).Mul(start),
				AngularVelocity: axis.Mul((spin + gain*tick) * 20),
			})
		}
		for i, to := range ticks[1:] {
			for _, share := range []float64{0, 0.25, 0.9} {
				from := ticks[i]
				tick := from + (to-from)*share
				s.frame(tick).expect(1, interp.Interpolated, vec{tick})
				s.expectRotation(1, mgl64.QuatRotate(turned(from)+(turned(to)-turned(from))*share, axis).Mul(start))
			}
		}
	}
}

func TestAWheelThatSteersReachesItsWaypoint(t *testing.T) {
	s := newStage(t, 1, nil)
	axle := vec{1, 0, 0}
	s.push(1, interp.Waypoint{AngularVelocity: axle.Mul(40 * math.Pi)})
	s.push(1, interp.Waypoint{Tick: 1, Rotation: yaw(6), AngularVelocity: yaw(6).Rotate(axle).Mul(40 * math.Pi)})
	if got := s.frame(0.5).Transforms[0].Rotation; angle(got, yaw(3).Mul(mgl64.QuatRotate(math.Pi, axle))) > 0.001 {
		t.Errorf("half way it faces %v", got)
	}
	s.frame(1-1e-9).expectRotation(1, yaw(6))
}
