package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/travel"
	"github.com/driftless/driftless/interp"
)

const (
	// joinTimeout bounds a join, if its context does not.
	joinTimeout = 30 * time.Second
	// probeInterval keeps a clock that drifts by 100 ppm within 0.1 ms.
	probeInterval = time.Second
)

// Join connects to NATS and makes the world a worker of the mesh. It sets the
// world's tick to the mesh's, and adds the system that brings in ghosts and
// handovers. Add the game's systems after it, and the worker last.
//
// The context bounds only the join, which waits out a change of leader. Closing the world ends the worker, with its
// connection and goroutines.
func Join(ctx context.Context, world *ecs.World, config *Config) (*Worker, error) {
	if ctx == nil {
		return nil, errors.New("mesh: the context is nil: pass context.Background() if there is no other")
	}
	w, err := newWorker(world, config)
	if err != nil {
		return nil, fmt.Errorf("mesh: %w", err)
	}
	if err := w.connect(ctx); err != nil {
		w.leaveWorld()
		return nil, fmt.Errorf("mesh: %w", err)
	}
	h := w.handovers
	h.start(func() {
		w.nats.pump(h.ctx)
		w.nats.conn.Close() // a worker that has failed must not seem to hold its region
	})
	h.start(h.searchLoop)
	h.start(w.watchBucket)
	h.requestSearch()
	for _, r := range w.recovered.obsolete {
		h.discard(r.id, r.revision)
	}
	w.skipTo(w.dueTick() + 1)
	world.AddSystem(intake{w})
	return w, nil
}

// connect dials NATS and registers. After an error there is no connection.
func (w *Worker) connect(ctx context.Context) (err error) {
	w.nats, err = dial(&w.config)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	// A request that the account may not make is never answered, so a denial ends the wait.
	denied := make(chan error, 1)
	go func() {
		defer close(denied)
		select {
		case err := <-w.nats.denials:
			denied <- err
			cancel()
		case <-ctx.Done():
		}
	}()
	err = w.register(ctx)
	cancel()
	err = cmp.Or(<-denied, denial(w.nats.conn.LastError()), err)
	if err != nil && w.handovers != nil {
		w.handovers.close()
	} else if err != nil {
		w.nats.conn.Close()
	}
	return err
}

// register checks the worker's settings against the mesh's, sets its clock, takes its region, and starts to listen.
func (w *Worker) register(ctx context.Context) error {
	c, conn := &w.config, w.nats.conn
	b, err := w.enterMesh(ctx)
	if err != nil {
		return err
	}
	// If the account cannot have these, that must show before the region is taken from anybody.
	w.startListening()
	w.nats.subscribe()
	if err := persist(ctx, "subscribing", w.nats.flush); err != nil || denial(conn.LastError()) != nil {
		return cmp.Or(err, conn.LastError())
	}
	l, err := takeRegion(ctx, conn, b, c)
	if err != nil {
		return err
	}
	w.self = l.self
	if c.Address != "" {
		w.port.Open(travel.Key(b.meshID), w.self.boot, w.nextID)
	}
	w.handovers = newHandoverRunner(c, w.nats, b, l, w.fail)
	if err := w.inherit(ctx, b, l); err != nil {
		return err
	}
	if _, err := conn.Subscribe(topicOffer.subject(c.Name, c.Region), w.handovers.onOffer); err != nil {
		return err
	}
	return persist(ctx, "subscribing", w.nats.flush)
}

// enterMesh opens the bucket, and agrees with the other workers on the settings and the time.
func (w *Worker) enterMesh(ctx context.Context) (b *bucket, err error) {
	c := &w.config
	err = persist(ctx, "opening the bucket "+c.Name, func(ctx context.Context) error {
		b, err = openBucket(ctx, w.nats.conn, c.Name, c.Domain)
		return err
	})
	if err != nil {
		return nil, err
	}
	mine := sharedSettings{magic, w.time.TickRate, c.Server.SendRate, c.Server.Up == interp.YUp, c.Grid}
	err = persist(ctx, "reading the mesh's settings", func(ctx context.Context) error { return b.createOrCheckMeshConfig(ctx, mine) })
	for probes := 0; err == nil && probes < 3; probes++ { // the quickest answer counts
		err = persist(ctx, "reading the mesh's time", func(ctx context.Context) error { return w.clock.probe(ctx, b) })
	}
	return b, err
}

// inherit takes up what the region's earlier workers have left.
func (w *Worker) inherit(ctx context.Context, b *bucket, l *ledger) (err error) {
	var save *record
	if found := l.current(); found.Save.Parts > 0 && w.isSaving() {
		w.restored, w.leftBefore = true, len(found.Left)
		if save, err = loadSave(ctx, b, w.self.region, found.Save); err != nil {
			return err
		}
	} else if found.Save.Parts > 0 {
		w.nats.log.Warn("the region has a save, which only a worker with SaveEvery starts from")
	} else {
		w.leftBefore = len(found.Left)
	}
	// This has its own timeouts, as it takes longer with a larger bucket.
	err = persist(ctx, "reading the region's records", func(context.Context) error {
		w.recovered, err = recoverRegion(ctx, b, l, save)
		return err
	})
	if err != nil {
		return err
	}
	l.noteSettled()
	return persist(ctx, "taking the region", l.confirm)
}

// watchBucket reads the NATS server's clock until the worker is closed. It also notices
// a successor, a replaced bucket, and a connection that has closed for good.
func (w *Worker) watchBucket() {
	h := w.handovers
	for sleep(h.ctx, probeInterval) {
		w.nats.notePayload(w.nats.conn)
		ctx, cancel := context.WithTimeout(h.ctx, maxRequestTimeout)
		err := w.clock.probe(ctx, h.bucket)
		if err == nil {
			_, err = h.ledger.check(ctx)
		}
		cancel()
		switch {
		case errors.Is(err, errBucketReplaced) || errors.Is(err, ErrReplaced):
			w.fail(err)
		case errors.Is(err, nats.ErrStreamNotFound):
			w.nats.log.Error("the mesh's bucket is missing, so handovers wait", "bucket", w.config.Name)
		case h.ctx.Err() == nil && w.nats.conn.IsClosed():
			w.fail(fmt.Errorf("the connection to NATS has closed for good: %w", cmp.Or(w.nats.conn.LastError(), nats.ErrConnectionClosed)))
		}
	}
}
