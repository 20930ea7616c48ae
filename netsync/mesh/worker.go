package mesh

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/internal/receive"
	"github.com/driftless/driftless/internal/replica"
	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/travel"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// Worker is one process's part in a mesh. It is an [ecs.System], to be scheduled
// after those that move things. Only the goroutine that steps the world may use it.
//
// A ghost has an InterpolationComponent. The game simulates the entities that
// have none.
type Worker struct {
	config Config
	self   sender
	home   block

	world    *ecs.World
	time     *ecs.Time
	system   *systems.InterpolationSystem
	receiver *receive.Receiver
	server   *netsync.Server
	// replicas is the server's.
	replicas *replica.Set
	port     travel.Port
	// entities reaches the components in the world.
	entities access.World
	// exact holds the server's components, as a handover carries them. key and words are scratch.
	exact []*schema.Binding
	key   wire.Key
	words []int64

	nats      *natsConn
	handovers *handoverRunner
	clock     clock
	failure   atomic.Pointer[error]
	// failureListed says that the game has had the failure as an event, and closed that the worker has left the mesh.
	failureListed, closed bool

	// step counts this worker's updates. Unlike the tick, it never skips.
	step int64
	// updatedAt is the last step in which Update ran.
	updatedAt int64
	// The send interval, beatInterval and Config.Timeout, in steps.
	sendEvery, beatSteps, timeout int64
	// lag is how many ticks behind the present ghosts are drawn.
	lag float64

	publisher
	interest
	ghosts
	saving
	peers    map[int]*peer
	arrivals []*arrival
	// recovered waits for the first step.
	recovered recovery

	// events is what Events returns in this step. nextEvents collects what happens
	// after the game has read it, for the next step.
	events, nextEvents []systems.Event
	stats              Stats
	// These are the first steps at which another bad message may be logged, and another denial listed.
	nextWarningAt, nextDenialAt int64
}

func newWorker(world *ecs.World, config *Config) (*Worker, error) {
	if world == nil || world.Arche == nil || ecs.TimeOf(world.Arche) == nil {
		return nil, errors.New("the world is nil or has no time: make it with ecs.NewWorld or ecs.Adopt")
	}
	a, t := world.Arche, ecs.TimeOf(world.Arche)
	if _, served := access.SystemOf[*systems.InterpolationSystem](a); served {
		return nil, errors.New("the world has a worker, server, client or interpolation system already: a worker brings its own")
	}
	c, err := config.withDefaults(t.TickRate)
	if err != nil {
		return nil, err
	}
	w := &Worker{
		config: c, self: sender{region: c.Region}, home: c.Grid.blockOf(c.Region), world: world, time: t,
		entities:  access.Bind(a),
		clock:     clock{now: c.Server.Now, base: c.Server.Now()},
		sendEvery: int64(math.Round(t.TickRate / c.Server.SendRate)),
		lag:       wire.RoundTick(max(c.Server.Lag, 0).Seconds() * t.TickRate),
		publisher: publisher{byID: map[uint64]*source{}, byEntity: map[ecs.Entity]*source{}, byCell: map[cell]*cellWriter{}},
		interest:  interest{subjects: map[string]*subscription{}, cells: map[cell]*subscription{}, strays: map[cell]bool{}},
		ghosts:    ghosts{present: map[uint64]*ghost{}, tombstones: map[uint64]tombstone{}, readers: map[readerKey]*cellReader{}},
		peers:     map[int]*peer{},
	}
	w.beatSteps = w.steps(beatInterval)
	w.timeout = w.steps(c.Timeout)
	s := c.Server
	w.system, err = systems.NewInterpolationSystem(&interp.Config{
		TickRate: t.TickRate, SendRate: s.SendRate, Curve: s.Curve, Extrapolation: interp.Estimated, SnapDistance: s.SnapDistance,
	})
	if err != nil {
		return nil, err
	}
	w.system.Initialize(a)
	w.receiver = receive.New(a, w.system, nil)
	s.Interpolation = w.system
	w.server, err = netsync.NewServer(world, &s)
	if err != nil {
		w.leaveWorld()
		return nil, err
	}
	w.replicas, w.port = replica.Of(w.server), *driver.Open(w.server)
	w.replicas.Sharer = sharer{w}
	w.feed = feed{sender: send.Of(w.server), shared: w.shared, placedPose: w.placedPose, now: func() float64 { return float64(t.Tick) }}
	return w, nil
}

// Server returns the worker's server, whose clients see the ghosts too. Mount it
// on a mux, and use it for teleports, owners and inputs. The worker updates it. A component
// given to [netsync.SendComponent] for it is on ghosts too, and is handed over.
// What is replicated or emitted through it alone does not reach other workers.
func (w *Worker) Server() *netsync.Server { return w.server }

// Interpolation returns the system that holds the world's origin, variables and
// passengers. The worker updates it. Declare variables before the first step.
func (w *Worker) Interpolation() *systems.InterpolationSystem { return w.system }

// Events returns what has happened since the last step, in order. Read it before
// simulating. Beside a ghost's Spawned, Despawned and Emitted it holds:
//
//   - Granted: the game simulates the entity from this step on. Data is what
//     [Config.Save] gave, and Tick is the last tick that it was simulated for.
//   - Revoked: the entity has been handed over, and is a ghost now.
//   - Faulted: see [LostError]. Any other error says why an entity could not be
//     handed over or taken over, what NATS has refused, or what [Worker.Err] returns.
func (w *Worker) Events() []systems.Event {
	w.noticeReset()
	return w.events
}

// Replicate shares an entity of the game's with the other workers and with
// clients, and returns an id that no other entity of the mesh has. The entity
// needs a Transform. Removing it from the world despawns it everywhere.
func (w *Worker) Replicate(e ecs.Entity, spawn *netsync.Spawn) (uint64, error) {
	w.noticeReset()
	var s netsync.Spawn
	if spawn != nil {
		s = *spawn
	}
	switch {
	case s.ID != 0:
		return 0, fmt.Errorf("the id is %d: leave it zero, as the mesh chooses ids", s.ID)
	case len(s.Data) > wire.MaxData-labelRoom:
		return 0, fmt.Errorf("the payload has %d bytes: the most is %d", len(s.Data), wire.MaxData-labelRoom)
	case !w.entities.Living(e) || w.entities.Transform(e) == nil:
		return 0, fmt.Errorf("entity %v must be alive and have a Transform, which says whose it is", systems.ID(e))
	}
	s.ID = w.nextID()
	if s.ID == 0 {
		return 0, errors.New("this worker has used all of its ids: restart it")
	}
	if _, err := w.server.Replicate(e, &s); err != nil {
		return 0, err
	}
	if err := w.receiver.Adopt(s.ID, e, s.Kind); err != nil {
		w.server.Forget(e)
		return 0, err
	}
	w.addSource(&source{identity: identity{s.ID, 0, s.Kind, slices.Clone(s.Data), s.Always}, entity: e})
	return s.ID, nil
}

// Emit sends an event about one of this worker's entities to the workers and
// clients that see it.
func (w *Worker) Emit(e ecs.Entity, name string, data []byte) error {
	if _, err := w.source(e); err != nil {
		return err
	}
	if err := w.server.Emit(e, name, data); err != nil {
		return err
	}
	w.share(e, w.replicas.TickOf(w.replicas.Find(e)), name, data, false)
	return nil
}

// Pin keeps an entity with this worker wherever it goes, or lets it go again.
// The worker holds ghosts around a pinned entity too. The client that owns or
// controls a pinned entity stays as well, with all of its entities.
func (w *Worker) Pin(e ecs.Entity, pinned bool) error {
	s, err := w.source(e)
	if err == nil {
		s.pinned = pinned
	}
	return err
}

func (w *Worker) source(e ecs.Entity) (*source, error) {
	w.noticeReset()
	if s := w.byEntity[e]; s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("entity %v is not this worker's: it is a ghost, or has not been replicated", systems.ID(e))
}

// Err returns why the worker cannot go on, or nil. The worker outlasts an
// outage of NATS, so an outage is not reported here. See [ErrReplaced].
func (w *Worker) Err() error {
	if err := w.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// fail cuts the worker off from the mesh. Any goroutine may call it.
func (w *Worker) fail(err error) {
	if w.failure.CompareAndSwap(nil, new(fmt.Errorf("mesh: %w", err))) {
		w.nats.log.Error("the worker cannot go on", "error", err)
		w.handovers.stop()
	}
}

// listFaults tells the game what has gone wrong away from the tick.
func (w *Worker) listFaults() {
	fault := systems.Event{Type: systems.Faulted, Tick: float64(w.time.Tick)}
	fault.Err = w.Err()
	if fault.Err != nil && !w.failureListed {
		w.events, w.failureListed = append(w.events, fault), true
	}
	if w.step >= w.nextDenialAt && len(w.nats.denials) > 0 {
		fault.Err, w.nextDenialAt = <-w.nats.denials, w.step+w.timeout
		w.nats.log.Error("NATS refuses the worker something that it needs", "error", fault.Err)
		w.events = append(w.events, fault)
	}
}

// Initialize panics if the world is not the one that joined the mesh.
func (w *Worker) Initialize(a *ecs.Arche) {
	if a != nil && a != w.world.Arche {
		panic("mesh: the worker was made for another world: call Join for each")
	}
}

// intake is the worker's system at the start of the schedule.
type intake struct{ worker *Worker }

func (i intake) Initialize(*ecs.Arche) {}
func (i intake) Update(*ecs.Arche)     { i.worker.receive() }
func (i intake) Finalize(a *ecs.Arche) { i.worker.Finalize(a) }

// receive runs before the game's systems. It reads the other workers' messages,
// moves the ghosts, and takes over the entities that were handed to this worker.
func (w *Worker) receive() {
	w.noticeReset()
	w.step++
	w.bindComponents()
	if w.updatedAt == 0 && w.step == w.timeout {
		w.fail(errors.New("the worker is not on the world's schedule: add it with AddSystem, after the game's systems"))
	}
	clear(w.events)
	w.events, w.nextEvents = w.nextEvents, w.events[:0]
	for range len(w.nats.inbox) {
		w.handleMessage(<-w.nats.inbox)
	}
	w.draw()
	w.takeOver()
	w.listFaults()
	if w.step%w.beatSteps == 0 {
		w.watchPeers()
		w.expire()
	}
	w.forward()
}

// Update updates the server and, when a send is due, publishes this worker's
// entities and hands over those that have left. It never waits for NATS. If it is
// called twice in a step, the second call does nothing.
func (w *Worker) Update(a *ecs.Arche) {
	w.Initialize(a)
	if w.updatedAt == w.step {
		return
	}
	w.updatedAt = w.step
	w.noticeReset()
	w.server.Update(a)
	w.endArrivals()
	if w.time.Tick%w.sendEvery != 0 || w.Err() != nil {
		return
	}
	w.publish()
	w.handOver()
	w.save()
	if !w.isSaving() {
		w.settleArrivals(math.MaxInt)
	}
}

// Finalize saves the region if [Config.SaveEvery] is set, leaves the mesh and shuts the
// server down. The other workers see this as the worker's death.
func (w *Worker) Finalize(a *ecs.Arche) {
	w.Initialize(a)
	if w.closed {
		return
	}
	w.closed = true
	w.saveLast()
	w.handovers.close()
	w.leaveWorld()
}

// leaveWorld frees the world for another worker.
func (w *Worker) leaveWorld() {
	if w.server != nil {
		w.server.Finalize(w.world.Arche)
	}
	w.system.Finalize(w.world.Arche)
}
