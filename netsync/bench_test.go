package netsync_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
)

// crowd is a server whose clients are bare lines that answer pings. In a relay
// each moves its player, and otherwise the server moves them.
type crowd struct {
	*host
	now       time.Time
	lines     []*netsync.Line
	frames    []wire.Frame
	entities  []ecs.Entity
	precision wire.Precision
	buffer    []byte
}

func newCrowd(clients, entities, visible int, relay bool) *crowd {
	c := &crowd{now: time.Unix(0, 0), frames: make([]wire.Frame, clients), precision: must(wire.NewPrecision(0, 0))}
	// They stand 10 apart on a square.
	config := netsync.ServerConfig{Relay: relay, Now: func() time.Time { return c.now }, Limits: netsync.Limits{Visible: 1 << 20}}
	if visible < max(clients, entities) {
		config.Radius = 10 * math.Sqrt(float64(visible)/math.Pi) * 1.04
	}
	c.host = newHost(config)
	for range clients {
		c.lines = append(c.lines, must(c.server.Accept(netsync.Hello{})))
	}
	c.Step()
	for i := range entities {
		e, _ := c.spawn(vec{}, nil)
		c.entities = append(c.entities, e)
		if i < clients {
			c.mail[i].Peer.SetFocus(e)
		}
	}
	for range 60 {
		c.between()
		c.Step()
	}
	return c
}

func (c *crowd) pose(i, of int) interp.Waypoint {
	side, angle := int(math.Sqrt(float64(of))), c.tick()*0.015+float64(i)
	sin, cos := math.Sincos(angle)
	return interp.Waypoint{Tick: c.tick(), Position: vec{float64(i%side)*10 + 5*cos, float64(i/side)*10 + 5*sin}, Rotation: interp.ZUp.Yaw(angle)}
}

// between does all that happens between two ticks.
func (c *crowd) between() {
	c.now = c.now.Add(50 * ms)
	for i, e := range c.entities {
		w := c.pose(i, len(c.entities))
		c.transform(e).Position, c.transform(e).Rotation = w.Position, w.Rotation
	}
	for i, line := range c.lines {
		for p, ok := line.Take(); ok; p, ok = line.Take() {
			if p.Type == netsync.PingPacket {
				line.Put(netsync.Packet{Type: netsync.PongPacket, Data: p.Data}, c.now)
			}
		}
		if len(c.entities) == 0 {
			w, f := c.pose(i, len(c.lines)), &c.frames[i]
			f.Begin(c.buffer, w.Tick, 0)
			f.Keyframe(0, uint64(i+1), "", nil, []wire.Item{{Point: must(c.precision.Quantise(&w, 0, true)), HasPose: true}})
			c.buffer = f.End()
			line.Put(netsync.Packet{Data: c.buffer}, c.now)
		}
	}
}

// BenchmarkServerTick times all that the goroutine which steps the world does:
// relaying, encoding, the history, interest and queueing. It leaves out sockets.
func BenchmarkServerTick(b *testing.B) {
	for _, size := range []struct{ clients, entities, visible int }{
		{1500, 0, 100}, {1500, 1500, 100}, {150, 150, 100}, {100, 1000, 1000}, {1, 100_000, 100_000},
	} {
		name := fmt.Sprintf("clients=%d/entities=%d/visible=%d", size.clients, size.entities, size.visible)
		if size.entities == 0 {
			name = fmt.Sprintf("clients=%d/relayed/visible=%d", size.clients, size.visible)
		}
		b.Run(name, func(b *testing.B) {
			c := newCrowd(size.clients, size.entities, size.visible, size.entities == 0)
			before := c.server.Stats()
			b.ReportAllocs()
			for b.Loop() {
				b.StopTimer()
				c.between()
				b.StartTimer()
				c.Step()
			}
			after := c.server.Stats()
			updates, snapshots := float64(after.Updates-before.Updates), float64(after.Snapshots-before.Snapshots)
			b.ReportMetric(float64(b.Elapsed())/snapshots, "ns/client")
			b.ReportMetric(float64(b.Elapsed())/updates, "ns/update")
			b.ReportMetric(updates/snapshots, "updates/client")
		})
	}
}

func TestASteadyTickAllocatesNothing(t *testing.T) {
	for _, entities := range []int{0, 50} {
		c := newCrowd(50, entities, 100, entities == 0)
		if n := testing.AllocsPerRun(50, func() { c.between(); c.Step() }); n > 0 {
			t.Errorf("with %d of the server's entities, a tick allocates %v times", entities, n)
		}
	}
}
