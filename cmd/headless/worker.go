package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/driftless/driftless/cmd/internal/region"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
)

const maxWorkerBots = 100_000

type workerCommand struct {
	NATS     string `group:"NATS" name:"nats" required:"" env:"NATS_URL" placeholder:"URL" help:"The servers, with commas between. A URL may hold a user and a password, or a token."`
	Creds    string `group:"NATS" env:"NATS_CREDS" type:"existingfile" placeholder:"FILE" help:"A credentials file."`
	NKey     string `group:"NATS" name:"nkey" env:"NATS_NKEY" type:"existingfile" placeholder:"FILE" help:"An NKey seed."`
	NATSCA   string `group:"NATS" name:"nats-ca" env:"NATS_CA" type:"existingfile" placeholder:"FILE" help:"Use TLS, and trust this PEM authority."`
	NATSCert string `group:"NATS" name:"nats-cert" env:"NATS_CERT" type:"existingfile" and:"cert" placeholder:"FILE" help:"A PEM client certificate."`
	NATSKey  string `group:"NATS" name:"nats-key" env:"NATS_KEY" type:"existingfile" and:"cert" placeholder:"FILE" help:"The certificate's key."`
	Domain   string `group:"NATS" env:"NATS_DOMAIN" help:"The JetStream domain of the bucket, if it is not that of those servers."`

	Name      string        `group:"Mesh" default:"driftless" help:"Starts the mesh's subjects, and names its bucket."`
	Grid      string        `group:"Mesh" default:"2x2" help:"The regions, as COLUMNSxROWS."`
	Region    int           `group:"Mesh" placeholder:"N" help:"This worker's region, counted row by row. Default: 0."`
	Size      float64       `group:"Mesh" default:"100" help:"The side of a region."`
	Cells     int           `group:"Mesh" default:"8" help:"The cells along that side."`
	Reach     float64       `group:"Mesh" placeholder:"UNITS" help:"How far beyond its region the worker holds ghosts. Default: one cell."`
	SaveEvery time.Duration `group:"Mesh" placeholder:"TIME" help:"Save the region this often, and start from its last save. Default: never."`

	Entities  int           `default:"50" help:"Walkers that start in this region."`
	Ships     int           `default:"1" help:"Ships that start here, each with four passengers."`
	Seed      uint64        `default:"1" help:"Decides where they go."`
	Listen    string        `default:"127.0.0.1:0" help:"The address for clients. Port 0 picks a free one."`
	Address   string        `placeholder:"URL" help:"Where clients reach this worker, so that they can follow their players here. Default: the address that it listens on, if that is loopback."`
	Origin    []string      `help:"A browser origin to admit beside the worker's own, such as that of the game's page."`
	Datagrams bool          `name:"webtransport" help:"Offer datagrams too, on the same port number over UDP."`
	Token     string        `env:"DRIFTLESS_TOKEN" help:"A secret that clients must give."`
	Duration  time.Duration `placeholder:"TIME" help:"Stop after this long. Default: run until Ctrl-C."`
	Server    serverFlags   `embed:""`
	Quiet     bool          `help:"Log only warnings and errors."`
}

func (*workerCommand) Help() string {
	return `It simulates one region, and hands its bots over as they cross a border. Each client gets a player, follows it from worker to worker, and sees the ghosts too. The NATS server needs JetStream: nats-server -js. Every worker needs the same grid and rates.

Examples:

	headless worker --nats nats://127.0.0.1:4222 --grid 2x1 --region 0 --listen 127.0.0.1:7777
	headless worker --nats nats://127.0.0.1:4222 --grid 2x1 --region 1
	headless worker --nats tls://nats.example:4222 --creds game.creds --nats-ca ca.pem`
}

func (w *workerCommand) Run(ctx context.Context, c *console) error {
	ctx, cancel, err := lasting(ctx, w.Duration)
	if err != nil {
		return err
	}
	defer cancel()
	config, err := w.config()
	if err != nil {
		return err
	}
	log := newLogger(c, w.Quiet)
	config.Server.Logger = log
	site := serveCommand{Listen: w.Listen, Token: w.Token, Datagrams: w.Datagrams}
	listener, err := site.listen(log)
	if err != nil {
		return err
	}
	defer listener.Close()
	if address, ok := listener.Addr().(*net.TCPAddr); ok && config.Address == "" && address.IP.IsLoopback() {
		config.Address = "ws://" + address.String() + "/ws"
	}
	game, err := region.Join(ctx, w.Server.TickRate, config)
	if err != nil {
		return err
	}
	defer game.Close()
	if game.Worker.Restored() {
		log.Info("the region starts from its last save")
	} else if _, err := game.Populate(w.Entities, w.Ships, rand.New(rand.NewPCG(w.Seed, uint64(w.Region)))); err != nil {
		return err
	}
	if err := site.host(ctx, c, log, listener, game.Worker.Server(), game.Worker.Run); err != nil {
		return err
	}
	s := game.Worker.Stats()
	fmt.Fprintf(c.Out, "region %d ends with %d entities and %d ghosts; %d came and %d went; %d gaps, %d malformed messages\n",
		w.Region, s.Entities, s.Ghosts, s.Granted, s.Revoked, s.Gaps, s.Malformed)
	return game.Err()
}

func (w *workerCommand) config() (mesh.Config, error) {
	c := mesh.Config{
		URL: w.NATS, Domain: w.Domain, Address: w.Address, Name: w.Name, SaveEvery: w.SaveEvery,
		Grid: mesh.Grid{Size: w.Size, Cells: w.Cells}, Region: w.Region, Reach: w.Reach,
		Server: netsync.ServerConfig{SendRate: w.Server.SendRate, Precision: w.Server.Precision, Curve: w.Server.curve(), Origins: w.Origin},
	}
	columns, rows, _ := strings.Cut(strings.ToLower(w.Grid), "x")
	c.Grid.Columns, _ = strconv.Atoi(strings.TrimSpace(columns))
	c.Grid.Rows, _ = strconv.Atoi(strings.TrimSpace(rows))
	switch {
	case min(c.Grid.Columns, c.Grid.Rows) < 1:
		return c, fmt.Errorf("--grid is %q: it must be columns and rows, such as 4x2", w.Grid)
	case !(w.Size > 0) || w.Cells < 1:
		return c, fmt.Errorf("--size is %v and --cells %d: both must be above 0", w.Size, w.Cells)
	case min(w.Entities, w.Ships) < 0 || max(w.Entities, w.Ships) > maxWorkerBots:
		return c, fmt.Errorf("--entities is %d and --ships %d: each must be from 0 to %d", w.Entities, w.Ships, maxWorkerBots)
	}
	if w.Token != "" {
		c.Server.Authenticate = netsync.RequireToken(w.Token)
	}
	if w.Creds != "" {
		c.Options = append(c.Options, nats.UserCredentials(w.Creds))
	}
	if w.NATSCA != "" {
		c.Options = append(c.Options, nats.RootCAs(w.NATSCA))
	}
	if w.NATSCert != "" {
		c.Options = append(c.Options, nats.ClientCert(w.NATSCert, w.NATSKey))
	}
	var seedErr error
	if w.NKey != "" {
		var option nats.Option
		option, seedErr = nats.NkeyOptionFromSeed(w.NKey)
		c.Options = append(c.Options, option)
	}
	return c, cmp.Or(w.Server.checkTickRate(), seedErr)
}
