package benchmark

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/driftless/driftless/ecs"
)

// warmServer returns a server scenario that is ready to be timed.
func warmServer(t *testing.T, name string, n int) (*contender, *serving) {
	t.Helper()
	c, err := (&options{}).enter(t.Context(), scenarioNamed(name), n, driftless)
	if err != nil {
		t.Fatal(err)
	}
	return c, c.trial.(*serving)
}

func TestAServedClientSeesAboutAHundredAndIsSentThoseThatMove(t *testing.T) {
	for _, test := range []struct {
		name        string
		least, most uint64
	}{{"serve", 80, 125}, {"serve-resting", 1, 3}} {
		c, s := warmServer(t, test.name, 3600)
		before := s.server.Stats()
		if _, err := c.run(t.Context(), tickRate); err != nil {
			t.Fatal(err)
		}
		after := s.server.Stats()
		snapshots := after.Snapshots - before.Snapshots
		if snapshots != tickRate*servedClients {
			t.Fatalf("%s: %d snapshots in a second", test.name, snapshots)
		}
		if each := (after.Updates - before.Updates) / snapshots; each < test.least || each > test.most {
			t.Errorf("%s: a snapshot has %d updates, want %d to %d", test.name, each, test.least, test.most)
		}
		visible := 0
		for _, client := range s.clients {
			visible += client.peer.Stats().Visible
		}
		if each := visible / servedClients; each < 80 || each > 125 {
			t.Errorf("%s: a client sees %d entities", test.name, each)
		}
	}
}

func TestAServerThatLeavesAClientWithoutUpdatesIsCaught(t *testing.T) {
	for name, spoil := range map[string]func(*serving){
		"nothing moves":      func(s *serving) { s.movers = nil },
		"a client is kicked": func(s *serving) { s.clients[3].peer.Kick("for the test") },
	} {
		c, s := warmServer(t, "serve", 50)
		spoil(s)
		if err := c.round(t.Context()); err == nil || !strings.Contains(err.Error(), "no snapshot with updates") {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}

func TestTheServerScenariosRunAtTheSmallestSizes(t *testing.T) {
	status, out, errs := bench(t, nil, "--scenario serve,serve-resting --entities 1,2,7,101 --rounds 2 --frames 6 --benchstat")
	lines := regexp.MustCompile(`(?m)^BenchmarkFrame/scenario=serve(-resting)?/entities=\d+/variant=driftless-`).FindAllString(out, -1)
	if status != 0 || len(lines) != 2*4*2 {
		t.Error(out, errs)
	}
}

func TestAServersBytesCountItsScheduleAndNotTheWorld(t *testing.T) {
	const n, ballast = 2000, 10_000
	bytes := func(extend func(*ecs.World)) float64 {
		_, out, errs := bench(t, extend, "--json --scenario serve-resting --entities 2000 --rounds 1 --frames 6")
		var r result
		if err := json.Unmarshal([]byte(out), &r); err != nil {
			t.Fatal(err, errs)
		}
		return r.BytesPerEntity
	}
	plain := bytes(nil)
	loaded := bytes(func(w *ecs.World) {
		held := make([]byte, n*ballast)
		w.AddSystem(ecs.SystemFunc(func(*ecs.Arche) { held[0]++ }))
	})
	if plain <= 0 || loaded-plain < 0.95*ballast || loaded-plain > 1.05*ballast {
		t.Errorf("%.0f bytes an entity, and %.0f with a system that holds %d more", plain, loaded, ballast)
	}

	_, s := warmServer(t, "serve", n)
	s.release()
	if len(s.entities) != n || !s.world.Alive(s.entities[n-1]) {
		t.Error("the world was released with the server")
	}
}

func TestAGamesOwnSystemIsTimedBeforeTheServer(t *testing.T) {
	steps := 0
	extend := func(w *ecs.World) { w.AddSystem(physics{func(*ecs.Arche) { steps++ }}) }
	_, out, errs := bench(t, extend, "--scenario serve --entities 50 --rounds 1 --frames 6")
	if steps == 0 || !regexp.MustCompile(`(?s)rewind.*benchmark\.physics.*netsync\.Server`).MatchString(out) {
		t.Error(steps, out, errs)
	}
}

func TestAllSkipsTheScenariosThatLackTheVariant(t *testing.T) {
	status, out, errs := bench(t, nil, "--json --scenario all --variant floor --entities 20 --rounds 1 --frames 6")
	if status != 0 || !strings.Contains(out, `"moving"`) || strings.Contains(out, "serve") {
		t.Error(out, errs)
	}
}
