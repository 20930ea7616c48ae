package benchmark

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/driftless/driftless/ecs"
)

// result is one variant's figures at one size.
type result struct {
	Scenario string `json:"scenario"`
	Entities int    `json:"entities"`
	Variant  string `json:"variant"`
	// NsPerEntity is the median of the rounds.
	NsPerEntity    float64   `json:"ns_per_entity"`
	Rounds         []float64 `json:"rounds"`
	Speedup        float64   `json:"speedup,omitempty"`
	WorstFrameMs   float64   `json:"worst_frame_ms"`
	BytesPerEntity float64   `json:"bytes_per_entity"`
	// AllocsPerFrame is rounded down, as go test does, since the runtime makes a
	// few of its own.
	AllocsPerFrame uint64 `json:"allocs_per_frame"`
	// MemoryGrowth is from a tenth of the ageing to its end, in percent.
	MemoryGrowth *float64     `json:"memory_growth_percent,omitempty"`
	Systems      []systemCost `json:"systems,omitempty"`
	machine

	framesPerRound int
}

type systemCost struct {
	Name        string  `json:"name"`
	NsPerEntity float64 `json:"ns_per_entity"`
	WorstMs     float64 `json:"worst_ms"`
}

// contender is a variant being measured.
type contender struct {
	result
	trial  trial
	allocs uint64
}

// measure builds every variant, checks each one's work, and then times them in
// turn, round after round, so that a busy moment does not fall on one alone.
func (o *options) measure(ctx context.Context, s *scenario, n int) ([]result, error) {
	names := s.variants(o.Variant)
	debug.FreeOSMemory() // so that each size starts as a new process would
	contenders := make([]*contender, len(names))
	for i, name := range names {
		var err error
		contenders[i], err = o.enter(ctx, s, n, name)
		if err != nil {
			return nil, fmt.Errorf("%s, %d entities, %s: %w", s.name, n, name, err)
		}
	}
	for range o.Rounds {
		for _, c := range contenders {
			var err error
			pprof.Do(ctx, pprof.Labels("scenario", s.name, "variant", c.Variant), func(ctx context.Context) { err = c.round(ctx) })
			if err != nil {
				return nil, fmt.Errorf("%s, %d entities, %s: %w", s.name, n, c.Variant, err)
			}
		}
	}
	if err := o.writeHeapProfile(); err != nil {
		return nil, err
	}

	results := make([]result, len(names))
	for i, c := range contenders {
		results[i] = c.finish()
	}
	if i := slices.Index(names, textbook); i >= 0 {
		for j := range results {
			results[j].Speedup = results[i].NsPerEntity / results[j].NsPerEntity
		}
	}
	return results, nil
}

func (o *options) enter(ctx context.Context, s *scenario, n int, name string) (*contender, error) {
	c := &contender{result: result{Scenario: s.name, Entities: n, Variant: name, machine: o.machine}}
	// A round is some tens of milliseconds, and a whole number of ticks.
	work := 2_400_000
	if name == textbook {
		work /= 4
	}
	c.framesPerRound = cmp.Or(o.Frames, min(max(work/n/6, 1), 500)*6)
	if isBaseline(name) {
		s = s.baseline()
	}
	period := s.burst * framesPerTick
	if s.mixed && o.Frames == 0 {
		period = frameRate // each round has one late snapshot
	}
	if period > 0 {
		c.framesPerRound = (c.framesPerRound + period - 1) / period * period
	}
	var err error
	c.trial, err = newTrial(s, n, name, o.extend)
	if err != nil {
		return nil, err
	}
	if _, err := c.run(ctx, c.trial.warmUp()); err != nil {
		return nil, err
	}
	if s.churn {
		if err := c.age(ctx, o.Age); err != nil {
			return nil, err
		}
	}
	if world := c.trial.schedule(); world != nil && o.Systems {
		world.Measure(time.Now)
	}
	return c, c.trial.check()
}

// age replaces as many entities as a time would, in a thirtieth of its frames.
func (c *contender) age(ctx context.Context, d time.Duration) error {
	const haste = 30
	input := c.trial.(*drawing).input
	input.haste = haste
	tenth := int(d.Seconds()*tickRate/10/haste) * framesPerTick
	if _, err := c.run(ctx, tenth); err != nil {
		return err
	}
	young := heap()
	if _, err := c.run(ctx, 9*tenth); err != nil {
		return err
	}
	// This is in bytes until finish knows what they are a share of.
	c.MemoryGrowth = new(heap() - young)
	input.haste = 0
	_, err := c.run(ctx, frameRate)
	return err
}

// frames is how long some frames took, and the longest of them.
type frames struct{ total, worst time.Duration }

func (c *contender) run(ctx context.Context, n int) (f frames, err error) {
	for range n {
		if err := ctx.Err(); err != nil {
			return f, err
		}
		if err := c.trial.prepare(); err != nil {
			return f, err
		}
		start := time.Now()
		err := c.trial.step()
		took := time.Since(start)
		if err != nil {
			return f, err
		}
		f.total, f.worst = f.total+took, max(f.worst, took)
	}
	return f, nil
}

func (c *contender) round(ctx context.Context) error {
	// The others have had the caches since the last round. One that takes long
	// over a frame has outgrown them anyway.
	if c.framesPerRound > 6 {
		if _, err := c.run(ctx, 6); err != nil {
			return err
		}
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f, err := c.run(ctx, c.framesPerRound)
	runtime.ReadMemStats(&after)
	if err != nil {
		return err
	}
	c.allocs += after.Mallocs - before.Mallocs
	c.Rounds = append(c.Rounds, float64(f.total)/float64(c.framesPerRound*c.Entities))
	c.WorstFrameMs = max(c.WorstFrameMs, milliseconds(f.worst))
	return c.trial.check()
}

// finish works out the figures, and weighs the variant by letting it go.
func (c *contender) finish() result {
	sorted := slices.Sorted(slices.Values(c.Rounds))
	c.NsPerEntity = (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
	c.AllocsPerFrame = c.allocs / uint64(len(c.Rounds)*c.framesPerRound)
	if world := c.trial.schedule(); world != nil {
		for _, t := range world.Timings() {
			if t.Steps > 0 {
				c.Systems = append(c.Systems, systemCost{systemName(t.System), float64(t.Total) / float64(t.Steps*c.Entities), milliseconds(t.Worst)})
			}
		}
	}
	with := heap()
	c.trial.release()
	bytes := max(with-heap(), 0)
	c.BytesPerEntity = bytes / float64(c.Entities)
	if c.MemoryGrowth != nil {
		*c.MemoryGrowth *= 100 / max(bytes-*c.MemoryGrowth, 1)
	}
	return c.result
}

func systemName(s ecs.System) string {
	if named, ok := s.(fmt.Stringer); ok {
		return named.String()
	}
	return fmt.Sprintf("%T", s)
}

func heap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
