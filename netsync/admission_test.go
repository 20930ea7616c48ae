package netsync_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/netsync"
)

// knock asks for an upgrade, with no socket. A client that is let in gets as far as the
// status 400, for want of a websocket key, and holds its place until the next tick.
func (h *host) knock(from, authorization string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
	request.RemoteAddr = from
	request.Header = http.Header{"Connection": {"upgrade"}, "Upgrade": {"websocket"}, "Authorization": {authorization}}
	h.server.ServeHTTP(response, request)
	return response
}

const letIn = http.StatusBadRequest

func TestAnAddressCountsHoweverItIsWritten(t *testing.T) {
	for first, second := range map[string]string{"203.0.113.1": "[::ffff:203.0.113.1]", "[2001:db8::1%eth0]:80": "2001:db8::2"} {
		h := newHost(netsync.ServerConfig{Limits: netsync.Limits{ClientsPerAddress: 1}})
		a, b := h.knock(first, "").Code, h.knock(second, "").Code
		if _, err := h.server.Accept(netsync.Hello{Address: first}); a != letIn || b != 429 || !errors.Is(err, netsync.ErrTryLater) {
			t.Errorf("%s got %d, %s got %d, and Accept gave %v", first, a, second, b, err)
		}
	}
}

func TestWhatIsNoAddressIsWarnedOfOnce(t *testing.T) {
	for from, want := range map[string]int{"": 1, "203.0.113.1, 10.0.0.1": 1, "@": 0, "127.0.0.1:80": 0} {
		var log bytes.Buffer
		h := newHost(netsync.ServerConfig{Limits: netsync.Limits{ClientsPerAddress: 1}, Logger: slog.New(slog.NewTextHandler(&log, nil))})
		must(h.server.Accept(netsync.Hello{}))
		h.knock(from, "")
		if code := h.knock(from, "").Code; code != letIn || strings.Count(log.String(), "ClientsPerAddress") != want {
			t.Errorf("%q got %d, and the log has %q", from, code, &log)
		}
	}
}

func TestBearerInAnyCase(t *testing.T) {
	h := newHost(netsync.ServerConfig{Authenticate: netsync.RequireToken("sesame")})
	for header, want := range map[string]int{"bearer sesame": letIn, "BEARER  sesame": letIn, "bearer SESAME": 401, "Basic sesame": 401, "bearer": 401} {
		if got := h.knock("127.0.0.1", header).Code; got != want {
			t.Errorf("%q got %d, want %d", header, got, want)
		}
	}
}

func TestTryLaterIs503WithRetryAfter(t *testing.T) {
	for err, want := range map[error]string{fmt.Errorf("db7 is down: %w", netsync.ErrTryLater): "503 1", errors.New("db7 says no"): "401 "} {
		h := newHost(netsync.ServerConfig{Authenticate: func(*http.Request) (string, error) { return "", err }})
		response := h.knock("127.0.0.1", "")
		if got := fmt.Sprint(response.Code, " ", response.Header().Get("Retry-After")); got != want || strings.Contains(response.Body.String(), "db7") {
			t.Errorf("%v gave %q and %q, want %q", err, got, response.Body, want)
		}
	}
}

func TestAClientResumesOnceIdentifyWorksAgainAndBringsNewData(t *testing.T) {
	t.Run("websocket", func(t *testing.T) {
		racetest.Bubble(t, func(t *testing.T) {
			var calls atomic.Int32
			r := newRig(t, netsync.ServerConfig{Identify: func(*http.Request) (string, any, error) {
				call := calls.Add(1)
				if call == 2 || call == 3 {
					return "", nil, netsync.ErrTryLater
				}
				return "ann", call, nil
			}})
			p := r.joinClean()
			r.run(200 * ms)
			first := r.peer(0).Data()
			p.cut()
			r.run(10 * time.Second)
			if !p.client.Connected() || len(r.server.Peers()) != 1 || r.peer(0).Identity() != "ann" || first != int32(1) || r.peer(0).Data() != int32(4) {
				t.Errorf("the client has %v, and the data went from %v to %v", p.client.Err(), first, r.peer(0).Data())
			}
		})
	})
}

func TestADialThatIsRefusedForNowMatchesErrTryLater(t *testing.T) {
	for _, said := range []error{netsync.ErrTryLater, errors.New("no")} {
		racetest.Bubble(t, func(t *testing.T) {
			h := newHost(netsync.ServerConfig{Authenticate: func(*http.Request) (string, error) { return "", said }})
			g := newGuest(netsync.ClientConfig{Dialer: newNetwork(t, h.server).dialer()})
			err := g.client.Dial(t.Context(), "ws://game.test")
			if err == nil || errors.Is(err, netsync.ErrTryLater) != errors.Is(said, netsync.ErrTryLater) {
				t.Errorf("after %q, Dial gave %v", said, err)
			}
		})
	}
}

func TestAcceptPassesData(t *testing.T) {
	h := newHost(netsync.ServerConfig{})
	must(h.server.Accept(netsync.Hello{Data: "gold"}))
	h.Step()
	if h.peer(0).Data() != "gold" {
		t.Errorf("the data is %v", h.peer(0).Data())
	}
}

func TestOnlyOneHookAuthenticates(t *testing.T) {
	identify := func(*http.Request) (string, any, error) { return "", nil, nil }
	if _, err := netsync.NewServer(ecs.NewWorld(20), &netsync.ServerConfig{Authenticate: netsync.RequireToken("a"), Identify: identify}); err == nil {
		t.Error("both were taken")
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func TestADrainingServerResumesItsPlayersAndSaysWhenItIsEmpty(t *testing.T) {
	bothTransports(t, func(t *testing.T) {
		r := newRig(t, netsync.ServerConfig{})
		p := r.joinClean()
		r.run(200 * ms)
		empty := r.server.Drain()
		if _, err := r.server.Accept(netsync.Hello{}); !errors.Is(err, netsync.ErrTryLater) || r.knock("127.0.0.1", "").Code != 503 || !r.server.Stats().Draining {
			t.Errorf("a new player got %v", err)
		}
		p.cut()
		r.run(60 * ms)
		p.connect()
		r.run(time.Second)
		if !p.client.Connected() || len(r.messages(netsync.Resumed)) != 1 || isClosed(empty) {
			t.Fatalf("the game heard %+v", r.mail)
		}
		early := false
		r.heard = func(netsync.Message) { early = isClosed(r.server.Drain()) }
		r.peer(0).Kick("")
		r.run(200 * ms)
		if early || len(r.messages(netsync.Left)) != 1 || !isClosed(empty) {
			t.Errorf("empty is %v, and was %v before the game had read Left", isClosed(empty), early)
		}
	})
}

func TestADrainEndsAtOnceWithNoPlayersAndAtShutdown(t *testing.T) {
	if !isClosed(newHost(netsync.ServerConfig{}).server.Drain()) {
		t.Error("an empty server is not empty")
	}
	h := newHost(netsync.ServerConfig{})
	must(h.server.Accept(netsync.Hello{}))
	empty := h.server.Drain()
	before := isClosed(empty)
	check(h.server.Shutdown(context.Background()))
	if before || !isClosed(empty) {
		t.Errorf("empty is %v before Shutdown and %v after", before, isClosed(empty))
	}
}
