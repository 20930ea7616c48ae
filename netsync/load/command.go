package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/driftless/driftless/internal/loadsim"
	"github.com/driftless/driftless/internal/loadsim/command"
	"github.com/driftless/driftless/internal/loadsim/measure"
)

const (
	defaultSight   = 16
	defaultClients = "100"
)

type commands struct {
	Run   runCommand    `cmd:"" default:"withargs" help:"Run the bots, and report how it went (the default)."`
	Merge command.Merge `cmd:"" help:"Join the results of the processes that shared a load."`
}

type runCommand struct {
	Flags     command.Flags `embed:""`
	Rooms     int           `group:"Load" placeholder:"N" help:"Deal the bots out over rooms 0 to N-1, in place of the game's own choice."`
	FrameRate float64       `group:"Clients" default:"60" help:"Each bot's frames a second."`
	Sight     *int          `group:"Clients" placeholder:"N" help:"How many entities of each kind a bot draws. With -1 it is a whole client. Default: the game's, or 16."`
}

const examples = `The exit status is 1 if a check fails. Ctrl-C gives the report so far. "load run --help" lists every flag.

Examples:

	load --clients 500 --report load.html
	load --virtual --link mobile --duration 10m --json
	load --clients 200 --ramp --max-ack 150ms
	load --url 'wss://game.example/{room}/ws' --rooms 20 --clients 1000`

func (*runCommand) Help() string { return examples }

func execute(ctx context.Context, game *Game, c *command.Console) int {
	if game.Bot == nil {
		panic("load: the Game has no Bot: give the function that sets one up")
	}
	defaults := kong.Vars{"clients": defaultClients, "clients_in_words": defaultClients}
	return command.Execute(ctx, c, &commands{}, kong.Description("Play this game with many bots, and measure it.\n\n"+examples), kong.Bind(game), defaults)
}

func (r *runCommand) Run(ctx context.Context, c *command.Console, game *Game) error {
	s, err := r.Flags.Scenario()
	if err != nil {
		return err
	}
	if s.URL == "" && game.World == nil {
		return errors.New("the game has no World to run: give its server's --url")
	}
	if !(game.TickRate >= 0 && game.TickRate <= 1000) {
		return fmt.Errorf("the game's TickRate is %v: it must be from 0, for 20, to 1000", game.TickRate)
	}
	if err := loadsim.CheckRanges(loadsim.Range{Flag: "frame-rate", Value: r.FrameRate, Low: 1, High: 240}); err != nil {
		return err
	}
	s.Rooms, s.FrameRate, s.Sight, s.WarmUp = r.Rooms, r.FrameRate, *cmp.Or(r.Sight, new(cmp.Or(game.Sight, defaultSight))), loadsim.GameWarmUp(s.Link)
	s.NewGame = game.forRun
	return r.Flags.Play(ctx, c, s)
}

func (g *Game) forRun(run *loadsim.Run) (*loadsim.Game, error) {
	if run.Clients == 0 {
		return nil, errors.New("--clients is 0: a run needs at least one bot")
	}
	return &loadsim.Game{
		Bot: func(b *loadsim.Bot) (func() error, error) {
			return g.Bot(&Bot{Number: b.Number, World: b.World, Client: b.Client, Rand: b.Rand})
		},
		Seat: g.Seat, World: g.World, TickRate: g.TickRate, Server: g.Server,
		Finish: func(result *measure.Result) error {
			result.Entities = run.Seen().Most
			return nil
		},
	}, nil
}
