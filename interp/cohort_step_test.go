package interp_test

import (
	"math"
	"testing"

	"github.com/driftless/driftless/interp"
)

// Each entity moves by just the snap distance, in a direction of its own.
func TestAStepOfJustTheSnapDistanceInACohort(t *testing.T) {
	const n = 600
	config := interp.Config{Curve: interp.Linear, SnapDistance: 1}
	plain, gathered := newStage(t, n, &config), newStage(t, n, &config)
	plain.GatherNone()
	at := make([]vec, n)
	for tick := range 40 {
		speed := 0.9
		if tick == 35 {
			speed = 1
		}
		for i := range at {
			at[i] = at[i].Add(vec{math.Cos(float64(i)), math.Sin(float64(i))}.Mul(speed))
			plain.push(i+1, interp.Waypoint{Tick: float64(tick), Position: at[i]})
			gathered.push(i+1, interp.Waypoint{Tick: float64(tick), Position: at[i]})
		}
		for frame := range 3 {
			render := float64(tick) - 2 + float64(frame)/3
			plain.frame(render)
			gathered.frame(render)
			for i := range at {
				gathered.expect(i+1, plain.States[i], plain.position(i+1))
			}
		}
	}
	if gathered.Members() == 0 {
		t.Error("there were no cohorts")
	}
}

func TestAMemberStaysThroughAContact(t *testing.T) {
	const n = 600
	config := interp.Config{Curve: interp.Smooth}
	plain, gathered := newStage(t, n, &config), newStage(t, n, &config)
	plain.GatherNone()
	for tick := range 40 {
		for i := 1; i <= n; i++ {
			// They all run along x, and land at tick 34.
			w := interp.Waypoint{Tick: float64(tick), Position: vec{float64(tick + i), 0, max(0.3*float64(34-tick), 0)}}
			plain.push(i, w)
			gathered.push(i, w)
		}
		for frame := range 3 {
			render := float64(tick) - 2 + float64(frame)/3
			plain.frame(render)
			gathered.frame(render).expect(7, plain.States[6], plain.position(7))
			if tick > 30 && (gathered.Members() != n || gathered.position(7)[2] < 0) {
				t.Fatalf("at %v there are %d members, and one is at %v", render, gathered.Members(), gathered.position(7))
			}
		}
	}
}
