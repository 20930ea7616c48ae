package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/driftless/driftless/internal/loadsim/measure"
)

// A row is one line of figures.
type row struct{ Label, Text string }

type rows []row

func (rs *rows) add(label, format string, args ...any) {
	*rs = append(*rs, row{label, fmt.Sprintf(format, args...)})
}

func rowsOf(r *measure.Result) (rs rows) {
	rs.add("run", "%s s, %d clients, %d entities, %s, %d clients dropped", number(r.Seconds), r.Clients, r.Entities, sight(r.Visible), r.DroppedClients)
	if r.Crossings+r.Shifts+r.Teleports > 0 {
		rs.add("events", "%d crossings, %d shifts, %d teleports", r.Crossings, r.Shifts, r.Teleports)
	}
	if p := r.Prediction; p != nil {
		rs.add("prediction", "%d commands%s%s, %d mispredictions, %d unexplained", p.Commands,
			optional(p.BytesPerCommand, " of %s bytes"), optional(p.CommandRate, ", %s a second from each client"), p.Mispredictions, p.Unexplained)
	}
	rs.addPicture(r)
	rs.add("latency", "%s", spread(r.LatencyP50, r.LatencyP99, r.LatencyMax))
	rs.add("staleness", "%s%s", spread(r.StalenessP50, r.StalenessP99, r.StalenessMax), optional(r.StarvedFrames, "; %s%% of all frames starved"))
	if r.Inputs > 0 || r.Prediction != nil {
		rs.add("input to ack", "%s", spread(r.AckP50, r.AckP99, r.AckMax))
	} else {
		rs.add("input to ack", "%s: no inputs or commands were sent", notMeasured)
	}
	if r.TickMax.Measured {
		rs.add("tick time", "%s", spread(r.TickP50, r.TickP99, r.TickMax))
	}
	perUpdate := "bytes per update " + notMeasured
	if r.BytesPerUpdate.Measured {
		perUpdate = fmt.Sprintf("%s bytes per update over %d updates", number(r.BytesPerUpdate.Value), r.Updates)
	}
	rs.add("bandwidth", "%s%s%s", perUpdate, optional(r.BytesDown.Times(1e-3), "; per client %s kB/s down"), optional(r.BytesUp.Times(1e-3), ", %s kB/s up"))
	if r.OnDatagrams.Measured {
		rs.add("transport", "datagrams for %s%% of the snapshots, and the websocket for the rest", number(r.OnDatagrams.Value))
	}
	rs.addMachines(r)
	rs.addRamp("", r.Ramp, r.Ceiling)
	if e := r.Echo; e != nil {
		rs.add("bare echo", "%d clients, %d bytes up and %d down: %s%s", e.Clients, e.BytesUp, e.BytesDown, spread(e.LatencyP50, e.LatencyP99, e.LatencyMax), optional(e.Cores, ", %s cores"))
		rs.addRamp("echo ", e.Ramp, e.Ceiling)
	}
	return rs
}

func sight(visible measure.Figure) string {
	if !visible.Measured {
		return "sight " + notMeasured
	}
	return fmt.Sprintf("%.0f in sight", visible.Value)
}

// addPicture adds what the observer saw.
func (rs *rows) addPicture(r *measure.Result) {
	steady := ""
	if r.SteadyErrorMax.Measured {
		steady = fmt.Sprintf("; when not starved, worst %s and %s", distance(r.SteadyErrorMax), figure(r.SteadyAngleMax.Times(180/math.Pi), "°"))
	}
	rs.add("error", "%s%s", errorOf(r.Accuracy), steady)
	rs.add("smoothness", "%s", smoothnessOf(r.Accuracy))
	for i, p := range r.Players {
		if p.Samples == 0 {
			rs.add(fmt.Sprint("player ", i+1), "%s: it was never seen", notMeasured)
		} else {
			rs.add(fmt.Sprint("player ", i+1), "%s, %s", errorOf(p), smoothnessOf(p))
		}
	}
	rs.add("delay", "%s%s%s", figure(r.Delay, " ms"), optional(r.Depth, ", with %s waypoints buffered"), optional(r.NeededDelay, "; a fixed %s ms would feed 99%% of frames"))
}

func errorOf(a measure.Accuracy) string {
	if !a.ErrorMax.Measured {
		return notMeasured
	}
	return fmt.Sprintf("rms %s, worst %s", distance(a.ErrorRMS), distance(a.ErrorMax))
}

func smoothnessOf(a measure.Accuracy) string {
	if a.Samples == 0 {
		return notMeasured
	}
	return fmt.Sprintf("%s starved, %sof %d samples", figure(a.StarvedPercent, "%"), optional(a.GlitchPercent, "%s%% glitches, "), a.Samples)
}

func (rs *rows) addMachines(r *measure.Result) {
	if m := r.Mesh; m != nil {
		rs.add("workers", "%d by %d, %d handovers, %d gaps, %d malformed messages", m.Columns, m.Rows, m.Handovers, m.Gaps, m.Malformed)
		if m.Moves > 0 {
			rs.add("moves", "%d times a client followed its player to another worker, %d of them aboard a ship", m.Moves, m.MovesAboard)
		}
		rs.add(fmt.Sprint("worker ", m.Inner.Region), "%d entities, %d ghosts; %s kB/s in %.0f messages in, %s kB/s in %.0f out", m.Inner.Entities, m.Inner.Ghosts,
			number(m.Inner.BytesIn/1e3), m.Inner.MessagesIn, number(m.Inner.BytesOut/1e3), m.Inner.MessagesOut)
	}
	if r.MemoryEnd.Measured {
		rs.add("this process", "%s%s%s at the start and %s at the end",
			optional(r.Cores, "%s cores, "), optional(r.MemoryPerClient, "%s kB per client, "), figure(r.MemoryStart, " MB"), figure(r.MemoryEnd, " MB"))
	}
	if r.ServerCores.Measured {
		rs.add("server", "%s%s%s", figure(r.ServerCores, " cores"), optional(r.ServerPerUpdate, ", %s µs per client and update"), optional(r.ServerMemoryPerClient, ", %s kB per client"))
	}
}

func (rs *rows) addRamp(prefix string, steps []measure.RampStep, ceiling int) {
	for _, s := range steps {
		outcome := "held"
		if !s.OK {
			outcome = strings.TrimSuffix("failed: "+s.Limit, ": ")
		}
		rs.add(prefix+"ramp", "%5d clients, p99 %s, %s", s.Clients, figure(s.LatencyP99, " ms"), outcome)
	}
	if len(steps) > 0 {
		rs.add(prefix+"ceiling", "%d clients", ceiling)
	}
}

// skippedOf names the checks that were not made, with the reason for each.
func skippedOf(r *measure.Result) string {
	var skips []string
	for _, skip := range r.Skipped {
		skips = append(skips, fmt.Sprintf("%s (%s)", skip.Name, skip.Why))
	}
	return strings.Join(skips, ", ")
}
