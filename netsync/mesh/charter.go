package mesh

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"
)

const (
	charterKey = "charter"
	bootsKey   = "boots"
)

var errReplaced = errors.New("the mesh's bucket has lost its contents: restart every worker")

// charter is what the first worker of a mesh writes down for the others.
type charter struct {
	ID string `json:"id"`
	terms
	// Start is the time of tick 0 by the NATS server's clock.
	Start time.Time `json:"start"`
}

// terms are the settings that all workers must share.
type terms struct {
	Version  string  `json:"version"`
	TickRate float64 `json:"tick_rate"`
	SendRate float64 `json:"send_rate"`
	YUp      bool    `json:"y_up"`
	Grid     Grid    `json:"grid"`
}

func (t terms) String() string {
	text, _ := json.Marshal(t) // its numbers have been checked
	return string(text)
}

func (b *bucket) charter(ctx context.Context) (c charter, revision uint64, err error) {
	a := b.read(ctx, charterKey)
	if a.err != nil {
		return c, 0, a.err
	}
	if a.revision != 0 && json.Unmarshal(a.value, &c) != nil {
		return c, 0, fmt.Errorf("bucket %s is not a mesh's: choose another name", b.name)
	}
	if b.id != "" && c.ID != b.id {
		return c, 0, errReplaced
	}
	return c, a.revision, nil
}

func (b *bucket) writeCharter(ctx context.Context, c *charter, revision uint64) error {
	value, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return b.write(ctx, charterKey, value, revision).err
}

// agree founds the mesh, or checks the terms against those it was founded on.
func (b *bucket) agree(ctx context.Context, mine terms) error {
	for {
		c, revision, err := b.charter(ctx)
		switch {
		case err != nil:
			return err
		case revision == 0:
			c = charter{ID: rand.Text(), terms: mine, Start: b.stream.CachedInfo().TimeStamp}
			if err := b.writeCharter(ctx, &c, 0); err != nil && !errors.Is(err, errConflict) {
				return err
			}
		case c.terms != mine:
			return fmt.Errorf("mesh %s has the settings %v, and this worker %v: match them, or choose another name", b.name, c.terms, mine)
		default:
			b.id = c.ID
			return nil
		}
	}
}

// nextBoot returns a number that no other run of any worker has had.
func (b *bucket) nextBoot(ctx context.Context) (uint64, error) {
	for {
		a := b.read(ctx, bootsKey)
		if a.err != nil {
			return 0, a.err
		}
		last, err := strconv.ParseUint(string(a.value), 10, 64)
		if a.revision != 0 && err != nil || last >= maxBoot {
			return 0, fmt.Errorf("mesh %s counts %.20q starts of a worker, and the most is %d: choose another name", b.name, a.value, maxBoot)
		}
		a = b.write(ctx, bootsKey, strconv.AppendUint(nil, last+1, 10), a.revision)
		if !errors.Is(a.err, errConflict) {
			return last + 1, a.err
		}
	}
}
