package load

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

// leastForCosts is the fewest clients for which a cost per client means more
// than the process's own.
const leastForCosts = 50

func (r *run) inRealTime(ctx context.Context, result *Result) (err error) {
	ps := &players{run: r, url: r.URL}
	if r.URL == "" {
		ps.host, err = startHost(r)
		if err != nil {
			return err
		}
		ps.url = ps.host.url
		defer func() {
			err = cmp.Or(err, ps.host.stop())
			result.Shifts += ps.host.shifts
		}()
	}
	o, stopObserver, err := r.startObserver(ctx, ps.url)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, stopObserver()) }()

	emptyMemory, empty := memoryInUse(), r.readGauges()
	f := &fleet{run: r, dial: ps.dial}
	defer f.stop()
	if err := f.launch(ctx, r.sockets()); err != nil {
		return err
	}
	firstMemory := r.settledMemory(ctx)
	first, before := r.readGauges(), ps.traffic()
	result.Seconds = r.count(ctx)
	all, last, lastMemory := ps.traffic(), r.readGauges(), memoryInUse()
	if err := stopObserver(); err != nil {
		return err
	}

	counted := all.minus(before)
	r.sumUp(result, o, all, counted)
	if ps.host != nil {
		result.TickP50, result.TickP99, result.TickMax = ps.host.ticks.spread()
	}
	result.MemoryStart, result.MemoryEnd = firstMemory/1e6, lastMemory/1e6
	result.Cores = ratio(last.cpu-first.cpu, (last.at - first.at).Seconds())
	result.ServerCores = max(ratio(last.serverCPU-first.serverCPU, (last.at-first.at).Seconds()), 0)
	if r.Clients >= leastForCosts {
		result.MemoryPerClient = (lastMemory - emptyMemory) / 1e3 / float64(r.Clients)
		result.ServerMemoryPerClient = max(last.serverMemory-empty.serverMemory, 0) / 1e3 / float64(r.Clients)
		result.ServerPerUpdate = ratio(1e6*result.ServerCores*result.Seconds, float64(counted.snapshots))
	}
	r.blame(result, f.late.percentile(99))
	return nil
}

// blame says when the load generator was the limit: it could not keep its own
// schedule, while the server kept its ticks or used less of the machine.
func (r *run) blame(result *Result, late float64) {
	result.GeneratorLate = late
	if late < milliseconds(r.interval())/2 || result.TickP99 > 1000/r.TickRate || result.ServerCores > result.Cores {
		return
	}
	remedy := "It shares this process with the server: run the server by itself, and give --url."
	if r.URL != "" {
		remedy = "Give it more cores, or share the clients between several machines."
	}
	result.GeneratorLimited = true
	result.Notes = append(result.Notes, fmt.Sprintf("The load generator was the limit: its own sends were %.0f ms late (p99). %s", late, remedy))
}

// startObserver connects the observer and steps it until stop, which may be
// called twice.
func (r *run) startObserver(ctx context.Context, url string) (o *observer, stop func() error, err error) {
	world, config := ecs.NewWorld(frameRate), r.observerConfig()
	config.Dialer = r.Link.Dialer(r.Seed*MaxClients - 1)
	client, err := netsync.NewClient(world, config)
	if err != nil {
		return nil, nil, err
	}
	if err := client.Dial(ctx, url); err != nil {
		return nil, nil, err
	}
	o = newObserver(r, world, client)
	world.AddSystem(r.dropWatcher(client, func() {})) // it reconnects by itself
	stepping, cancel := context.WithCancel(context.Background())
	var stepped sync.WaitGroup
	stepped.Go(func() { _ = world.Run(stepping) }) // it ends only when cancelled
	return o, sync.OnceValue(func() error {
		cancel()
		stepped.Wait()
		return cmp.Or(o.err, client.Close())
	}), nil
}
