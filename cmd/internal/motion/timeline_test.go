package motion

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestWholeNumbersAreNotTakenForSecondsInSilence(t *testing.T) {
	const matrix, pose = " 1 0 0 1 0 1 0 2 0 0 1 3", " 1 2 3 0 0 0 1"
	rows := func(count, step int, rest string) (text string) {
		for i := range count {
			text += fmt.Sprintln(1+i*step, rest)
		}
		return text
	}
	for name, c := range map[string]struct {
		text string
		Options
		seconds float64
		note    string
	}{
		"KITTI-360":          {rows(3, 1, matrix), Options{}, 0.2, "frame numbers at 10 a second"},
		"KITTI-360, 4×4":     {rows(30, 5, matrix+" 0 0 0 1"), Options{}, 14.5, "--rate HZ"},
		"KITTI-360, a rate":  {rows(3, 1, matrix), Options{Rate: 4}, 0.5, ""},
		"KITTI-360, seconds": {rows(3, 1, matrix), Options{TimeUnit: "s"}, 2, ""},
		"a matrix and times": {"0" + matrix + "\n0.5" + matrix, Options{}, 0.5, ""},
		"TUM":                {rows(3, 1, pose), Options{}, 2, "--rate HZ"},
		"TUM with a header":  {"# timestamp tx ty tz qx qy qz qw\n" + rows(3, 1, pose), Options{}, 2, "--rate HZ"},
		"a long table":       {"t x y\n" + rows(30, 1, "1 2"), Options{}, 29, "--rate HZ"},
		"a stated unit":      {"t[s] x y\n" + rows(30, 1, "1 2"), Options{}, 29, ""},
		"a typed table":      {"t x y\n" + rows(3, 1, "1 2"), Options{}, 2, ""},
	} {
		m, err := read(c.text, c.Options)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if math.Abs(m.Seconds-c.seconds) > 1e-9 || !hasNote(m, c.note) || (len(m.Notes) == 0) != (c.note == "") {
			t.Errorf("%s: %v s with the notes %q, want %v s and %q", name, m.Seconds, m.Notes, c.seconds, c.note)
		}
	}
	if _, err := read(rows(3, 100, matrix), Options{}); err == nil || !strings.Contains(err.Error(), "--time-unit") || !strings.Contains(err.Error(), "--rate HZ") {
		t.Errorf("steps of 100 give %v", err)
	}
}

func TestTheLaterOfTwoRowsForOneTimeCounts(t *testing.T) {
	text := "t[s],x,y\n"
	for second := range 10 {
		text += fmt.Sprintf("%d,%[1]d,0\n", second)
	}
	m, err := read(text+"4,4,0.5\n", Options{})
	if err != nil {
		t.Fatal(err)
	}
	if samples := m.Tracks[0].Samples; len(samples) != 10 || samples[4].Position[1] != 0.5 || !hasNote(m, "1 row that a later row") {
		t.Errorf("got %s, with the notes %q", describe(m), m.Notes)
	}
}
