package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/driftless/driftless/cmd/internal/load"
)

// A row is one line of figures.
type row struct{ Label, Text string }

func rowsOf(r *load.Result) []row {
	var rows []row
	add := func(label, format string, args ...any) { rows = append(rows, row{label, fmt.Sprintf(format, args...)}) }
	spread := func(p50, p99, worst float64) string {
		return fmt.Sprintf("p50 %s ms, p99 %s ms, worst %s ms", figure(p50), figure(p99), figure(worst))
	}
	add("run", "%s s, %d clients, %d entities, %.0f in sight, %d clients dropped", figure(r.Seconds), r.Clients, r.Entities, r.Visible, r.DroppedClients)
	if r.Crossings+r.Shifts+r.Teleports > 0 {
		add("events", "%d crossings, %d shifts, %d teleports", r.Crossings, r.Shifts, r.Teleports)
	}
	if p := r.PredictionResult; p != nil {
		add("prediction", "%d commands of %s bytes, %d mispredictions, %d unexplained", p.Commands, figure(p.BytesPerCommand), p.Mispredictions, p.Unexplained)
	}
	add("error", "rms %s, worst %s; when not starved, worst %s and %s°",
		distance(r.ErrorRMS), distance(r.ErrorMax), distance(r.SteadyErrorMax), figure(r.SteadyAngleMax*180/math.Pi))
	add("smoothness", "%s%% starved, %s%% glitches, of %d samples", figure(r.StarvedPercent), figure(r.GlitchPercent), r.Samples)
	for i, p := range r.Players {
		add(fmt.Sprint("player ", i+1), "rms %s, worst %s, %s%% starved, %s%% glitches", distance(p.ErrorRMS), distance(p.ErrorMax), figure(p.StarvedPercent), figure(p.GlitchPercent))
	}
	add("delay", "%s ms, with %s waypoints buffered", figure(r.Delay), figure(r.Depth))
	add("latency", "%s", spread(r.LatencyP50, r.LatencyP99, r.LatencyMax))
	if r.TickMax > 0 {
		add("tick time", "%s", spread(r.TickP50, r.TickP99, r.TickMax))
	}
	add("bandwidth", "%s bytes per update over %d updates; per client %s kB/s down, %s kB/s up", figure(r.BytesPerUpdate), r.Updates, figure(r.BytesDown/1e3), figure(r.BytesUp/1e3))
	if m := r.Mesh; m != nil {
		add("workers", "%d by %d, %d handovers, %d gaps, %d malformed messages", m.Columns, m.Rows, m.Handovers, m.Gaps, m.Malformed)
		add(fmt.Sprint("worker ", m.Inner.Region), "%d entities, %d ghosts; %s kB/s in %.0f messages in, %s kB/s in %.0f out", m.Inner.Entities, m.Inner.Ghosts,
			figure(m.Inner.BytesIn/1e3), m.Inner.MessagesIn, figure(m.Inner.BytesOut/1e3), m.Inner.MessagesOut)
	}
	if r.MemoryEnd > 0 {
		add("this process", "%s", known(r.Cores, "%s cores, ")+known(r.MemoryPerClient, "%s kB per client, ")+
			fmt.Sprintf("%s MB at the start and %s MB at the end", figure(r.MemoryStart), figure(r.MemoryEnd)))
	}
	if r.ServerCores > 0 {
		add("server", "%s", known(r.ServerCores, "%s cores")+known(r.ServerPerUpdate, ", %s µs per client and update")+known(r.ServerMemoryPerClient, ", %s kB per client"))
	}
	rows = append(rows, rampRows("", r.Ramp, r.Ceiling)...)
	if e := r.Echo; e != nil {
		add("bare echo", "%d clients, %d bytes up and %d down: %s%s", e.Clients, e.BytesUp, e.BytesDown, spread(e.LatencyP50, e.LatencyP99, e.LatencyMax), known(e.Cores, ", %s cores"))
		rows = append(rows, rampRows("echo ", e.Ramp, e.Ceiling)...)
	}
	return rows
}

func rampRows(prefix string, steps []load.RampStep, ceiling int) []row {
	var rows []row
	for _, s := range steps {
		outcome := "held"
		if !s.OK {
			outcome = strings.TrimSuffix("failed: "+s.Limit, ": ")
		}
		rows = append(rows, row{prefix + "ramp", fmt.Sprintf("%5d clients, p99 %s ms, %s", s.Clients, figure(s.LatencyP99), outcome)})
	}
	if len(steps) > 0 {
		rows = append(rows, row{prefix + "ceiling", fmt.Sprintf("%d clients", ceiling)})
	}
	return rows
}

// verdictOf is the last word.
func verdictOf(r *load.Result) string {
	verdict := map[bool]string{true: "PASS", false: "FAIL"}[r.OK]
	if r.Interrupted {
		verdict += " (interrupted)"
	}
	return verdict
}

func describeCheck(c load.Check) string {
	return fmt.Sprintf("%s is %s, at most %s allowed", c.Name, figure(c.Value), figure(c.Limit))
}

// known formats a figure that was measured, and gives nothing for one that was not.
func known(v float64, format string) string {
	if v <= 0 {
		return ""
	}
	return fmt.Sprintf(format, figure(v))
}

// figure writes three significant digits with no exponent.
func figure(v float64) string {
	if v < 1000 {
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
		return strconv.FormatFloat(math.Round(v*1e9)/1e9, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', 0, 64)
}

// distance takes a unit to be a metre.
func distance(units float64) string {
	if units >= 1 {
		return figure(units) + " m"
	}
	return figure(1000*units) + " mm"
}
