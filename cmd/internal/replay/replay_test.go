package replay_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftless/driftless/cmd/internal/replay"
	"github.com/driftless/driftless/internal/wire"
)

type result struct {
	out, log string
	skipped  int
	err      error
}

func play(t *testing.T, input string, overrides replay.Overrides) result {
	t.Helper()
	var out, log strings.Builder
	job := replay.Job{Name: "in", In: strings.NewReader(input), Out: &out, Log: &log, Overrides: overrides}
	skipped, err := job.Run(t.Context())
	return result{out.String(), log.String(), skipped, err}
}

const (
	glide = `{"type":"waypoint","id":1,"tick":0,"pos":[0,0,0],"vel":[20,0,0]}
{"type":"frame","render_tick":2}
`
	glided = `{"render_tick":2,"buffered":1,"entities":[{"id":1,"pos":[2,0,0],"rot":[0,0,0,1],"scale":[1,1,1],"state":"extrapolated"}]}
`
)

func TestAFileGivesTheSameFramesHoweverItWasSaved(t *testing.T) {
	for _, input := range []string{
		glide,
		"\uFEFF" + strings.ReplaceAll(glide, "\n", "\r\n\r\n"),
		"\xff\xfe" + strings.Join(strings.Split(glide, ""), "\x00") + "\x00",
		strings.TrimSpace(glide),
	} {
		if got := play(t, input, nil); got != (result{out: glided}) {
			t.Errorf("%q gives %+v", input, got)
		}
	}
}

func TestABadLineCostsOnlyItself(t *testing.T) {
	got := play(t, "{}\n\n"+strings.Repeat("x", wire.MaxLine+1)+"\n\x00\x01\n"+glide+`{"type":"fra`, nil)
	if got.out != glided || got.skipped != 4 || got.err != nil {
		t.Errorf("got %+v", got)
	}
	for _, want := range []string{"in: line 1: type is missing", "in: line 3: the line is longer", "in: line 4: not JSON", "in: line 7: the JSON ends"} {
		if !strings.Contains(got.log, want) {
			t.Errorf("no %q in:\n%s", want, got.log)
		}
	}
}

func TestWarningsAreNotErrors(t *testing.T) {
	got := play(t, strings.Repeat(`{"type":"waypoint","id":4,"tick":0,"pos":[0,0,0],"container":4,"colour":1}`+"\n"+`{"type":"frame","render_tick":1}`+"\n", 3), nil)
	if got.skipped != 0 || got.err != nil || strings.Count(got.log, "colour") != 1 || strings.Count(got.log, "cycle") != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestInputThatCannotBePlayedIsOneError(t *testing.T) {
	for input, want := range map[string]string{
		"":                 "in: it is empty",
		"\uFEFF\r\n \r\n":  "in: it is empty",
		"\x1f\x8b\x08\x00": "in: line 1: not a text file",
		`{"type":"config","version":7}` + "\n" + glide: "in: line 1: config: version is 7",
	} {
		if got := play(t, input, nil); got.err == nil || !strings.HasPrefix(got.err.Error(), want) || got.out+got.log != "" {
			t.Errorf("%q gives %+v, want %q", input, got, want)
		}
	}
}

func TestOverridesBeatTheFileAndItsAbsentConfig(t *testing.T) {
	for _, config := range []string{"", `{"type":"config","max_extrapolation":9}`, `{"type":"reset"}`} {
		for _, typed := range []string{"50ms", "0.05"} {
			got := play(t, config+"\n"+glide, replay.Overrides{"max_extrapolation": typed, "curve": "Smooth", "delay": ""})
			if !strings.Contains(got.out, `"pos":[1,0,0]`) || got.log != "" {
				t.Errorf("%s with %s gives %+v", config, typed, got)
			}
		}
	}
	if got := play(t, glide, replay.Overrides{"delay": "quick"}); got.err == nil || !strings.Contains(got.err.Error(), `delay is "quick"`) {
		t.Errorf("a bad override gives %+v", got)
	}
}

func TestAFrameIsPrintedBeforeMoreInputIsAwaited(t *testing.T) {
	in, feed := io.Pipe()
	frames, out := io.Pipe()
	done := make(chan error)
	go func() {
		_, err := (&replay.Job{In: in, Out: out, Log: io.Discard}).Run(context.Background())
		done <- err
	}()
	_, writeErr := io.WriteString(feed, glide)
	line, readErr := bufio.NewReader(frames).ReadString('\n')
	if err := errors.Join(writeErr, readErr, feed.Close(), <-done); err != nil || line != glided {
		t.Errorf("got %q and %v", line, err)
	}
}

func TestAFailedWriteIsAnError(t *testing.T) {
	frames, out := io.Pipe()
	frames.Close()
	_, err := (&replay.Job{In: strings.NewReader(glide), Out: out, Log: io.Discard}).Run(t.Context())
	if !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

// FuzzReplay sends whole files through the receiver and the systems.
func FuzzReplay(f *testing.F) {
	files, _ := filepath.Glob("../../../testdata/scenarios/*.jsonl")
	for _, file := range files {
		if text, err := os.ReadFile(file); err == nil && len(text) < 3000 {
			f.Add(string(text))
		}
	}
	f.Fuzz(func(t *testing.T, input string) { checkSound(t, parse(t, play(t, input, nil).out)) })
}

func TestAMispredictionIsListedInTheNextFrameAlone(t *testing.T) {
	const keys = `"command":9,"id":1,"field":"Body.Position[0]","predicted":1.5,"actual":2,"cause":"server"}`
	got := play(t, `{"type":"misprediction",`+keys+"\n"+glide+`{"type":"frame","render_tick":2}`, nil)
	first, second, _ := strings.Cut(got.out, "\n")
	if !strings.Contains(first, `"mispredictions":[{`+keys+"]") || second != glided || got.log != "" {
		t.Errorf("%+v", got)
	}
}
