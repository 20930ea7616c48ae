package loadsim

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/driftless/driftless/internal/loadsim/measure"
)

// Plan says how a scenario is repeated.
type Plan struct {
	// Ramp finds, to within a tenth, the most clients with which it passes, starting from its own
	// number. The result is of the run that had them, or of the last one if none passed.
	Ramp bool
	// Echo then puts the same traffic through a bare echo server.
	Echo bool
}

// Play runs a scenario by the plan. If an error ends a ramp or an echo, it returns the result so far too.
func (p Plan) Play(ctx context.Context, s *Scenario) (*measure.Result, error) {
	var best *measure.Result
	var stream *Stream
	steps, ceiling, err := p.repeat(ctx, s, func(s *Scenario) (measure.RampStep, error) {
		r, run, err := play(ctx, s)
		if err != nil {
			return measure.RampStep{}, err
		}
		if best == nil || !best.OK || r.OK && !r.Interrupted {
			best, stream = r, run.Stream()
		}
		return measure.RampStep{OK: r.OK, LatencyP99: r.LatencyP99, Limit: limitOf(r)}, nil
	})
	cutShort := ctx.Err() != nil && errors.Is(err, context.Canceled)
	switch {
	case best == nil && cutShort:
		return nil, errors.New("interrupted before the first client had joined")
	case best == nil:
		return nil, err
	case cutShort:
		err = nil
	case err != nil:
		best.OK = false
		best.Note("The ramp ended before it had found the ceiling: %v.", err)
	}
	best.Ramp, best.Ceiling, best.Interrupted = steps, ceiling, ctx.Err() != nil
	if p.Echo && ctx.Err() == nil && err == nil {
		best.Echo, err = p.playEcho(ctx, s, stream, best)
	}
	return best, err
}

func (p Plan) playEcho(ctx context.Context, s *Scenario, stream *Stream, like *measure.Result) (*measure.Echo, error) {
	var best *measure.Echo
	steps, ceiling, err := p.repeat(ctx, s, func(s *Scenario) (measure.RampStep, error) {
		r, err := playEcho(ctx, s, stream, like)
		if err != nil {
			return measure.RampStep{}, err
		}
		if best == nil || !best.OK || r.OK && ctx.Err() == nil {
			best = r
		}
		return measure.RampStep{OK: r.OK, LatencyP99: r.LatencyP99}, nil
	})
	if err != nil {
		return nil, err
	}
	best.Ramp, best.Ceiling = steps, ceiling
	return best, nil
}

func (p Plan) repeat(ctx context.Context, s *Scenario, try func(*Scenario) (measure.RampStep, error)) (steps []measure.RampStep, held int, err error) {
	if p.Ramp {
		return climb(ctx, s, try)
	}
	_, err = try(s)
	return nil, 0, err
}

// climb doubles the clients until a size fails, and then halves the gap. A size
// must fail twice, or one hiccup of the machine would set the ceiling. A run
// that the context cut short does not count.
func climb(ctx context.Context, s *Scenario, try func(*Scenario) (measure.RampStep, error)) (steps []measure.RampStep, held int, err error) {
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

// limitOf names what gave way.
func limitOf(r *measure.Result) string {
	names := r.Failures()
	if r.GeneratorLimited && !r.OK {
		names = append(names, "the load generator")
	}
	return strings.Join(names, ", ")
}
