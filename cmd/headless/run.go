package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/alecthomas/kong"

	"github.com/driftless/driftless/cmd/internal/scene"
	"github.com/driftless/driftless/internal/loadsim/command"
)

type runCommand struct {
	Flags command.Flags `embed:"" set:"clients_in_words=2 in the default scene, 4 with --predict, 100 with --ramp or --echo, one for each entity of a --motion file with --url, and otherwise none"`

	Entities  int     `group:"Load" placeholder:"N" help:"Entities that the server moves. --churn replaces them too. Default: none; with no --ships, 50 for each of --workers; with no --ships or --clients, those of a --motion file."`
	Ships     int     `group:"Load" placeholder:"N" help:"Ships that the server moves, each with four passengers. Default: none; one with --predict; one for each of --workers with --predict or with no --entities."`
	Workers   int     `group:"Load" placeholder:"N" help:"Split the world between this many workers, on an embedded NATS server. Entities and ships cross their borders."`
	Visible   int     `group:"Load" placeholder:"N" help:"About how many entities each client sees. Default: all."`
	Radius    float64 `group:"Load" default:"50" help:"How far a client sees, with --visible."`
	Predict   bool    `group:"Load" help:"The server moves the players by their commands, and they predict that. They walk, jump, and board and leave a turning ship."`
	Pushes    int     `group:"Load" placeholder:"N" help:"With --predict, the server shoves each player this many times."`
	Variables bool    `group:"Load" help:"Send speed, direction, sprinting and an animation cycle too, as the default scene does."`

	Movement movementFlags `embed:"" set:"pattern=wander"`
	Server   serverFlags   `embed:"" group:"Server"`
	Wire     protocolFlag  `embed:"" group:"Clients"`
	MaxError *float64      `group:"Verdict" placeholder:"UNITS" help:"Worst error of an entity that is not starved. Default: 0.02 for patterns at 20 Hz, and for a file what its bends allow."`
}

func (*runCommand) Help() string {
	return `With nothing else asked for, it runs one bot of each pattern, a ship with passengers, shifts of the origin and two relayed players. The exit status is 1 if a check fails. Ctrl-C gives the report so far.

Examples:

	headless run --report run.html
	headless run --clients 1500 --visible 100 --max-latency 15ms
	headless run --clients 500 --visible 100 --ramp --duration 5s
	headless run --link mobile --virtual --duration 1h
	headless run --virtual --duration 10m --stall 2s --stall-at 7m --report run.html
	headless run --motion flight.csv --entities 100 --json
	headless run --predict --pushes 3 --link wifi --virtual
	headless run --link latency=75ms,loss=5% --transport webtransport --virtual
	headless run --workers 4
	headless run --url ws://127.0.0.1:7777/ws --clients 200`
}

func (r *runCommand) Run(ctx context.Context, c *console, line *kong.Context) error {
	s, err := r.scene(c)
	if err != nil {
		return err
	}
	r.size(s, line)
	if r.Workers > 0 && (r.Flags.Ramp || r.Flags.Echo) {
		return errors.New("--ramp and --echo measure one server, so they cannot go with --workers")
	}
	if err := s.Install(); err != nil {
		return err
	}
	return r.Flags.Play(ctx, &c.Console, s.Scenario, r.Movement.Motion, r.Movement.Reading.Times)
}

func (r *runCommand) scene(c *console) (*scene.Scene, error) {
	scenario, err := r.Flags.Scenario()
	if err != nil {
		return nil, err
	}
	scenario.Protocol, scenario.QUIC = r.Wire.protocol(), realDatagrams
	s := &scene.Scene{
		Scenario: scenario, Entities: r.Entities, Ships: r.Ships, Pattern: r.Movement.Pattern, Variables: r.Variables,
		Visible: r.Visible, Radius: r.Radius, Workers: r.Workers, Predict: r.Predict, Pushes: r.Pushes,
		TickRate: r.Server.TickRate, SendRate: cmp.Or(r.Server.SendRate, r.Server.TickRate), Precision: r.Server.Precision,
		Curve: r.Server.curve(), MaxError: r.MaxError,
	}
	s.Motion, err = r.Movement.load(c)
	return s, err
}

// size fills in the numbers that the command line leaves open.
func (r *runCommand) size(s *scene.Scene, line *kong.Context) {
	switch unsized := s.Clients == 0 && r.Entities == 0 && r.Ships == 0; {
	case s.Clients == 0 && (r.Flags.Ramp || r.Flags.Echo):
		s.Clients = 100
	case r.Workers > 0 && r.Entities == 0 && r.Ships == 0:
		s.Entities, s.Ships = 50*r.Workers, r.Workers
	case !unsized || r.Predict:
	case s.Motion != nil && s.URL != "":
		s.Clients = len(s.Motion.Tracks)
	case s.Motion != nil:
		s.Entities = len(s.Motion.Tracks)
	default:
		s.Cast = s.URL == ""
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
