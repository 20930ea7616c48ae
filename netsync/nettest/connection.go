package nettest

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/netsync"
)

// Connection is a client of a [Harness], with its link.
type Connection struct {
	// Client is not scheduled yet: add it to its world.
	Client *netsync.Client
	// Delivered, if set, is told how long each of the server's messages took.
	Delivered func(transit time.Duration)

	harness  *Harness
	world    *ecs.World
	link     Link
	token    string
	random   *rand.Rand
	loop     *loop
	down, up *pipe
	left     bool

	frozenUntil, blockedUntil time.Duration
}

// Join makes a client for a world and connects it over a link. The config may
// be nil, and its Now is replaced by the virtual clock. Clients that join later
// do not change what happens on this client's link.
func (h *Harness) Join(world *ecs.World, config *netsync.ClientConfig, link Link) (*Connection, error) {
	if err := link.Validate(); err != nil {
		return nil, err
	}
	if h.stepped[world] {
		return nil, errors.New("the harness steps this world already: give each client a world of its own")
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
	c := &Connection{Client: client, harness: h, world: world, link: link, token: clientConfig.Token, random: rand.New(rand.NewPCG(h.random.Uint64(), 0))}
	if err := c.Reconnect(); err != nil {
		return nil, err
	}
	h.stepped[world] = true
	c.loop = newLoop(&h.scheduler, world, c.random.Float64(), func() bool {
		if !c.left {
			world.Step()
			c.up.collect()
		}
		return !c.left
	})
	return c, nil
}

// SetStepRate is [Harness.SetStepRate] for the client's world.
func (c *Connection) SetStepRate(stepsPerSecond float64) {
	c.loop.setRate(stepsPerSecond)
	// A delivery that waits for the next step has to find out when that is now.
	c.harness.scheduler.move(&c.down.delivery, 0)
}

// Pause is [Harness.Pause] for the client's world. The client goes on reading
// its socket, until its inbox is full.
func (c *Connection) Pause(d time.Duration) { c.loop.pause(d) }

// Freeze stops the client for a while from now, as a browser freezes a tab. Its
// world is not stepped and it reads no message, but pings are answered. On waking
// it reads all that has come, unless the connection has closed meanwhile: then
// that is lost. It panics if d is negative.
func (c *Connection) Freeze(d time.Duration) {
	c.loop.pause(d)
	scheduler := &c.harness.scheduler
	c.frozenUntil = max(c.frozenUntil, scheduler.now+d)
	scheduler.schedule(&task{run: func() { c.down.wake() }}, c.frozenUntil)
}

// Stall lets nothing arrive, in either direction, for a while from now.
// Stalls that overlap end with the last to end.
func (c *Connection) Stall(d time.Duration) {
	until := max(c.down.stalledUntil, c.harness.scheduler.now+d)
	c.down.stalledUntil = until
	c.up.stalledUntil = until
}

// SetBandwidth changes the link's bits a second from now on. Zero is
// unlimited. It panics for a figure that [Link.Validate] would refuse.
func (c *Connection) SetBandwidth(bitsPerSecond float64) {
	link := c.link
	link.Bandwidth = bitsPerSecond
	if err := link.Validate(); err != nil {
		panic("nettest: " + err.Error())
	}
	c.link = link
	scheduler := &c.harness.scheduler
	for _, p := range []*pipe{c.down, c.up} {
		p.direction.setBandwidth(scheduler.now-p.openedAt, bitsPerSecond)
		if len(p.inFlight) > 0 {
			scheduler.move(&p.delivery, p.nextArrival())
		}
	}
}

// Cut breaks the connection, as a reset does. What was on its way is lost.
func (c *Connection) Cut() {
	for _, p := range []*pipe{c.down, c.up} {
		if p != nil && (!p.closed || len(p.unread) > 0) {
			p.abort(websocket.CloseAbnormalClosure)
		}
	}
}

// Reconnect cuts the connection if it is still up, and resumes the session on a
// new one. A client of a harness does not do so by itself.
func (c *Connection) Reconnect() error {
	c.Cut()
	near, hello := c.Client.Connect()
	far, err := c.accept(hello)
	if err != nil {
		near.Put(netsync.Packet{Type: netsync.ClosePacket, Code: websocket.CloseAbnormalClosure}, c.harness.Now())
		return err
	}
	down, up := c.link.directions(c.random.Uint64())
	c.down = newPipe(c, far, near, down)
	c.up = newPipe(c, near, far, up)
	c.down.back, c.up.back = c.up, c.down
	if c.link.Datagrams {
		c.openDatagrams()
	}
	c.harness.fromServer = append(c.harness.fromServer, c.down)
	return nil
}

func (c *Connection) accept(hello netsync.Hello) (*netsync.Line, error) {
	if authenticate := *driver.Open(c.harness); authenticate != nil {
		if err := authenticate(c.token, &hello); err != nil {
			return nil, err
		}
	}
	return c.harness.Server.Accept(hello)
}

// Leave closes the client for good, and stops stepping its world.
func (c *Connection) Leave() error {
	err := c.Client.Close()
	c.up.collect()
	if !c.left {
		delete(c.harness.stepped, c.world)
	}
	c.left = true
	c.down.closed = true
	c.down.inFlight = nil
	c.down.unread = nil
	return err
}
