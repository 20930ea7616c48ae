package mesh

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// maxSetback is the furthest that a worker puts its mesh time back, which stalls
// it for that long. If the NATS server's clock goes back further, the worker
// moves meshConfig.Start back instead.
const maxSetback = 250 * time.Millisecond

// maxDoubts is how many readings from a new leader a joining worker refuses. With their pauses those
// take longer than probeInterval, so by then a running worker has worked out the start by that leader's clock.
const maxDoubts = 9

// clock tells the mesh's time, which is the time since tick 0 by the NATS
// server's clock. The local clock only measures the time between readings, which
// keeps the mesh's time running in an outage.
type clock struct {
	now  func() time.Time
	base time.Time
	// offset is the mesh's time at base.
	offset atomic.Int64
	set    bool
	// doubts counts the readings that it has refused before it was set.
	doubts int
}

func (c *clock) local() time.Duration { return c.now().Sub(c.base) }

func (c *clock) time() time.Duration { return c.local() + time.Duration(c.offset.Load()) }

// observe takes a reading of the mesh's time that was made between two local
// times. The clock moves only as far as it must to agree, so a slow answer does
// no harm. If the clock is ahead by more than maxSetback, observe leaves it alone
// and returns how far the time of tick 0 must be moved back.
func (c *clock) observe(reading, asked, answered time.Duration) (setback time.Duration) {
	earliest, latest := reading-answered, reading-asked
	offset := time.Duration(c.offset.Load())
	if !c.set {
		offset = earliest
		c.set = true
	}
	if offset-latest > maxSetback {
		return offset - latest
	}
	c.offset.Store(int64(min(max(offset, earliest), latest)))
	return 0
}

// serverTime is a reading of the clock of the bucket's leader. server names that, if the bucket has replicas.
type serverTime struct {
	time   time.Time
	server string
}

var errNoClock = errors.New("the NATS server does not tell its time: it must be version 2.10 or later")

func (b *bucket) readClock(ctx context.Context) (serverTime, error) {
	info, err := b.stream.Info(ctx)
	switch {
	case err != nil:
		return serverTime{}, err
	case info.TimeStamp.IsZero():
		return serverTime{}, errNoClock
	case info.Config.Replicas <= 1 || info.Cluster == nil:
		return serverTime{time: info.TimeStamp}, nil
	case info.Cluster.Leader == "":
		return serverTime{}, fmt.Errorf("%w: it has no leader", errNotYet)
	}
	return serverTime{info.TimeStamp, info.Cluster.Leader}, nil
}

// probe reads the server's clock once.
func (c *clock) probe(ctx context.Context, b *bucket) error {
	config, revision, err := b.readMeshConfig(ctx)
	if err != nil {
		return err
	}
	asked := c.local()
	now, err := b.readClock(ctx)
	if err != nil {
		return err
	}
	if changed, err := c.reconcile(&config, now, asked, c.local()); !changed {
		return err
	}
	if err := b.writeMeshConfig(ctx, &config, revision); !errors.Is(err, errConflict) {
		return err
	}
	return nil
}

// reconcile takes a reading that was made between two local times, and reports whether it has changed the config.
//
// Another leader has another clock. So that the ticks run on evenly, the first worker to notice
// works out the start by that clock. One that is joining cannot, and gives the others time to.
func (c *clock) reconcile(config *meshConfig, now serverTime, asked, answered time.Duration) (changed bool, err error) {
	if now.server != config.Clock && c.set {
		if answered-asked > maxSetback {
			return false, nil // the next answer will be more exact
		}
		config.Start, config.Clock = now.time.Add(-(asked+answered)/2-time.Duration(c.offset.Load())), now.server
		return true, nil
	}
	if now.server != config.Clock && config.Clock != "" && now.server != "" {
		c.doubts++
		if c.doubts <= maxDoubts {
			return false, fmt.Errorf("%w: its leader has moved", errNotYet)
		}
	}
	if !c.set && now.time.Before(config.Start) {
		// The server's clock has been put back past tick 0, and a message cannot carry a negative tick.
		// If other workers are running, they move the start further back, to where it belongs.
		config.Start = now.time
		c.observe(0, asked, answered)
		return true, nil
	}
	setback := c.observe(now.time.Sub(config.Start), asked, answered)
	config.Start = config.Start.Add(-setback)
	return setback > 0, nil
}
