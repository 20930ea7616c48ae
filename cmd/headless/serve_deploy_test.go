package main

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/netsync"
)

func TestOnlyAProxyNamesItsClient(t *testing.T) {
	trusted, err := parseProxies([]string{"127.0.0.1", "10.0.0.0/8"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		from   string
		header []string
		want   string
	}{
		{"127.0.0.1:9", []string{"203.0.113.1"}, "203.0.113.1"},
		{"[::ffff:127.0.0.1]:9", []string{"192.0.2.6, 203.0.113.1"}, "203.0.113.1"},
		{"127.0.0.1:9", []string{"192.0.2.6", "203.0.113.1, 10.1.1.1"}, "203.0.113.1"},
		{"127.0.0.1:9", nil, "127.0.0.1:9"},
		{"127.0.0.2:9", []string{"203.0.113.1"}, "127.0.0.2:9"},
	} {
		r, got := httptest.NewRequest(http.MethodGet, "/", nil), ""
		r.RemoteAddr, r.Header["X-Forwarded-For"] = c.from, c.header
		trusted.forward(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { got = r.RemoteAddr })).ServeHTTP(nil, r)
		if got != c.want {
			t.Errorf("%s with %q is %q, want %q", c.from, c.header, got, c.want)
		}
	}
}

func TestServeRefusesABadProxyOrDrain(t *testing.T) {
	for _, flag := range []string{"--proxy=nginx", "--proxy=10.0.0.0/33", "--drain=-1s"} {
		name, _, _ := strings.Cut(flag, "=")
		if o := headless(t.Context(), "serve", "--listen=127.0.0.1:0", flag); o.status != 1 || !strings.Contains(o.err, name) {
			t.Errorf("%s: %+v", flag, o)
		}
	}
}

func TestServeDrainsUntilItIsEmptyOrOutOfTime(t *testing.T) {
	// The player leaves after 10 s, and a relay's mailbox keeps that for another second.
	for limit, want := range map[time.Duration]time.Duration{0: 0, 5 * time.Second: 5 * time.Second, time.Hour: 11 * time.Second} {
		racetest.Bubble(t, func(t *testing.T) {
			world := ecs.NewWorld(20)
			defer world.Close()
			server, err := netsync.NewServer(world, &netsync.ServerConfig{Relay: true})
			if err != nil {
				t.Fatal(err)
			}
			world.AddSystem(server)
			line, err := server.Accept(netsync.Hello{})
			if err != nil {
				t.Fatal(err)
			}
			leaving := time.AfterFunc(10*time.Second, func() { line.Put(netsync.Packet{Type: netsync.ClosePacket, Code: 1000}, time.Now()) })
			defer leaving.Stop()
			signalled, signal := context.WithCancel(t.Context())
			ctx, cancel := afterDraining(signalled, server, limit, slog.New(slog.DiscardHandler))
			defer cancel()
			signal()
			began := time.Now()
			_ = world.Run(ctx)
			if took := time.Since(began).Truncate(time.Second); took != want || server.Stats().Draining != (limit > 0) {
				t.Errorf("with --drain %v it ran for %v, want %v", limit, took, want)
			}
		})
	}
}
