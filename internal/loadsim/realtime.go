package loadsim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/netsync"
)

const (
	// leastForCosts is the fewest clients for which a cost per client means more than the process's own.
	leastForCosts = 50
	// longestWelcome bounds the wait for the observer's welcome.
	longestWelcome = 10 * time.Second
)

// A session is a run in real time, over sockets.
type session struct {
	*Run
	hosts Hosts
	// site is the observer's. tally is its too, and heap is for the goroutine that runs the session.
	site        *Site
	tally, heap measure.Tally
}

func (r *Run) inRealTime(ctx context.Context) (result *measure.Result, err error) {
	s := &session{Run: r}
	if err := s.openHosts(ctx); err != nil {
		return nil, err
	}
	halt := sync.OnceValue(s.hosts.Halt)
	defer func() {
		halt()
		err = cmp.Or(err, s.hosts.Close())
	}()
	stopObserver, err := s.startObserver(ctx)
	if err != nil {
		return nil, err
	}
	defer stopObserver()

	emptyMemory, empty := memoryInUse(), s.readUsage()
	f := &fleet{Run: r, rate: r.frameRate(), join: s.joinFleet}
	f.launch(ctx, r.ownClients()-r.observerPlace()-1)
	defer f.stop()
	firstMemory := r.settledMemory(ctx, f.pass)
	first := s.readUsage()
	counted := r.count(ctx, func(d time.Duration) {
		elapsed, _ := r.Elapsed(r.Now())
		s.heap.Heap.Add(elapsed, liveHeap())
		f.pass(d)
	})
	last, lastMemory := s.readUsage(), memoryInUse()

	stopObserver()
	for _, other := range append(append(f.stop(), &s.heap), halt()...) {
		s.tally.Merge(other, 0)
	}
	result = measure.NewResult(&s.tally, r.ownClients(), counted)
	result.MemoryStart, result.MemoryEnd = measure.Of(firstMemory/1e6), measure.Of(lastMemory/1e6)
	result.Cores, result.ServerCores = cores(first.cpu, last.cpu, last.at-first.at), cores(first.serverCPU, last.serverCPU, last.at-first.at)
	if clients := float64(result.Clients); clients >= leastForCosts {
		result.MemoryPerClient = measure.Of((lastMemory - emptyMemory) / 1e3 / clients)
		if result.ServerCores.Measured && r.Share.Of == 0 {
			result.ServerMemoryPerClient = measure.Of(max(last.serverMemory-empty.serverMemory, 0) / 1e3 / clients)
			result.ServerPerUpdate = measure.Ratio(1e6*result.ServerCores.Value*counted, float64(s.tally.Counted.Snapshots))
		}
	}
	r.blameGenerator(result)
	return result, nil
}

func (s *session) openHosts(ctx context.Context) (err error) {
	s.stream.Store(s.game.stream())
	switch {
	case s.URL != "":
		s.hosts = elsewhere(s.URL)
	case s.game.Hosts != nil:
		s.hosts, err = s.game.Hosts(ctx)
	default:
		s.hosts = newRooms(s.Run)
	}
	return err
}

// blameGenerator says when the load generator was the limit: it could not keep its own
// schedule, while the server kept its ticks or used less of the machine.
func (r *Run) blameGenerator(result *measure.Result) {
	late := result.GeneratorLate.Value
	if late < measure.Milliseconds(r.interval())/2 || result.TickP99.Value > 1000/r.Stream().TickRate || result.ServerCores.Value > result.Cores.Value {
		return
	}
	remedy := "It shares this process with the server: run the server by itself, and give --url."
	if r.URL != "" {
		remedy = "Give it more cores, or spread the clients over several machines with --share."
	}
	result.GeneratorLimited = true
	result.Note("The load generator was the limit: its own frames were %.0f ms late (p99). %s", late, remedy)
}

// A socketClient is a client that a fleet steps.
type socketClient struct{ *client }

func (c socketClient) step(time.Duration) { c.World.Step() }

func (c socketClient) close() {
	if c.room == c.run.silence.room {
		c.run.silence.listeners.Add(-1)
	}
	c.client.close()
}

func (s *session) joinFleet(ctx context.Context, n, generation int, tally *measure.Tally) (member, error) {
	role, err := s.newRole(n+s.observerPlace()+1, generation)
	if err != nil {
		return nil, err
	}
	return s.dial(ctx, role, tally)
}

func (s *session) dial(ctx context.Context, role role, tally *measure.Tally) (socketClient, error) {
	site, err := s.hosts.Site(role.room, role.number)
	if err != nil {
		return socketClient{}, err
	}
	world, config := s.equip(role)
	seed := s.Seed*MaxClients + uint64(role.generation)<<24 + uint64(role.number)
	if role.spectates {
		seed--
	}
	config.Dialer = s.Link.Dialer(seed)
	netClient, err := netsync.NewClient(world, config)
	if err != nil {
		return socketClient{}, err
	}
	c, err := s.newClient(role, world, netClient, tally)
	if err != nil {
		return socketClient{}, err
	}
	c.listener.site = site
	if s.Datagrams {
		s.QUIC.Enable(netClient, s.datagramLink().ListenPacket(seed))
	}
	if err := netClient.Dial(ctx, site.URL); err != nil {
		c.close()
		return socketClient{}, refusal{err}
	}
	if role.room == s.silence.room {
		s.silence.listeners.Add(1)
	}
	return socketClient{c}, nil
}

// startObserver connects the observer, waits for its welcome, and steps it until stop, which may be called twice.
func (s *session) startObserver(ctx context.Context) (stop func(), err error) {
	role, err := s.newRole(s.observerPlace(), 0)
	if err != nil {
		return nil, err
	}
	s.silence.room = role.room
	c, err := s.dial(ctx, role, &s.tally)
	if err == nil {
		err = s.awaitWelcome(ctx, c)
	}
	if _, refused := errors.AsType[refusal](err); refused && s.URL != "" {
		return nil, fmt.Errorf("cannot join --url: %w", err)
	} else if err != nil {
		return nil, err
	}
	s.site = c.listener.site
	s.site.observed.Store(true)
	stepping, cancel := context.WithCancel(context.Background())
	var stepped sync.WaitGroup
	stepped.Go(func() { _ = c.World.Run(stepping) }) // it ends only when cancelled
	return sync.OnceFunc(func() {
		cancel()
		stepped.Wait()
		c.finish()
		c.close()
	}), nil
}

// awaitWelcome steps a client until the server has said at what rates it runs. It closes one that fails.
func (s *session) awaitWelcome(ctx context.Context, c socketClient) (err error) {
	frames := time.NewTicker(time.Second / ObserverRate)
	defer frames.Stop()
	deadline := s.Now() + longestWelcome + 2*s.Link.Latency
	for c.World.Step(); !c.Client.Connected() && err == nil; c.World.Step() {
		<-frames.C
		err = cmp.Or(c.Client.Err(), ctx.Err())
		if s.Now() > deadline {
			err = fmt.Errorf("the server has not welcomed a client in %v", longestWelcome)
		}
	}
	if rate := s.Stream().SendRate; err == nil && rate < 1 {
		err = fmt.Errorf("the server sends %v updates a second: a run needs at least 1", rate)
	}
	if err != nil {
		c.close()
		return refusal{err}
	}
	return nil
}
