package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftless/driftless/internal/loadsim/command"
)

func TestReplayCommand(t *testing.T) {
	const input = `{"type":"waypoint","id":1,"tick":0,"pos":[0,0,0],"vel":[20,0,0]}
{"type":"frame","render_tick":3}
`
	for _, c := range []struct {
		args, in, out, err string
		status             int
	}{
		{"-", input, `"pos":[3,0,0]`, "", 0},
		{"- --extrapolate off", input, `"pos":[0,0,0]`, "", 0},
		{"-", "{\n" + input, `"pos":[3,0,0]`, "standard input: line 1:", command.StatusFailed},
		{"- --max-ratio 0", input, "", "max_ratio is 0", command.StatusFailed},
		{"../../testdata/recordings/v1.jsonl", "", `"kind":"ship"`, "", 0},
		{"missing.jsonl", "", "", "missing.jsonl", command.StatusFailed},
	} {
		var out, err strings.Builder
		status := execute(t.Context(), strings.Fields("replay "+c.args), strings.NewReader(c.in), &out, &err)
		if status != c.status || !strings.Contains(out.String(), c.out) || !strings.Contains(err.String(), c.err) || (c.err == "") != (err.Len() == 0) {
			t.Errorf("replay %s: status %d, output %.200q, errors %q", c.args, status, out.String(), err.String())
		}
	}
}

func TestARecordingBecomesAPageThatNamesItsStall(t *testing.T) {
	page, recording := filepath.Join(t.TempDir(), "page.html"), filepath.Join(t.TempDir(), "run.jsonl")
	for in, cause := range map[string]string{"link": "the link", "server": "the server", "generator": "the client"} {
		if o := headless(t.Context(), "--virtual", "--link=wifi", "--stall=2s", "--stall-at=5s", "--stall-in", in, "--record", recording); o.status != 0 {
			t.Fatalf("%+v", o)
		}
		o := headless(t.Context(), "replay", recording, "--report", page)
		first, _, _ := strings.Cut(o.out, "\n")
		if o.status != 0 || !strings.Contains(first, "at 0:05.") || !strings.Contains(first, " s, caused by "+cause) {
			t.Errorf("in the %s: %+v", in, o)
		}
		if html, _ := os.ReadFile(page); !strings.Contains(string(html), "over time") || strings.Contains(string(html), "PASS") {
			t.Errorf("in the %s, the page has no path, or a verdict", in)
		}
	}
}

func TestOldRecordingsBecomePagesAndAScenarioDoesNot(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page.html")
	scenario := fileWith(t, "scenario.jsonl", `{"type":"frame","render_tick":3}`)
	if o := headless(t.Context(), "replay", scenario, "--report", page); o.status != 1 || !strings.Contains(o.err, "nothing to report") {
		t.Errorf("%+v", o)
	}
	if o := headless(t.Context(), "replay", "../../testdata/recordings/v1.jsonl", "--report", page); o.status != 0 || !strings.Contains(o.out, "starved") {
		t.Errorf("%+v", o)
	}
}
