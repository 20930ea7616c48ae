package mesh_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
)

func refused(t *testing.T, config mesh.Config, want string) {
	t.Helper()
	n, err := join(config)
	if err == nil {
		n.Close()
	}
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got the error %v, want one with %q and no password", err, want)
	}
}

func TestAJoinThatCannotWorkSaysWhy(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: pair}, &server.Options{Username: "game", Password: "right"})
	r.config.URL = strings.Replace(r.config.URL, "//", "//game:right@", 1)
	r.join(0)
	for want, change := range map[string]func(*mesh.Config){
		"has a worker already":    func(c *mesh.Config) { c.Region = 0 },
		"has 0 to 1":              func(c *mesh.Config) { c.Region = 2 },
		`"size":41`:               func(c *mesh.Config) { c.Grid.Size = 41 },
		`"send_rate":10`:          func(c *mesh.Config) { c.Server.SendRate = 10 },
		`"y_up":true`:             func(c *mesh.Config) { c.Server.Up = interp.YUp },
		"send rate is 7":          func(c *mesh.Config) { c.Server.SendRate = 7 },
		"from 1 to 256":           func(c *mesh.Config) { c.Grid.Rows = 257 },
		"size is NaN":             func(c *mesh.Config) { c.Grid.Size = math.NaN() },
		"from 1 to 64":            func(c *mesh.Config) { c.Grid.Cells = 65 },
		"half a cell":             func(c *mesh.Config) { c.Margin = 5.1 },
		"reach is -1":             func(c *mesh.Config) { c.Reach = -1 },
		"at most 16384 cells":     func(c *mesh.Config) { c.Grid.Rows, c.Grid.Cells, c.Reach = 9, 64, math.Inf(1) },
		"from 1s to 1h":           func(c *mesh.Config) { c.Timeout = time.Second - 1 },
		"letters":                 func(c *mesh.Config) { c.Name = "a.>" },
		"Worker.Replicate":        func(c *mesh.Config) { c.Server.Relay = true },
		"Authorization Violation": func(c *mesh.Config) { c.URL = strings.Replace(c.URL, "right", "hunter2", 1) },
		"it is not a URL such as": func(c *mesh.Config) { c.URL = strings.Replace(c.URL, "right", "hunter2,too", 1) },
		"not a URL":               func(c *mesh.Config) { c.URL = strings.Replace(c.URL, "right", "hunter2/%", 1) },
	} {
		config := r.config
		config.Region = 1
		change(&config)
		refused(t, config, want)
	}
	r.broker.Stop()
	refused(t, r.config, "cannot connect to NATS at 127.0.0.1:")
}

func TestAServerThatCouldLoseEntitiesIsRefused(t *testing.T) {
	r := newRig(t, mesh.Config{}, nil)
	must(must(jetstream.New(r.connect())).CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "driftless", Storage: jetstream.MemoryStorage}))
	refused(t, r.config, "file storage")

	plain := must(server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true}))
	plain.Start()
	defer plain.Shutdown()
	refused(t, mesh.Config{URL: plain.ClientURL()}, "start nats-server with -js")
}

func TestAWorkerFailsIfItsBucketIsReplaced(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: pair}, nil)
	west := r.join(0)
	check(must(jetstream.New(r.connect())).DeleteKeyValue(t.Context(), "driftless"))
	r.join(1)
	ctx, cancel := context.WithTimeout(t.Context(), forever)
	defer cancel()
	if err := west.worker.Run(ctx); errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "restart every worker") {
		t.Fatal(err)
	}
}

func TestWorkersCountTheSameTicksWhateverTheirWallClocks(t *testing.T) {
	r := newRig(t, mesh.Config{Grid: pair}, nil)
	start := func(region int, now func() time.Time) (*node, error) {
		config := r.config
		config.Region, config.Server.Now = region, now
		return join(config)
	}
	// The first one's clock is years out, and then leaps a day while the server's
	// does not. To it, the server's clock has been put back.
	var leap atomic.Int64
	west := must(start(0, func() time.Time { return time.Now().Add(1e5*time.Hour + time.Duration(leap.Load())) }))
	defer west.Close()
	const day = 24 * 3600 * tickRate
	leap.Store(int64(24 * time.Hour))
	west.worker.Advance()
	if west.tick() < day {
		t.Fatalf("it should skip to tick %d, and is at %v with %+v", day, west.tick(), west.worker.Stats())
	}

	await(t, "a late joiner to be on the same tick", func() bool {
		west.worker.Advance()
		before := west.tick()
		east, err := start(1, func() time.Time { return time.Now().Add(-1e5 * time.Hour) })
		if err != nil {
			return false // NATS has yet to notice that the last one has gone
		}
		defer east.Close()
		time.Sleep(west.worker.Advance())
		return east.tick() >= before-1 && east.tick() <= west.tick()+1
	})
}

func TestReplicateRefusesWhatOtherWorkersCouldNotUse(t *testing.T) {
	_, west, east := newPair(t)
	e, id := west.place(vec{})
	if _, other := east.place(vec{}); other == id {
		t.Fatal("two workers gave out the same id")
	}
	for want, call := range map[string]func() (uint64, error){
		"already":   func() (uint64, error) { return west.worker.Replicate(e, nil) },
		"Transform": func() (uint64, error) { return west.worker.Replicate(west.NewEntity(), nil) },
		"alive":     func() (uint64, error) { return west.worker.Replicate(ecs.Entity{}, nil) },
		"leave it":  func() (uint64, error) { return west.worker.Replicate(e, &netsync.Spawn{ID: 7}) },
		"most is":   func() (uint64, error) { return west.worker.Replicate(e, &netsync.Spawn{Data: make([]byte, 65521)}) },
	} {
		if _, err := call(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}
