package mesh_test

import (
	"bufio"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"go.uber.org/goleak"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/broker"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
)

func TestMain(m *testing.M) {
	if url := os.Getenv(childURL); url != "" {
		runChild(url)
		return
	}
	goleak.VerifyTestMain(m)
}

// skipSweep skips a test that plays many long games in the short run under the race detector. Others have the same goroutines.
func skipSweep(t *testing.T) {
	if racetest.Enabled() && testing.Short() {
		t.Skip("it is too slow under the race detector")
	}
}

// forever is for a wait that only a broken test sits out.
const forever = 2 * time.Minute

// pair is two regions that meet at x = 0, with cells of 10 and a margin of 1.
var pair = mesh.Grid{Columns: 2, Size: 40, Cells: 4}

// rig steps workers together on a real NATS server. Time is the count of steps.
type rig struct {
	testing.TB
	broker *broker.Broker
	config mesh.Config
	// operator is for the connections of the test itself.
	operator []nats.Option
	nodes    []*node
	tick     int64
	// loss is the percentage of messages that the workers' connections drop.
	loss    atomic.Int64
	dropped atomic.Int64
}

func newRig(t testing.TB, config mesh.Config, options *server.Options) *rig {
	r := &rig{TB: t, broker: must(broker.Start(options)), config: config, tick: firstTick}
	t.Cleanup(r.broker.Close)
	r.config.URL = r.broker.URL()
	return r
}

// newPair starts both workers of a pair, and lets them hear each other.
func newPair(t *testing.T) (r *rig, west, east *node) {
	r = newRig(t, mesh.Config{Grid: pair}, nil)
	r.config.Options = []nats.Option{nats.SetCustomDialer(r)}
	west, east = r.join(0), r.join(1)
	r.run(2)
	return r, west, east
}

func (r *rig) join(region int) *node {
	config := r.config
	config.Region = region
	n, err := join(config)
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(n.Close)
	ecs.TimeOf(n.Arche).Tick = r.tick
	r.nodes = append(r.nodes, n)
	return n
}

func (r *rig) kill(n *node) {
	n.worker.Kill()
	n.Close()
	for i, other := range r.nodes {
		if other == n {
			r.nodes = append(r.nodes[:i], r.nodes[i+1:]...)
		}
	}
}

// step delivers what the last step sent, but waits for no handover.
func (r *rig) step() {
	for range 2 {
		for _, n := range r.nodes {
			n.worker.Flush()
		}
	}
	for _, n := range r.nodes {
		n.Step()
	}
	r.tick++
}

// run steps as a healthy mesh does, in which a handover takes less than a tick.
func (r *rig) run(steps int) {
	for range steps {
		r.step()
		for _, n := range r.nodes {
			await(r, "a handover", func() bool { return n.worker.Stats().Departing == 0 && !n.worker.Busy() })
		}
	}
}

// until steps until something is so.
func (r *rig) until(what string, done func() bool) {
	r.Helper()
	await(r, what, func() bool { r.step(); return done() })
}

// await gives up only when the test would otherwise hang.
func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(forever); !done(); time.Sleep(200 * time.Microsecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *rig) connect() *nats.Conn {
	conn := must(nats.Connect(r.config.URL, append(r.operator, nats.Timeout(time.Minute))...))
	r.Cleanup(conn.Close)
	return conn
}

// resume starts the broker again. A client's socket may hold its port briefly.
func (r *rig) resume() { await(r, "the port", func() bool { return r.broker.Resume() == nil }) }

// Dial makes a connection that drops whole messages, in both directions.
func (r *rig) Dial(network, address string) (net.Conn, error) {
	far, err := net.Dial(network, address)
	if err != nil {
		return nil, err
	}
	near, middle := net.Pipe()
	go r.filter(far, middle)
	go r.filter(middle, far)
	return near, nil
}

func (r *rig) filter(from, to net.Conn) {
	defer from.Close()
	defer to.Close()
	for in := bufio.NewReader(from); ; {
		line, err := in.ReadString('\n')
		if err != nil {
			return
		}
		data, words := []byte(line), strings.Fields(line)
		if verb := strings.TrimPrefix(words[0], "H"); verb == "MSG" || verb == "PUB" {
			data = append(data, make([]byte, must(strconv.Atoi(words[len(words)-1]))+2)...)
			if _, err := io.ReadFull(in, data[len(line):]); err != nil {
				return
			}
			if rand.Int64N(100) < r.loss.Load() {
				r.dropped.Add(1)
				continue
			}
		}
		if _, err := to.Write(data); err != nil {
			return
		}
	}
}

// observer is a client of one worker, which draws three frames to its tick.
type observer struct {
	*ecs.World
	client    *netsync.Client
	near, far *netsync.Line
	now       *atomic.Int64
	// drawn, if set, runs after each frame that has a render tick.
	drawn func(renderTick float64)
}

// virtual returns a clock that reads a count of nanoseconds.
func virtual(now *atomic.Int64) func() time.Time {
	return func() time.Time { return time.Unix(0, now.Load()) }
}

// observe needs the node's clock to be virtual(now).
func observe(n *node, now *atomic.Int64) *observer {
	o := &observer{World: ecs.NewWorld(3 * tickRate), now: now}
	o.client = must(netsync.NewClient(o.World, &netsync.ClientConfig{Now: virtual(now)}))
	o.AddSystem(o.client)
	var hello netsync.Hello
	o.near, hello = o.client.Connect()
	o.far = must(n.worker.Server().Accept(hello))
	return o
}

// draw lets one of the worker's ticks pass.
func (o *observer) draw() {
	carry := func(from, to *netsync.Line) {
		for p, ok := from.Take(); ok; p, ok = from.Take() {
			to.Put(p, virtual(o.now)())
		}
	}
	for range 3 {
		carry(o.far, o.near)
		o.Step()
		if tick, ok := o.client.RenderTick(); ok && o.drawn != nil {
			o.drawn(tick)
		}
		carry(o.near, o.far)
		o.now.Add(int64(time.Second / (3 * tickRate)))
	}
}

func (o *observer) at(id uint64) (vec, bool) {
	if e, ok := o.client.Entity(id); ok && transformOf(o.World, e) != nil {
		return transformOf(o.World, e).Position, true
	}
	return vec{}, false
}

func near(t testing.TB, what string, got, want vec, within float64) {
	t.Helper()
	if !(got.Sub(want).Len() <= within) {
		t.Fatalf("%s is at %v, want %v within %v", what, got, want, within)
	}
}
