package main

import (
	"strings"
	"testing"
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
		{"-", "{\n" + input, `"pos":[3,0,0]`, "standard input: line 1:", statusFailed},
		{"- --max-ratio 0", input, "", "max_ratio is 0", statusFailed},
		{"../../testdata/recordings/v1.jsonl", "", `"kind":"ship"`, "", 0},
		{"missing.jsonl", "", "", "missing.jsonl", statusFailed},
	} {
		var out, err strings.Builder
		status := execute(t.Context(), strings.Fields("replay "+c.args), &console{in: strings.NewReader(c.in), out: &out, err: &err})
		if status != c.status || !strings.Contains(out.String(), c.out) || !strings.Contains(err.String(), c.err) || (c.err == "") != (err.Len() == 0) {
			t.Errorf("replay %s: status %d, output %.200q, errors %q", c.args, status, out.String(), err.String())
		}
	}
}
