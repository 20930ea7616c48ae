package motion

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// stepping reads a track that takes some steps along x, ten a second.
func stepping(t *testing.T, o Options, steps ...[]float64) *Motion {
	t.Helper()
	text, x := "t,x,y\n0,0,0\n", 0.0
	for i, step := range slices.Concat(steps...) {
		x += step
		text += fmt.Sprintf("%v,%v,0\n", float64(i+1)/10, x)
	}
	m, err := read(text, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func times(n int, steps ...float64) []float64 { return slices.Repeat(steps, n) }

func TestAStepThatNothingExplainsIsATeleport(t *testing.T) {
	walk, rest := times(10, 1), times(10, 0)
	for name, c := range map[string]struct {
		steps [][]float64
		want  []float64
	}{
		"a respawn":                 {[][]float64{walk, rest, {-300}, walk}, []float64{2.1}},
		"a blink on the move":       {[][]float64{walk, {50}, walk}, []float64{1.1}},
		"the first and last steps":  {[][]float64{{300}, walk, {300}}, []float64{0.1, 1.2}},
		"parked for a frame":        {[][]float64{walk, {900, -500}, walk}, []float64{1.1, 1.2}},
		"in small units":            {[][]float64{times(10, 1e-4), {0.03}, times(10, 1e-4)}, []float64{1.1}},
		"a snap to a ledge":         {[][]float64{walk, rest, {12}, rest}, nil},
		"a kicked ball":             {[][]float64{times(30, 0.01), {3, 2.9, 2.8, 2.7}, rest}, nil},
		"a slow sensor, held":       {[][]float64{times(5, 0, 0, 0, 0, 0, 7)}, nil},
		"a twitch at rest":          {[][]float64{times(20, 1e-4, -1e-4), {0.01}, times(5, 1e-4), walk}, nil},
		"too short to know":         {[][]float64{{1, 300}}, nil},
		"an entity that never goes": {[][]float64{rest}, nil},
	} {
		m := stepping(t, Options{}, c.steps...)
		if got := m.Tracks[0].Teleports; !slices.Equal(got, c.want) || hasNote(m, "teleport") != (c.want != nil) {
			t.Errorf("%s: teleports at %v with the notes %q, want %v", name, got, m.Notes, c.want)
		}
	}
}

func TestUnevenTimesMakeNoTeleport(t *testing.T) {
	for name, rows := range map[string]string{
		"a gap":   "0,0 0.1,1 0.2,2 30,300 30.1,301 30.2,302",
		"a burst": "0,0 0.1,1 0.2,2 0.2001,3 0.4,4 0.5,5",
	} {
		m, err := read("y,t,x\n0,"+strings.ReplaceAll(rows, " ", "\n0,"), Options{})
		if err != nil || m.Teleports() != 0 {
			t.Errorf("%s: got %+v, %v", name, m, err)
		}
	}
}

func TestADistanceTakesThePlaceOfTheRule(t *testing.T) {
	for distance, want := range map[float64][]float64{0: nil, 4: {0.2, 0.5}, 5: {0.5}, 1000: nil} {
		m := stepping(t, Options{TeleportDistance: &distance}, []float64{1, 5, 1, 1, 300, 1})
		if got := m.Tracks[0].Teleports; !slices.Equal(got, want) {
			t.Errorf("over %v: teleports at %v, want %v", distance, got, want)
		}
	}
}

func TestATrackWaitsAndThenJumps(t *testing.T) {
	track := stepping(t, Options{}, []float64{1, 1, 300, 1}).Tracks[0]
	for seconds, want := range map[float64][2]float64{0.15: {1.5, 0}, 0.29: {2, 0}, 0.3: {302, 1}, 0.35: {302.5, 1}} {
		if x, leg := track.At(seconds).Position[0], track.Leg(seconds); math.Abs(x-want[0]) > 1e-9 || leg != int(want[1]) {
			t.Errorf("at %v s x is %v in leg %d, want %v", seconds, x, leg, want)
		}
	}
}

func TestTheLineErrorCountsBendsAndNotTeleports(t *testing.T) {
	rest := times(5, 0)
	for name, c := range map[string]struct {
		steps [][]float64
		want  float64
	}{
		"a bounce":               {[][]float64{rest, times(5, 1), times(5, -1), rest}, 2},
		"a teleport at rest":     {[][]float64{rest, times(5, 1), rest, {300}, rest}, 1},
		"a teleport on the move": {[][]float64{rest, times(5, 1), {300}, times(5, 1), rest}, 2},
	} {
		if got := stepping(t, Options{}, c.steps...).LineError(0.2); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
