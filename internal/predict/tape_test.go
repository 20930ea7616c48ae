package predict

import (
	"fmt"
	"math"
	"testing"

	"github.com/driftless/driftless/internal/wire"
)

func TestATapeIsReadAsItWasAtAHorizon(t *testing.T) {
	var tape Tape
	tape.Clear()
	add := func(snapshot, tick float64, kind string) {
		tape.Snapshot(snapshot)
		m := wire.Message{ID: 1, Tick: tick, Name: kind, HasPose: true}
		m.Pose.Position[0] = snapshot
		tape.Add(&m)
	}
	add(1, 1, "first")
	add(2, 2, "")
	add(3, 2, "") // it replaces the one before
	tape.Snapshot(4)
	tape.End(1, 3)
	add(5, 5, "second")
	for _, c := range []struct {
		tick, horizon float64
		want          string
	}{
		{1, 1, "first, until +Inf: 1 in 1"},
		{1, 2, "first, until +Inf: 1 in 1 2 in 2"},
		{5, 3, "first, until +Inf: 1 in 1 2 in 3"},
		{1, 5, "first, until 3: 1 in 1 2 in 3"},
		{5, 5, "second, until +Inf: 5 in 5"},
	} {
		var path Path
		tape.Read(1, c.tick, c.tick, c.horizon, &path)
		got := fmt.Sprintf("%s, until %v:", path.Kind, path.End)
		for _, point := range path.Points {
			got += fmt.Sprintf(" %v in %v", point.Tick, point.Position[0])
		}
		if got != c.want {
			t.Errorf("tick %v at the horizon %v is %q, want %q", c.tick, c.horizon, got, c.want)
		}
	}
}

func TestATapeForgetsWhatNoViewCanNeed(t *testing.T) {
	tape := Tape{Reach: func(uint64) float64 { return 0 }}
	tape.Clear()
	for tick := 0.0; tick < 5000; tick++ {
		tape.Snapshot(tick)
		tape.Add(&wire.Message{ID: math.MaxInt32, Tick: tick, HasPose: true})
		tape.Add(&wire.Message{ID: uint64(tick), Tick: tick, HasPose: true})
		tape.End(uint64(tick), tick+1)
		tape.Drew(tick-2, tick-10)
	}
	if ids, points := len(tape.byID), len(tape.byID[math.MaxInt32].points); ids > 15 || points > 32 {
		t.Errorf("it holds %d ids, and %d points of one", ids, points)
	}
}
