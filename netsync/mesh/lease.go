package mesh

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
)

// lease is one worker's attempt at a region. It takes the region if no worker answers for that,
// by replacing the region's record. Of several that try at once, only one can.
type lease struct {
	conn   *nats.Conn
	bucket *bucket
	config *Config
	boot   uint64
	// answering is its own subscription to pings, which it has from before its write, so that no rival misses it.
	answering *nats.Subscription
	ledger    *ledger
}

// takeRegion makes a region this worker's, under a new boot number.
func takeRegion(ctx context.Context, conn *nats.Conn, b *bucket, c *Config) (*ledger, error) {
	l := &lease{conn: conn, bucket: b, config: c}
	err := persist(ctx, "taking the region", func(context.Context) error { return l.try(ctx) })
	return l.ledger, err
}

func (l *lease) try(ctx context.Context) error {
	region := l.config.Region
	var found regionRecord
	var revision uint64
	err := persist(ctx, "reading the region's record", func(ctx context.Context) (err error) {
		found, revision, err = readRegion(ctx, l.bucket, region)
		return err
	})
	if err != nil {
		return err
	}
	// If the record is its own, the last attempt took effect.
	if l.boot == 0 || found.Boot != l.boot {
		if revision, err = l.replace(ctx, &found, revision); err != nil {
			return err
		}
	}
	l.ledger = newLedger(l.bucket, sender{region, l.boot}, found, revision)
	return l.startAnswering()
}

func (l *lease) replace(ctx context.Context, found *regionRecord, revision uint64) (uint64, error) {
	if err := l.checkFree(ctx); err != nil {
		return 0, err
	}
	// Others tell a successor by its higher number.
	if l.boot <= found.Boot {
		err := persist(ctx, "numbering this start", func(ctx context.Context) error {
			boot, err := l.bucket.nextBoot(ctx)
			if err == nil {
				l.boot = boot
			}
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	if err := l.startAnswering(); err != nil {
		return 0, err
	}
	found.Boot = l.boot
	value, _ := json.Marshal(found) // whole numbers cannot fail
	ctx, cancel := context.WithTimeout(ctx, maxRequestTimeout)
	defer cancel()
	a := l.bucket.write(ctx, regionKey(l.config.Region), value, revision)
	if errors.Is(a.err, errConflict) {
		l.stopAnswering()
	}
	return a.revision, a.err
}

// checkFree returns an error if a worker answers for the region. One that is paused or cut off does not.
func (l *lease) checkFree(ctx context.Context) error {
	l.stopAnswering()
	ctx, cancel := context.WithTimeout(ctx, maxRequestTimeout)
	defer cancel()
	switch _, err := l.conn.RequestWithContext(ctx, l.subject(), nil); {
	case err == nil:
		return fmt.Errorf("region %d of mesh %s has a worker already: stop it, or choose another region", l.config.Region, l.config.Name)
	case errors.Is(err, nats.ErrNoResponders) || errors.Is(err, context.DeadlineExceeded):
		return nil
	default:
		return err
	}
}

func (l *lease) startAnswering() (err error) {
	if l.answering == nil {
		l.answering, err = l.conn.Subscribe(l.subject(), func(m *nats.Msg) { _ = m.Respond(nil) }) // at worst, a second worker replaces this one
	}
	return err
}

func (l *lease) stopAnswering() {
	if l.answering != nil {
		_ = l.answering.Unsubscribe() // it fails only if the connection has closed
		l.answering = nil
	}
}

func (l *lease) subject() string { return topicPing.subject(l.config.Name, l.config.Region) }
