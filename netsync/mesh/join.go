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
	w, err := newWorker(world, config)
	if err == nil {
		w.link, err = dial(&w.config)
	}
	if err != nil {
		return nil, fmt.Errorf("mesh: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	if err := w.enrol(ctx); err != nil {
		w.link.conn.Close()
		return nil, fmt.Errorf("mesh: %w", err)
	}
	c := w.courier
	c.running.Go(func() { w.link.pump(c.ctx) })
	c.running.Go(c.searches)
	c.running.Go(w.keepTime)
	c.lookForOffers()
	w.skipTo(w.dueTick() + 1)
	world.AddSystem(ecs.SystemFunc(w.receive))
	return w, nil
}

// enrol agrees with the mesh, and takes the region.
func (w *Worker) enrol(ctx context.Context) error {
	c, conn := &w.config, w.link.conn
	b, err := openBucket(ctx, conn, c.Name)
	if err != nil {
		return err
	}
	mine := terms{magic, w.time.TickRate, c.Server.SendRate, c.Server.Up == interp.YUp, c.Grid}
	if err := b.agree(ctx, mine); err != nil {
		return err
	}
	ping := topicPing.subject(c.Name, c.Region)
	wait, cancel := context.WithTimeout(ctx, maxPatience)
	defer cancel()
	if _, err := conn.RequestWithContext(wait, ping, nil); err == nil {
		return fmt.Errorf("region %d of mesh %s has a worker already: stop it, or choose another region", c.Region, c.Name)
	}
	if w.self.boot, err = b.nextBoot(ctx); err != nil {
		return err
	}
	for range 3 { // the quickest answer counts
		if err := w.clock.probe(ctx, b); err != nil {
			return err
		}
	}

	w.courier = newCourier(c, w.self, w.link, b)
	w.startListening()
	w.link.subscribe()
	_, pingErr := conn.Subscribe(ping, func(m *nats.Msg) { _ = m.Respond(nil) }) // a lost answer only lets a twin in
	_, offerErr := conn.Subscribe(topicOffer.subject(c.Name, c.Region), w.courier.onOffer)
	if err := errors.Join(pingErr, offerErr, conn.FlushWithContext(ctx)); err != nil {
		w.courier.close()
		return err
	}
	return nil
}

func (w *Worker) keepTime() {
	c := w.courier
	for c.pause(probeInterval) {
		ctx, cancel := context.WithTimeout(c.ctx, maxPatience)
		err := w.clock.probe(ctx, c.bucket)
		cancel()
		switch {
		case errors.Is(err, errReplaced):
			w.fail(err)
		case errors.Is(err, nats.ErrStreamNotFound):
			w.link.log.Error("the mesh's bucket is missing, so handovers wait", "bucket", w.config.Name)
		case c.ctx.Err() == nil && w.link.conn.IsClosed():
			w.fail(fmt.Errorf("the connection to NATS has closed for good: %w", cmp.Or(w.link.conn.LastError(), nats.ErrConnectionClosed)))
		}
	}
}
