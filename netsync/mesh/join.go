package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/driftless/driftless/ecs"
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
// The context bounds only the join. Closing the world ends the worker, with its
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
	h.running.Go(func() { w.nats.pump(h.ctx) })
	h.running.Go(h.searchLoop)
	h.running.Go(w.syncClockLoop)
	h.requestSearch()
	w.skipTo(w.dueTick() + 1)
	world.AddSystem(ecs.SystemFunc(w.receive))
	return w, nil
}

// connect dials NATS and registers. After an error there is no connection.
func (w *Worker) connect(ctx context.Context) (err error) {
	w.nats, err = dial(&w.config)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	err = w.register(ctx)
	if err != nil {
		w.nats.conn.Close()
	}
	return err
}

// register checks the worker's settings against the mesh's, sets its clock, and
// takes its region.
func (w *Worker) register(ctx context.Context) error {
	c, conn := &w.config, w.nats.conn
	b, err := openBucket(ctx, conn, c.Name)
	if err != nil {
		return err
	}
	mine := sharedSettings{magic, w.time.TickRate, c.Server.SendRate, c.Server.Up == interp.YUp, c.Grid}
	if err := b.createOrCheckMeshConfig(ctx, mine); err != nil {
		return err
	}
	ping := topicPing.subject(c.Name, c.Region)
	wait, cancel := context.WithTimeout(ctx, maxRequestTimeout)
	defer cancel()
	if _, err := conn.RequestWithContext(wait, ping, nil); err == nil {
		return fmt.Errorf("region %d of mesh %s has a worker already: stop it, or choose another region", c.Region, c.Name)
	}
	w.self.boot, err = b.nextBoot(ctx)
	if err != nil {
		return err
	}
	for range 3 { // the quickest answer counts
		if err := w.clock.probe(ctx, b); err != nil {
			return err
		}
	}

	w.handovers = newHandoverRunner(c, w.self, w.nats, b)
	w.startListening()
	w.nats.subscribe()
	_, pingErr := conn.Subscribe(ping, func(m *nats.Msg) { _ = m.Respond(nil) }) // at worst, a second worker joins this region
	_, offerErr := conn.Subscribe(topicOffer.subject(c.Name, c.Region), w.handovers.onOffer)
	if err := errors.Join(pingErr, offerErr, conn.FlushWithContext(ctx)); err != nil {
		w.handovers.close()
		return err
	}
	return nil
}

// syncClockLoop reads the NATS server's clock until the worker is closed. The
// loop also notices a replaced bucket, and a connection that has closed for good.
func (w *Worker) syncClockLoop() {
	h := w.handovers
	for h.sleep(probeInterval) {
		ctx, cancel := context.WithTimeout(h.ctx, maxRequestTimeout)
		err := w.clock.probe(ctx, h.bucket)
		cancel()
		switch {
		case errors.Is(err, errBucketReplaced):
			w.fail(err)
		case errors.Is(err, nats.ErrStreamNotFound):
			w.nats.log.Error("the mesh's bucket is missing, so handovers wait", "bucket", w.config.Name)
		case h.ctx.Err() == nil && w.nats.conn.IsClosed():
			w.fail(fmt.Errorf("the connection to NATS has closed for good: %w", cmp.Or(w.nats.conn.LastError(), nats.ErrConnectionClosed)))
		}
	}
}
