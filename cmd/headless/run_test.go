package main

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/netsync"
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
	r := decoded[measure.Result](t, "run", "--virtual", "--duration=2s", "--motion", file, "--report", page, "--record", recording, "--token=hush")
	if r.Entities != 2 || r.Clients != 0 || r.ErrorMax.Value > 0.001 || r.Samples != 2*120 {
		t.Errorf("got %+v", r)
	}
	if html, _ := os.ReadFile(page); strings.Count(string(html), "<svg") < 7 || strings.Contains(string(html), "hush") {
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

// game serves a world on loopback until the test ends.
func game(t *testing.T, config *netsync.ServerConfig) (url string) {
	world := ecs.NewWorld(20)
	server, err := netsync.NewServer(world, config)
	if err != nil {
		t.Fatal(err)
	}
	world.AddSystem(server)
	site := httptest.NewServer(server)
	var ticking sync.WaitGroup
	ticking.Go(func() { _ = world.Run(t.Context()) })
	t.Cleanup(func() {
		ticking.Wait()
		_ = server.Shutdown(context.Background())
		site.Close()
	})
	return "ws" + strings.TrimPrefix(site.URL, "http")
}

func TestRunAndBotSayThatAGamesServerIsNoRelay(t *testing.T) {
	t.Parallel()
	url := game(t, nil)
	if o := headless(t.Context(), lenient("run", "--url", url, "--clients=2")...); o.status != 1 || !strings.Contains(o.out, "not a relay") || strings.Contains(o.out, "0 mm") {
		t.Errorf("%+v", o)
	}
	if o := headless(t.Context(), "bot", "--url", url, "--duration=1s", "--quiet"); !strings.Contains(o.err, "not a relay") {
		t.Errorf("%+v", o)
	}
}

func TestTwoSharesOfALoadMerge(t *testing.T) {
	t.Parallel()
	url, outcomes := game(t, &netsync.ServerConfig{Relay: true}), make([]outcome, 2)
	var shares sync.WaitGroup
	for n, share := range []string{"1/2", "2/2"} {
		shares.Go(func() {
			outcomes[n] = headless(t.Context(), lenient("run", "--url", url, "--clients=5", "--share", share, "--json")...)
		})
	}
	shares.Wait()
	// The second is saved as PowerShell does.
	wide := []byte{0xff, 0xfe}
	for _, b := range []byte(strings.ReplaceAll(outcomes[1].out, "\n", "\r\n")) {
		wide = append(wide, b, 0)
	}
	page := filepath.Join(t.TempDir(), "load.html")
	o := headless(t.Context(), "merge", fileWith(t, "1.json", outcomes[0].out), fileWith(t, "2.json", string(wide)), "--report", page)
	if html, _ := os.ReadFile(page); o.err != "" || !strings.Contains(o.out, "5 clients") || !strings.Contains(o.out, "ok    latency_p99_ms") || !strings.Contains(string(html), "<svg") {
		t.Errorf("%+v, from %.300v", o, outcomes)
	}
}

func TestARunWarnsOfAPrecisionThatHidesAFilesPath(t *testing.T) {
	file := fileWith(t, "tiny.csv", "t (s),x,y\n0,0,0\n1,0.002,0\n2,0.002,0.003\n")
	if o := headless(t.Context(), "--virtual", "--motion", file); !strings.Contains(o.out, "give --precision") {
		t.Errorf("%+v", o)
	}
}

func TestDatagramsNeedLessDelayOnALossyLink(t *testing.T) {
	needed := func(transport string) measure.Result {
		return decoded[measure.Result](t, "run", "--virtual", "--duration", "1m", "--entities", "200", "--link", "latency=75ms,loss=5%", "--transport", transport, "--max-error", "10")
	}
	plain, quick := needed("websocket"), needed("webtransport")
	if plain.NeededDelay.Value < 250 || plain.OnDatagrams.Measured || quick.NeededDelay.Value > 110 || quick.OnDatagrams.Value < 99 {
		t.Errorf("the websocket needs %v ms, and datagrams %v for %v%% of the snapshots", plain.NeededDelay, quick.NeededDelay, quick.OnDatagrams)
	}
}

func TestRunUsesRealDatagrams(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs in real time")
	}
	r := decoded[measure.Result](t, "run", "--duration", "2s", "--transport", "webtransport", "--max-latency", "1h", "--max-starved", "100", "--max-error", "1000")
	if r.OnDatagrams.Value == 0 || r.DroppedClients != 0 {
		t.Errorf("%v%% of the snapshots came in datagrams, and %d clients were dropped", r.OnDatagrams, r.DroppedClients)
	}
}

func TestNoOutputReplacesATraceThatFiguresFollow(t *testing.T) {
	const times = "1\n2\n3\n"
	for _, args := range [][]string{
		{"run", "--virtual", "--duration=1s", "--record"},
		{"run", "--virtual", "--duration=1s", "--report"},
		{"bot", "--url", game(t, &netsync.ServerConfig{Relay: true}), "--duration=500ms", "--quiet", "--record"},
	} {
		trace := fileWith(t, "link.trace", times)
		o := headless(t.Context(), append(args, trace, "--link", trace+",latency=5ms")...)
		if left, _ := os.ReadFile(trace); string(left) != times || !strings.Contains(o.err, "named twice") {
			t.Errorf("%v: the trace holds %.40q, and the error is %q", args, left, o.err)
		}
	}
}
