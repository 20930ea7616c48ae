package chart

import (
	"encoding/xml"
	"math"
	"slices"
	"strings"
	"testing"
)

type drawing struct {
	Texts []string `xml:"text"`
	Rects []struct {
		Height float64 `xml:"height,attr"`
		Title  string  `xml:"title"`
	} `xml:"rect"`
	Paths []struct {
		D string `xml:"d,attr"`
	} `xml:"path"`
}

func parse(t *testing.T, svg string) drawing {
	t.Helper()
	var d drawing
	if err := xml.Unmarshal([]byte(svg), &d); err != nil || strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
		t.Fatalf("%v in:\n%s", err, svg)
	}
	return d
}

func TestBarsOnALogAxisRiseByDecades(t *testing.T) {
	const title = `<script>&"`
	d := parse(t, Bars{Title: title + "\x1b", Log: true, Groups: []string{"a", "b", "c", "d"},
		Series: []BarSeries{{"s", []float64{10, 100, math.NaN(), 1000}}}}.SVG())
	var heights []float64
	for _, r := range d.Rects[1:] {
		heights = append(heights, math.Round(3*r.Height/(bottom-top)))
	}
	if !slices.Equal(heights, []float64{1, 2, 3}) || d.Texts[0] != title {
		t.Errorf("the heights are %v thirds and the title %q", heights, d.Texts[0])
	}
}

func TestChartsOfNothingAreStillCharts(t *testing.T) {
	for _, svg := range []string{Bars{}.SVG(), Bars{Log: true}.SVG()} {
		if d := parse(t, svg); len(d.Paths) < 2 {
			t.Errorf("no grid in:\n%s", svg)
		}
	}
}
