package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/driftless/driftless/cmd/internal/load"
	"github.com/driftless/driftless/cmd/internal/outfile"
	"github.com/driftless/driftless/cmd/internal/report"
	"github.com/driftless/driftless/interp"
)

type runCommand struct {
	Duration time.Duration `default:"10s" help:"How long to measure."`
	Virtual  bool          `help:"Run in virtual time with no sockets: far faster, and the same figures for the same seed."`
	Seed     uint64        `default:"1" help:"Decides where bots stand and what links do."`
	URL      string        `help:"Load a relay elsewhere, such as ws://127.0.0.1:7777/ws, in place of a server in this process."`
	Ramp     bool          `help:"Repeat the run with more and more clients, to find how many pass."`
	Echo     bool          `help:"Afterwards, put the same traffic through a bare websocket echo server, for comparison."`

	Clients   int     `group:"Load" placeholder:"N" help:"Clients that each move a player."`
	Entities  int     `group:"Load" placeholder:"N" help:"Entities that the server moves."`
	Ships     int     `group:"Load" placeholder:"N" help:"Ships that the server moves, each with four passengers."`
	Workers   int     `group:"Load" placeholder:"N" help:"Split the world between this many workers, on an embedded NATS server. Entities and ships cross their borders."`
	Visible   int     `group:"Load" placeholder:"N" help:"About how many entities each client sees. Default: all."`
	Radius    float64 `group:"Load" default:"50" help:"How far a client sees, with --visible."`
	Churn     float64 `group:"Load" placeholder:"SHARE" help:"The share of clients and entities replaced each second, such as 0.01."`
	Predict   bool    `group:"Load" help:"The server moves the players by their commands, and they predict that. They walk, jump, and board and leave a turning ship."`
	Pushes    int     `group:"Load" placeholder:"N" help:"With --predict, the server shoves each player this many times."`
	Variables bool    `group:"Load" help:"Send speed, direction, sprinting and an animation cycle too, as the default scene does."`

	Movement movementFlags `embed:"" set:"pattern=wander"`
	Server   serverFlags   `embed:"" group:"Server"`
	Client   clientFlags   `embed:"" group:"Clients"`
	Delay    string        `group:"Clients" enum:"adaptive,safe,fixed" default:"adaptive" help:"The observer's delay: adaptive, safe or fixed."`

	Thresholds load.Thresholds `embed:"" group:"Verdict"`

	JSON   bool   `group:"Output" help:"Print one JSON object."`
	Report string `group:"Output" placeholder:"FILE.html" help:"Also write a page with plots."`
	Record string `group:"Output" placeholder:"FILE" help:"Write what the observer received, for replay."`
}

func (*runCommand) Help() string {
	return `With nothing else asked for, it runs one bot of each pattern, a ship with passengers, shifts of the origin and two relayed players. The exit status is 1 if a threshold is passed. Ctrl-C gives the report so far.

Examples:

	headless run --report run.html
	headless run --clients 1500 --visible 100 --max-latency 15ms
	headless run --clients 500 --visible 100 --ramp --duration 5s
	headless run --link mobile --virtual --duration 1h
	headless run --motion flight.csv --entities 100 --json
	headless run --predict --pushes 3 --link wifi --virtual
	headless run --workers 4
	headless run --url ws://127.0.0.1:7777/ws --clients 200`
}

func (r *runCommand) Run(ctx context.Context, c *console, line *kong.Context) error {
	s, err := r.scenario(c, line)
	if err != nil {
		return err
	}
	var page, recording *outfile.File
	if r.Report != "" {
		page, err = outfile.Create(r.Report)
		if err != nil {
			return err
		}
		defer page.Discard()
	}
	if r.Record != "" {
		recording, err = outfile.Create(r.Record)
		if err != nil {
			return err
		}
		defer recording.Discard()
		s.Record = recording
	}

	bar := newProgress(c.err)
	s.Progress = bar.show
	result, err := r.measure(ctx, s)
	bar.clear()
	if err != nil {
		return err
	}

	err = r.print(c.out, result)
	if recording != nil {
		err = cmp.Or(err, recording.Commit())
	}
	if page != nil {
		err = cmp.Or(report.Page(page, r.shown(line.Args), result), err)
		err = cmp.Or(page.Commit(), err)
	}
	if err == nil && !result.OK {
		return errReported
	}
	return err
}

func (r *runCommand) scenario(c *console, line *kong.Context) (*load.Scenario, error) {
	s := &load.Scenario{
		Duration: r.Duration, Seed: r.Seed, Virtual: r.Virtual, URL: r.URL, Token: r.Client.Token,
		Clients: r.Clients, Entities: r.Entities, Ships: r.Ships, Pattern: r.Movement.Pattern, Variables: r.Variables,
		Visible: r.Visible, Radius: r.Radius, Churn: r.Churn, Workers: r.Workers, Predict: r.Predict, Pushes: r.Pushes,
		TickRate: r.Server.TickRate, SendRate: cmp.Or(r.Server.SendRate, r.Server.TickRate), Precision: r.Server.Precision,
		Curve: r.Server.curve(), Protocol: r.Client.protocol(), Thresholds: r.Thresholds,
		Delay: map[string]interp.Delay{"safe": interp.Safe, "fixed": interp.Fixed}[r.Delay],
	}
	var err error
	s.Motion, err = r.Movement.load(c)
	if err != nil {
		return nil, err
	}
	s.Link, err = r.Client.link()
	if err != nil {
		return nil, err
	}
	switch unsized := r.Clients == 0 && r.Entities == 0 && r.Ships == 0; {
	case r.Clients == 0 && (r.Ramp || r.Echo):
		s.Clients = 100
	case r.Workers > 0 && r.Entities == 0 && r.Ships == 0:
		s.Entities, s.Ships = 50*r.Workers, r.Workers
	case !unsized || r.Predict:
	case s.Motion != nil && r.URL != "":
		s.Clients = len(s.Motion.Tracks)
	case s.Motion != nil:
		s.Entities = len(s.Motion.Tracks)
	default:
		s.Cast = r.URL == ""
		if !given(line, "clients") {
			s.Clients = 2
		}
		s.Variables = s.Variables || s.Cast
	}
	if r.Predict && s.Clients == 0 && !given(line, "clients") {
		s.Clients = 4
	}
	if r.Predict && s.Ships == 0 && !given(line, "ships") {
		s.Ships = max(r.Workers, 1)
	}
	switch {
	case r.Virtual && (r.Ramp || r.Echo):
		return nil, errors.New("--ramp and --echo measure this machine, so they cannot go with --virtual")
	case r.Workers > 0 && (r.Ramp || r.Echo):
		return nil, errors.New("--ramp and --echo measure one server, so they cannot go with --workers")
	case r.Ramp && r.Record != "":
		return nil, errors.New("--record takes one run, so it cannot go with --ramp")
	}
	if err := distinctFiles(r.Report, r.Record, r.Movement.Motion, r.Movement.Reading.Times, r.Client.Link); err != nil {
		return nil, err
	}
	return s, s.Validate()
}

func (r *runCommand) measure(ctx context.Context, s *load.Scenario) (*load.Result, error) {
	run, echo := load.Run, load.Echo
	if r.Ramp {
		run, echo = load.Ramp, load.RampEcho
	}
	result, err := run(ctx, s)
	if err == nil && r.Echo && ctx.Err() == nil {
		result.Echo, err = echo(ctx, s, result)
	}
	return result, err
}

func (r *runCommand) print(w io.Writer, result *load.Result) error {
	if r.JSON {
		return json.NewEncoder(w).Encode(result)
	}
	return report.Text(w, result)
}

// shown returns the command line without any secret, since a report gets shared.
func (r *runCommand) shown(args []string) string {
	text := "headless " + strings.Join(args, " ")
	if r.Client.Token != "" {
		text = strings.ReplaceAll(text, r.Client.Token, "…")
	}
	return regexp.MustCompile(`(\?|://)[^ @/]*(@|token=\S*)`).ReplaceAllString(text, "$1…")
}

// given reports whether a flag is on the command line.
func given(line *kong.Context, name string) bool {
	for _, step := range line.Path {
		if step.Flag != nil && step.Flag.Name == name {
			return true
		}
	}
	return false
}
