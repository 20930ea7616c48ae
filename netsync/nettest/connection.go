package nettest

import (
	"math/rand/v2"
	"time"

	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

// Connection is a client of a [Harness], with its link.
type Connection struct {
	// Client is not scheduled yet: add it to its world.
	Client *netsync.Client
	// Delivered, if set, is told how long each of the server's messages took.
	Delivered func(transit time.Duration)

	harness  *Harness
	link     Link
	random   *rand.Rand
	stepTask *task
	down, up *pipe
	left     bool
}

// Join makes a client for a world and connects it over a link. The config may
// be nil, and its Now is replaced by the virtual clock. Clients that join later
// do not change what happens on this client's link.
func (h *Harness) Join(world *ecs.World, config *netsync.ClientConfig, link Link) (*Connection, error) {
	if err := link.Validate(); err != nil {
		return nil, err
	}
	var clientConfig netsync.ClientConfig
	if config != nil {
		clientConfig = *config
	}
	clientConfig.Now = h.Now
	client, err := netsync.NewClient(world, &clientConfig)
	if err != nil {
		return nil, err
	}
	c := &Connection{Client: client, harness: h, link: link, random: rand.New(rand.NewPCG(h.random.Uint64(), 0))}
	if err := c.Reconnect(); err != nil {
		return nil, err
	}
	c.stepTask = h.every(world, c.random.Float64(), func() bool {
		if !c.left {
			world.Step()
			c.up.collect()
		}
		return !c.left
	})
	return c, nil
}

// Stall lets nothing arrive, in either direction, for a while from now.
func (c *Connection) Stall(d time.Duration) {
	until := c.harness.scheduler.now + d
	c.down.stalledUntil = until
	c.up.stalledUntil = until
}

// Cut breaks the connection, as a reset does. What was on its way is lost.
func (c *Connection) Cut() {
	for _, p := range []*pipe{c.down, c.up} {
		if p != nil && !p.closed {
			p.abort(websocket.CloseAbnormalClosure)
		}
	}
}

// Reconnect cuts the connection if it is still up, and resumes the session on a
// new one. A client of a harness does not do so by itself.
func (c *Connection) Reconnect() error {
	c.Cut()
	near, hello := c.Client.Connect()
	far, err := c.harness.Server.Accept(hello)
	if err != nil {
		near.Put(netsync.Packet{Type: netsync.ClosePacket, Code: websocket.CloseAbnormalClosure}, c.harness.Now())
		return err
	}
	down, up := c.link.directions(c.random.Uint64())
	c.down = newPipe(c, far, near, down)
	c.up = newPipe(c, near, far, up)
	c.down.back, c.up.back = c.up, c.down
	c.harness.fromServer = append(c.harness.fromServer, c.down)
	return nil
}

// Leave closes the client for good, and stops stepping its world.
func (c *Connection) Leave() error {
	err := c.Client.Close()
	c.up.collect()
	c.left = true
	c.down.closed = true
	c.down.inFlight = nil
	return err
}
