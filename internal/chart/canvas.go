package chart

import (
	"fmt"
	"html"
	"strings"
	"unicode"
)

const (
	width, height = 720.0, 400.0
	// The plot area.
	left, right, top, bottom = 68.0, width - 20, 68.0, height - 48

	ink, faint, grid = "#1c2430", "#5b6675", "#e3e7ed"
)

// colour returns the nth of Okabe and Ito's colours, which stay apart under
// the common kinds of colour blindness.
func colour(n int) string {
	colours := [...]string{"#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#7a7f87"}
	return colours[n%len(colours)]
}

type canvas struct{ strings.Builder }

// newCanvas starts a chart with its title and a legend of the names.
func newCanvas(title string, names []string) *canvas {
	c := &canvas{}
	c.add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %v %v" role="img" font-family="system-ui, sans-serif" font-size="13">`, width, height)
	c.add(`<title>%s</title><rect width="%v" height="%v" rx="8" fill="#fff"/>`, escape(title), width, height)
	c.text(16, 26, `font-size="16" font-weight="600" fill="`+ink+`"`, title)
	x := 16.0
	for i, name := range names {
		if len(names) > 1 {
			c.add(`<rect x="%.1f" y="40" width="11" height="11" rx="2" fill="%s"/>`, x, colour(i))
			c.text(x+16, 50, `fill="`+ink+`"`, name)
			x += 34 + 7*float64(len([]rune(name)))
		}
	}
	return c
}

func (c *canvas) add(format string, args ...any) {
	fmt.Fprintf(c, format+"\n", args...)
}

func (c *canvas) text(x, y float64, attributes, text string) {
	c.add(`<text x="%.1f" y="%.1f" %s>%s</text>`, x, y, attributes, escape(text))
}

// label writes faint text, anchored at its start, middle or end.
func (c *canvas) label(x, y float64, anchor, text string) {
	c.text(x, y, `text-anchor="`+anchor+`" fill="`+faint+`"`, text)
}

// frame draws the level grid lines and the titles of both axes.
func (c *canvas) frame(y axis, xTitle, yTitle string) {
	for _, tick := range y.ticks() {
		c.add(`<path d="M%v %.1fH%v" stroke="%s"/>`, left, y.place(tick), right, grid)
		c.label(left-8, y.place(tick)+4, "end", y.format(tick))
	}
	c.label((left+right)/2, height-10, "middle", xTitle)
	c.text(-(top+bottom)/2, 17, `transform="rotate(-90)" text-anchor="middle" fill="`+faint+`"`, yTitle)
}

func (c *canvas) finish() string { return c.String() + "</svg>\n" }

// escape also drops the control characters that XML forbids.
func escape(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, text))
}
