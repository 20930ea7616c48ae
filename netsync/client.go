package netsync

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/internal/authority"
	"github.com/driftless/driftless/internal/detour"
	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/internal/receive"
	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/tap"
	"github.com/driftless/driftless/internal/travel"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/systems"
)

// ClientConfig holds a client's settings. The zero value, and nil, give the
// defaults.
type ClientConfig struct {
	Protocol Protocol
	// Token is sent as "Authorization: Bearer", along with Header. A page can
	// send no header, so under GOOS=js the token goes in the query.
	Token  string
	Header http.Header
	// TokenSource, if set, is asked for the token before each attempt to connect,
	// in place of Token. An error fails only that attempt, and so does the first
	// 401 of an outage. It is called from any goroutine, must return when its
	// context ends, and must not close the client.
	TokenSource func(context.Context) (string, error)
	// Dialer sets TLS, a proxy or the network. Nil uses the environment's proxy.
	Dialer *websocket.Dialer

	Playback Playback
	// PoseRate is how often owned entities' poses are sent, per second. The
	// default is the server's send rate.
	PoseRate float64
	// EvenFrames shares the reading of a large snapshot among the frames until the next, as far as the
	// delay allows. What has come in time is drawn the same. What does not wait for the render tick,
	// such as a reply, can be a send interval later. A client that predicts ignores it.
	EvenFrames bool

	// Record, if set, gets what the client receives and when it draws, as the
	// lines that "headless replay" turns into the same frames. It is written
	// from Update, so buffer it.
	Record io.Writer
	// Logger is told of connections and faults. Nil logs nothing.
	Logger *slog.Logger
	// Now is the clock, [time.Now] by default. It is called from any goroutine.
	Now func() time.Time

	// dialDatagrams is the client's, from when it dials.
	dialDatagrams detour.Dial
}

// Client fills a world with a server's entities and moves them smoothly. It is
// an [ecs.System], to be scheduled after those that move what it owns. It holds
// and updates the world's [systems.InterpolationSystem].
//
// The game may reset the world. The next Update then lists everything in sight as
// spawned again, and what the client owns as granted, with new entities. It lists no
// despawns for the old ones.
//
// Close may be called from any goroutine. All else belongs to the one that
// steps the world.
type Client struct {
	clientSeat
	dialHolder  //nolint:unused // detour.TakeDial reads it
	clientHatch //nolint:unused // driver.Open reads it
	config      ClientConfig
	world       access.World
	time        *ecs.Time
	system      *systems.InterpolationSystem
	receiver    *receive.Receiver
	// gameVars are the variables that the game declared before any server did.
	gameVars []wire.Declaration
	secret   string // names the session
	start    time.Time

	conn   *clientConn // nil between connections
	dialer dialer
	err    error

	// streamConfig and precision are from the server's last greeting.
	streamConfig wire.Config
	precision    wire.Precision
	// serverVars names the variables that it does not let owners set.
	serverVars []string
	// sendRate is what the server grants this client, or 0 for the server's own.
	sendRate float64
	greeted  bool // by any server, ever
	// readTick is that of the last snapshot from the present server, or 0.
	readTick float64

	renderTick float64
	rendering  bool
	reported   playbackReport

	outbox     session.Outbox
	owned      authority.Client[ecs.Entity]
	stamper    authority.Stamper
	stats      ClientStats
	prediction prediction
	tap        *tap.Tap
	light      light
	// visit is nil unless the client is moving to another worker.
	visit  *visit
	screen travel.Screen

	// These are made once, so that decoding and sending allocate nothing.
	takeLine func(*wire.Message) error
	takeRows func(*wire.Snapshot) error
	item     [1]wire.Item
	// arrived is when the message being decoded did.
	arrived time.Duration
}

// clientSeat keeps a client out of a schedule that it is in, and exports nothing.
type clientSeat = driver.Seat

// NewClient returns a client for the world, which is not yet connected. Declare
// the game's variables on [Client.Interpolation], add the client to the world's
// schedule, and [Client.Dial].
func NewClient(world *ecs.World, config *ClientConfig) (*Client, error) {
	if world == nil {
		return nil, errors.New("the world is nil: pass one from ecs.NewWorld")
	}
	c := &Client{secret: rand.Text()}
	if config != nil {
		c.config = *config
	}
	c.config.Logger, c.config.Now = orDefaults(c.config.Logger, c.config.Now)
	err := c.config.validate()
	if err != nil {
		return nil, err
	}
	c.system, err = systems.NewInterpolationSystem(nil)
	if err != nil {
		return nil, err
	}
	c.system.Initialize(world.Arche)
	c.world, c.time = access.Bind(world.Arche), ecs.TimeOf(world.Arche)
	c.receiver = receive.New(world.Arche, c.system, &receive.Options{Record: c.config.Record, Restored: c.restored})
	c.clientSeat = driver.NewSeat(func() { driver.NoticeReset(c.system) })
	c.owned = authority.NewClient(c.receiver)
	c.start = c.config.Now()
	c.tap = driver.Open(c)
	c.takeLine, c.takeRows, c.screen.Draws = c.take, c.applyRows, c.draws
	return c, nil
}

// Interpolation returns the system that holds the world's origin, variables and
// waypoints.
func (c *Client) Interpolation() *systems.InterpolationSystem { return c.system }

// Initialize panics if the world is not the one that the client was made for.
func (c *Client) Initialize(w *ecs.Arche) {
	if w != nil && w != c.world.Arche {
		panic("netsync: the Client was made for another world: make one for each")
	}
}

// Update takes in what has arrived, draws a frame, and sends the poses of the
// client's own entities when they are due. It never waits for the server.
func (c *Client) Update(w *ecs.Arche) {
	c.Initialize(w)
	c.receiver.Restore()
	if c.conn != nil {
		c.receive()
	}
	if c.visit != nil {
		c.followVisit()
	}
	c.dropDoubtful()
	now := c.elapsed()
	if !c.greeted {
		driver.ControlsOf(c.system).Update()
		return
	}
	if c.rendering && !c.light.glanced {
		c.takeOver()
	}
	c.prediction.now = now
	c.renderTick, c.rendering = c.frame(now)
	if c.Connected() {
		c.reportPlayback(now)
		c.sendPoses(now)
		c.sendCommands()
	}
	c.owned.EndFrame()
}

// elapsed returns the time since the client was made.
func (c *Client) elapsed() time.Duration { return c.config.Now().Sub(c.start) }

// restored follows a reset of the world, once the receiver has its entities back.
func (c *Client) restored(successors map[ecs.Entity]ecs.Entity) {
	c.world = access.Bind(c.world.Arche)
	c.owned.Rename(successors)
	if c.prediction.Client != nil {
		c.prediction.Rename(successors)
	}
	for h := range c.owned.AllHeld {
		c.addEvent(systems.Event{Type: systems.Granted, Entity: h.Entity, ID: h.Grant.ID, Name: c.receiver.Kind(h.Entity)})
	}
}

// Finalize closes the client.
func (c *Client) Finalize(w *ecs.Arche) {
	c.dialer.stop()
	c.system.Finalize(w)
}

// Events returns what happened in the last Update, in order: spawns, despawns,
// events, shifts and changes of ownership. The list is valid until the next.
func (c *Client) Events() []systems.Event {
	if !c.greeted {
		return c.system.Events()
	}
	return c.receiver.Events()
}

// addEvent puts an event of the client's own in the next frame.
func (c *Client) addEvent(event systems.Event) {
	event.Tick = c.system.RenderTick()
	_ = c.system.Schedule(event) // it fails only if the queue is full
}

// Entity returns the entity that a network id stands for in this frame.
func (c *Client) Entity(id uint64) (ecs.Entity, bool) { return c.receiver.Entity(id) }

// ID returns an entity's network id.
func (c *Client) ID(e ecs.Entity) (uint64, bool) { return c.receiver.ID(e) }

// Kind returns the kind that a received entity or a predicted projectile spawned with, or "" for any other entity.
func (c *Client) Kind(e ecs.Entity) string {
	kind := c.receiver.Kind(e)
	if kind == "" && c.prediction.Client != nil {
		return c.prediction.Kind(e)
	}
	return kind
}

// RenderTick returns the tick that the last Update drew. It is false until a
// snapshot has come.
func (c *Client) RenderTick() (float64, bool) { return c.renderTick, c.rendering }

// Connected reports whether the server has welcomed the present connection.
func (c *Client) Connected() bool { return c.conn != nil && c.conn.welcomed }

// Err returns why the client has given up for good, usually a [*CloseError], or
// else why its recording has failed. A lost connection is no error: the client
// connects again. The Update that sets the error lists every event that had arrived.
func (c *Client) Err() error {
	if c.err != nil {
		return c.err
	}
	return c.receiver.RecordError()
}

// Close leaves the server for good, and waits until the client's goroutines are
// gone, which takes a second at most. It may be called twice, and
// returns nil.
func (c *Client) Close() error {
	c.dialer.stop()
	return nil
}
