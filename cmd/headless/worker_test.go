package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/driftless/driftless/internal/broker"
	"github.com/driftless/driftless/internal/loadsim/measure"
)

func TestRunWithWorkersLosesNothing(t *testing.T) {
	// A loaded machine may be late, but that is no fault of the workers.
	r := decoded[measure.Result](t, "run", "--workers", "4", "--clients", "2", "--ships", "20", "--duration", "1500ms",
		"--max-latency", "1h", "--max-starved", "100", "--max-error", "1000")
	if m := r.Mesh; m == nil || m.Columns != 2 || m.Handovers == 0 || m.Lost+m.OwnedTwice != 0 || m.Malformed != 0 || r.Entities != 102 || r.Updates == 0 {
		t.Fatalf("%+v, %+v", r, r.Mesh)
	}
}

// certificate borrows the one for loopback that Go's test servers use.
func certificate() (*tls.Config, string) {
	s := httptest.NewTLSServer(nil)
	defer s.Close()
	return &tls.Config{Certificates: s.TLS.Certificates}, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))
}

func TestWorkersJoinAServerWithTLSAndAKey(t *testing.T) {
	secure, authority := certificate()
	user, _ := nkeys.CreateUser() // these fail only with no source of randomness
	public, _ := user.PublicKey()
	seed, _ := user.Seed()
	b, err := broker.Start(&server.Options{TLSConfig: secure, TLSTimeout: 60, AuthTimeout: 60, Nkeys: []*server.NkeyUser{{Nkey: public}}})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	ca, key := fileWith(t, "ca.pem", authority), fileWith(t, "user.nk", string(seed))

	for want, args := range map[string][]string{
		"certificate":             {"--nkey", key},
		"Authorization Violation": {"--nats-ca", ca},
		"such as 4x2":             {"--grid", "four"},
		"has 0 to 3":              {"--region", "4"},
		"--tick-rate":             {"--tick-rate", "0"},
	} {
		o := headless(t.Context(), append([]string{"worker", "--nats", b.URL()}, args...)...)
		if o.status != 1 || !strings.Contains(o.err, want) || strings.Count(o.err, "\n") != 1 {
			t.Errorf("%v: %+v", args, o)
		}
	}

	// They run until each has made the other an offer.
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(authority))
	conn, err := nats.Connect(b.URL(), nats.Secure(&tls.Config{RootCAs: roots}), nats.Nkey(public, user.Sign))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	offered := map[string]bool{}
	if _, err := conn.Subscribe("driftless.offer.*", func(m *nats.Msg) {
		offered[m.Subject] = true
		if len(offered) == 2 {
			stop()
		}
	}); err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	for _, region := range []string{"0", "1"} {
		running.Go(func() {
			defer stop()
			o := headless(ctx, "worker", "--nats", b.URL(), "--nats-ca", ca, "--nkey", key, "--grid", "2x1", "--size", "40", "--region", region)
			if o.status != 0 || !strings.Contains(o.out, "listening on ws://127.0.0.1:") || !strings.Contains(o.out, "0 malformed") || strings.Contains(o.out, " 0 went") {
				t.Errorf("region %s: %+v", region, o)
			}
		})
	}
	running.Wait()
}

func TestPredictedPlayersFollowTheirShipsToOtherWorkers(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs in real time")
	}
	// On a loaded machine clients starve, and may mispredict. Package mesh counts mispredictions, in virtual time.
	r := decoded[measure.Result](t, "run", "--workers", "4", "--clients", "20", "--predict", "--duration", "4s", "--max-unexplained", "1000",
		"--max-latency", "1h", "--max-starved", "100", "--max-error", "1000")
	if m := r.Mesh; m.Moves == 0 || m.Lost+m.OwnedTwice != 0 || r.DroppedClients != 0 {
		t.Fatalf("%+v, %+v", r, r.Mesh)
	}
}
