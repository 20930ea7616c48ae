package load

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/driftless/driftless/netsync/nettest"
)

// Thresholds decide the verdict. Nil is the default. The tags make the fields
// flags of a command.
type Thresholds struct {
	MaxError   *float64       `placeholder:"UNITS" help:"Worst error of an entity that is not starved. Default: 0.02 for patterns at 20 Hz, and for a file what its bends allow."`
	MaxRMS     *float64       `name:"max-rms" placeholder:"UNITS" help:"RMS error over all frames. Default: none."`
	MaxStarved *float64       `placeholder:"PERCENT" help:"Starved samples. Default: 10, or none with --link."`
	MaxLatency *time.Duration `placeholder:"TIME" help:"The 99th percentile of latency. Default: two send intervals, or none with --link."`
	MaxTick    *time.Duration `placeholder:"TIME" help:"The 99th percentile of the server's tick time. Default: none."`
	MaxBytes   *float64       `placeholder:"BYTES" help:"Bytes per update. Default: none."`
	MaxDropped int            `placeholder:"N" help:"Clients that lose their connection. Default: 0."`
}

// Check is one figure against its threshold.
type Check struct {
	// Name is the figure's key in the JSON.
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Limit float64 `json:"limit"`
	OK    bool    `json:"ok"`
}

func (t *Thresholds) validate() error {
	flags := []string{"error", "rms", "starved", "latency", "tick", "bytes", "dropped"}
	for i, v := range []*float64{t.MaxError, t.MaxRMS, t.MaxStarved, inMilliseconds(t.MaxLatency), inMilliseconds(t.MaxTick), t.MaxBytes, new(float64(t.MaxDropped))} {
		if v != nil && !(*v >= 0) {
			return fmt.Errorf("--max-%s must be zero or more", flags[i])
		}
	}
	return nil
}

func inMilliseconds(d *time.Duration) *float64 {
	if d == nil {
		return nil
	}
	return new(milliseconds(*d))
}

// checks is a verdict in the making.
type checks []Check

func (c *checks) add(name string, value float64, limit *float64) {
	if limit != nil && !math.IsInf(*limit, 0) {
		*c = append(*c, Check{name, value, *limit, value <= *limit})
	}
}

func (c checks) ok() bool { return !slices.ContainsFunc(c, func(c Check) bool { return !c.OK }) }

// deliveryChecks are those that an echo server can be held to as well.
func (s *Scenario) deliveryChecks(latencyP99 float64, dropped int) checks {
	var c checks
	c.add("latency_p99_ms", latencyP99, cmp.Or(inMilliseconds(s.Thresholds.MaxLatency), s.withNoLink(2*milliseconds(s.interval()))))
	c.add("dropped_clients", float64(dropped), new(float64(s.Thresholds.MaxDropped)))
	return c
}

// withNoLink is a default that holds only where the link is not to blame.
func (s *Scenario) withNoLink(limit float64) *float64 {
	if s.Link != (nettest.Link{}) {
		return nil
	}
	return &limit
}

func (s *Scenario) judge(r *Result) {
	t := &s.Thresholds
	var c checks
	c.add("steady_error_max", r.SteadyErrorMax, cmp.Or(t.MaxError, new(s.errorBound())))
	c.add("error_rms", r.ErrorRMS, t.MaxRMS)
	c.add("starved_percent", r.StarvedPercent, cmp.Or(t.MaxStarved, s.withNoLink(10)))
	c.add("bytes_per_update", r.BytesPerUpdate, t.MaxBytes)
	if r.TickMax > 0 {
		c.add("tick_p99_ms", r.TickP99, inMilliseconds(t.MaxTick))
	} else if t.MaxTick != nil {
		r.Notes = append(r.Notes, "--max-tick was not checked: tick time is measured only in real time, on a server in this process.")
	}
	if m := r.Mesh; m != nil {
		c.add("lost_entities", float64(m.Lost), new(0.0))
		c.add("owned_twice", float64(m.OwnedTwice), new(0.0))
	}
	if p := r.PredictionResult; p != nil {
		c.add("unexplained_mispredictions", float64(p.Unexplained), new(0.0))
	}
	c = append(c, s.deliveryChecks(r.LatencyP99, r.DroppedClients)...)
	r.Checks, r.OK = c, c.ok() && r.Samples > 0
	if r.Samples == 0 {
		r.Notes = append(r.Notes, "The observer drew no entity, so nothing was checked against its path.")
	}
}

// errorBound is what rounding and straight lines between updates may cost. A
// line misses a bend by acceleration × interval² ÷ 8.
func (s *Scenario) errorBound() float64 {
	interval := 1 / s.SendRate
	if s.Motion == nil {
		const acceleration = 48 // twice that of the sharpest pattern
		return math.Round(1e6*(5*s.Precision+acceleration*interval*interval/8)) / 1e6
	}
	// A kink between two updates can cost twice what it does in the middle.
	worst := 0.0
	for i := range s.Motion.Tracks {
		track := &s.Motion.Tracks[i]
		at := func(t float64) float64 { return s.Motion.Seconds - math.Abs(s.Motion.Seconds-math.Abs(t)) }
		for _, sample := range track.Samples {
			before, after := track.At(at(sample.Time-interval/2)), track.At(at(sample.Time+interval/2))
			worst = max(worst, before.Position.Add(after.Position).Mul(0.5).Sub(sample.Position).Len())
		}
	}
	return math.Ceil(1e3*(5*s.Precision+2*worst)) / 1e3
}
