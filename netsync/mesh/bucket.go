package mesh

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const entityPrefix = "entity."

// bucket is the mesh's key-value store.
type bucket struct {
	name   string
	kv     jetstream.KeyValue
	stream jetstream.Stream
	// leader reads through the stream's leader. The store's own Get may be
	// answered by a replica that is behind.
	leader nats.JetStreamManager
	// meshID is the ID in the meshConfig that this worker found when it joined.
	meshID string
	// valueLimit, if positive, is the bucket's limit on a record, in bytes.
	valueLimit int
}

// openBucket makes the bucket unless it exists, so an operator can make it first
// with more replicas.
func openBucket(ctx context.Context, conn *nats.Conn, name string) (*bucket, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	b := &bucket{name: name}
	b.leader, err = conn.JetStream()
	if err != nil {
		return nil, err
	}
	b.kv, err = js.KeyValue(ctx, name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		b.kv, err = js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
			Bucket: name, Description: "handovers between driftless workers", Storage: jetstream.FileStorage,
		})
	}
	if errors.Is(err, nats.ErrNoResponders) {
		return nil, fmt.Errorf("JetStream is off: start nats-server with -js: %w", err)
	}
	if err == nil {
		b.stream, err = js.Stream(ctx, "KV_"+name)
	}
	if err != nil {
		return nil, fmt.Errorf("bucket %s: %w", name, err)
	}
	c := b.stream.CachedInfo().Config
	if c.Storage != jetstream.FileStorage || c.MaxAge != 0 {
		return nil, fmt.Errorf("bucket %s could lose entities: it needs file storage and no TTL", name)
	}
	b.valueLimit = int(c.MaxMsgSize)
	return b, nil
}

func (b *bucket) subject(key string) string { return "$KV." + b.name + "." + key }

func entityKey(id uint64) string { return entityPrefix + strconv.FormatUint(id, 10) }

// read gives revision 0 for a key that is not there.
func (b *bucket) read(ctx context.Context, key string) answer {
	m, err := b.leader.GetLastMsg("KV_"+b.name, b.subject(key), nats.Context(ctx))
	switch {
	case errors.Is(err, nats.ErrMsgNotFound):
		return answer{}
	case err != nil:
		return answer{err: err}
	}
	return answer{revision: m.Sequence, value: m.Data}
}

func (b *bucket) write(ctx context.Context, key string, value []byte, revision uint64) answer {
	revision, err := b.kv.Update(ctx, key, value, revision)
	var refusal *jetstream.APIError
	if errors.As(err, &refusal) && refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence {
		err = errConflict
	}
	return answer{revision: revision, err: err}
}

// do carries out a state machine's request.
func (b *bucket) do(ctx context.Context, r request) answer {
	if r.value != nil {
		return b.write(ctx, entityKey(r.id), r.value, r.revision)
	}
	a := b.read(ctx, entityKey(r.id))
	if a.err == nil && a.revision == 0 {
		// A missing record proves something only if the bucket is the same one.
		_, _, a.err = b.readMeshConfig(ctx)
	}
	return a
}

// remove drops a record, unless it has a later revision. Unlike the store's own
// Delete, remove leaves no marker, so despawned entities take up no room.
func (b *bucket) remove(ctx context.Context, id, revision uint64) error {
	return b.stream.Purge(ctx, jetstream.WithPurgeSubject(b.subject(entityKey(id))), jetstream.WithPurgeSequence(revision+1))
}

// scanOffers reads every record, and calls found for each offer to a region.
func (b *bucket) scanOffers(ctx context.Context, region int, found func(id, epoch uint64)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// A large bucket may take long, so only silence counts as failure.
	silence := time.AfterFunc(maxRequestTimeout, cancel)
	defer silence.Stop()
	watcher, err := b.kv.Watch(ctx, entityPrefix+"*", jetstream.IgnoreDeletes())
	if err != nil {
		return err
	}
	// The watcher does not always close its channel if the connection closes
	// first, and its goroutine ends only if there is room for a last entry.
	defer func() {
		_ = watcher.Stop() // the server drops an idle consumer by itself
		for range len(watcher.Updates()) {
			<-watcher.Updates()
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case entry, open := <-watcher.Updates():
			if !open {
				return errors.New("the list of records was cut short")
			} else if entry == nil {
				return nil
			}
			silence.Reset(maxRequestTimeout)
			id, _ := strconv.ParseUint(strings.TrimPrefix(entry.Key(), entityPrefix), 10, 64)
			if r, err := decodeRecord(entry.Value()); err == nil && r.Boot == 0 && r.Owner == region {
				found(id, r.Epoch)
			}
		}
	}
}
