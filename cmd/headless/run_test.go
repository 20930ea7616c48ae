package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/cmd/internal/load"
)

// lenient has thresholds that no busy machine can pass by being slow.
func lenient(args ...string) []string {
	return slices.Concat(args, []string{"--duration=1s", "--max-latency=1m", "--max-starved=100", "--max-error=1000"})
}

func TestRunOverRealSocketsPrintsThePromisedKeys(t *testing.T) {
	t.Parallel()
	got := decoded[map[string]any](t, lenient("run", "--clients=3", "--entities=4", "--churn=0.5", "--link=latency=5ms", "--echo")...)
	for _, key := range []string{"updates", "bytes_per_update", "error_rms", "error_max", "latency_p99_ms", "tick_p99_ms", "delay_ms", "up_bytes_per_second"} {
		if v, _ := got[key].(float64); v <= 0 {
			t.Errorf("%s is %v", key, got[key])
		}
	}
	if got["ok"] != true || got["clients"] != 3.0 || got["entities"] != 7.0 || got["dropped_clients"] != 0.0 || got["starved_percent"] == nil || got["latency_p50_ms"].(float64) < 5 {
		t.Errorf("got %v", got)
	}
	if echo := got["echo"].(map[string]any); echo["ok"] != true || echo["latency_p50_ms"].(float64) < 10 {
		t.Errorf("the echo gave %v", echo)
	}
}

func TestAThresholdDecidesTheExitStatus(t *testing.T) {
	for flag, want := range map[string]int{"--seed=2": 0, "--max-error=0.001": 1, "--max-bytes=1": 1, "--max-rms=1e-6": 1} {
		o := headless(t.Context(), "--virtual", "--duration=2s", flag)
		if o.status != want || !strings.HasSuffix(o.out, []string{"PASS\n", "FAIL\n"}[want]) || o.err != "" {
			t.Errorf("%s: %+v", flag, o)
		}
	}
}

func TestAMotionFilePlaysAloneAndIsRecordedAndReported(t *testing.T) {
	file := fileWith(t, "walk.csv", "id,t (s),x,y\n1,0,0,0\n1,9,9,0\n2,0,5,5\n2,9,5,14\n")
	page, recording := filepath.Join(t.TempDir(), "run.html"), filepath.Join(t.TempDir(), "run.jsonl")
	r := decoded[load.Result](t, "run", "--virtual", "--duration=2s", "--motion", file, "--report", page, "--record", recording, "--token=hush")
	if r.Entities != 2 || r.Clients != 0 || r.ErrorMax > 0.001 || r.Samples != 2*120 {
		t.Errorf("got %+v", r)
	}
	if html, _ := os.ReadFile(page); strings.Count(string(html), "<svg") != 6 || strings.Contains(string(html), "hush") {
		t.Errorf("the page has %d charts, or shows the token", strings.Count(string(html), "<svg"))
	}
	if o := headless(t.Context(), "replay", recording); o.status != 0 || strings.Count(o.out, `"id":2`) < 120 {
		t.Errorf("replaying: status %d, %s", o.status, o.err)
	}
}

func TestAnInterruptedRunStillReports(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if o := headless(ctx, "run", "--duration=1h"); !strings.Contains(o.out, "bytes per update") || !strings.HasSuffix(o.out, "(interrupted)\n") {
		t.Errorf("%+v", o)
	}
}
