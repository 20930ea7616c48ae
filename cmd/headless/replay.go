package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/driftless/driftless/cmd/internal/replay"
	"github.com/driftless/driftless/internal/loadsim/command"
	"github.com/driftless/driftless/internal/loadsim/report"
	"github.com/driftless/driftless/internal/outfile"
)

type replayCommand struct {
	File   string `arg:"" help:"A recording or a scenario in JSON lines, or - for standard input."`
	Report string `placeholder:"FILE.html" help:"In place of the frames, write a page with the recording's worst moments."`

	Curve            string `group:"Settings to try" placeholder:"NAME" help:"linear or smooth."`
	Extrapolate      string `group:"Settings to try" placeholder:"NAME" help:"reported, estimated or off."`
	MaxExtrapolation string `group:"Settings to try" placeholder:"TIME" help:"How long an entity moves on with no waypoint, such as 250ms."`
	Correction       string `group:"Settings to try" placeholder:"TIME" help:"How fast a wrong guess fades; 0 snaps."`
	SnapDistance     string `group:"Settings to try" placeholder:"N" help:"A longer step is a teleport; 0 is off."`
	Delay            string `group:"Settings to try" placeholder:"NAME" help:"adaptive, safe or fixed."`
	Interp           string `group:"Settings to try" placeholder:"TIME" help:"The least fixed delay."`
	InterpRatio      string `group:"Settings to try" placeholder:"N" help:"The least fixed delay, in send intervals."`
	MinRatio         string `group:"Settings to try" placeholder:"N" help:"A lower bound on any delay, in send intervals."`
	MaxRatio         string `group:"Settings to try" placeholder:"N" help:"An upper bound on any delay, in send intervals."`
	History          string `group:"Settings to try" placeholder:"TIME" help:"How far back a rewind reaches."`
}

func (*replayCommand) Help() string {
	return `Prints one JSON line for each frame and rewind in the file. A bad line is named on standard error and skipped, and the exit status is then 1. A flag takes the place of the file's own setting.

Examples:

	headless replay match.jsonl
	headless replay match.jsonl --report match.html
	headless replay match.jsonl --delay safe --curve smooth
	headless replay match.jsonl --delay fixed --interp 0 --interp-ratio 3`
}

func (r *replayCommand) Run(ctx context.Context, c *console) error {
	job := replay.Job{Name: "standard input", In: c.in, Out: c.Out, Log: c.Err, Overrides: replay.Overrides{
		"curve": r.Curve, "extrapolate": r.Extrapolate, "max_extrapolation": r.MaxExtrapolation,
		"correction": r.Correction, "snap_distance": r.SnapDistance, "delay": r.Delay, "interp": r.Interp,
		"interp_ratio": r.InterpRatio, "min_ratio": r.MinRatio, "max_ratio": r.MaxRatio, "history": r.History,
	}}
	if r.File != "-" {
		file, err := os.Open(r.File)
		if err != nil {
			return err
		}
		defer file.Close()
		job.Name, job.In = r.File, file
	}
	run := job.Run
	if r.Report != "" {
		run = func(ctx context.Context) (int, error) { return r.report(ctx, c, &job) }
	}
	skipped, err := run(ctx)
	if err == nil && skipped > 0 {
		return command.ErrFailed
	}
	return err
}

// report runs a job for its page, and returns how many lines it skipped.
func (r *replayCommand) report(ctx context.Context, c *console, job *replay.Job) (int, error) {
	if err := outfile.Distinct(r.Report, "", r.File); err != nil {
		return 0, err
	}
	page, err := outfile.Create(r.Report)
	if err != nil {
		return 0, err
	}
	defer page.Discard()
	job.Study = &replay.Study{}
	skipped, err := job.Run(ctx)
	if err != nil {
		return skipped, err
	}
	result := job.Study.Result()
	if result == nil {
		return skipped, fmt.Errorf("%s has no frame with a time after a snapshot, so there is nothing to report: give a client's recording", job.Name)
	}
	heading := report.Heading{Command: c.Shown(""), Date: time.Now(), Recording: true}
	return skipped, cmp.Or(report.Page(page, heading, result), page.Commit(), report.RecordingText(c.Out, result))
}
