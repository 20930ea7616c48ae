package loadsim

import (
	"cmp"
	"fmt"
	"time"

	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/netsync/nettest"
)

// Thresholds decide the verdict. Nil is the default. The tags make the fields flags of a command.
type Thresholds struct {
	MaxRMS         *float64       `name:"max-rms" placeholder:"UNITS" help:"RMS error over all frames. Default: none."`
	MaxStarved     *float64       `placeholder:"PERCENT" help:"Starved samples. Default: 10, or none with --link."`
	MaxLatency     *time.Duration `placeholder:"TIME" help:"The 99th percentile of latency. Default: two send intervals, or with --link a median within a second of the link's own."`
	MaxStaleness   *time.Duration `placeholder:"TIME" help:"The 99th percentile of the age of a client's newest snapshot. Default: a second more than the latency's, or with --link a median within a second and a send interval of the link's own."`
	MaxAck         *time.Duration `placeholder:"TIME" help:"The 99th percentile of the time from an input or a command to its acknowledgement. Default: none."`
	MaxTick        *time.Duration `placeholder:"TIME" help:"The 99th percentile of the server's tick time. Default: none."`
	MaxBytes       *float64       `placeholder:"BYTES" help:"Bytes per update. Default: none."`
	MaxDropped     int            `placeholder:"N" help:"Clients that lose their connection. Default: 0."`
	MaxUnexplained int            `placeholder:"N" help:"Mispredictions that nothing the server did explains. Default: 0."`
}

func (t *Thresholds) validate() error {
	flags := []string{"rms", "starved", "latency", "staleness", "ack", "tick", "bytes", "dropped", "unexplained"}
	for i, v := range []*float64{
		t.MaxRMS, t.MaxStarved, inMilliseconds(t.MaxLatency), inMilliseconds(t.MaxStaleness), inMilliseconds(t.MaxAck), inMilliseconds(t.MaxTick),
		t.MaxBytes, new(float64(t.MaxDropped)), new(float64(t.MaxUnexplained)),
	} {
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
	return new(measure.Milliseconds(*d))
}

// withNoLink is a default that holds only where the link is not to blame.
func (r *Run) withNoLink(limit float64) *float64 {
	if r.Link != (nettest.Link{}) {
		return nil
	}
	return &limit
}

func (r *Run) latencyLimit() *float64 {
	return cmp.Or(inMilliseconds(r.Thresholds.MaxLatency), r.withNoLink(2*measure.Milliseconds(r.interval())))
}

// usualLatencyLimit bounds the median on a link.
func (r *Run) usualLatencyLimit() time.Duration {
	return time.Second + 2*(r.Link.Latency+r.Link.Jitter)
}

// deliveryRules are those that an echo server can be held to as well.
func (r *Run) deliveryRules() []measure.Rule {
	rules := []measure.Rule{measure.NewRule("latency_p99_ms", "max-latency", r.latencyLimit())}
	if r.latencyLimit() == nil {
		// A bad link makes some snapshots late. If it makes most of them, the game does not fit it.
		rules = append(rules, measure.Rule{Name: "latency_p50_ms", Limit: measure.Of(measure.Milliseconds(r.usualLatencyLimit()))})
	}
	return append(rules, measure.Rule{Name: "dropped_clients", Limit: measure.Of(float64(r.Thresholds.MaxDropped))})
}

func (r *Run) rules(result *measure.Result) []measure.Rule {
	t := &r.Thresholds
	tick := measure.NewRule("tick_p99_ms", "max-tick", inMilliseconds(t.MaxTick))
	if r.Virtual || r.URL != "" {
		tick.Unless = "tick time is measured only in real time, on a server in this process"
	}
	starved := measure.NewRule("starved_percent", "max-starved", t.MaxStarved, r.withNoLink(10))
	if result.Samples == 0 && t.MaxStarved == nil && r.game.Spectator == nil && result.Updates > 0 {
		starved.Unless = "the observer saw no entity but its own"
	}
	var staleness *float64
	if limit := r.latencyLimit(); limit != nil {
		staleness = r.withNoLink(*limit + 1000)
	}
	rules := []measure.Rule{
		measure.NewRule("error_rms", "max-rms", t.MaxRMS), starved, measure.NewRule("bytes_per_update", "max-bytes", t.MaxBytes), tick,
		measure.NewRule("ack_p99_ms", "max-ack", inMilliseconds(t.MaxAck)),
		measure.NewRule("staleness_p99_ms", "max-staleness", inMilliseconds(t.MaxStaleness), staleness),
	}
	if r.Link != (nettest.Link{}) && t.MaxStaleness == nil {
		// Latency is of the snapshots that came, so it would pass a server that has stopped.
		rules = append(rules, measure.Rule{Name: "staleness_p50_ms", Limit: measure.Of(measure.Milliseconds(r.usualLatencyLimit() + r.interval()))})
	}
	if r.predicts.Load() {
		rules = append(rules, measure.Rule{Name: "unexplained_mispredictions", Limit: measure.Of(float64(t.MaxUnexplained))})
	}
	if !r.Virtual && r.game.Spectator == nil {
		// Bots that run late send less than players would, so the server has had an easier time.
		late := measure.NewRule("generator_late_p99_ms", "max-latency", cmp.Or(r.latencyLimit(), new(2*measure.Milliseconds(r.interval()))))
		if r.ownClients() == 1 {
			late.Unless = "the only bot is the observer, which keeps its own time"
		}
		rules = append(rules, late)
	}
	return append(rules, r.deliveryRules()...)
}
