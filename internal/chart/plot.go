package chart

import (
	_ "embed" // for the style
	"fmt"
	"math"
	"strings"
)

// PlotStyle is the CSS that a page with plots needs.
//
//go:embed plot.css
var PlotStyle string

// Ticks are laid out for a plot of this size in pixels, which a phone has room for. Its style keeps that shape.
const plotWidth, plotHeight = 270.0, 150.0

// digitWidth is a little more than the pixels that a label's character takes.
const digitWidth = 8

// Plot is a chart of points, joined or not.
type Plot struct {
	Title, Unit, XTitle string
	Series              []Series
	// Map gives both axes one scale, so that a circle is round. Tight fits the height to the values, which otherwise starts at zero.
	Map, Tight bool
	// From and To, if they differ, are the ends of the x axis. Clock writes its seconds as minutes, once there are many.
	From, To float64
	Clock    bool
	// Limits are drawn across it, and Marks up it.
	Limits, Marks []Label
	// Readings divide the x axis evenly. The one under the pointer is shown.
	Readings []string
}

// Label names a value on an axis.
type Label struct {
	At   float64
	Text string
}

// Point is a place on a plot. One with a NaN in it breaks the line.
type Point struct{ X, Y float64 }

// Break is a point that breaks the line.
func Break() Point { return Point{X: math.NaN()} }

// Style is how a series is drawn.
type Style string

// The styles. A line drawn over a band shows where the two part.
const (
	Line Style = "line"
	Band Style = "band"
	Dots Style = "dots"
)

// Series is one set of points.
type Series struct {
	Name   string
	Style  Style
	Points []Point
}

// HTML draws the plot as a figure.
func (p *Plot) HTML() string {
	x, y, empty := p.axes()
	c := &canvas{}
	c.add(`<figure class="plot"><figcaption><b>%s</b> <span>%s</span>`, escape(p.Title), escape(p.Unit))
	for _, s := range p.Series {
		if s.Name != "" {
			c.add(`<span class="key %s">%s</span>`, s.Style, escape(s.Name))
		}
	}
	c.add(`</figcaption>`)
	if empty {
		c.add(`<p>not measured</p></figure>`)
		return c.String()
	}
	// An unseen copy of the longest label makes their column as wide as they need.
	c.add(`<div class="y"><s>%s</s>`, longestLabel(&y, y.format))
	for _, tick := range y.ticks() {
		c.add(`<span style="top:%.2f%%">%s</span>`, 100*y.place(tick)/plotHeight, y.format(tick))
	}
	ticks, format := p.xTicks(&x)
	c.add(`</div><div class="area">`)
	p.drawLines(c, &x, &y, ticks)
	p.drawLabels(c, &x, &y)
	c.add(`</div><div class="x">`)
	for _, tick := range ticks {
		// A label near an end leans inwards, so that none is cut off.
		part := 100 * x.place(tick) / plotWidth
		lean := 50.0
		if overhang := digitWidth * float64(len(format(tick))) / 2; plotWidth-x.place(tick) < overhang-12 {
			lean = 85
		}
		c.add(`<span style="left:%.2f%%;translate:-%v%%">%s</span>`, part, lean, format(tick))
	}
	c.add(`</div><div class="title">%s</div></figure>`, escape(p.XTitle))
	return c.String()
}

func (p *Plot) axes() (x, y axis, empty bool) {
	x, y = newAxis(0, plotWidth, false), newAxis(plotHeight, 0, false)
	y.gap = 24
	for _, s := range p.Series {
		for _, point := range s.Points {
			if x.shows(point.X) && y.shows(point.Y) {
				x.include(point.X)
				y.include(point.Y)
			}
		}
	}
	if x.low > x.high {
		return x, y, true
	}
	if p.Map {
		equalise(&x, &y)
		return x, y, false
	}
	if p.From != p.To {
		x.low, x.high = p.From, p.To
	}
	for _, limit := range p.Limits {
		y.include(limit.At)
	}
	if !p.Tight {
		y.include(0)
	}
	x.open()
	y.round()
	return x, y, false
}

// equalise widens the axes about their middles until they have one scale.
func equalise(axes ...*axis) {
	perPixel := 1e-6
	for _, a := range axes {
		perPixel = max(perPixel, 1.08*(a.high-a.low)/math.Abs(a.end-a.start))
	}
	for _, a := range axes {
		middle, half := (a.low+a.high)/2, perPixel*math.Abs(a.end-a.start)/2
		a.low, a.high = middle-half, middle+half
	}
}

func longestLabel(a *axis, format func(float64) string) (longest string) {
	for _, tick := range a.ticks() {
		if label := format(tick); len(label) > len(longest) {
			longest = label
		}
	}
	return longest
}

// xTicks returns ticks that are far enough apart for their labels.
func (p *Plot) xTicks(x *axis) (ticks []float64, format func(float64) string) {
	const manySeconds = 120
	if !p.Clock || x.high <= manySeconds {
		x.gap = max(x.gap, digitWidth*float64(len(longestLabel(x, x.format))+2))
		return x.ticks(), x.format
	}
	least := (x.high - x.low) * digitWidth * float64(len(Clock(x.high, 1))+3) / plotWidth
	step := 0.0
	for _, step = range []float64{0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, 24 * 3600, 72 * 3600} {
		if step >= least {
			break
		}
	}
	for n := math.Ceil(x.low / step); n*step <= x.high && len(ticks) < 20; n++ {
		ticks = append(ticks, n*step)
	}
	if step < 1 {
		return ticks, func(seconds float64) string { return Clock(seconds, 1) }
	}
	return ticks, func(seconds float64) string { return Clock(seconds, 0) }
}

// Clock writes seconds as 7:00.5, or from an hour on as 1:07:00.5.
func Clock(seconds float64, decimals int) string {
	scale := math.Pow10(decimals)
	seconds = math.Round(max(seconds, 0)*scale) / scale
	minutes := int(seconds / 60)
	rest := fmt.Sprintf("%0*.*f", 2+min(decimals, 1)+decimals, decimals, seconds-60*float64(minutes))
	if minutes < 60 {
		return fmt.Sprintf("%d:%s", minutes, rest)
	}
	return fmt.Sprintf("%d:%02d:%s", minutes/60, minutes%60, rest)
}

func (p *Plot) drawLines(c *canvas, x, y *axis, xTicks []float64) {
	var lines strings.Builder
	for _, tick := range y.ticks() {
		fmt.Fprintf(&lines, "M0 %.2fH%v", y.place(tick), plotWidth)
	}
	for _, tick := range xTicks {
		fmt.Fprintf(&lines, "M%.2f 0V%v", x.place(tick), plotHeight)
	}
	c.add(`<svg viewBox="0 0 %v %v" preserveAspectRatio="none" role="img" aria-label="%s">`, plotWidth, plotHeight, escape(p.Title))
	c.add(`<path class="grid" d="%s"/>`, lines.String())
	for _, s := range p.Series {
		c.add(`<path class="%s" d="%s"/>`, s.Style, s.path(x, y))
	}
	c.add(`</svg>`)
}

func (p *Plot) drawLabels(c *canvas, x, y *axis) {
	for _, limit := range p.Limits {
		c.add(`<div class="limit" style="top:%.2f%%"><span>%s</span></div>`, 100*y.place(limit.At)/plotHeight, escape(limit.Text))
	}
	// The first mark is drawn last, and so on top.
	for n := len(p.Marks) - 1; n >= 0; n-- {
		if mark := p.Marks[n]; mark.At >= x.low && mark.At <= x.high {
			c.add(`<div class="mark" style="left:%.2f%%"><span>%s</span></div>`, 100*x.place(mark.At)/plotWidth, escape(mark.Text))
		}
	}
	for _, reading := range p.Readings {
		fmt.Fprintf(c, `<i data-reading="%s"></i>`, escape(reading))
	}
}

func (s Series) path(x, y *axis) string {
	var d strings.Builder
	joined := false
	for _, p := range s.Points {
		switch {
		case !x.shows(p.X) || !y.shows(p.Y):
			joined = false
		case joined:
			fmt.Fprintf(&d, "L%.2f %.2f", x.place(p.X), y.place(p.Y))
		default: // with round caps, a line of no length is a dot
			fmt.Fprintf(&d, "M%.2f %.2fh0", x.place(p.X), y.place(p.Y))
			joined = s.Style != Dots
		}
	}
	return d.String()
}
