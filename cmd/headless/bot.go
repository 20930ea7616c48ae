package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/internal/loadsim/command"
	"github.com/driftless/driftless/internal/outfile"
	"github.com/driftless/driftless/netsync"
)

// maxBots is where whole clients, each with a world to draw, stop being cheap.
const maxBots = 2000

type botCommand struct {
	URL      string              `default:"ws://127.0.0.1:7777/ws" help:"The relay to join."`
	Count    int                 `placeholder:"N" help:"How many clients. Default: one, or one for each entity of a motion file."`
	Duration time.Duration       `placeholder:"TIME" help:"Leave after this long. Default: stay until Ctrl-C."`
	Record   string              `placeholder:"FILE" help:"Write what the first client received, for replay."`
	Quiet    bool                `help:"Log only warnings and errors."`
	Client   command.ClientFlags `embed:""`
	Wire     protocolFlag        `embed:""`
	Movement movementFlags       `embed:"" set:"pattern=circle"`
}

func (*botCommand) Help() string {
	return `Each bot is an ordinary client that moves its player and draws the others. It logs each remote player once, when that player first moves smoothly.

Examples:

	headless bot
	headless bot --count 20 --pattern wander --duration 1m
	headless bot --motion pedestrians.csv --rate 29.97 --link wifi
	headless bot --url wss://game.example/ws --token secret --record seen.jsonl`
}

func (b *botCommand) Run(ctx context.Context, c *console) error {
	players, err := b.players(c)
	if err != nil {
		return err
	}
	link, err := b.Client.ReadLink()
	if err != nil {
		return err
	}
	if err := outfile.Distinct("", b.Record, b.Movement.Motion, b.Movement.Reading.Times, b.Client.TracePath()); err != nil {
		return err
	}
	party := &bots.Party{URL: b.URL, Players: players, Config: netsync.ClientConfig{
		Protocol: b.Wire.protocol(), Token: b.Client.Token, Dialer: link.Dialer(1), Logger: newLogger(c, b.Quiet),
	}}
	ctx, cancel, err := lasting(ctx, b.Duration)
	if err != nil {
		return err
	}
	defer cancel()
	if b.Record == "" {
		return party.Play(ctx)
	}
	recording, err := outfile.Create(b.Record)
	if err != nil {
		return err
	}
	defer recording.Discard()
	party.Config.Record = recording
	if err = party.Play(ctx); party.Joined() == 0 {
		return err
	}
	return cmp.Or(err, recording.Commit())
}

func (b *botCommand) players(c *console) ([]*bots.Bot, error) {
	m, err := b.Movement.load(c)
	if err != nil {
		return nil, err
	}
	count := cmp.Or(b.Count, 1)
	if m != nil {
		count = cmp.Or(b.Count, len(m.Tracks))
	}
	if count < 1 || count > maxBots {
		return nil, fmt.Errorf("--count is %d: it must be from 1 to %d; for more, use headless run --url", count, maxBots)
	}
	players := make([]*bots.Bot, count)
	for n := range players {
		players[n] = &bots.Bot{}
		if m != nil {
			players[n].Path = bots.Recorded(m, n, count)
			continue
		}
		// Homes lie evenly on a sunflower's spiral.
		_, phase := math.Modf(float64(n) * math.Phi)
		sin, cos := math.Sincos(2 * math.Pi * phase)
		radius := 4 * math.Sqrt(float64(n))
		players[n].Path, err = bots.Pattern(b.Movement.Pattern, [3]float64{radius * cos, radius * sin, 0}, phase)
		if err != nil {
			return nil, err
		}
	}
	return players, nil
}
