package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/driftless/driftless/internal/chart"
	"github.com/driftless/driftless/internal/loadsim/measure"
)

// A course is one figure over the time of a run.
type course struct {
	title, unit string
	peaks       *measure.Peaks
	// scale turns its values, and the limits of its checks, into the unit.
	scale float64
	// checks starts the names of those that are about it.
	checks []string
	// ofFrames says that it breaks where the observer had none. An optional one is left out if it is empty.
	ofFrames, optional bool
}

func timePlots(r *measure.Result, recording bool) (plots []*chart.Plot) {
	t, p := r.Tally, &r.Tally.Picture
	for _, c := range []course{
		{title: "Error", unit: "mm", peaks: &p.Errors, scale: 1000, checks: []string{"steady_error", "error_rms"}, ofFrames: true},
		{title: "Staleness", unit: "ms", peaks: &t.Staleness.Peaks, checks: []string{"staleness"}, ofFrames: recording},
		{title: "Starved", unit: "% of samples", peaks: &p.Starved, checks: []string{"starved"}, ofFrames: true},
		{title: "Latency", unit: "ms", peaks: &t.Latency.Peaks, checks: []string{"latency"}, optional: recording},
		{title: "Input to ack", unit: "ms", peaks: &t.Ack.Peaks, checks: []string{"ack"}, optional: true},
		{title: "Tick time", unit: "ms", peaks: &t.Ticks.Peaks, checks: []string{"tick"}, optional: true},
		{title: "Generator late", unit: "ms", peaks: &t.Lateness.Peaks, checks: []string{"generator"}, optional: true},
		{title: "Delay", unit: "ms", peaks: &p.Delays, ofFrames: true},
		{title: "Buffer depth", unit: "waypoints, at its lowest", peaks: &p.Shortfalls, scale: -1, ofFrames: true},
		{title: "Live heap of this process", unit: "MB", peaks: &t.Heap, optional: true},
	} {
		if len(c.peaks.Values) > 0 || !c.optional {
			plots = append(plots, c.plot(r))
		}
	}
	if !recording {
		plots = append(plots, latencyPlot(r))
	}
	return plots
}

func (c *course) plot(r *measure.Result) *chart.Plot {
	scale, stretch := cmp.Or(c.scale, 1), c.peaks.Stretch().Seconds()
	count := max(len(c.peaks.Values), min(int(r.Seconds/stretch), 1000))
	plot := &chart.Plot{Title: c.title, Unit: c.unit, XTitle: "time", Clock: true, To: stretch * float64(count), Limits: failedLimits(r, scale, c.checks...)}
	var gaps []measure.Span
	if c.ofFrames {
		gaps = r.Tally.Picture.Gaps
	}
	var points []chart.Point
	for n := range count {
		var value measure.Figure
		if n < len(c.peaks.Values) {
			value = c.peaks.Values[n].Times(scale)
		}
		from := float64(n) * stretch
		points = appendStep(points, measure.Span{From: from, To: from + stretch}, value, gaps)
		plot.Readings = append(plot.Readings, chart.Clock(from, 1)+": "+figure(value, " "+strings.Split(c.unit, ",")[0]))
	}
	plot.Series = []chart.Series{{Style: chart.Line, Points: points}}
	for n, m := range r.Moments {
		plot.Marks = append(plot.Marks, chart.Label{At: m.Time, Text: strconv.Itoa(n + 1)})
	}
	return plot
}

// appendStep draws a value across its stretch, but for the gaps in that.
func appendStep(points []chart.Point, stretch measure.Span, value measure.Figure, gaps []measure.Span) []chart.Point {
	if !value.Measured {
		return append(points, chart.Break())
	}
	at := func(x float64) chart.Point { return chart.Point{X: x, Y: value.Value} }
	from := stretch.From
	for _, gap := range gaps {
		if gap.To <= from || gap.From >= stretch.To {
			continue
		}
		if gap.From > from {
			points = append(points, at(from), at(gap.From))
		}
		points, from = append(points, chart.Break()), gap.To
	}
	if from < stretch.To {
		points = append(points, at(from), at(stretch.To))
	}
	return points
}

func failedLimits(r *measure.Result, scale float64, prefixes ...string) (limits []chart.Label) {
	for _, check := range r.Checks {
		if !check.OK && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(check.Name, prefix) }) {
			limits = append(limits, chart.Label{At: scale * check.Limit, Text: "limit on " + check.Name})
		}
	}
	return limits
}

func latencyPlot(r *measure.Result) *chart.Plot {
	plot := &chart.Plot{Title: "Latency distribution", Unit: "% of snapshots", XTitle: "ms"}
	var outline []chart.Point
	for _, b := range r.Tally.Latency.Bins(60) {
		outline = append(outline, chart.Point{X: b.Low}, chart.Point{X: b.Low, Y: b.Percent}, chart.Point{X: b.High, Y: b.Percent}, chart.Point{X: b.High})
		plot.Readings = append(plot.Readings, fmt.Sprintf("%s to %s ms: %s%%", number(b.Low), number(b.High), number(b.Percent)))
	}
	plot.Series = []chart.Series{{Style: chart.Line, Points: outline}}
	return plot
}

func rampPlots(r *measure.Result) []*chart.Plot {
	if len(r.Ramp) == 0 {
		return nil
	}
	var points []chart.Point
	for _, s := range r.Ramp {
		if s.LatencyP99.Measured {
			points = append(points, chart.Point{X: float64(s.Clients), Y: s.LatencyP99.Value})
		}
	}
	slices.SortFunc(points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
	plot := &chart.Plot{
		Title: "Ramp", Unit: "p99 latency, ms", XTitle: "clients", Series: []chart.Series{{Style: chart.Line, Points: points}, {Style: chart.Dots, Points: points}},
		Marks: []chart.Label{{At: float64(r.Ceiling), Text: strconv.Itoa(r.Ceiling)}},
	}
	for _, check := range r.Checks {
		if check.Name == "latency_p99_ms" {
			plot.Limits = []chart.Label{{At: check.Limit, Text: "limit"}}
		}
	}
	return []*chart.Plot{plot}
}
