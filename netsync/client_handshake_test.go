package netsync_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/netsync"
)

// advance steps a client in a synctest bubble's time.
func (g *guest) advance(d time.Duration) {
	for range d / (50 * ms) {
		time.Sleep(50 * ms)
		g.Advance(50 * ms)
	}
}

// hangUp upgrades a request, and closes with a code.
func hangUp(w http.ResponseWriter, r *http.Request, code int) {
	conn := must((&websocket.Upgrader{}).Upgrade(w, r, nil))
	defer conn.Close()
	check(conn.WriteMessage(websocket.CloseMessage, []byte{byte(code >> 8), byte(code)}))
	closeCode(conn)
}

func TestAClientReconnectsAfterTheCloseCodesOfProxies(t *testing.T) {
	for code, attempts := range map[int]int32{
		1001: 2, 1005: 2, 1006: 2, 1011: 2, 1012: 2, 1013: 2, 1014: 2, 1015: 2, 2000: 2, 3008: 2, 4999: 2,
		1002: 1, 1008: 1, 4001: 1,
	} {
		racetest.Bubble(t, func(t *testing.T) {
			h := newHost(netsync.ServerConfig{})
			defer h.Close()
			var count atomic.Int32
			n := newNetwork(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if count.Add(1) == 1 {
					hangUp(w, r, code)
				} else {
					h.server.ServeHTTP(w, r)
				}
			}))
			g := newGuest(netsync.ClientConfig{Dialer: n.dialer()})
			defer g.Close()
			check(g.client.Dial(t.Context(), "ws://game.test"))
			g.advance(time.Second)
			if count.Load() != attempts || (g.client.Err() == nil) != (attempts == 2) {
				t.Errorf("after %d it has connected %d times, and says %v", code, count.Load(), g.client.Err())
			}
		})
	}
}

func TestAClientAsksForATokenBeforeEachAttempt(t *testing.T) {
	// Each token says how it is answered. The last one is the client's last attempt.
	for tokens, givesUp := range map[string]bool{
		"cut good":                          false,
		"cut fail hang busy good":           false,
		"cut expired cut expired good":      false,
		"cut expired busy fail expired":     true,
		"cut busy busy busy busy forbidden": true,
	} {
		racetest.Bubble(t, func(t *testing.T) {
			h := newHost(netsync.ServerConfig{Authenticate: netsync.RequireToken("good")})
			defer h.Close()
			n := newNetwork(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch r.Header.Get("Authorization") {
				case "Bearer cut":
					hangUp(w, r, 1001)
				case "Bearer busy":
					w.WriteHeader(http.StatusServiceUnavailable)
				case "Bearer forbidden":
					w.WriteHeader(http.StatusForbidden)
				default:
					h.server.ServeHTTP(w, r)
				}
			}))
			list := strings.Fields(tokens)
			var asked atomic.Int32
			g := newGuest(netsync.ClientConfig{Dialer: n.dialer(), Token: "unused", TokenSource: func(ctx context.Context) (string, error) {
				switch token := list[int(asked.Add(1)-1)%len(list)]; token {
				case "fail":
					return "", errors.New("the login service is down")
				case "hang":
					<-ctx.Done()
					return "", ctx.Err()
				default:
					return token, nil
				}
			}})
			defer g.Close()
			check(g.client.Dial(t.Context(), "ws://game.test"))
			for range 20 {
				h.Step()
				g.advance(time.Second)
			}
			if int(asked.Load()) != len(list) || g.client.Connected() == givesUp || (g.client.Err() != nil) != givesUp {
				t.Errorf("%s: it asked %d times, and says %v", tokens, asked.Load(), g.client.Err())
			}
		})
	}
}

func TestDialReturnsTheErrorOfTheTokenSource(t *testing.T) {
	loggedOut := errors.New("logged out")
	g := newGuest(netsync.ClientConfig{TokenSource: func(context.Context) (string, error) { return "", loggedOut }})
	if err := g.client.Dial(t.Context(), "ws://game.test"); !errors.Is(err, loggedOut) {
		t.Errorf("it returned %v", err)
	}
}
