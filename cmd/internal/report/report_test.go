package report

import (
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/cmd/internal/load"
)

func TestBothReportsShowTheFiguresAndThePageKeepsTextAsText(t *testing.T) {
	const hostile = `</code><script>alert(1)</script>`
	path := []mgl64.Vec3{{0, 5, 0}, {1, 5, 3}}
	r := &load.Result{
		Interrupted: true, Notes: []string{hostile}, Accuracy: load.Accuracy{ErrorRMS: 0.00123456, ErrorMax: 2500},
		Checks: []load.Check{{Name: "latency_p99_ms", Value: 17.26, Limit: 15}},
		Plots:  []*load.Plot{{Name: hostile, True: path, Received: path, Drawn: path}},
	}
	var text, page strings.Builder
	if err := Text(&text, r); err != nil {
		t.Fatal(err)
	}
	if err := Page(&page, hostile, r); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"rms 1.23 mm, worst 2500 m", "latency_p99_ms is 17.3, at most 15", "FAIL (interrupted)"} {
		if !strings.Contains(text.String(), want) || !strings.Contains(page.String(), want) {
			t.Errorf("%q is not in both reports:\n%s", want, &text)
		}
	}
	for _, want := range []string{">true<", ">received<", ">drawn<", ">z<", ">Delay<", ">Buffer depth<", ">Latency distribution<"} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("the page has no %s", want)
		}
	}
	if strings.Contains(page.String(), "<script") || strings.Contains(page.String(), "src=") {
		t.Error("the page runs or loads something")
	}
}
