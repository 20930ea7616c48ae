package mesh_test

import (
	"context"
	"errors"
	"flag"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/broker"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

var disasters = flag.Int("disasters", 6, "how many times the test on a cluster kills a leader or a worker")

// leastAccount is the configuration that the manual gives.
func leastAccount() string { return string(must(os.ReadFile("../../examples/mesh/nats.conf"))) }

// limited adds a limit to the account of a configuration.
func limited(config, limit string) string {
	return strings.Replace(config, "jetstream: enabled", "jetstream: enabled, limits {"+limit+"}", 1)
}

// operate has a rig's workers use the restricted user, and makes their bucket as an operator would.
func (r *rig) operate(replicas int) {
	r.config.Options = []nats.Option{nats.UserInfo("worker", "worker")}
	r.operator = []nats.Option{nats.UserInfo("operator", "operator")}
	js := must(jetstream.New(r.connect()))
	await(r, "the bucket", func() bool {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second/4)
		defer cancel()
		_, err := js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "driftless", Replicas: replicas})
		return err == nil
	})
}

func newCluster(t *testing.T, config mesh.Config, account string) (*rig, broker.Cluster) {
	if racetest.Enabled() && testing.Short() {
		t.Skip("three servers are too slow under the race detector")
	}
	cluster := must(broker.StartCluster(3, account))
	t.Cleanup(cluster.Close)
	r := &rig{TB: t, config: config, tick: firstTick}
	r.config.URL = cluster.URL()
	r.operate(3)
	return r, cluster
}

func stopLeader(t testing.TB, cluster broker.Cluster) (leader *broker.Broker) {
	await(t, "a leader", func() bool {
		leader = cluster.Leader("GAME", "KV_driftless")
		return leader != nil
	})
	leader.Stop()
	return leader
}

// joinTogether starts a worker for each region of a list at once, and returns those that joined.
func joinTogether(r *rig, regions []int) (joined []*node, errs []error) {
	var mutex sync.Mutex
	var joining sync.WaitGroup
	for _, region := range regions {
		joining.Go(func() {
			config := r.config
			config.Region = region
			n, err := join(config)
			mutex.Lock()
			defer mutex.Unlock()
			if err != nil {
				errs = append(errs, err)
				return
			}
			r.Cleanup(n.Close)
			joined = append(joined, n)
		})
	}
	joining.Wait()
	return joined, errs
}

func TestAHundredWorkersStartTogetherWhileTheLeaderMoves(t *testing.T) {
	r, cluster := newCluster(t, mesh.Config{Grid: mesh.Grid{Columns: 10, Rows: 10, Cells: 1}}, leastAccount())
	var regions []int
	for region := range 100 {
		regions = append(regions, region)
	}
	// The leader goes as the first worker takes its region.
	watcher := r.connect()
	taking := must(watcher.SubscribeSync("$KV.driftless.region.*"))
	check(watcher.Flush())
	var killer sync.WaitGroup
	defer killer.Wait()
	killer.Go(func() {
		must(taking.NextMsg(forever))
		stopLeader(t, cluster)
	})
	joined, errs := joinTogether(r, regions)
	if len(errs) > 0 {
		t.Fatal(errors.Join(errs...))
	}
	boots := map[uint64]bool{}
	for _, n := range joined {
		_, id := n.place(vec{})
		boots[id>>32] = true
	}
	if len(boots) != 100 {
		t.Errorf("they have only %d ranges of ids", len(boots))
	}
}

func TestOfRivalsForARegionOneIsLeft(t *testing.T) {
	r, _ := newCluster(t, mesh.Config{Grid: mesh.Grid{Columns: 10, Cells: 1}}, leastAccount())
	var regions []int
	for rival := range 30 {
		regions = append(regions, rival%10)
	}
	joined, errs := joinTogether(r, regions)
	for _, err := range errs {
		if !strings.Contains(err.Error(), "has a worker already") && !errors.Is(err, mesh.ErrReplaced) {
			t.Error(err)
		}
	}
	r.nodes = joined
	r.until("the losers to be told", func() bool {
		r.nodes = slices.DeleteFunc(r.nodes, func(n *node) bool { return errors.Is(n.worker.Err(), mesh.ErrReplaced) })
		return len(r.nodes) <= 10
	})
	if len(r.nodes) != 10 {
		t.Errorf("%d workers are left for 10 regions", len(r.nodes))
	}
}

// census follows who simulates each entity.
type census struct {
	*rig
	last map[uint64]sighting
	// exposed has the entities that were simulated by a worker that has since been killed.
	exposed   map[uint64]bool
	handovers int
}

type sighting struct {
	steps int
	tick  int64
	by    *node
}

func (c *census) join(region int) *node {
	n := c.rig.join(region)
	n.simulated = func(id uint64, o *orbit) {
		last := c.last[id]
		if last.tick == c.tick {
			c.Fatalf("entity %d is simulated twice", id)
		}
		if o.Steps != last.steps+1 && (!c.exposed[id] || o.Steps > last.steps) {
			c.Fatalf("entity %d is at step %d in region %d, after %d", id, o.Steps, region, last.steps)
		}
		c.last[id], c.exposed[id] = sighting{o.Steps, c.tick, n}, false
	}
	n.game = func() {
		for _, event := range n.worker.Events() {
			if event.Type == systems.Revoked {
				c.handovers++
			}
			if lost := (*mesh.LostError)(nil); event.Err != nil && !errors.As(event.Err, &lost) {
				c.Fatal(event.Err)
			}
		}
	}
	return n
}

func (c *census) kill(n *node) {
	for id, last := range c.last {
		c.exposed[id] = c.exposed[id] || last.by == n
	}
	c.rig.kill(n)
}

func (c *census) allSimulated() bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(c.last)), func(s sighting) bool { return s.tick != c.tick-1 })
}

func TestShipsOutliveTheirWorkersAndTheLeadersOfACluster(t *testing.T) {
	const ships = 60
	config := mesh.Config{Grid: mesh.Grid{Columns: 2, Rows: 2, Size: 40, Cells: 2}, SaveEvery: time.Second}
	r, cluster := newCluster(t, config, limited(leastAccount(), "max_payload: 4096"))
	c := &census{rig: r, last: map[uint64]sighting{}, exposed: map[uint64]bool{}}
	var workers [4]*node
	for region := range workers {
		workers[region] = c.join(region)
	}
	for i := range ships {
		ship, _ := workers[3].spawn(orbit{Radius: 10 + float64(i)/10, Angle: math.Pi / 4, Turn: 0.05 + float64(i)/1000}, ecs.Entity{}, nil)
		workers[3].spawn(orbit{Radius: 1, Turn: 0.1}, ship, nil)
	}
	r.until("a save", func() bool { return workers[3].worker.Stats().Saves > 0 })

	dice := rand.New(rand.NewPCG(1, 2))
	for disaster := range *disasters {
		goal := c.handovers + 100 + dice.IntN(100)
		r.until("handovers", func() bool { return c.handovers >= goal })
		region := dice.IntN(len(workers))
		var stopped *broker.Broker
		if disaster%6 == 2 || disaster%6 == 5 {
			stopped = stopLeader(t, cluster)
			r.step()
		}
		if disaster%6 != 2 {
			c.kill(workers[region])
			for range dice.IntN(20) {
				r.step()
			}
			workers[region] = c.join(region)
		}
		if stopped != nil {
			r.until("handovers under a new leader", func() bool { return c.handovers >= goal+100 })
			await(t, "the port", func() bool { return stopped.Resume() == nil })
		}
	}

	r.until("every entity to be simulated in one tick", func() bool {
		for _, n := range r.nodes {
			for _, o := range n.orbits {
				o.Turn = 0
			}
		}
		return c.allSimulated()
	})
	for _, n := range r.nodes {
		for e := range n.orbits {
			if n.orbits[e].Radius == 1 && n.orbits[n.seat(e).Entity] == nil {
				t.Errorf("passenger %d has been parted from its ship", n.id(e))
			}
		}
	}
	r.until("the dead workers' records to go", func() bool {
		for id, record := range r.records() {
			if n := workers[record.Owner]; !n.owns(id) || uint64(record.Boot) != n.worker.Boot() {
				return false
			}
		}
		return true
	})
	t.Logf("%d handovers of an entity", c.handovers)
	if len(c.last) != 2*ships {
		t.Errorf("%d entities were ever simulated, want %d", len(c.last), 2*ships)
	}
}
