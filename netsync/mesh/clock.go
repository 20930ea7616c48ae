package mesh

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// maxSetback is the furthest that a worker puts its mesh time back, which stalls
// it for that long. If the NATS server's clock goes back further, the worker
// moves meshConfig.Start back instead.
const maxSetback = 250 * time.Millisecond

// clock tells the mesh's time, which is the time since tick 0 by the NATS
// server's clock. The local clock only measures the time between readings, which
// keeps the mesh's time running in an outage.
type clock struct {
	now  func() time.Time
	base time.Time
	// offset is the mesh's time at base.
	offset atomic.Int64
	set    bool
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

// probe reads the server's clock once.
func (c *clock) probe(ctx context.Context, b *bucket) error {
	config, revision, err := b.readMeshConfig(ctx)
	if err != nil {
		return err
	}
	asked := c.local()
	info, err := b.stream.Info(ctx)
	if err != nil {
		return err
	}
	if info.TimeStamp.IsZero() {
		return errors.New("the NATS server does not tell its time: it must be version 2.10 or later")
	}
	if setback := c.observe(info.TimeStamp.Sub(config.Start), asked, c.local()); setback > 0 {
		config.Start = config.Start.Add(-setback)
		if err := b.writeMeshConfig(ctx, &config, revision); !errors.Is(err, errConflict) {
			return err
		}
	}
	return nil
}
