package report

import (
	"fmt"
	"math"
	"strconv"

	"github.com/driftless/driftless/internal/chart"
	"github.com/driftless/driftless/internal/loadsim/measure"
)

const notMeasured = "not measured"

// number writes three significant digits with no exponent.
func number(v float64) string {
	if math.Abs(v) < 1000 {
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
		return strconv.FormatFloat(math.Round(v*1e9)/1e9+0, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', 0, 64)
}

// figure writes a figure with what follows its number.
func figure(f measure.Figure, unit string) string {
	if !f.Measured {
		return notMeasured
	}
	return number(f.Value) + unit
}

// optional formats a figure that was measured, and gives nothing for one that was not.
func optional(f measure.Figure, format string) string {
	if !f.Measured {
		return ""
	}
	return fmt.Sprintf(format, number(f.Value))
}

// distance takes a unit to be a metre.
func distance(units measure.Figure) string {
	if units.Value >= 1 {
		return figure(units, " m")
	}
	return figure(units.Times(1000), " mm")
}

func duration(milliseconds float64) string {
	if milliseconds >= 1000 {
		return number(milliseconds/1000) + " s"
	}
	return number(milliseconds) + " ms"
}

func spread(p50, p99, worst measure.Figure) string {
	if !worst.Measured {
		return notMeasured
	}
	return fmt.Sprintf("p50 %s, p99 %s, worst %s", figure(p50, " ms"), figure(p99, " ms"), figure(worst, " ms"))
}

// verdictOf is the last word.
func verdictOf(r *measure.Result) string {
	verdict := map[bool]string{true: "PASS", false: "FAIL"}[r.OK]
	if r.Interrupted {
		verdict += " (interrupted)"
	}
	return verdict
}

// outcomeOf is a check's in a word.
func outcomeOf(c measure.Check) string {
	switch {
	case c.OK:
		return "ok"
	case c.Value.Measured:
		return "over"
	}
	return "fail"
}

func describeCheck(c measure.Check) string {
	return fmt.Sprintf("%s is %s, at most %s allowed", c.Name, figure(c.Value, ""), number(c.Limit))
}

// rampAnswer is empty if there was no ramp.
func rampAnswer(r *measure.Result) string {
	if len(r.Ramp) == 0 {
		return ""
	}
	answer := fmt.Sprintf("%d clients hold.", r.Ceiling)
	var least *measure.RampStep
	for n, step := range r.Ramp {
		if !step.OK && step.Clients > r.Ceiling && (least == nil || step.Clients <= least.Clients) {
			least = &r.Ramp[n]
		}
	}
	if least != nil {
		answer += fmt.Sprintf(" At %d, what gave way was %s.", least.Clients, least.Limit)
	} else {
		answer += " No more were tried."
	}
	if r.Echo != nil {
		answer += fmt.Sprintf(" Bare sockets hold %d.", r.Echo.Ceiling)
	}
	return answer
}

var culprits = map[measure.Cause]string{
	measure.Link: "the link", measure.Server: "the server's tick", measure.Generator: "the load generator", measure.Client: "the client's own frames",
}

func entityOf(m measure.Moment) string {
	if m.Kind == "" {
		return fmt.Sprintf("entity %d", m.Entity)
	}
	return fmt.Sprintf("entity %d (%s)", m.Entity, m.Kind)
}

// describeMoment says when it was, what happened, for how long, and why.
func describeMoment(m measure.Moment) string {
	text, off := "at "+chart.Clock(m.Time, 1), fmt.Sprintf("%s was %s off", entityOf(m), distance(measure.Of(m.Error)))
	switch {
	case m.Cause == measure.NoCause:
		return fmt.Sprintf("%s, %s, with nothing late", text, off)
	case m.Stall > 0:
		text += fmt.Sprintf(", a stall of %s, caused by %s", duration(m.Stall), culprits[m.Cause])
	default:
		text += fmt.Sprintf(", late waypoints for %s, caused by %s", duration(1000*m.Seconds), culprits[m.Cause])
	}
	if m.Entity != 0 && m.Error > 0 {
		return text + ": " + off
	} else if m.Entity != 0 && m.Stall > 0 {
		// Either it was drawn where it should be, or the stall never ended and its true place is unknown.
		return text + ": " + entityOf(m) + " was held up"
	}
	return text
}
