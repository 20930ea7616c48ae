package chart

import (
	"strings"
	"testing"
)

func TestAMapKeepsASquareSquareAndEveryDigitOfItsLabels(t *testing.T) {
	const far = 5429380
	html := (&Plot{Map: true, Series: []Series{{Style: Line, Points: []Point{{far, far}, {far + 1, far + 1}, Break(), {far, far + 1}}}}}).HTML()
	for _, want := range []string{`d="M65.56 144.44h0L204.44 5.56M65.56 5.56h0"`, "<s>5429380.0</s>", ">5429381<"} {
		if !strings.Contains(html, want) {
			t.Errorf("%s is not in:\n%s", want, html)
		}
	}
}

func TestAPlotHasRoomForALimitAboveItsValues(t *testing.T) {
	html := (&Plot{Series: []Series{{Points: []Point{{0, 1}, {1, 2}}}}, Limits: []Label{{50, "<b>"}}, Readings: []string{`"><b>`}}).HTML()
	if !strings.Contains(html, `class="limit" style="top:0.00%"><span>&lt;b&gt;`) || strings.Count(html, "<b>") != 1 {
		t.Error(html)
	}
}

func TestAPlotOfNothingSaysSoAndOneOfAPointIsDrawn(t *testing.T) {
	for _, isMap := range []bool{false, true} {
		empty, one := &Plot{Map: isMap, Series: []Series{{Points: []Point{Break()}}}}, &Plot{Map: isMap, Series: []Series{{Points: []Point{{3, 0}}}}}
		if html := one.HTML(); !strings.Contains(empty.HTML(), "not measured") || !strings.Contains(html, "h0") || strings.Contains(html, "NaN") || strings.Contains(html, "Inf") {
			t.Error(empty.HTML(), html)
		}
	}
}

func TestTheClockCarriesWhatItRounds(t *testing.T) {
	for seconds, want := range map[float64]string{0: "0:00.0", 59.97: "1:00.0", 420.04: "7:00.0", 3599.99: "1:00:00.0", 4025.5: "1:07:05.5"} {
		if got := Clock(seconds, 1); got != want {
			t.Errorf("%v is %s, want %s", seconds, got, want)
		}
	}
}
