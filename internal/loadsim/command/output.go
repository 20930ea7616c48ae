package command

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/driftless/driftless/internal/loadsim"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/internal/loadsim/report"
	"github.com/driftless/driftless/internal/outfile"
)

// Output says how a result is given.
type Output struct {
	JSON   bool   `help:"Print one JSON object."`
	Report string `placeholder:"FILE.html" help:"Also write a page with the worst moments and plots."`
}

// present gives the result of some work. A page that cannot be written fails before the work is done.
func (o *Output) present(c *Console, token string, work func() (*measure.Result, error)) (err error) {
	var page *outfile.File
	if o.Report != "" {
		page, err = outfile.Create(o.Report)
		if err != nil {
			return err
		}
		defer page.Discard()
	}
	result, err := work()
	if result == nil {
		return err
	}
	if o.JSON {
		err = cmp.Or(json.NewEncoder(c.Out).Encode(result), err)
	} else {
		err = cmp.Or(report.Text(c.Out, result), err)
	}
	if page != nil {
		err = cmp.Or(report.Page(page, report.Heading{Command: c.Shown(token), Date: time.Now()}, result), page.Commit(), err)
	}
	if err == nil && !result.OK {
		return ErrFailed
	}
	return err
}

// Play runs a scenario and gives its result. inputs are the files that it reads, beside the link's.
func (f *Flags) Play(ctx context.Context, c *Console, s *loadsim.Scenario, inputs ...string) error {
	if err := cmp.Or(outfile.Distinct(f.Output.Report, f.Record, append(inputs, f.Client.TracePath())...), s.Validate()); err != nil {
		return err
	}
	return f.Output.present(c, f.Client.Token, func() (_ *measure.Result, err error) {
		var recording *outfile.File
		if f.Record != "" {
			recording, err = outfile.Create(f.Record)
			if err != nil {
				return nil, err
			}
			defer recording.Discard()
			s.Record = recording
		}
		bar := newProgress(c.Err)
		s.Progress = bar.show
		result, err := loadsim.Plan{Ramp: f.Ramp, Echo: f.Echo}.Play(ctx, s)
		bar.clear()
		if err == nil && recording != nil {
			err = recording.Commit()
		}
		return result, err
	})
}
