package mesh

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// maxSave bounds a save before it is compressed, in bytes.
const maxSave = 1 << 30

// savePlace says where a save is in the bucket. It is a record with no members and then each member,
// as lines of JSON, in gzip, cut into parts that fit a message.
type savePlace struct {
	Boot uint64 `json:"boot"`
	// Number counts that run's saves, from 1.
	Number int `json:"number"`
	Parts  int `json:"parts"`
}

func savesOf(region int) string { return fmt.Sprintf("save.%d.", region) }

func (p savePlace) key(region, part int) string {
	return fmt.Sprintf("%s%d-%d.%d", savesOf(region), p.Boot, p.Number, part)
}

// encodeSave leaves out a member that no worker could take over, and tells skipped of it.
func encodeSave(save *record, skipped func(error)) ([]byte, error) {
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	head, _ := json.Marshal(&record{Tick: save.Tick, Declared: save.Declared})
	size, _ := packer.Write(append(head, '\n')) // a buffer cannot fail
	for i := range save.Members {
		m := &save.Members[i]
		line, err := json.Marshal(m)
		if err = errors.Join(err, m.validate(save.Tick)); err != nil {
			skipped(fmt.Errorf("entity %d: %w", m.ID, err))
			continue
		}
		n, _ := packer.Write(append(line, '\n'))
		size += n
		if size > maxSave {
			return nil, fmt.Errorf("it has over %d bytes: save less, or use smaller regions", maxSave)
		}
	}
	err := packer.Close()
	return packed.Bytes(), err
}

func decodeSave(packed []byte) (*record, error) {
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	limited := &io.LimitedReader{R: unpacker, N: maxSave + 1}
	lines, save := json.NewDecoder(limited), &record{}
	if err := lines.Decode(save); err != nil {
		return nil, err
	}
	for {
		var m member
		switch err := lines.Decode(&m); {
		case limited.N == 0:
			return nil, fmt.Errorf("it has over %d bytes", maxSave)
		case errors.Is(err, io.EOF):
			return save, save.validateMembers()
		case err != nil:
			return nil, err
		}
		save.Members = append(save.Members, m)
	}
}

// loadSave reads the save that a region's record names.
func loadSave(ctx context.Context, from store, region int, place savePlace) (*record, error) {
	unreadable := func(err error) error {
		return fmt.Errorf("the save of region %d cannot be read: %w. To start without it, delete the bucket's key %s", region, err, regionKey(region))
	}
	var packed []byte
	for part := range place.Parts {
		var a answer
		err := persist(ctx, "reading the region's save", func(ctx context.Context) error {
			a = from.read(ctx, place.key(region, part))
			return a.err
		})
		if err != nil {
			return nil, err
		}
		if a.revision == 0 {
			return nil, unreadable(fmt.Errorf("the key %s is missing", place.key(region, part)))
		}
		packed = append(packed, a.value...)
	}
	save, err := decodeSave(packed)
	if err != nil {
		return nil, unreadable(err)
	}
	return save, nil
}

// storeSave writes a save, makes it the region's, and then removes the older ones. held has the departures
// that began before it was taken: it lacks their entities, so it counts only once the bucket has those.
func (h *handoverRunner) storeSave(save *record, number int, held []<-chan struct{}) error {
	packed, err := encodeSave(save, func(err error) { h.nats.log.Error("an entity is left out of the save", "error", err) })
	if err != nil {
		return err
	}
	place, first := savePlace{Boot: h.self.boot, Number: number}, uint64(0)
	for ; len(packed) > 0; place.Parts++ {
		var size int
		stored := h.retry(h.bucketPermits, func(ctx context.Context) error {
			size = min(len(packed), h.recordLimit())
			revision, err := h.bucket.kv.Put(ctx, place.key(h.self.region, place.Parts), packed[:size])
			h.logRefusal(err)
			if place.Parts == 0 {
				first = revision
			}
			return err
		})
		if !stored {
			return h.ctx.Err()
		}
		packed = packed[size:]
	}
	for _, done := range held {
		select {
		case <-done:
		case <-h.ctx.Done():
			return h.ctx.Err()
		}
	}
	h.ledger.noteSave(place)
	if !h.retry(h.bucketPermits, h.confirm) {
		return h.ctx.Err()
	}
	h.running.Go(func() {
		h.retry(h.bucketPermits, func(ctx context.Context) error { return h.bucket.remove(ctx, savesOf(h.self.region)+">", first-1) })
	})
	return nil
}
