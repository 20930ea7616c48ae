package measure

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestAFigureWithNoSamplesIsNullAndFailsItsCheck(t *testing.T) {
	r := NewResult(&Tally{}, 3, 10)
	r.Rules = []Rule{
		NewRule("error_rms", "max-rms", nil, new(1e9)), NewRule("dropped_clients", "max-dropped", new(0.0)),
		NewRule("ack_p99_ms", "max-ack", nil), NewRule("latency_p99_ms", "max-latency", new(math.Inf(1)), new(1.0)),
	}
	r.Judge()
	if r.OK || !slices.Equal(r.Failures(), []string{"error_rms"}) || !slices.Equal(r.Skipped, []Skip{{"ack_p99_ms", "no --max-ack"}, {"latency_p99_ms", "no --max-latency"}}) {
		t.Errorf("%+v, %+v", r.Checks, r.Skipped)
	}
	text, err := json.Marshal(r)
	for _, want := range []string{`"error_rms":null`, `"latency_p99_ms":null`, `"bytes_per_update":null`, `"worst":null`, `"dropped_clients":0`} {
		if !strings.Contains(string(text), want) || strings.Contains(string(text), "tick_p99") || err != nil {
			t.Errorf("want %s and no tick time in %s, %v", want, text, err)
		}
	}
}
