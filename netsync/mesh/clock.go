package mesh

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// maxSetback is the most that the mesh's time is ever put back, which a worker
// does by waiting. If the NATS server's clock falls further, tick 0 is moved.
const maxSetback = 250 * time.Millisecond

// clock tells the mesh's time: that of the NATS server since tick 0. It uses
// only differences of the local clock, and runs on by them in an outage.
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
// no harm. It returns how far tick 0 must be moved back instead, if at all.
func (c *clock) observe(reading, asked, answered time.Duration) (setback time.Duration) {
	earliest, latest := reading-answered, reading-asked
	offset := time.Duration(c.offset.Load())
	if !c.set {
		offset, c.set = earliest, true
	}
	if offset-latest > maxSetback {
		return offset - latest
	}
	c.offset.Store(int64(min(max(offset, earliest), latest)))
	return 0
}

// probe reads the server's clock once.
func (c *clock) probe(ctx context.Context, b *bucket) error {
	charter, revision, err := b.charter(ctx)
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
	if setback := c.observe(info.TimeStamp.Sub(charter.Start), asked, c.local()); setback > 0 {
		charter.Start = charter.Start.Add(-setback)
		if err := b.writeCharter(ctx, &charter, revision); !errors.Is(err, errConflict) {
			return err
		}
	}
	return nil
}
