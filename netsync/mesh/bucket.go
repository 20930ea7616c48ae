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
func openBucket(ctx context.Context, conn *nats.Conn, name, domain string) (*bucket, error) {
	b := &bucket{name: name}
	js, err := jetstream.New(conn)
	var options []nats.JSOpt
	if domain != "" {
		js, err = jetstream.NewWithDomain(conn, domain)
		options = append(options, nats.Domain(domain))
	}
	if err == nil {
		b.leader, err = conn.JetStream(options...)
	}
	if err != nil {
		return nil, err
	}
	b.kv, err = js.KeyValue(ctx, name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		b.kv, err = js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
			Bucket: name, Description: "handovers between driftless workers", Storage: jetstream.FileStorage,
		})
	}
	switch {
	case errors.Is(err, nats.ErrNoResponders) && domain != "":
		return nil, fmt.Errorf("no JetStream answers in the domain %s: check that against the server's jetstream.domain", domain)
	case errors.Is(err, nats.ErrNoResponders):
		return nil, errors.New("JetStream is off: start nats-server with -js, or give the domain of one that has it")
	case errors.Is(err, jetstream.ErrBucketExists): // somebody has just made it with other settings
		return nil, errNotYet
	case err == nil:
		b.stream, err = js.Stream(ctx, "KV_"+name)
	}
	if err != nil {
		return nil, fmt.Errorf("bucket %s: %w", name, err)
	}
	if b.stream.CachedInfo().TimeStamp.IsZero() {
		return nil, errNoClock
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
	if errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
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

// remove drops the keys that match a pattern, but for those with a later revision. Unlike the store's own
// Delete, remove leaves no marker, so despawned entities take up no room.
func (b *bucket) remove(ctx context.Context, keys string, revision uint64) error {
	return b.stream.Purge(ctx, jetstream.WithPurgeSubject(b.subject(keys)), jetstream.WithPurgeSequence(revision+1))
}

// scan calls found for every entity's record, with nil for one that makes no sense. A record that changes meanwhile may come again.
//
// A replica that is behind may answer, so scan reads on until it has met a given revision of a region's record.
func (b *bucket) scan(ctx context.Context, region int, revision uint64, found func(id uint64, r *record, revision uint64)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// A large bucket may take long, so only silence counts as failure.
	silence := time.AfterFunc(maxRequestTimeout, cancel)
	defer silence.Stop()
	watcher, err := b.kv.WatchFiltered(ctx, []string{entityPrefix + "*", regionKey(region)})
	if err != nil {
		return fmt.Errorf("%w to list its records: %v", errNotYet, err) //nolint:errorlint // whatever it was may pass
	}
	// The watcher does not always close its channel if the connection closes
	// first, and its goroutine ends only if there is room for a last entry.
	defer func() {
		_ = watcher.Stop() // the server drops an idle consumer by itself
		for range len(watcher.Updates()) {
			<-watcher.Updates()
		}
	}()
	for listed, current := false, revision == 0; !listed || !current; {
		var entry jetstream.KeyValueEntry
		open := false
		select {
		case <-ctx.Done():
		case entry, open = <-watcher.Updates():
		}
		silence.Reset(maxRequestTimeout)
		switch {
		case !open:
			return fmt.Errorf("%w: the list of its records was cut short", errNotYet)
		case entry == nil:
			listed = true
		case entry.Key() == regionKey(region):
			current = entry.Revision() >= revision
		default:
			id, _ := strconv.ParseUint(strings.TrimPrefix(entry.Key(), entityPrefix), 10, 64)
			r, err := decodeRecord(entry.Value())
			if err != nil {
				r = nil
			}
			found(id, r, entry.Revision())
		}
	}
	return nil
}
