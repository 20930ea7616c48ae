package mesh

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/driftless/driftless/internal/wire"
)

const (
	// A request is given up on and repeated after a time that doubles from the
	// one of these to the other.
	minPatience = 250 * time.Millisecond
	maxPatience = 4 * time.Second
	// The pause after a failure doubles likewise, so an outage costs little.
	minPause = 10 * time.Millisecond
	maxPause = time.Second
	// maxRequests bounds a worker's requests to the bucket that are under way.
	maxRequests = 64
	// maxTransfers bounds its handovers that are under way, in each direction.
	maxTransfers = 4096
)

// courier carries handovers through the bucket. It works between ticks, so that
// a handover which starts after one tick is usually over before the next.
type courier struct {
	config *Config
	self   sender
	link   *link
	bucket *bucket

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	// An offer waits for the other worker to use the bucket. If they shared their
	// turns, two workers that offered each other much would wait for each other.
	bucketTurns, offerTurns chan struct{}
	search                  chan struct{}
	// departing counts the departures that their receivers have not yet answered.
	departing atomic.Int64
	malformed atomic.Uint64
	// refusal is the code of the last one logged, until a handover is through.
	refusal atomic.Uint32

	mu       sync.Mutex
	claiming map[[2]uint64]bool // by id and epoch
	arrived  []*arrival
	// obsolete are records to remove.
	obsolete []request
	sweeping bool
}

func newCourier(config *Config, self sender, l *link, b *bucket) *courier {
	c := &courier{
		config: config, self: self, link: l, bucket: b, claiming: map[[2]uint64]bool{},
		bucketTurns: make(chan struct{}, maxRequests), offerTurns: make(chan struct{}, maxTransfers),
		search: make(chan struct{}, 1),
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

// close ends every goroutine.
func (c *courier) close() {
	c.mu.Lock() // no claim starts from here on
	c.cancel()
	c.mu.Unlock()
	c.link.conn.Close()
	c.running.Wait()
}

// persist repeats a request until it succeeds, or the courier is closed. Each
// try waits for room in turns.
func (c *courier) persist(turns chan struct{}, try func(context.Context) error) bool {
	for patience, pause := minPatience, minPause; ; pause = min(2*pause, maxPause) {
		turns <- struct{}{} // those who have one give it back once the courier is closed
		ctx, cancel := context.WithTimeout(c.ctx, patience)
		err := try(ctx)
		if ctx.Err() != nil {
			patience = min(2*patience, maxPatience)
		}
		cancel()
		if <-turns; err == nil {
			return true
		}
		if !c.pause(pause) {
			return false
		}
	}
}

func (c *courier) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-c.ctx.Done():
		return false
	}
}

// drive runs a machine to its end.
func (c *courier) drive(m machine) bool {
	return c.persist(c.bucketTurns, func(ctx context.Context) error {
		for {
			a := c.bucket.do(ctx, m.next())
			if m.hear(a) {
				c.refusal.Store(0)
				return nil
			}
			if a.err != nil && !errors.Is(a.err, errConflict) {
				c.complain(a.err)
				return a.err
			}
		}
	})
}

// complain logs a refusal, such as that of a full store, which nothing else
// would show: NATS is there, yet the entities stay frozen.
func (c *courier) complain(err error) {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && c.refusal.Swap(uint32(refusal.ErrorCode)) != uint32(refusal.ErrorCode) {
		c.link.log.Error("the bucket refuses records, so handovers wait", "bucket", c.bucket.name, "error", err)
	}
}

// depart swaps a record, and then tells the new owner until it answers.
func (c *courier) depart(d *departure, to int, epoch uint64) {
	c.departing.Add(1)
	c.running.Go(func() {
		defer c.departing.Add(-1)
		if !c.drive(d) {
			return
		}
		offer := envelope{topic: topicOffer, from: c.self, parts: 1, body: appendNumbers(nil, d.id, epoch)}
		subject, data := topicOffer.subject(c.config.Name, to), offer.encode()
		c.persist(c.offerTurns, func(ctx context.Context) error {
			_, err := c.link.conn.RequestWithContext(ctx, subject, data)
			return err
		})
	})
}

// onOffer runs on a goroutine of the connection.
func (c *courier) onOffer(m *nats.Msg) {
	e, err := decodeEnvelope(m.Data, topicOffer, c.config.Grid)
	f := fields{rest: e.body}
	id, epoch := f.number(wire.MaxID), f.number(wire.MaxID)
	if err != nil || f.bad {
		c.malformed.Add(1)
		return
	}
	c.claim(id, epoch, func() { _ = m.Respond(nil) }) // the sender asks again
}

// claim takes an offer if it is still there, and then calls done. It does
// nothing, and is false, if too many are under way.
func (c *courier) claim(id, epoch uint64, done func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := [2]uint64{id, epoch}
	if c.claiming[key] || c.ctx.Err() != nil {
		return true
	}
	if len(c.claiming)+len(c.arrived) >= maxTransfers {
		return false
	}
	c.claiming[key] = true
	c.running.Go(func() {
		a := &arrival{id: id, epoch: epoch, by: c.self}
		if !c.drive(a) {
			return
		}
		if a.err != nil {
			c.malformed.Add(1)
			c.link.log.Error("a record makes no sense", "key", entityKey(id), "error", a.err)
		}
		c.mu.Lock()
		delete(c.claiming, key)
		if a.offer != nil {
			c.arrived = append(c.arrived, a)
		}
		c.mu.Unlock()
		done()
	})
	return true
}

// collect returns the offers that have been won, but for those not yet due.
func (c *courier) collect(due func(*arrival) bool) (list []*arrival) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.arrived = slices.DeleteFunc(c.arrived, func(a *arrival) bool {
		if !due(a) {
			return false
		}
		list = append(list, a)
		return true
	})
	return list
}

// discard removes a record of this worker's, in time.
func (c *courier) discard(id, revision uint64) {
	if revision == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.obsolete = append(c.obsolete, request{id: id, revision: revision}); !c.sweeping {
		c.sweeping = true
		c.running.Go(c.sweep)
	}
}

func (c *courier) sweep() {
	for {
		c.mu.Lock()
		list := c.obsolete
		c.obsolete, c.sweeping = nil, len(list) > 0
		c.mu.Unlock()
		if len(list) == 0 {
			return
		}
		for _, r := range list {
			c.persist(c.bucketTurns, func(ctx context.Context) error { return c.bucket.remove(ctx, r.id, r.revision) })
		}
	}
}

// lookForOffers asks for a search of the bucket. It finds the offers whose
// senders died before they could tell of them.
func (c *courier) lookForOffers() {
	select {
	case c.search <- struct{}{}:
	default:
	}
}

func (c *courier) searches() {
	for {
		select {
		case <-c.search:
		case <-c.ctx.Done():
			return
		}
		all := true
		err := c.bucket.offers(c.ctx, c.self.region, func(id, epoch uint64) { all = c.claim(id, epoch, func() {}) && all })
		if (err != nil || !all) && c.pause(minPatience) {
			c.lookForOffers()
		}
	}
}
