package nettest

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/netsync"
)

// Harness steps a server and its clients in virtual time, each world at its own
// tick rate, and carries their messages over simulated links. It runs the same
// protocol code as websockets do, with no socket and no goroutine.
type Harness struct {
	// Server is not scheduled yet: add it to its world after the systems
	// that move things.
	Server *netsync.Server

	harnessHatch //nolint:unused // driver.Open reads it
	scheduler    scheduler
	loop         *loop
	random       *rand.Rand
	stepped      map[*ecs.World]bool
	running      bool
	// fromServer has a pipe for each line that the server may still write to.
	fromServer []*pipe
}

// harnessHatch holds what a load simulation does in place of a handshake: given a client's token, it
// says who that is, or refuses it. It exports nothing.
type harnessHatch = driver.Hatch[func(token string, hello *netsync.Hello) error] //nolint:unused // driver.Open reads it

// NewHarness makes a server for a world. The config may be nil, and its Now is
// replaced by the virtual clock. The seed decides every delay and loss.
func NewHarness(world *ecs.World, config *netsync.ServerConfig, seed uint64) (*Harness, error) {
	h := &Harness{random: rand.New(rand.NewPCG(seed, 0)), stepped: map[*ecs.World]bool{world: true}}
	var c netsync.ServerConfig
	if config != nil {
		c = *config
	}
	c.Now = h.Now
	var err error
	h.Server, err = netsync.NewServer(world, &c)
	if err != nil {
		return nil, err
	}
	h.loop = newLoop(&h.scheduler, world, 0, func() bool {
		world.Step()
		h.fromServer = slices.DeleteFunc(h.fromServer, func(p *pipe) bool {
			p.collect()
			return p.closed
		})
		return true
	})
	return h, nil
}

// Run lets virtual time pass.
func (h *Harness) Run(d time.Duration) {
	if h.running {
		panic("nettest: Run was called from inside a step: call it from the test, or use Pause for a long step")
	}
	h.running = true
	defer func() { h.running = false }()
	h.scheduler.runUntil(h.scheduler.now + max(d, 0))
}

// SetStepRate steps the server's world so many times a second from now on,
// whatever tick rate it declares. Zero restores that rate. It panics for any
// other rate outside 0.001 to 1,000,000.
func (h *Harness) SetStepRate(stepsPerSecond float64) { h.loop.setRate(stepsPerSecond) }

// Pause hangs the server's loop for a while from now, as one long step does. Its
// ticks then go on from where they were, and none is made up for. Packets still
// arrive meanwhile. It panics if d is negative.
func (h *Harness) Pause(d time.Duration) { h.loop.pause(d) }

// Now returns the virtual time, which starts at midnight UTC on 1 January 2000.
func (h *Harness) Now() time.Time { return time.Unix(946684800, 0).Add(h.scheduler.now).UTC() }
