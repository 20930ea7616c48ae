package bots

import (
	"math"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/cmd/internal/motion"
)

func TestThePatternsMoveAsTheirNamesSay(t *testing.T) {
	type habits struct {
		slowest, fastest float64
		jumps, crossings int
	}
	want := []habits{
		{3, 3, 0, 0}, {1, 1, 0, 0}, {100, 100, 0, 0}, {0, 0, 0, 0}, {0, 3, 0, 0}, {0, 3, 11, 0}, {0.7, 1.9, 0, 0},
		{5.5, 5.5, 0, 0}, {0, 0, 0, 0}, {1, 1, 0, 0}, {0, -1, 0, 3}, {0, -1, 0, 3},
	}
	for i, bot := range Cast() {
		w, got := Walker{Bot: bot}, habits{slowest: math.Inf(1)}
		w.Advance(0)
		for step := 1; step <= 4000; step++ {
			before := w.Place
			teleported := w.Advance(float64(step) / 100)
			switch moved := w.Place.Position.Sub(before.Position).Len(); {
			case teleported && math.Abs(moved-500) < 1e-9:
				got.jumps++
			case moved > 1.001 || math.Abs(w.Place.Rotation.Dot(before.Rotation)) < 0.9999:
				t.Fatalf("%s jumps at step %d", bot.Kind, step)
			case w.Place.Aboard != before.Aboard:
				got.crossings++
			}
			speed := math.Round(10*w.Gait.Speed) / 10
			got.slowest, got.fastest = min(got.slowest, speed), max(got.fastest, speed)
			if w.Gait.Sprinting != (w.Gait.Speed > 6) || w.Gait.Cycle < 0 || w.Gait.Cycle >= 1 {
				t.Fatalf("%s has the gait %+v", bot.Kind, w.Gait)
			}
		}
		if want[i].fastest < 0 { // a commuter's hurry is of no account
			got.fastest = -1
		}
		if got != want[i] {
			t.Errorf("bot %d, %s: got %+v, want %+v", i, bot.Kind, got, want[i])
		}
	}
}

func TestARecordedTeleportIsOneInBothDirections(t *testing.T) {
	sample := func(seconds, x float64) motion.Sample { return motion.Sample{Time: seconds, Pose: at(x, 0, 0).Pose} }
	track := motion.Track{Samples: []motion.Sample{sample(0, 0), sample(1, 1), sample(2, 500), sample(3, 501)}, Teleports: []float64{2}}
	w := Walker{Bot: &Bot{Path: Recorded(&motion.Motion{Seconds: 3, Tracks: []motion.Track{track}}, 0, 1)}}
	var teleports []float64
	for seconds := 0.0; seconds < 6; seconds += 0.25 {
		before := w.Place.Position
		if w.Advance(seconds) {
			teleports = append(teleports, seconds)
		} else if w.Place.Position.Sub(before).Len() > 0.25 {
			t.Errorf("at %v s it glides from %v to %v", seconds, before, w.Place.Position)
		}
	}
	if !slices.Equal(teleports, []float64{2, 4.25}) {
		t.Errorf("it teleports at %v s, want 2 and 4.25", teleports)
	}
}

func TestCopiesOfARecordingStartApartAndTurnBack(t *testing.T) {
	m := &motion.Motion{Seconds: 8, Tracks: []motion.Track{{Samples: []motion.Sample{{Pose: at(0, 0, 0).Pose}, {Time: 8, Pose: at(8, 0, 0).Pose}}}}}
	for n, want := range []float64{3, 5, 7, 7} {
		if got := Recorded(m, n, 4)(3).Position; got != (mgl64.Vec3{want, 0, 0}) {
			t.Errorf("after 3 s copy %d is at %v, want x = %v", n, got, want)
		}
	}
}
