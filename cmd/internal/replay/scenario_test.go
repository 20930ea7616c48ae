package replay_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type object = map[string]any

func parse(t *testing.T, lines string) (objects []object) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var o object
		if err := json.Unmarshal([]byte(line), &o); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		objects = append(objects, o)
	}
	return objects
}

// matches compares as testdata/scenarios/README.md says.
func matches(got, want any, tolerance float64) bool {
	switch want := want.(type) {
	case float64:
		n, ok := got.(float64)
		return ok && math.Abs(n-want) <= tolerance
	case []any:
		list, _ := got.([]any)
		return slices.EqualFunc(list, want, func(g, w any) bool { return matches(g, w, tolerance) })
	case object:
		fields, ok := got.(object)
		for key, value := range want {
			ok = ok && (matches(fields[key], value, tolerance) || key == "rot" && matches(fields[key], negated(value), tolerance))
		}
		return ok
	}
	return got == want
}

func negated(rotation any) (out []any) {
	for _, part := range rotation.([]any) {
		out = append(out, -part.(float64))
	}
	return out
}

func checkFrame(t *testing.T, number int, got, want object) {
	t.Helper()
	byID := object{}
	for _, e := range got["entities"].([]any) {
		byID[fmt.Sprint(e.(object)["id"])] = e
	}
	got["entities"] = byID
	tolerance, ok := want["tolerance"].(float64)
	delete(want, "tolerance")
	if !ok {
		tolerance = 1e-6
	}
	if !matches(got, want, tolerance) {
		t.Errorf("line %d:\n got %v\nwant %v", number, got, want)
	}
}

func TestScenarios(t *testing.T) {
	files, _ := filepath.Glob("../../../testdata/scenarios/*.jsonl")
	if len(files) == 0 {
		t.Fatal("no scenarios found")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			runScenario(t, parse(t, string(text)))
		})
	}
}

func runScenario(t *testing.T, lines []object) {
	var input strings.Builder
	for _, line := range lines {
		line = maps.Clone(line)
		maps.DeleteFunc(line, func(key string, _ any) bool { return key == "about" || key == "expect" || key == "refused" })
		if err := json.NewEncoder(&input).Encode(line); err != nil {
			t.Fatal(err)
		}
	}
	result := play(t, input.String(), nil)
	frames, refused := parse(t, result.out), 0
	for i, line := range lines {
		if word, ok := line["refused"].(string); ok {
			refused++
			if !regexp.MustCompile(fmt.Sprintf(`line %d: .*%s`, i+1, word)).MatchString(result.log) {
				t.Errorf("line %d should be refused for %q", i+1, word)
			}
		} else if line["type"] == "frame" || line["type"] == "rewind" {
			if len(frames) == 0 {
				t.Fatalf("line %d printed nothing: %s", i+1, result.log)
			}
			want, _ := line["expect"].(object)
			checkFrame(t, i+1, frames[0], want)
			frames = frames[1:]
		}
	}
	if result.err != nil || result.skipped != refused || len(frames) > 0 {
		t.Errorf("error %v, %d frames too many, and %d lines skipped where %d should be:\n%s", result.err, len(frames), result.skipped, refused, result.log)
	}
}
