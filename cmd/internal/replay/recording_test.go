package replay_test

import (
	"os"
	"strings"
	"testing"
)

func readRecording(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../../testdata/recordings/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// Recordings are kept for years. Never write these two files again: a change
// that fails here needs a new format version.
func TestAVersion1RecordingGivesTheFramesThatItDid(t *testing.T) {
	result := play(t, readRecording(t, "v1.jsonl"), nil)
	got, want := parse(t, result.out), parse(t, readRecording(t, "v1-frames.jsonl"))
	if result.err != nil || result.log != "" || len(got) != len(want) {
		t.Fatalf("%d frames of %d, with the error %v and the log %q", len(got), len(want), result.err, result.log)
	}
	// The client that drew these frames guessed entity 3 past its last pose, though
	// it knew of its despawn.
	want[12]["entities"].([]any)[2] = parse(t, `{"id":3,"pos":[2,0,2],"rot":[0,0,0,1],"scale":[0.5,0.5,0.5],"state":"held"}`)[0]
	for i := range want {
		delete(want[i], "buffered") // how much is held back is no promise
		if !matches(got[i], want[i], 1e-4) {
			t.Errorf("frame %d:\n got %v\nwant %v", i, got[i], want[i])
		}
	}
}

// Never write these two files again either.
func TestAVersion2RecordingGivesTheFramesThatItDid(t *testing.T) {
	result := play(t, readRecording(t, "v2.jsonl"), nil)
	got, want := parse(t, result.out), parse(t, readRecording(t, "v2-frames.jsonl"))
	if result.err != nil || result.log != "" || len(got) != len(want) {
		t.Fatalf("%d frames of %d, with the error %v and the log %q", len(got), len(want), result.err, result.log)
	}
	for i := range want {
		delete(want[i], "buffered")
		if !matches(got[i], want[i], 1e-4) {
			t.Errorf("frame %d:\n got %v\nwant %v", i, got[i], want[i])
		}
	}
}

func TestARecordingOpensUpToItsCut(t *testing.T) {
	recording := readRecording(t, "v1.jsonl")
	whole := play(t, recording, nil).out
	for cut := strings.IndexByte(recording, '\n') + 1; cut < len(recording); cut += 97 {
		part := recording[:cut]
		got, lastLine := play(t, part, nil), part[strings.LastIndexByte(part, '\n')+1:]
		frames := strings.Count(strings.TrimSuffix(part, lastLine), `"frame"`)
		warned := strings.Contains(got.log, "cut off")
		if got.err != nil || got.skipped != 0 || !strings.HasPrefix(whole, got.out) || strings.Count(got.out, "\n") < frames ||
			warned != (lastLine != "" && !strings.HasPrefix(recording[cut:], "\n")) {
			t.Fatalf("cut after %q gives %d frames, the error %v and the log %q", lastLine, strings.Count(got.out, "\n"), got.err, got.log)
		}
	}
}

func TestOtherSettingsCanBeTriedOnARecording(t *testing.T) {
	recording := readRecording(t, "v1.jsonl")
	frames := parse(t, play(t, recording, map[string]string{"delay": "fixed", "interp": "1s"}).out)
	// Tick 100 was sent at 0 s and took 30 to 50 ms; the last frame is at 31/15 s.
	if got := frames[len(frames)-1]["render_tick"]; !matches(got, 100+20*(31.0/15-1.04), 0.3) {
		t.Errorf("the last render tick is %v", got)
	}
}
