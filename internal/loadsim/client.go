package loadsim

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/internal/loadsim/observe"
	"github.com/driftless/driftless/internal/tap"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// A role is what one client is in a run.
type role struct {
	// number is the bot's, and generation counts those that have had it before.
	number, generation int
	observes           bool
	spectates          bool
	room, token        string
}

// newRole seats this process's nth client. The observer is the first, or with a spectator the one before that.
func (r *Run) newRole(n, generation int) (role role, err error) {
	role.number, role.generation = r.numberOf(max(n, 0)), generation
	role.observes, role.spectates = n == r.observerPlace(), n < 0
	role.room, role.token, err = r.seat(role.number)
	return role, err
}

func (r *Run) observerPlace() int {
	if r.game.Spectator != nil {
		return -1
	}
	return 0
}

// equip returns a role's world, and its client's settings.
func (r *Run) equip(role role) (*ecs.World, *netsync.ClientConfig) {
	rate, config := r.frameRate(), netsync.ClientConfig{}
	if role.observes {
		config = r.observerConfig()
	}
	if role.spectates {
		rate = ObserverRate
	}
	config.Token = role.token
	if r.isLight(role) {
		// arche's default is room for 128 entities of each sort.
		const room = 8
		return ecs.Adopt(new(arche.NewWorld(room)), rate), &config
	}
	return ecs.NewWorld(rate), &config
}

func (r *Run) isLight(role role) bool { return !role.observes && r.Sight != WholeSight }

// A client is a bot with what measures it.
type client struct {
	Bot
	role
	run      *Run
	gauge    gauge
	listener listener
	// observer is nil unless it is the observer.
	observer *observe.Observer
	frame    func() error
	// lost, if set, is called when its connection has been. done says that it has given up for good.
	lost            func()
	connected, done bool
}

// newClient has the game set a bot up, and schedules it. Its steps write to the tally.
func (r *Run) newClient(role role, world *ecs.World, netClient *netsync.Client, tally *measure.Tally) (*client, error) {
	c := &client{role: role, run: r}
	c.Bot = Bot{Number: role.number, World: world, Client: netClient, Rand: rand.New(rand.NewPCG(r.Seed, uint64(role.generation)<<32|uint64(role.number)))}
	c.gauge = gauge{run: r, tally: tally, observes: role.observes, loads: !role.spectates || r.Clients == 0, fresh: r.Now()}
	c.listener = listener{client: c}
	hatch := driver.Open(netClient)
	*hatch = tap.Tap{Light: r.isLight(role), Sight: r.Sight, Listener: &c.listener}
	if role.observes {
		c.observer = observe.New(&observe.Config{
			World: world.Arche, System: netClient.Interpolation(), Truth: r.game.Truth, Own: measure.Generator, Blame: r.blame, KnowsServer: r.URL == "",
		}, &tally.Picture)
		r.observer.Store(c.observer)
	}
	setUp := r.game.Bot
	if role.spectates {
		setUp = r.game.Spectator
	}
	var err error
	c.frame, err = setUp(&c.Bot)
	if err != nil {
		return nil, fmt.Errorf("setting up bot %d: %w", c.Number, err)
	}
	c.gauge.blind = hatch.Blind()
	if hatch.Predicts {
		r.predicts.Store(true)
	}
	world.AddSystem(ecs.SystemFunc(c.play), netClient, ecs.SystemFunc(c.measure))
	return c, nil
}

func (c *client) play(*ecs.Arche) {
	if c.frame == nil || c.done {
		return
	}
	if err := c.frame(); err != nil {
		c.run.Fail(fmt.Errorf("bot %d: %w", c.Number, err))
	}
}

func (c *client) measure(*ecs.Arche) {
	if c.done {
		return
	}
	now := c.run.Now()
	c.gauge.frame(now, c.Client)
	if c.observer != nil {
		c.observe(now)
	}
	was := c.connected
	c.connected, c.done = c.Client.Connected(), c.Client.Err() != nil && !c.Client.Connected()
	if c.connected || !was && !c.done {
		return
	}
	c.drop(cmp.Or(c.Client.Err(), errors.New("its connection was closed")))
	if c.lost != nil && !c.done {
		c.lost()
	}
}

func (c *client) drop(reason error) {
	if c.run.ended.Load() == 0 {
		c.gauge.tally.Drop(reason)
	}
}

func (c *client) observe(now time.Duration) {
	f := observe.Frame{Now: now, Delay: c.gauge.last.Delay, Events: c.Client.Events()}
	f.Elapsed, f.Counts = c.run.Elapsed(now)
	f.Tick, f.Ticking = c.Client.RenderTick()
	c.observer.Frame(&f)
	for _, event := range f.Events {
		if _, closed := errors.AsType[*netsync.CloseError](event.Err); c.spectates && event.Type == systems.Faulted && !closed {
			c.run.Fail(event.Err)
		}
	}
}

// finish is the last that a client writes to its tally.
func (c *client) finish() {
	c.gauge.finish()
	if c.observer != nil {
		c.observer.Finish()
		c.run.Fail(c.recordingError())
	}
}

func (c *client) recordingError() error {
	err := c.Client.Err()
	if _, closed := errors.AsType[*netsync.CloseError](err); closed {
		return nil
	}
	return err
}

// close ends a client that is no longer stepped, and may wait for its socket.
func (c *client) close() {
	c.World.Close()
	if c.Left != nil {
		c.Left()
	}
}
