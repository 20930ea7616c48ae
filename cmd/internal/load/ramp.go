package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// RampStep is one run of a ramp.
type RampStep struct {
	Clients    int     `json:"clients"`
	OK         bool    `json:"ok"`
	LatencyP99 float64 `json:"latency_p99_ms"`
	// Limit says what gave way, in a run that did not hold.
	Limit string `json:"limit,omitempty"`
}

// Ramp finds, to within a tenth, the most clients with which a scenario
// passes, starting from its own number. It returns the run that had them, or
// the last one if none passed.
func Ramp(ctx context.Context, s *Scenario) (*Result, error) {
	var best *Result
	steps, ceiling, err := climb(ctx, s, func(s *Scenario) (RampStep, error) {
		r, err := Run(ctx, s)
		if err != nil {
			return RampStep{}, err
		}
		if best == nil || !best.OK || r.OK && !r.Interrupted {
			best = r
		}
		return RampStep{OK: r.OK, LatencyP99: r.LatencyP99, Limit: r.limit()}, nil
	})
	if err != nil {
		return nil, err
	}
	best.Ramp, best.Ceiling, best.Interrupted = steps, ceiling, ctx.Err() != nil
	return best, nil
}

// RampEcho is [Ramp] for [Echo].
func RampEcho(ctx context.Context, s *Scenario, like *Result) (*EchoResult, error) {
	var best *EchoResult
	steps, ceiling, err := climb(ctx, s, func(s *Scenario) (RampStep, error) {
		r, err := Echo(ctx, s, like)
		if err != nil {
			return RampStep{}, err
		}
		if best == nil || !best.OK || r.OK && ctx.Err() == nil {
			best = r
		}
		return RampStep{OK: r.OK, LatencyP99: r.LatencyP99}, nil
	})
	if err != nil {
		return nil, err
	}
	best.Ramp, best.Ceiling = steps, ceiling
	return best, nil
}

// climb doubles the clients until a size fails, and then halves the gap. A size
// must fail twice, or one hiccup of the machine would set the ceiling. A run
// that the context cut short does not count.
func climb(ctx context.Context, s *Scenario, try func(*Scenario) (RampStep, error)) (steps []RampStep, held int, err error) {
	failed := 0
	for clients := s.Clients; ; {
		trial := *s
		trial.Clients = clients
		trial.Progress = func(doing string, done float64) { s.progress(fmt.Sprintf("%d clients, %s", clients, doing), done) }
		step, err := try(&trial)
		if err != nil || ctx.Err() != nil {
			return steps, held, err
		}
		step.Clients = clients
		again := len(steps) > 0 && steps[len(steps)-1].Clients == clients
		steps = append(steps, step)
		switch {
		case step.OK:
			held = clients
		case again:
			failed = clients
		default:
			continue
		}
		switch {
		case held == MaxClients || failed > 0 && failed-held <= max(held/10, 1):
			return steps, held, nil
		case failed == 0:
			clients = min(2*clients, MaxClients)
		default:
			clients = (held + failed) / 2
		}
	}
}

// limit names what gave way.
func (r *Result) limit() string {
	if r.OK {
		return ""
	}
	var names []string
	for _, c := range slices.DeleteFunc(slices.Clone(r.Checks), func(c Check) bool { return c.OK }) {
		names = append(names, c.Name)
	}
	if r.GeneratorLimited {
		names = append(names, "the load generator")
	}
	return cmp.Or(strings.Join(names, ", "), "nothing drawn")
}
