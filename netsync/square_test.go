package netsync_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

const (
	squareRadius = 100
	walkSpeed    = 1.5
)

// square is a town square: walkers on a disc around the origin, the nearest first. Each one's height is
// the time, so a client's picture says how old it is.
type square struct {
	*nettest.Harness
	*host
	began   time.Time
	walkers []ecs.Entity
	ids     []uint64
}

func newSquare(count int, config netsync.ServerConfig, spawn *netsync.Spawn, seed uint64) *square {
	c := &square{host: &host{stage: newStage(20)}}
	c.Harness = must(nettest.NewHarness(c.World, &config, seed))
	c.server, c.began = c.Server, c.Now()
	c.AddSystem(c.Server)
	random := rand.New(rand.NewPCG(seed, 3))
	// They are replicated in no order, as a game's are.
	c.walkers, c.ids = make([]ecs.Entity, count), make([]uint64, count)
	homes, turns := make([]vec, count), make([]float64, count)
	for _, n := range random.Perm(count) {
		sin, cos := math.Sincos(random.Float64() * 2 * math.Pi)
		homes[n], turns[n] = vec{cos, sin}.Mul(squareRadius*math.Sqrt(float64(n)/float64(count))), 0.7+random.Float64()
		c.walkers[n], c.ids[n] = c.spawn(homes[n], spawn)
	}
	c.game = func() {
		for n, e := range c.walkers {
			heading := float64(n) + turns[n]*c.seconds()
			sin, cos := math.Sincos(heading)
			c.transform(e).Position = homes[n].Add(vec{sin, -cos}.Mul(walkSpeed / turns[n])).Add(vec{2: c.seconds()})
			c.transform(e).Rotation = interp.ZUp.Yaw(heading)
		}
	}
	return c
}

func (c *square) seconds() float64 { return c.Now().Sub(c.began).Seconds() }

// onlooker is a client of a square.
type onlooker struct {
	*guest
	square *square
	link   *nettest.Connection
	peer   *netsync.Peer
}

func (c *square) join(config netsync.ClientConfig, link nettest.Link) *onlooker {
	o := &onlooker{guest: &guest{stage: newStage(60)}, square: c}
	o.link = must(c.Join(o.World, &config, link))
	o.client = o.link.Client
	o.AddSystem(o.client, ecs.SystemFunc(func(*ecs.Arche) {
		o.events = append(o.events, o.client.Events()...)
		if tick, ok := o.client.RenderTick(); ok && o.drawn != nil {
			o.drawn(tick)
		}
	}))
	for before := c.Server.Stats().Joined; c.Server.Stats().Joined == before; {
		c.Run(50 * ms)
	}
	o.peer = slices.MaxFunc(c.Server.Peers(), func(a, b *netsync.Peer) int { return cmp.Compare(a.ID(), b.ID()) })
	return o
}

// staleness returns the age of the oldest walker in the picture, in seconds, and how many are missing.
func (o *onlooker) staleness() (oldest float64, missing int) {
	for _, id := range o.square.ids {
		if at, ok := o.at(id); ok {
			oldest = max(oldest, o.square.seconds()-at[2])
		} else {
			missing++
		}
	}
	return oldest, missing
}

// worstFor runs on, and returns the greatest staleness.
func (o *onlooker) worstFor(d time.Duration) (worst float64) {
	for range d / (50 * ms) {
		o.square.Run(50 * ms)
		oldest, _ := o.staleness()
		worst = max(worst, oldest)
	}
	return worst
}

// bitsFor runs on, and returns the bits a second that the link carried, with its headers.
func (o *onlooker) bitsFor(d time.Duration) float64 {
	const header = 52
	before := o.client.Stats()
	o.square.Run(d)
	after := o.client.Stats()
	bytes, snapshots := float64(after.BytesReceived-before.BytesReceived), float64(after.Snapshots-before.Snapshots)
	return 8 * (bytes + header*snapshots*math.Ceil(bytes/snapshots/1448)) / d.Seconds()
}
