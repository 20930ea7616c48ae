package netsync_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

func panicOf(f func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	f()
	return ""
}

func TestAServerSaysSoIfTheTickNeverMoves(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	r.joinClean()
	got := panicOf(func() {
		for range 100 {
			r.now = r.now.Add(50 * ms)
			r.server.Update(r.Arche)
		}
	})
	if !strings.Contains(got, "tick never moves") {
		t.Errorf("the panic is %q", got)
	}
}

func TestAServerKeepsAPausedWorldsClientsAndWarnsOnce(t *testing.T) {
	var log bytes.Buffer
	r := newRig(t, netsync.ServerConfig{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	r.joinClean()
	r.run(time.Second)
	before := r.peer(0).Stats().Snapshots
	for range 100 {
		r.now = r.now.Add(50 * ms)
		r.server.Update(r.Arche)
	}
	if warnings := strings.Count(log.String(), "stands still"); warnings != 1 || r.peer(0).Stats().Snapshots == before {
		t.Errorf("%d warnings, and %d snapshots", warnings, r.peer(0).Stats().Snapshots-before)
	}
}

func TestAPausedWorldSendsAtItsRateWhicheverTickItStoppedOn(t *testing.T) {
	for phase := range 3 {
		r := newRig(t, netsync.ServerConfig{SendRate: 20.0 / 3, Logger: slog.New(slog.NewTextHandler(new(bytes.Buffer), nil))})
		p := r.joinClean()
		r.run(time.Second + time.Duration(phase)*50*ms)
		before := r.peer(0).Stats().Snapshots
		r.paused = true
		r.run(3 * time.Second)
		if sent := r.peer(0).Stats().Snapshots - before; sent != 20 || !p.client.Connected() {
			t.Errorf("in phase %d it sent %d snapshots in 3 s, want 20", phase, sent)
		}
	}
}

func TestAServerThatIsScheduledTwiceSendsOnce(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	r.AddSystem(r.server)
	e, id := r.spawn(vec{}, nil)
	r.game = func() { r.transform(e).Position[0]++ }
	p := r.joinClean()
	r.run(time.Second)
	steps := p.watch(id)
	r.run(time.Second)
	steps.within(t, "the entity", 0.32, 0.34)
	if stats := r.server.Stats(); stats.Ticks != 40 || stats.Snapshots != 40 {
		t.Errorf("40 steps made %d ticks and %d snapshots", stats.Ticks, stats.Snapshots)
	}
}

func TestTwoServersOnOneWorldShareItsOriginAndVariables(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	first := r.server
	r.server = must(netsync.NewServer(r.World, &netsync.ServerConfig{Now: r.clock}))
	r.AddSystem(r.server)
	_, id := r.spawn(vec{3}, nil)
	p := r.joinClean()
	shifts := 0
	r.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
		for _, e := range first.Interpolation().Events() {
			if e.Type == systems.Shifted {
				shifts++
			}
		}
	}))
	r.run(time.Second)
	check(first.Interpolation().Shift(vec{1000}))
	r.run(time.Second)
	if at, _ := p.at(id); at[0] != 3 || first.Interpolation() != r.server.Interpolation() || shifts != 1 {
		t.Errorf("after %d shifts the second server's entity is at %v", shifts, at)
	}
}

func TestAServerRefusesNilAndAnotherWorld(t *testing.T) {
	if _, err := netsync.NewServer(nil, nil); err == nil {
		t.Error("a nil world was taken")
	}
	h, other := newHost(netsync.ServerConfig{}), ecs.NewWorld(20)
	e, _ := h.spawn(vec{}, nil)
	if err := h.server.Forward(e, nil); err == nil {
		t.Error("a nil waypoint was taken")
	}
	other.NewEntity()
	if _, err := h.server.Replicate(other.NewEntity(), nil); err == nil || !strings.Contains(err.Error(), "server's world") {
		t.Errorf("another world's entity gave %v", err)
	}
	if got := panicOf(func() { other.AddSystem(h.server) }); !strings.Contains(got, "another world") {
		t.Errorf("another world's schedule gave %q", got)
	}
	if got := panicOf(func() { netsync.View{}.Value(e, nil) }); !strings.Contains(got, "nil variable") {
		t.Errorf("a nil variable gave %q", got)
	}
}

func TestTheDefaultCapSaysThatItHidesEntities(t *testing.T) {
	for _, c := range []struct{ entities, limit, warnings int }{{4096, 0, 0}, {4097, 0, 1}, {4097, 4096, 0}} {
		var log bytes.Buffer
		r := newRig(t, netsync.ServerConfig{Logger: slog.New(slog.NewTextHandler(&log, nil)), Limits: netsync.Limits{Visible: c.limit}})
		for range c.entities {
			r.spawn(vec{}, nil)
		}
		r.joinClean()
		r.run(200 * ms)
		if warnings, capped := strings.Count(log.String(), "Limits.Visible"), r.peer(0).Stats().Capped; warnings != c.warnings || capped != (c.entities > 4096) {
			t.Errorf("%+v gave %d warnings, and Capped is %v", c, warnings, capped)
		}
	}
}
