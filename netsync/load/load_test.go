package load

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/netsync"
)

func TestASeedGivesTheSameOutputTwice(t *testing.T) {
	game := Game{Bot: chatty, World: lakeOf(5, nil)}
	const line = "--virtual --clients 9 --rooms 2 --churn 0.2 --link mobile --json"
	first := run(t.Context(), game, line)
	if first.status != 0 || first != run(t.Context(), game, line) || first == run(t.Context(), game, line+" --seed 2") {
		t.Errorf("%+v", first)
	}
}

func TestAnInputIsAcknowledgedAfterARoundTripAndPartOfATick(t *testing.T) {
	r := measured(t, Game{Bot: chatty, World: lakeOf(1, nil)}, "--virtual --clients 8 --link latency=40ms --max-ack 120ms")
	if math.Abs(r.AckP50.Value-105) > 5 || r.AckMax.Value > 131 || r.Inputs < 800 || !slices.Equal(r.Failures(), []string{"ack_p99_ms"}) {
		t.Errorf("%+v, of %d inputs. %v failed", r.Timing, r.Inputs, r.Failures())
	}
	if math.Abs(r.LatencyP99.Value-40) > 0.1 || math.Abs(r.StalenessP50.Value-65) > 5 || r.StalenessMax.Value > 91 {
		t.Errorf("%+v", r.Timing)
	}
}

func TestInputsThatAreNeverAnsweredDoNotLookQuick(t *testing.T) {
	r := measured(t, Game{Bot: chatty, World: lakeOf(1, nil)}, "--virtual --clients 3 --stall 1m --stall-at 5s --max-ack 1s")
	if r.AckMax.Value < 4500 || r.StalenessMax.Value < 4900 || r.StarvedFrames.Value < 45 || !slices.Contains(r.Failures(), "ack_p99_ms") || !slices.Contains(r.Failures(), "staleness_p99_ms") {
		t.Errorf("%+v. %v failed", r.Timing, r.Failures())
	}
}

func TestAStallIsFoundWithNoKnownPath(t *testing.T) {
	r := measured(t, Game{Bot: chatty, World: lakeOf(2, nil)}, "--virtual --clients 2 --link clean --stall 1s --stall-at 6s")
	// A raft goes 3 units in the second, and is guessed for a quarter of that.
	if w := r.Worst; math.Abs(w.Time-6) > 0.1 || w.Kind != "raft" || w.Cause != measure.Link || math.Abs(w.Error-2.25) > 0.25 || w.Error != r.ErrorMax.Value || r.SteadyErrorMax.Measured {
		t.Errorf("%+v, and %+v", w, r.Accuracy)
	}
}

func TestEachBotHasItsTokenAndItsRoom(t *testing.T) {
	for _, flags := range []string{"--virtual", "--max-latency 1m --max-starved 100"} {
		var mutex sync.Mutex
		var joined []string
		r := measured(t, Game{
			Bot: chatty,
			Seat: func(bot int) (string, string, error) {
				return []string{"red", "blue"}[bot%2], fmt.Sprint("pass", bot), nil
			},
			World: func(room string, world *ecs.World, server *netsync.Server) error {
				return lakeOf(1, func(_ *lake, m netsync.Message) {
					mutex.Lock()
					defer mutex.Unlock()
					if m.Type == netsync.Joined {
						joined = append(joined, room+" "+m.Peer.Identity())
					}
				})(room, world, server)
			},
			Server: netsync.ServerConfig{Authenticate: func(r *http.Request) (string, error) {
				token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
				if token == "pass3" {
					return "", errors.New("banned")
				}
				return token, nil
			}},
		}, "--clients 4 --duration 500ms "+flags)
		slices.Sort(joined)
		if !slices.Equal(joined, []string{"blue pass1", "red pass0", "red pass2"}) || r.DroppedClients != 1 || !slices.Equal(r.Failures(), []string{"dropped_clients"}) {
			t.Errorf("%s: %v joined, %d were dropped, and %v failed", flags, joined, r.DroppedClients, r.Failures())
		}
	}
}

func TestARoomTakesItsPlaceInTheURL(t *testing.T) {
	asked := make(chan string, 1)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Path + " " + r.URL.Query().Get("in")
		http.Error(w, "closed", http.StatusForbidden)
	}))
	defer site.Close()
	game := Game{Bot: chatty, Seat: func(int) (string, string, error) { return "a b&c", "", nil }}
	o := run(t.Context(), game, "--url ws"+strings.TrimPrefix(site.URL, "http")+"/{room}/ws?in={room}")
	if got := <-asked; got != "/a b&c/ws a b&c" || o.status != 1 || !strings.Contains(o.err, "cannot join --url") {
		t.Errorf("it asked for %q: %+v", got, o)
	}
}

func TestABotThatIsKickedCountsAsDroppedOnce(t *testing.T) {
	kicked := false
	r := measured(t, Game{Bot: chatty, World: lakeOf(1, func(l *lake, m netsync.Message) {
		if !kicked && ecs.TimeOf(l.Arche).Tick > 100 && m.Peer == l.server.Peers()[2] {
			m.Peer.Kick("cheating")
			kicked = true
		}
	})}, "--virtual --clients 3")
	if r.DroppedClients != 1 || !strings.Contains(r.Notes[0], "cheating") {
		t.Errorf("%d were dropped: %v", r.DroppedClients, r.Notes)
	}
}

func TestAGamesErrorsEndTheRunWithOneLine(t *testing.T) {
	broken := errors.New("no oars")
	lake := lakeOf(1, nil)
	failing := func(b *Bot) (func() error, error) {
		return func() error { return map[int]error{2: broken}[b.Number] }, nil
	}
	for _, c := range []struct {
		game       Game
		line, want string
	}{
		{Game{Bot: failing, World: lake}, "--virtual", "bot 2: no oars"},
		{Game{Bot: failing, World: lake}, "--clients 3 --duration 1h", "bot 2: no oars"},
		{Game{Bot: func(*Bot) (func() error, error) { return nil, broken }, World: lake}, "", "setting up bot 0: no oars"},
		{Game{Bot: chatty, World: func(string, *ecs.World, *netsync.Server) error { return broken }}, "--virtual", "no oars"},
		{Game{Bot: chatty, World: lake, Seat: func(int) (string, string, error) { return "", "", broken }}, "", "seating bot 0: no oars"},
		{Game{Bot: chatty, World: lake, TickRate: -1}, "", "TickRate"},
		{Game{Bot: chatty}, "", "--url"},
		{Game{Bot: chatty, World: lake}, "--clients 0", "--clients is 0"},
		{Game{Bot: chatty, World: lake}, "--frame-rate 0", "--frame-rate"},
		{Game{Bot: chatty, World: lake}, "--sight=-2", "--sight"},
		{Game{Bot: chatty}, "--rooms 2 --url ws://127.0.0.1:0/ws", "{room}"},
	} {
		if o := run(t.Context(), c.game, c.line); o.status != 1 || o.out != "" || strings.Count(o.err, "\n") != 1 || !strings.Contains(o.err, c.want) {
			t.Errorf("%s: %+v, want one line with %q", c.line, o, c.want)
		}
	}
}

func TestARunOnALinkFailsIfNothingComesForMostOfIt(t *testing.T) {
	for _, held := range []string{"server", "link"} {
		r := measured(t, Game{Bot: chatty, World: lakeOf(1, nil)}, "--virtual --clients 3 --link wifi --stall 1m --stall-at 1s --stall-in "+held)
		if !slices.Equal(r.Failures(), []string{"staleness_p50_ms"}) {
			t.Errorf("with the %s held up, %v failed", held, r.Failures())
		}
	}
}

func TestAnEntityThatMovesUntilItIsRemovedIsNotStarved(t *testing.T) {
	r := measured(t, Game{Bot: chatty, World: func(room string, world *ecs.World, server *netsync.Server) error {
		pond := &lake{World: world, server: server}
		duck := pond.add("duck", nil)
		world.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
			ecs.Get[components.Transform](w, duck).Position[0]++
			if ecs.TimeOf(w).Tick%8 == 0 {
				world.RemoveEntity(duck)
				duck = pond.add("duck", nil)
			}
		}))
		return lakeOf(1, nil)(room, world, server)
	}}, "--virtual --clients 1")
	if r.StarvedPercent != measure.Of(0) || slices.ContainsFunc(r.Moments, func(m measure.Moment) bool { return m.Cause != measure.NoCause }) {
		t.Errorf("%v%% were starved, in %+v", r.StarvedPercent.Value, r.Moments)
	}
}
