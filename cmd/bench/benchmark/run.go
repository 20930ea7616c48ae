package benchmark

import (
	"context"
	"errors"
	"io"
	"runtime"
	"runtime/pprof"
	"time"

	"github.com/driftless/driftless/internal/outfile"
)

func (o *options) run(ctx context.Context, out, errs io.Writer) (err error) {
	if err := outfile.Distinct(o.Chart, o.CPUProfile, o.MemProfile); err != nil {
		return err
	}
	o.machine, err = thisMachine()
	if err != nil {
		return err
	}
	// These two files are started first, so that a bad path fails before the work.
	return writing(o.Chart, func(picture io.Writer) error {
		return writing(o.CPUProfile, func(profile io.Writer) error {
			if o.CPUProfile != "" {
				if err := pprof.StartCPUProfile(profile); err != nil {
					return err
				}
				defer pprof.StopCPUProfile()
			}
			sets, err := o.measureAll(ctx, out, errs)
			if err == nil {
				_, err = io.WriteString(picture, drawChart(o.machine, sets))
			}
			if errors.Is(err, context.Canceled) {
				return errors.New("interrupted")
			}
			return err
		})
	})
}

func (o *options) measureAll(ctx context.Context, out, errs io.Writer) (sets [][]result, err error) {
	p := asTable
	if o.JSON {
		p = asJSON
	} else if o.Benchstat {
		p = asBenchstat
	}
	p.heading(out, o.machine)
	progress, start := progress{errs, o.jobs()}, time.Now()
	for n, j := range progress.jobs {
		progress.before(n, time.Since(start))
		results, err := o.measure(ctx, j.scenario, j.entities)
		if err == nil {
			err = p.results(out, j.scenario, results)
		}
		if err != nil {
			return nil, err
		}
		sets = append(sets, results)
	}
	return sets, nil
}

func (o *options) jobs() (jobs []job) {
	for _, name := range o.Scenario {
		s := scenarioNamed(name)
		sizes := o.Entities
		if len(sizes) == 0 {
			sizes = s.sizes
		}
		if len(sizes) == 0 {
			sizes = []int{defaultSize}
		}
		for _, n := range sizes {
			jobs = append(jobs, job{s, n})
		}
	}
	return jobs
}

func (o *options) writeHeapProfile() error {
	if o.MemProfile == "" {
		return nil
	}
	runtime.GC()
	return writing(o.MemProfile, pprof.WriteHeapProfile)
}

// writing calls write with a file that appears only if it succeeds. With no path
// what it writes is discarded.
func writing(path string, write func(io.Writer) error) error {
	if path == "" {
		return write(io.Discard)
	}
	file, err := outfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := write(file); err != nil {
		return err
	}
	return file.Commit()
}
