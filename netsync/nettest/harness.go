package nettest

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

// Harness steps a server and its clients in virtual time, each world at its own
// tick rate, and carries their messages over simulated links. It runs the same
// protocol code as websockets do, with no socket and no goroutine.
type Harness struct {
	// Server is not scheduled yet: add it to its world after the systems
	// that move things.
	Server *netsync.Server

	scheduler scheduler
	random    *rand.Rand
	// fromServer has a pipe for each line that the server may still write to.
	fromServer []*pipe
}

// NewHarness makes a server for a world. The config may be nil, and its Now is
// replaced by the virtual clock. The seed decides every delay and loss.
func NewHarness(world *ecs.World, config *netsync.ServerConfig, seed uint64) (*Harness, error) {
	h := &Harness{random: rand.New(rand.NewPCG(seed, 0))}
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
	h.every(world, 0, func() bool {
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
func (h *Harness) Run(d time.Duration) { h.scheduler.runUntil(h.scheduler.now + max(d, 0)) }

// Now returns the virtual time, which starts at midnight UTC on 1 January 2000.
func (h *Harness) Now() time.Time { return time.Unix(946684800, 0).Add(h.scheduler.now).UTC() }

// every calls step at a world's tick rate for as long as step returns true. The
// first call comes after phase ticks.
func (h *Harness) every(world *ecs.World, phase float64, step func() bool) *task {
	t, start, rate := &task{}, h.scheduler.now, ecs.TimeOf(world.Arche).TickRate
	next := func() {
		h.scheduler.schedule(t, start+scaled(time.Second, phase/rate))
		phase++
	}
	t.run = func() {
		if step() {
			next()
		}
	}
	next()
	return t
}
