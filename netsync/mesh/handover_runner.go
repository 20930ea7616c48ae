package mesh

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftless/driftless/internal/wire"
)

const (
	// maxRequests bounds a worker's requests to the bucket that are under way.
	maxRequests = 64
	// maxTransfers bounds a worker's handovers that are under way, in each direction.
	maxTransfers = 4096
)

// handoverRunner runs the state machines of transfer.go against the bucket, each
// on its own goroutine. A handover that starts after one tick is therefore
// usually over before the next.
type handoverRunner struct {
	config *Config
	self   sender
	nats   *natsConn
	bucket *bucket
	ledger *ledger
	// fail ends the worker.
	fail func(error)

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	// These semaphores bound the requests to the bucket, and the offers to other
	// workers. An offer is answered only after its receiver has used the bucket, so
	// with one semaphore two workers that sent each other many offers would deadlock.
	bucketPermits, offerPermits chan struct{}
	searchWanted                chan struct{}
	// departing counts the departures that their receivers have not yet answered.
	// emptying counts the records that are being emptied.
	departing, emptying atomic.Int64
	malformed           atomic.Uint64
	// lastRefusal is the error code that was logged last, or 0 after a success.
	lastRefusal atomic.Uint32

	mu       sync.Mutex
	claiming map[[2]uint64]bool // by id and epoch
	// won holds the successful claims that the tick has not taken over yet.
	won []*claim
	// obsolete lists the records to remove, and removing is true while a goroutine
	// is at work on them.
	obsolete []request
	removing bool
}

func newHandoverRunner(config *Config, conn *natsConn, b *bucket, l *ledger, fail func(error)) *handoverRunner {
	h := &handoverRunner{
		config: config, self: l.self, nats: conn, bucket: b, ledger: l, fail: fail, claiming: map[[2]uint64]bool{},
		bucketPermits: make(chan struct{}, maxRequests), offerPermits: make(chan struct{}, maxTransfers),
		searchWanted: make(chan struct{}, 1),
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	return h
}

// start runs a function on a goroutine that close waits for, unless the runner has been stopped.
func (h *handoverRunner) start(f func()) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return false
	}
	h.running.Go(f)
	return true
}

// stop has every goroutine end. It never waits.
func (h *handoverRunner) stop() {
	h.mu.Lock() // nothing starts from here on
	defer h.mu.Unlock()
	h.cancel()
}

// close stops the runner, closes the connection, and waits for every goroutine to end.
func (h *handoverRunner) close() {
	h.stop()
	h.nats.conn.Close()
	h.running.Wait()
}

// recordLimit returns the most bytes that the bucket can be given for one key.
func (h *handoverRunner) recordLimit() int {
	limit := int(h.nats.payload.Load())
	if h.bucket.valueLimit > 0 {
		limit = min(limit, h.bucket.valueLimit)
	}
	return max(limit-headerRoom, 1)
}

// retry repeats a request until it succeeds, and returns false if the runner is
// closed first. Each attempt holds one of the permits.
func (h *handoverRunner) retry(permits chan struct{}, try func(context.Context) error) bool {
	var b backoff
	for {
		permits <- struct{}{} // closing the runner makes every holder return its permit
		err := b.attempt(h.ctx, try)
		<-permits
		if err == nil {
			return true
		}
		if !b.wait(h.ctx) {
			return false
		}
	}
}

// confirm is [ledger.confirm], and ends the worker if it has been replaced.
func (h *handoverRunner) confirm(ctx context.Context) error {
	err := h.ledger.confirm(ctx)
	if errors.Is(err, ErrReplaced) {
		h.fail(err)
	}
	return err
}

// runMachine runs a state machine to its end, and returns false if the runner is
// closed first. confirm does the machine's requests for a confirmation.
func (h *handoverRunner) runMachine(m machine, confirm func(context.Context) error) bool {
	return h.retry(h.bucketPermits, func(ctx context.Context) error {
		for {
			var a answer
			if r := m.next(); r.confirm {
				a.err = confirm(ctx)
			} else {
				a = h.bucket.do(ctx, r)
			}
			if m.handle(a) {
				h.lastRefusal.Store(0)
				return nil
			}
			if a.err != nil && !errors.Is(a.err, errConflict) {
				h.logRefusal(a.err)
				return a.err
			}
		}
	})
}

// logRefusal logs that the bucket refuses a request, as a full one does. Nothing
// else would show why entities stay frozen while NATS is connected.
func (h *handoverRunner) logRefusal(err error) {
	var code uint32
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && !mayPass(err) {
		code = uint32(refusal.ErrorCode)
	} else if errors.Is(err, nats.ErrMaxPayload) {
		code, err = math.MaxUint32, fmt.Errorf("%w: it has been lowered, so raise it again", err)
	} else {
		return
	}
	previous := h.lastRefusal.Swap(code)
	if code != previous {
		h.nats.log.Error("the bucket refuses records, so handovers wait", "bucket", h.bucket.name, "error", err)
	}
}

// startDeparture replaces an entity's record with an offer, and then announces
// the offer to the next worker until that worker answers. held is called once
// the bucket has the entity's state, if the departure has to write that first.
func (h *handoverRunner) startDeparture(d *departure, to int, epoch uint64, held func()) {
	h.departing.Add(1)
	held = sync.OnceFunc(held)
	h.start(func() {
		defer h.departing.Add(-1)
		confirm := func(ctx context.Context) error {
			held()
			return h.confirm(ctx)
		}
		if !h.runMachine(d, confirm) {
			return
		}
		offer := envelope{topic: topicOffer, from: h.self, parts: 1, body: appendNumbers(nil, d.id, epoch)}
		subject, data := topicOffer.subject(h.config.Name, to), offer.encode()
		h.retry(h.offerPermits, func(ctx context.Context) error {
			_, err := h.nats.conn.RequestWithContext(ctx, subject, data)
			return err
		})
	})
}

// startEmptying runs an emptying, and sends the revision that it ends with.
func (h *handoverRunner) startEmptying(e *emptying, done chan<- uint64) {
	h.emptying.Add(1)
	h.start(func() {
		defer h.emptying.Add(-1)
		if h.runMachine(e, h.confirm) {
			done <- e.revision
		}
	})
}

// onOffer handles another worker's announcement of an offer. It runs on a
// goroutine of the NATS connection.
func (h *handoverRunner) onOffer(m *nats.Msg) {
	e, err := decodeEnvelope(m.Data, topicOffer, h.config.Grid)
	f := fieldReader{rest: e.body}
	id, epoch := f.number(wire.MaxID), f.number(wire.MaxID)
	if err != nil || f.bad {
		h.malformed.Add(1)
		return
	}
	h.startClaim(id, epoch, func() { _ = m.Respond(nil) }) // if the answer is lost, the sender asks again
}

// startClaim claims an offer if it is still in the bucket, and then calls done.
// If too many claims are under way, startClaim does nothing and returns false.
func (h *handoverRunner) startClaim(id, epoch uint64, done func()) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	key := [2]uint64{id, epoch}
	if h.claiming[key] || h.ctx.Err() != nil {
		return true
	}
	if len(h.claiming)+len(h.won) >= maxTransfers {
		return false
	}
	h.claiming[key] = true
	h.running.Go(func() {
		c := &claim{id: id, epoch: epoch, by: h.self}
		if !h.runMachine(c, h.confirm) {
			return
		}
		if c.err != nil {
			h.malformed.Add(1)
			h.nats.log.Error("a record makes no sense", "key", entityKey(id), "error", c.err)
		}
		h.mu.Lock()
		delete(h.claiming, key)
		if c.offer != nil {
			h.won = append(h.won, c)
		}
		h.mu.Unlock()
		done()
	})
	return true
}

// takeWon removes the successful claims that are due, and returns them.
func (h *handoverRunner) takeWon(due func(*claim) bool) (list []*claim) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.won = slices.DeleteFunc(h.won, func(c *claim) bool {
		if !due(c) {
			return false
		}
		list = append(list, c)
		return true
	})
	return list
}

// discard removes one of this worker's records from the bucket, in the background.
func (h *handoverRunner) discard(id, revision uint64) {
	if revision == 0 {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.obsolete = append(h.obsolete, request{id: id, revision: revision})
	if !h.removing && h.ctx.Err() == nil {
		h.removing = true
		h.running.Go(h.removeObsolete)
	}
}

func (h *handoverRunner) removeObsolete() {
	for {
		h.mu.Lock()
		list := h.obsolete
		h.obsolete = nil
		h.removing = len(list) > 0
		h.mu.Unlock()
		if len(list) == 0 {
			return
		}
		for _, r := range list {
			h.retry(h.bucketPermits, func(ctx context.Context) error { return h.bucket.remove(ctx, entityKey(r.id), r.revision) })
		}
	}
}

// requestSearch asks for a search of the bucket. The search finds the offers
// whose senders died before they could announce them.
func (h *handoverRunner) requestSearch() {
	select {
	case h.searchWanted <- struct{}{}:
	default:
	}
}

func (h *handoverRunner) searchLoop() {
	for {
		select {
		case <-h.searchWanted:
		case <-h.ctx.Done():
			return
		}
		all := true
		err := h.bucket.scan(h.ctx, h.self.region, 0, func(id uint64, r *record, _ uint64) {
			if r != nil && r.waitsFor(h.self) && !h.startClaim(id, r.Epoch, func() {}) {
				all = false
			}
		})
		if (err != nil || !all) && sleep(h.ctx, minRequestTimeout) {
			h.requestSearch()
		}
	}
}
