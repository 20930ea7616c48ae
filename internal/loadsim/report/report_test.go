package report

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/chart"
	"github.com/driftless/driftless/internal/loadsim/measure"
)

func both(t *testing.T, command string, r *measure.Result) (text, page string) {
	var a, b strings.Builder
	if err := Text(&a, r); err != nil {
		t.Fatal(err)
	}
	if err := Page(&b, Heading{Command: command, Date: time.Date(2030, 2, 3, 4, 5, 0, 0, time.UTC)}, r); err != nil {
		t.Fatal(err)
	}
	return a.String(), b.String()
}

func TestBothReportsShowTheFiguresAndKeepTextAsText(t *testing.T) {
	const hostile = "</code><script>alert(1)</script>\x1b[2J"
	path := []measure.Step{{Time: 1, Position: [3]float64{0, 5, 0}}, {Time: 2, Position: [3]float64{1, 5, 3}}}
	tally := &measure.Tally{FirstDrop: hostile}
	tally.Latency.Record(0, 17260*time.Microsecond)
	tally.Picture.Sightings = measure.Sightings{Samples: 1, Compared: 1, Squares: 0.00123456 * 0.00123456, Worst: measure.Of(2500)}
	tally.Picture.Moments = measure.Moments{{Time: 420, Entity: 7, Kind: hostile, Error: 2.6, Stall: 2000, Cause: measure.Link, Trail: &measure.Trail{True: path, Received: path, Drawn: path}}}
	r := measure.NewResult(tally, 1, 1)
	r.Interrupted, r.Rules = true, []measure.Rule{{Name: "latency_p99_ms", Limit: measure.Of(15)}, {Name: "ack_p99_ms", Limit: measure.Of(9)}, measure.NewRule("error_rms", "max-rms")}
	r.Judge()
	text, page := both(t, hostile, r)
	for _, want := range []string{
		"at 7:00.0, a stall of 2 s, caused by the link: entity 7", "rms 1.23 mm, worst 2500 m", "latency_p99_ms is 17.3, at most 15",
		"ack_p99_ms is not measured", "error_rms (no --max-rms)", "FAIL (interrupted)",
	} {
		if !strings.Contains(text, want) || !strings.Contains(page, want) {
			t.Errorf("%q is not in both reports:\n%s", want, text)
		}
	}
	for _, want := range []string{">true<", ">received<", ">drawn<", "z over time", "limit on latency_p99_ms", "3 February 2030", "<dt>starved", "<dt>glitch"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page has no %s", want)
		}
	}
	if strings.Contains(page, "<script") || strings.Contains(page, "src=") || strings.Contains(text, "\x1b") {
		t.Error("the page runs or loads something, or the text has a control character")
	}
}

func TestARunWithNoSamplesShowsNoZeros(t *testing.T) {
	text, page := both(t, "", measure.NewResult(&measure.Tally{}, 2, 1))
	if strings.Contains(text, "0 mm") || strings.Contains(text, "0 ms") || strings.Count(text, notMeasured) < 7 || strings.Contains(page, "<svg") {
		t.Error(text)
	}
}

func TestARampsAnswerComesFirst(t *testing.T) {
	r := measure.NewResult(&measure.Tally{}, 400, 1)
	r.Ceiling, r.Ramp = 400, []measure.RampStep{
		{Clients: 100, Limit: "a hiccup"}, {Clients: 400, OK: true, LatencyP99: measure.Of(3)}, {Clients: 800, Limit: "dropped_clients"}, {Clients: 430, Limit: "latency_p99_ms"},
	}
	const answer = "400 clients hold. At 430, what gave way was latency_p99_ms."
	text, page := both(t, "", r)
	if first, _, _ := strings.Cut(text, "\n"); !strings.HasSuffix(first, answer) || !strings.Contains(page[:strings.Index(page, "<h2>")], answer) {
		t.Error(text)
	}
}

func TestAStepBreaksWhereThereWereNoFrames(t *testing.T) {
	var xs []float64
	for _, p := range appendStep([]chart.Point{}, measure.Span{From: 10, To: 20}, measure.Of(1), []measure.Span{{From: 2, To: 3}, {From: 12, To: 14}, {From: 19, To: 25}}) {
		xs = append(xs, p.X)
	}
	if len(xs) != 6 || xs[1] != 12 || !math.IsNaN(xs[2]) || xs[3] != 14 || xs[4] != 19 || !math.IsNaN(xs[5]) {
		t.Error(xs)
	}
}

func TestAnEntityThatNeverMovesIsNotPlotted(t *testing.T) {
	still := []measure.Step{{Time: 1}, {Time: 2}}
	if plots := pathPlots(measure.Moment{Trail: &measure.Trail{True: still, Drawn: still}}, 1); plots != nil {
		t.Error(plots)
	}
}

func TestAStallWithNoKnownErrorClaimsNoJump(t *testing.T) {
	got := describeMoment(measure.Moment{Time: 1, Stall: 9000, Cause: measure.Server, Entity: 4, Kind: "bird"})
	if want := "at 0:01.0, a stall of 9 s, caused by the server's tick: entity 4 (bird) was held up"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARampInWhichNothingGaveWayClaimsNoCeiling(t *testing.T) {
	got := rampAnswer(&measure.Result{Ceiling: 40, Ramp: []measure.RampStep{{Clients: 20, OK: true}, {Clients: 40, OK: true}}})
	if want := "40 clients hold. No more were tried."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLateWaypointsWithNoErrorNameNoEntity(t *testing.T) {
	got := describeMoment(measure.Moment{Time: 1, Seconds: 0.5, Cause: measure.Link, Entity: 4})
	if want := "at 0:01.0, late waypoints for 500 ms, caused by the link"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
