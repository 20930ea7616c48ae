package chart

import "strconv"

// Bars is a bar chart, with one bar of each series in every group.
type Bars struct {
	Title, XTitle, YTitle string
	Groups                []string
	Series                []BarSeries
	// Log makes the height logarithmic.
	Log bool
}

// BarSeries has a value for each group. NaN leaves a gap.
type BarSeries struct {
	Name   string
	Values []float64
}

// SVG draws the chart. Bars that are wide enough carry their values.
func (b Bars) SVG() string {
	y := newAxis(bottom, top, b.Log)
	y.include(0)
	var names []string
	for _, s := range b.Series {
		names = append(names, s.Name)
		for _, v := range s.Values {
			y.include(v)
		}
	}
	y.round()
	c := newCanvas(b.Title, names)
	c.frame(y, b.XTitle, b.YTitle)
	slot := (right - left) / float64(len(b.Groups))
	bar := slot * 0.86 / float64(len(b.Series))
	base := y.place(max(y.low, 0))
	for g, group := range b.Groups {
		c.label(left+slot*(float64(g)+0.5), bottom+18, "middle", group)
		for i, s := range b.Series {
			if g >= len(s.Values) || !y.shows(s.Values[g]) {
				continue
			}
			x, tip, value := left+slot*(float64(g)+0.07)+bar*float64(i), y.place(s.Values[g]), short(s.Values[g])
			c.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"><title>%s</title></rect>`,
				x, min(tip, base), bar*0.92, max(tip-base, base-tip), colour(i), escape(s.Name+", "+group+": "+value))
			if bar >= 5.5*float64(len(value)) {
				c.text(x+bar*0.46, min(tip, base)-4, `text-anchor="middle" font-size="10" fill="`+ink+`"`, value)
			}
		}
	}
	return c.finish()
}

// short writes a value with two or three digits and no exponent.
func short(v float64) string {
	if v >= 10 || v <= -10 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
