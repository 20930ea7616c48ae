package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/driftless/driftless/internal/chart"
	"github.com/driftless/driftless/internal/loadsim/measure"
)

// pathReadings is how many parts of a path's plot can be pointed at.
const pathReadings = 60

// pathPlots draws an entity around a moment: over time along the axis that it moved most, and from above.
func pathPlots(m measure.Moment, number int) []*chart.Plot {
	t := m.Trail
	if t == nil || len(t.Drawn) == 0 {
		return nil
	}
	axes, extent := widestAxes(slices.Concat(t.Drawn, t.True))
	if extent == 0 {
		return nil
	}
	widest, x, y := axes[0], min(axes[0], axes[1]), max(axes[0], axes[1])
	name := func(axis int) string { return "xyz"[axis : axis+1] }
	overTime := &chart.Plot{
		Title: name(widest) + " over time", XTitle: "time", Tight: true, Clock: true, From: t.Drawn[0].Time, To: t.Drawn[len(t.Drawn)-1].Time,
		Series: seriesOf(t, func(s measure.Step) chart.Point { return chart.Point{X: s.Time, Y: s.Position[widest]} }),
		Marks:  []chart.Label{{At: m.Time, Text: strconv.Itoa(number)}},
	}
	for n := range pathReadings {
		at := overTime.From + (overTime.To-overTime.From)*(float64(n)+0.5)/pathReadings
		overTime.Readings = append(overTime.Readings, fmt.Sprintf("%s: drawn %s, true %s", chart.Clock(at, 2), placeAt(t.Drawn, at, widest), placeAt(t.True, at, widest)))
	}
	fromAbove := &chart.Plot{
		Title: name(y) + " against " + name(x), XTitle: name(x), Map: true,
		Series: seriesOf(t, func(s measure.Step) chart.Point { return chart.Point{X: s.Position[x], Y: s.Position[y]} }),
	}
	return []*chart.Plot{overTime, fromAbove}
}

func seriesOf(t *measure.Trail, flatten func(measure.Step) chart.Point) []chart.Series {
	points := func(steps []measure.Step) (points []chart.Point) {
		for _, step := range steps {
			if step.Leap {
				points = append(points, chart.Break())
			}
			points = append(points, flatten(step))
		}
		return points
	}
	return []chart.Series{
		{Name: "true", Style: chart.Band, Points: points(t.True)},
		{Name: "received", Style: chart.Dots, Points: points(t.Received)},
		{Name: "drawn", Style: chart.Line, Points: points(t.Drawn)},
	}
}

// placeAt writes one coordinate of the last step up to a time.
func placeAt(steps []measure.Step, at float64, axis int) string {
	n, _ := slices.BinarySearchFunc(steps, at, func(s measure.Step, at float64) int { return cmp.Compare(s.Time, at) })
	if n == 0 {
		return "unknown"
	}
	return strconv.FormatFloat(steps[n-1].Position[axis], 'f', 3, 64)
}

// widestAxes orders the axes by how far a path moves along them, since a game may have any of them up.
func widestAxes(path []measure.Step) (axes []int, widest float64) {
	extent := func(axis int) float64 {
		along := func(a, b measure.Step) int { return cmp.Compare(a.Position[axis], b.Position[axis]) }
		return slices.MaxFunc(path, along).Position[axis] - slices.MinFunc(path, along).Position[axis]
	}
	axes = []int{0, 1, 2}
	slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(extent(b), extent(a)) })
	return axes, extent(axes[0])
}
