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
	// These keys are stored in the buckets of running meshes, so they cannot change.
	meshConfigKey = "charter"
	bootsKey      = "boots"
)

var errBucketReplaced = errors.New("the mesh's bucket has lost its contents: restart every worker")

// meshConfig is what the first worker of a mesh stores in the bucket for the others.
type meshConfig struct {
	// ID is random, so a worker can tell if the bucket has been emptied and reused. It is also the key of clients' tickets.
	ID string `json:"id"`
	sharedSettings
	// Start is the time of tick 0 by the NATS server's clock.
	Start time.Time `json:"start"`
	// Clock names that server, if the bucket has replicas.
	Clock string `json:"clock,omitempty"`
}

// sharedSettings are the settings that all workers of a mesh must agree on.
type sharedSettings struct {
	Version  string  `json:"version"`
	TickRate float64 `json:"tick_rate"`
	SendRate float64 `json:"send_rate"`
	YUp      bool    `json:"y_up"`
	Grid     Grid    `json:"grid"`
}

func (t sharedSettings) String() string {
	text, _ := json.Marshal(t) // only a NaN or an infinity could fail, and Config allows neither
	return string(text)
}

// readMeshConfig returns revision 0 if no worker has stored a config yet.
func (b *bucket) readMeshConfig(ctx context.Context) (c meshConfig, revision uint64, err error) {
	a := b.read(ctx, meshConfigKey)
	if a.err != nil {
		return c, 0, a.err
	}
	if a.revision != 0 && json.Unmarshal(a.value, &c) != nil {
		return c, 0, fmt.Errorf("bucket %s is not a mesh's: choose another name", b.name)
	}
	if b.meshID != "" && c.ID != b.meshID {
		return c, 0, errBucketReplaced
	}
	return c, a.revision, nil
}

func (b *bucket) writeMeshConfig(ctx context.Context, c *meshConfig, revision uint64) error {
	value, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return b.write(ctx, meshConfigKey, value, revision).err
}

// createOrCheckMeshConfig stores this worker's settings if it is the first of the
// mesh, and otherwise checks them against the stored ones.
func (b *bucket) createOrCheckMeshConfig(ctx context.Context, mine sharedSettings) error {
	c, revision, err := b.readMeshConfig(ctx)
	switch {
	case err != nil:
		return err
	case revision == 0:
		c = meshConfig{ID: rand.Text(), sharedSettings: mine}
	case c.sharedSettings != mine:
		return fmt.Errorf("mesh %s has the settings %v, and this worker %v: match them, or choose another name", b.name, c.sharedSettings, mine)
	}
	// An earlier version stored no start if its NATS server told no time.
	if c.Start.IsZero() {
		now, err := b.readClock(ctx)
		if err != nil {
			return err
		}
		c.Start, c.Clock = now.time, now.server
		if err := b.writeMeshConfig(ctx, &c, revision); err != nil {
			return err
		}
	}
	b.meshID = c.ID
	return nil
}

// nextBoot returns a number that no other run of any worker has had, and is higher than theirs.
func (b *bucket) nextBoot(ctx context.Context) (uint64, error) {
	a := b.read(ctx, bootsKey)
	if a.err != nil {
		return 0, a.err
	}
	last, err := strconv.ParseUint(string(a.value), 10, 64)
	if a.revision != 0 && err != nil || last >= maxBoot {
		return 0, fmt.Errorf("mesh %s counts %.20q starts of a worker, and the most is %d: choose another name", b.name, a.value, maxBoot)
	}
	return last + 1, b.write(ctx, bootsKey, strconv.AppendUint(nil, last+1, 10), a.revision).err
}
