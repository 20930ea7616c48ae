package chart

import (
	"fmt"
	"math"
	"strings"
)

// Lines is a chart of points, joined or not.
type Lines struct {
	Title, XTitle, YTitle string
	Series                []LineSeries
	// Map gives both axes one scale, so that a circle is round. Otherwise the
	// height starts at zero.
	Map bool
}

// Point is a place on a chart. One with a NaN in it breaks the line.
type Point struct{ X, Y float64 }

// Style is how a series is drawn.
type Style uint8

// The styles. A line drawn over a band shows where the two part.
const (
	Line Style = iota
	Band
	Dots
)

// LineSeries is one set of points.
type LineSeries struct {
	Name   string
	Style  Style
	Points []Point
}

// SVG draws the chart.
func (l Lines) SVG() string {
	x, y := newAxis(left, right, false), newAxis(bottom, top, false)
	var names []string
	for _, s := range l.Series {
		names = append(names, s.Name)
		for _, p := range s.Points {
			x.include(p.X)
			y.include(p.Y)
		}
	}
	if l.Map {
		equalise(&x, &y)
	} else {
		x.open()
		y.include(0)
		y.round()
	}
	c := newCanvas(l.Title, names)
	c.frame(y, l.XTitle, l.YTitle)
	for _, tick := range x.ticks() {
		c.add(`<path d="M%.1f %vV%v" stroke="%s"/>`, x.place(tick), top, bottom, grid)
		c.label(x.place(tick), bottom+18, "middle", x.format(tick))
	}
	for i, s := range l.Series {
		pen := [...]string{Line: `stroke-width="1.6"`, Band: `stroke-width="8" stroke-opacity=".25"`, Dots: `stroke-width="4.5"`}[s.Style]
		c.add(`<path d="%s" fill="none" stroke="%s" %s stroke-linecap="round" stroke-linejoin="round"/>`, s.path(x, y), colour(i), pen)
	}
	return c.finish()
}

// equalise widens the axes about their middles until they have one scale.
func equalise(axes ...*axis) {
	perPixel := 1e-6
	for _, a := range axes {
		if a.low > a.high {
			a.open()
		}
		perPixel = max(perPixel, 1.08*(a.high-a.low)/math.Abs(a.end-a.start))
	}
	for _, a := range axes {
		middle, half := (a.low+a.high)/2, perPixel*math.Abs(a.end-a.start)/2
		a.low, a.high = middle-half, middle+half
	}
}

func (s LineSeries) path(x, y axis) string {
	var d strings.Builder
	joined := false
	for _, p := range s.Points {
		switch {
		case !x.shows(p.X) || !y.shows(p.Y):
			joined = false
		case joined:
			fmt.Fprintf(&d, "L%.1f %.1f", x.place(p.X), y.place(p.Y))
		default: // with round caps, a line of no length is a dot
			fmt.Fprintf(&d, "M%.1f %.1fh0", x.place(p.X), y.place(p.Y))
			joined = s.Style != Dots
		}
	}
	return d.String()
}
