package netsync_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// serve runs a server in real time on loopback, and returns its address.
func serve(t *testing.T, h *host, start func(http.Handler) *httptest.Server) (string, *httptest.Server) {
	web := start(h.server)
	var running sync.WaitGroup
	running.Go(func() {
		_ = h.Run(t.Context())
		h.Close()
	})
	t.Cleanup(running.Wait)
	t.Cleanup(web.Close)
	return "ws" + strings.TrimPrefix(web.URL, "http"), web
}

// until steps clients in real time. It sets no pace that a loaded machine could miss.
func until(t *testing.T, what string, done func() bool, guests ...*guest) {
	t.Helper()
	frame := time.NewTicker(time.Second / 60)
	defer frame.Stop()
	for deadline := time.Now().Add(time.Minute); !done(); <-frame.C {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		for _, g := range guests {
			g.Step()
		}
	}
}

func TestPlayersSeeEachOtherOverLoopbackWithTLS(t *testing.T) {
	h := newHost(netsync.ServerConfig{Relay: true, Authenticate: netsync.RequireToken("sesame")})
	address, web := serve(t, h, httptest.NewTLSServer)
	trust := &tls.Config{RootCAs: web.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
	var guests []*guest
	for _, protocol := range []netsync.Protocol{netsync.Binary, netsync.JSON} {
		g := newGuest(netsync.ClientConfig{Protocol: protocol, Token: "sesame", Dialer: &websocket.Dialer{TLSClientConfig: trust}})
		check(g.client.Dial(t.Context(), address))
		defer g.Close()
		g.walk(6)
		guests = append(guests, g)
	}
	sees := func(g, other *guest) bool {
		me, _ := other.client.Player()
		id, _ := other.client.ID(me)
		at, _ := g.at(id)
		return at[0] > 1
	}
	until(t, "each sees the other move", func() bool { return sees(guests[0], guests[1]) && sees(guests[1], guests[0]) }, guests...)
	guests[0].Close()
	until(t, "the first has left", func() bool { return !guests[1].sees(1) && h.server.Stats().Clients == 1 }, guests[1])
}

func TestWhoIsLetIn(t *testing.T) {
	h := newHost(netsync.ServerConfig{Authenticate: netsync.RequireToken("sesame"), Origins: []string{"https://game.example/"}})
	address, web := serve(t, h, httptest.NewServer)
	for _, c := range []struct {
		query, origin, protocol string
		status                  int
		says                    string
	}{
		{query: "token=sesame", status: 101},
		{query: "token=sesame", origin: web.URL, status: 101},
		{query: "token=sesame", origin: "https://GAME.example", protocol: "driftless.v1", status: 101},
		{status: 401, says: "token"},
		{query: "token=sesam", status: 401, says: "token"},
		{query: "token=sesame", origin: "https://game.example.evil.test", status: 403, says: "Origins"},
		{query: "token=sesame", origin: "null", status: 403, says: "Origins"},
		{query: "token=sesame", protocol: "driftless.v2", status: 400, says: "speaks driftless.v1"},
		{query: "token=sesame&session=1", status: 400, says: "16 to 128"},
		{query: "token=sesame&tick=soon", status: 400, says: "must be a number"},
	} {
		header := http.Header{}
		for key, value := range map[string]string{"Origin": c.origin, "Sec-WebSocket-Protocol": c.protocol} {
			if value != "" {
				header.Set(key, value)
			}
		}
		conn, response, _ := websocket.DefaultDialer.Dial(address+"?"+c.query, header)
		said, _ := io.ReadAll(response.Body)
		if response.StatusCode != c.status || !strings.Contains(string(said), c.says) || conn != nil && conn.Subprotocol() != c.protocol {
			t.Errorf("%+v got %d: %s", c, response.StatusCode, said)
		}
		if conn != nil {
			conn.Close()
		}
	}
	err := newGuest(netsync.ClientConfig{Token: "wrong"}).client.Dial(t.Context(), address+"?token=hush")
	if err == nil || !strings.Contains(err.Error(), "401") || strings.Contains(err.Error(), "hush") {
		t.Errorf("dialling with the wrong token gave %v", err)
	}
}

func closeCode(conn *websocket.Conn) (int, string) {
	for {
		if _, _, err := conn.ReadMessage(); err != nil {
			if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
				return closed.Code, closed.Text
			}
			return 0, err.Error()
		}
	}
}

func TestCloseFramesCarryTheirReasonsOverLoopback(t *testing.T) {
	h := newHost(netsync.ServerConfig{Limits: netsync.Limits{MessageSize: 1000}})
	address, _ := serve(t, h, httptest.NewServer)
	dial := func() *websocket.Conn {
		conn, _, err := websocket.DefaultDialer.Dial(address, nil)
		check(err)
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	bystander := dial()
	for message, want := range map[string]int{"hello": 1002, strings.Repeat(" ", 20_000): 1009} {
		conn := dial()
		check(conn.WriteMessage(websocket.TextMessage, []byte(message)))
		if code, reason := closeCode(conn); code != want || reason == "" {
			t.Errorf("%.10q closed with %d: %q", message, code, reason)
		}
	}
	check(h.server.Shutdown(t.Context()))
	if code, reason := closeCode(bystander); code != 1001 || !strings.Contains(reason, "shutting down") {
		t.Errorf("shutting down closed with %d: %q", code, reason)
	}
	if _, response, _ := websocket.DefaultDialer.Dial(address, nil); response.StatusCode != http.StatusServiceUnavailable {
		t.Errorf("after shutting down the answer is %d", response.StatusCode)
	}
}

func TestMessagesOfEveryLengthArriveWhole(t *testing.T) {
	bothTransports(t, func(t *testing.T) {
		r := newRig(t, netsync.ServerConfig{})
		p := r.joinClean()
		r.run(200 * ms)
		// The frame's length field grows at 126 and at 65536 bytes.
		var sizes []int
		for more := range 20 {
			sizes = append(sizes, 105+more, 65517+more)
		}
		for _, size := range sizes {
			check(r.server.Emit(ecs.Entity{}, "", make([]byte, size)))
			r.run(50 * ms)
		}
		r.run(time.Second)
		if !slices.EqualFunc(p.listed(systems.Emitted), sizes, func(e systems.Event, size int) bool { return len(e.Data) == size }) {
			t.Errorf("%d of %d arrived: %v", len(p.listed(systems.Emitted)), len(sizes), p.client.Err())
		}
	})
}

func TestShutdownEndsASocketThatNobodyReads(t *testing.T) {
	racetest.Bubble(t, func(t *testing.T) {
		h := newHost(netsync.ServerConfig{})
		conn, _, err := newNetwork(t, h.server).dialer().Dial("ws://game.test", nil)
		check(err)
		defer conn.Close()
		h.Advance(time.Second)
		impatient, cancel := context.WithTimeout(t.Context(), 100*ms)
		defer cancel()
		start := time.Now()
		if h.server.Shutdown(impatient) == nil || h.server.Shutdown(t.Context()) != nil || time.Since(start) != time.Second {
			t.Errorf("it took %v", time.Since(start))
		}
	})
}

func TestAClientBacksOffUntilTheServerIsBackAndGivesUpWhenRefused(t *testing.T) {
	racetest.Bubble(t, func(t *testing.T) {
		var log strings.Builder
		var handler atomic.Pointer[netsync.Server]
		var attempts atomic.Int32
		h := newHost(netsync.ServerConfig{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		handler.Store(h.server)
		n := newNetwork(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			attempts.Add(1)
			handler.Load().ServeHTTP(w, r)
		}))
		g := newGuest(netsync.ClientConfig{Dialer: n.dialer()})
		check(g.client.Dial(t.Context(), "ws://game.test"))
		defer g.Close()
		run := func(d time.Duration) {
			for range d / (50 * ms) {
				h.Step()
				time.Sleep(50 * ms)
				g.Advance(50 * ms)
			}
		}
		run(time.Second)
		if !strings.Contains(log.String(), `msg="client joined" peer=1`) {
			t.Errorf("the server logged %s", &log)
		}
		h.Close()
		run(time.Minute)
		if g.client.Connected() || attempts.Load() < 15 || attempts.Load() > 32 {
			t.Errorf("it tried %d times in a minute", attempts.Load())
		}
		h = newHost(netsync.ServerConfig{})
		handler.Store(h.server)
		run(6 * time.Second)
		if !g.client.Connected() || g.client.Stats().Reconnects != 1 {
			t.Fatalf("it has not come back: %v", g.client.Err())
		}
		h.Close()
		handler.Store(newHost(netsync.ServerConfig{Authenticate: netsync.RequireToken("new")}).server)
		run(6 * time.Second)
		if g.client.Err() == nil || !strings.Contains(g.client.Err().Error(), "401") {
			t.Errorf("it has %v", g.client.Err())
		}
	})
}

func TestCancellingEndsAHandshakeThatHangs(t *testing.T) {
	racetest.Bubble(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		defer theirs.Close()
		g := newGuest(netsync.ClientConfig{Dialer: &websocket.Dialer{NetDial: func(string, string) (net.Conn, error) { return ours, nil }}})
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		start := time.Now()
		if err := g.client.Dial(ctx, "ws://game.test"); !errors.Is(err, context.Canceled) || time.Since(start) != time.Second {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}

func TestSendsAreSpreadAcrossTheInterval(t *testing.T) {
	racetest.Bubble(t, func(t *testing.T) {
		h := newHost(netsync.ServerConfig{Spread: 15 * ms})
		defer h.Close()
		dialer := newNetwork(t, h.server).dialer()
		arrived := make([]time.Time, 4)
		var readers sync.WaitGroup
		for i := range arrived {
			conn, _, err := dialer.Dial("ws://game.test", nil)
			check(err)
			synctest.Wait()
			readers.Go(func() {
				defer conn.Close()
				for range 3 { // the welcome and two snapshots
					_, _, err := conn.ReadMessage()
					check(err)
				}
				arrived[i] = time.Now()
			})
		}
		h.Step()
		time.Sleep(50 * ms)
		start := time.Now()
		h.Step()
		readers.Wait()
		for i, want := range []time.Duration{0, 15 * ms, 30 * ms, 5 * ms} {
			if got := arrived[i].Sub(start); got != want || h.mail[i].Peer.Stats().SendOffset != want {
				t.Errorf("client %d got its snapshot after %v, want %v", i, got, want)
			}
		}
	})
}
