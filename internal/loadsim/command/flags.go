package command

import (
	"errors"
	"time"

	"github.com/driftless/driftless/internal/loadsim"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/interp"
)

// Flags are those of a run of any game. The command sets kong's variable clients_in_words, and clients if that default is a plain number.
type Flags struct {
	Duration time.Duration `default:"10s" help:"How long to measure."`
	Virtual  bool          `help:"Run in virtual time with no sockets: far faster, and the same figures for the same seed."`
	Seed     uint64        `default:"1" help:"Decides what bots and links do."`
	URL      string        `help:"Load a server elsewhere, such as ws://127.0.0.1:7777/ws, in place of one in this process."`
	Ramp     bool          `help:"Repeat the run with more and more clients, to find how many pass."`
	Echo     bool          `help:"Afterwards, put the same traffic through a bare websocket echo server, for comparison."`

	Clients int           `group:"Load" default:"${clients=0}" placeholder:"N" help:"How many clients play. Default: ${clients_in_words}."`
	Churn   float64       `group:"Load" placeholder:"SHARE" help:"The share of them that is replaced each second, such as 0.01."`
	Share   loadsim.Share `group:"Load" placeholder:"I/N" help:"Run the Ith of N shares of the clients, against --url. Give each share's --json to merge."`

	Client    ClientFlags `embed:"" group:"Clients"`
	Transport string      `group:"Clients" enum:"websocket,webtransport" default:"websocket" help:"With webtransport, the clients move to datagrams once those work."`
	Delay     string      `group:"Clients" enum:"adaptive,safe,fixed" default:"adaptive" help:"The observer's delay: adaptive, safe or fixed."`

	Stall   time.Duration `group:"A planted stall" placeholder:"TIME" help:"With --virtual, hold everything up once, for this long."`
	StallAt time.Duration `group:"A planted stall" placeholder:"TIME" help:"When, from the start."`
	StallIn string        `group:"A planted stall" enum:"link,server,generator" default:"link" help:"What is held up: link, server or generator."`

	Thresholds loadsim.Thresholds `embed:"" group:"Verdict"`

	Output Output `embed:"" group:"Output"`
	Record string `group:"Output" placeholder:"FILE" help:"Write what the observer received, for replay."`
}

// Scenario returns what the flags say, with no game.
func (f *Flags) Scenario() (*loadsim.Scenario, error) {
	switch {
	case f.Virtual && (f.Ramp || f.Echo):
		return nil, errors.New("--ramp and --echo measure this machine, so they cannot go with --virtual")
	case f.Share.Of > 0 && (f.Ramp || f.Echo):
		return nil, errors.New("--ramp and --echo run in one process, so they cannot go with --share")
	case f.Ramp && f.Record != "":
		return nil, errors.New("--record takes one run, so it cannot go with --ramp")
	}
	link, err := f.Client.ReadLink()
	return &loadsim.Scenario{
		Duration: f.Duration, Seed: f.Seed, Virtual: f.Virtual, URL: f.URL, Token: f.Client.Token,
		Clients: f.Clients, Share: f.Share, Churn: f.Churn, Link: link, Datagrams: f.Transport == "webtransport", Thresholds: f.Thresholds,
		Stall: loadsim.Stall{Length: f.Stall, At: f.StallAt, In: measure.Cause(f.StallIn)},
		Delay: map[string]interp.Delay{"safe": interp.Safe, "fixed": interp.Fixed}[f.Delay],
	}, err
}
