package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/metrics"
	"github.com/driftless/driftless/netsync/web"
	"github.com/driftless/driftless/netsync/webtransport"
)

const shutdownTime = 5 * time.Second

type serveCommand struct {
	Listen     string            `default:"127.0.0.1:7777" help:"The address to listen on. Port 0 picks a free one."`
	Demo       bool              `help:"Fill the world with ships, passengers and drones, for the viewer."`
	Duration   time.Duration     `placeholder:"TIME" help:"Stop after this long. Default: run until Ctrl-C."`
	Drain      time.Duration     `placeholder:"TIME" help:"When asked to stop, take no new players, and wait up to this long for the others to leave. Default: stop at once."`
	Server     serverFlags       `embed:""`
	Radius     float64           `placeholder:"UNITS" help:"How far a player sees. Default: everything."`
	Var        map[string]string `placeholder:"NAME=KIND" help:"A variable that players may set, beside the bots' own: number, vector, angle, loop or step."`
	MaxClients int               `default:"4096" help:"The most clients at once."`
	Quiet      bool              `help:"Log only warnings and errors."`
	Datagrams  bool              `name:"webtransport" help:"Offer datagrams too, on the same port number over UDP."`

	Token   string   `group:"Access" env:"DRIFTLESS_TOKEN" help:"A secret that /ws and /metrics ask for, as a bearer token or ?token=."`
	Origin  []string `group:"Access" help:"A browser origin to admit beside the server's own, such as https://game.example."`
	Proxy   []string `group:"Access" placeholder:"ADDRESS" help:"The IP address or CIDR range of a reverse proxy, whose X-Forwarded-For is believed."`
	TLSCert string   `group:"Access" name:"tls-cert" placeholder:"FILE" and:"tls" help:"Serve wss with this PEM certificate."`
	TLSKey  string   `group:"Access" name:"tls-key" placeholder:"FILE" and:"tls" help:"The certificate's key."`

	// secure has that certificate, once it listens.
	secure *tls.Config
}

func (*serveCommand) Help() string {
	return `Each client gets a player to move, and sees the others. The websocket is at /ws, the viewer at /, and Prometheus metrics are at /metrics.

Examples:

	headless serve
	headless serve --demo
	headless serve --demo --webtransport
	headless serve --radius 50 --quiet
	headless serve --var health=number --var team=step
	headless serve --proxy 127.0.0.1 --drain 10m
	DRIFTLESS_TOKEN=secret headless serve --listen :443 --tls-cert cert.pem --tls-key key.pem`
}

func (s *serveCommand) Run(ctx context.Context, c *console) error {
	ctx, cancel, err := lasting(ctx, s.Duration)
	if err != nil {
		return err
	}
	defer cancel()
	log := newLogger(c, s.Quiet)
	world, server, err := s.relay(log)
	if err != nil {
		return err
	}
	defer world.Close()
	listener, err := s.listen(log)
	if err != nil {
		return err
	}
	defer listener.Close()
	return s.host(ctx, c, log, listener, server, world.Run)
}

// host serves clients for as long as run steps the server's world.
func (s *serveCommand) host(ctx context.Context, c *console, log *slog.Logger, listener net.Listener, server *netsync.Server, run func(context.Context) error) error {
	if s.Drain < 0 {
		return fmt.Errorf("--drain is %v: it must be positive, or 0 to stop at once", s.Drain)
	}
	proxies, err := parseProxies(s.Proxy)
	if err != nil {
		return err
	}
	if s.Datagrams {
		datagrams, err := webtransport.Listen(server, &webtransport.Config{Address: listener.Addr().String(), TLS: s.secure})
		if err != nil {
			return fmt.Errorf("--webtransport: %w", err)
		}
		defer datagrams.Close()
	}
	ctx, cancel := afterDraining(ctx, server, s.Drain, log)
	defer cancel()
	site := &http.Server{
		Handler: proxies.forward(s.routes(server)), ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: time.Minute, MaxHeaderBytes: 32 << 10,
	}
	served := make(chan error, 1)
	go func() {
		served <- site.Serve(listener)
		cancel()
	}()
	secure := map[bool]string{true: "s"}[s.TLSCert != ""]
	fmt.Fprintf(c.Out, "listening on ws%[1]s://%[2]s/ws\nthe viewer is at http%[1]s://%[2]s/\n", secure, listener.Addr())

	_ = run(ctx) // the context has ended, or the caller knows what failed
	closing, stop := context.WithTimeout(context.Background(), shutdownTime)
	defer stop()
	shutdownErr := cmp.Or(server.Shutdown(closing), site.Close())
	if err := <-served; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return shutdownErr
}

func (s *serveCommand) relay(log *slog.Logger) (*ecs.World, *netsync.Server, error) {
	if err := s.Server.checkTickRate(); err != nil {
		return nil, nil, err
	}
	world := ecs.NewWorld(s.Server.TickRate)
	config := &netsync.ServerConfig{
		Relay: true, SendRate: s.Server.SendRate, Precision: s.Server.Precision, Curve: s.Server.curve(),
		Radius: s.Radius, Origins: s.Origin, Limits: netsync.Limits{Clients: s.MaxClients}, Logger: log,
		History: interp.Off, // a relay has no game that could rewind
	}
	if s.Token != "" {
		config.Authenticate = netsync.RequireToken(s.Token)
	}
	server, err := netsync.NewServer(world, config)
	if err != nil {
		return nil, nil, err
	}
	if err := bots.Declare(server.Interpolation()); err != nil {
		return nil, nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(s.Var)) {
		kinds := []interp.Kind{interp.Number, interp.Vector, interp.Angle, interp.Loop, interp.Step}
		i := slices.IndexFunc(kinds, func(k interp.Kind) bool { return k.String() == s.Var[name] })
		if i < 0 {
			return nil, nil, fmt.Errorf("--var %s has the kind %q: it must be one of %v", name, s.Var[name], kinds)
		}
		if _, err := server.Interpolation().Store().Declare(name, kinds[i], interp.Simulation); err != nil {
			return nil, nil, err
		}
	}
	if s.Demo {
		crowd, err := bots.Harbour(world, server)
		if err != nil {
			return nil, nil, err
		}
		marina, err := bots.NewMarina(world, server)
		if err != nil {
			return nil, nil, err
		}
		world.AddSystem(crowd, ecs.SystemFunc(func(*ecs.Arche) {
			for _, m := range server.Poll() {
				marina.Take(m)
			}
		}))
	}
	world.AddSystem(server)
	return world, server, nil
}

func (s *serveCommand) listen(log *slog.Logger) (net.Listener, error) {
	if s.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(s.TLSCert, s.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		s.secure = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	listener, err := net.Listen("tcp", s.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another address with --listen HOST:PORT", err)
	}
	if address, ok := listener.Addr().(*net.TCPAddr); ok && !address.IP.IsLoopback() && s.Token == "" {
		log.Warn("anyone who can reach this address can join: set --token", "address", address)
	}
	if s.secure != nil {
		listener = tls.NewListener(listener, s.secure)
	}
	return listener, nil
}

func (s *serveCommand) routes(server *netsync.Server) *http.ServeMux {
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.NewCollector(server), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	figures := promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4, DisableCompression: true})

	mux := http.NewServeMux()
	mux.Handle("/ws", explainRefusals(server))
	mux.Handle("/", web.Viewer())
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if s.Token != "" {
			if _, err := netsync.RequireToken(s.Token)(r); err != nil {
				http.Error(w, err.Error(), http.StatusUnauthorized)
				return
			}
		}
		figures.ServeHTTP(w, r)
	})
	return mux
}
