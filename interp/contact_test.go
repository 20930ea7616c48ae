package interp_test

import (
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// deepestDip plays a run along a surface whose normal is the third column of turn, and
// returns how far the smooth curve goes through it.
func deepestDip(t *testing.T, d dice, turn mgl64.Quat, reports bool, height func(seconds float64) (h, speed float64)) (deepest float64) {
	rate := [...]float64{10, 20, 30, 60}[d.IntN(4)]
	s := newStage(t, 1, &interp.Config{Curve: interp.Smooth, TickRate: rate, PureGo: d.oneIn(2)})
	run, phase := vec{3 + 9*d.Float64(), 3 * d.Float64()}, d.Float64()
	for tick := 0.0; tick <= 2*rate; tick++ {
		seconds := (tick+phase)/rate - 0.5
		h, speed := height(seconds)
		w := interp.Waypoint{Tick: tick, Position: turn.Rotate(run.Mul(seconds).Add(vec{0, 0, h}))}
		if reports {
			w.Velocity = turn.Rotate(run.Add(vec{0, 0, speed}))
		}
		s.push(1, w)
	}
	for tick := 0.0; tick < 2*rate; tick += 0.13 {
		deepest = max(deepest, -turn.Inverse().Rotate(s.frame(tick).position(1))[2])
	}
	return deepest
}

func TestTheSmoothCurveDoesNotGoThroughASurface(t *testing.T) {
	for seed := range seeds(120) {
		d := seeded(seed)
		leap, reports := 4+4*d.Float64(), seed%2 == 1
		turn := mgl64.QuatRotate(math.Pi/2*float64(d.IntN(4)), [...]vec{{1, 0, 0}, {0, 1, 0}}[d.IntN(2)])
		allowed := 0.001
		if seed%4 == 3 {
			// Reported velocities tell a slope too. Where the contact is also a kink, the
			// limit on each axis can still bend the curve a little way into it.
			turn, allowed = d.turn(360), 0.003
		}
		for name, height := range map[string]func(float64) (float64, float64){
			"a jump": func(seconds float64) (float64, float64) {
				if seconds < 0 || seconds > leap/10 {
					return 0, 0
				}
				return seconds * (leap - 10*seconds), leap - 20*seconds
			},
			"a slide into a wall": func(seconds float64) (float64, float64) {
				if seconds > 0 {
					return 0, 0
				}
				return -leap * seconds, -leap
			},
		} {
			if dip := deepestDip(t, seeded(-seed), turn, reports, height); dip > allowed {
				t.Errorf("seed %d: %s dips by %v", seed, name, dip)
			}
		}
	}
}
