package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/cmd/internal/chart"
	"github.com/driftless/driftless/cmd/internal/load"
)

// jumpLength is the step between frames past which a path is not joined up.
const jumpLength = 100

func pathCharts(r *load.Result) []string {
	var charts []string
	for _, plot := range r.Plots {
		if len(plot.True) == 0 {
			continue
		}
		x, y := widestAxes(plot.True)
		flatten := func(path []mgl64.Vec3) []chart.Point {
			var points []chart.Point
			for i, p := range path {
				if i > 0 && p.Sub(path[i-1]).Len() > jumpLength {
					points = append(points, chart.Point{X: math.NaN()})
				}
				points = append(points, chart.Point{X: p[x], Y: p[y]})
			}
			return points
		}
		charts = append(charts, chart.Lines{
			Title: plot.Name, XTitle: "xyz"[x : x+1], YTitle: "xyz"[y : y+1], Map: true,
			Series: []chart.LineSeries{
				{Name: "true", Style: chart.Band, Points: flatten(plot.True)},
				{Name: "received", Style: chart.Dots, Points: flatten(plot.Received)},
				{Name: "drawn", Points: flatten(plot.Drawn)},
			},
		}.SVG())
	}
	return charts
}

// widestAxes leaves out the axis along which a path moves least, since a file
// may have any of them up.
func widestAxes(path []mgl64.Vec3) (x, y int) {
	extent := func(axis int) float64 {
		along := func(a, b mgl64.Vec3) int { return cmp.Compare(a[axis], b[axis]) }
		return slices.MaxFunc(path, along)[axis] - slices.MinFunc(path, along)[axis]
	}
	axes := []int{0, 1, 2}
	slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(extent(b), extent(a)) })
	return min(axes[0], axes[1]), max(axes[0], axes[1])
}

func timeCharts(r *load.Result) []string {
	line := func(title, xTitle, yTitle string, points []chart.Point) string {
		return chart.Lines{Title: title, XTitle: xTitle, YTitle: yTitle, Series: []chart.LineSeries{{Points: points}}}.SVG()
	}
	overTime := func(title, unit string, value func(load.Moment) float64) string {
		var points []chart.Point
		for _, m := range r.Moments {
			points = append(points, chart.Point{X: m.Seconds, Y: value(m)})
		}
		return line(title, "seconds", unit, points)
	}
	var outline []chart.Point
	for _, b := range r.Latencies {
		outline = append(outline, chart.Point{X: b.Low}, chart.Point{X: b.Low, Y: b.Percent}, chart.Point{X: b.High, Y: b.Percent}, chart.Point{X: b.High})
	}
	charts := []string{
		overTime("Delay", "ms", func(m load.Moment) float64 { return m.Delay }),
		overTime("Buffer depth", "waypoints per entity", func(m load.Moment) float64 { return m.Depth }),
		overTime("Starved", "% of samples", func(m load.Moment) float64 { return m.Starved }),
		overTime("Worst error", "mm", func(m load.Moment) float64 { return 1000 * m.Error }),
		line("Latency distribution", "ms", "% of snapshots", outline),
	}
	if r.MemoryEnd > 0 {
		charts = append(charts, overTime("Live heap of this process", "MB", func(m load.Moment) float64 { return m.Heap }))
	}
	if len(r.Ramp) > 0 {
		var points []chart.Point
		for _, s := range r.Ramp {
			points = append(points, chart.Point{X: float64(s.Clients), Y: s.LatencyP99})
		}
		slices.SortFunc(points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
		charts = append(charts, line("Ramp", "clients", "p99 latency, ms", points))
	}
	return charts
}
