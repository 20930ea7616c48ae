package mesh_test

import (
	"context"
	"errors"
	"math"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mlange-42/arche/generic"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/netsync/webtransport"
	"github.com/driftless/driftless/systems"
)

const (
	soakShips, soakWalkers = 4, 200
	soakRadius             = 30
)

// The soak's game keeps all its state in components, so that handovers and saves carry it.
type (
	// course is a circle that a ship or a walker goes round, as a function of the tick.
	course struct{ X, Y, Radius, Turn, Phase float64 }
	// mood changes all the time, and is the round's number while things are calm.
	mood struct{ Level int32 }
	// purse is private, and has the number of the player that it is for.
	purse struct{ Holder, Coins int }
	fuse  struct{ Until int64 }

	sailor     struct{ Shots int32 }
	sailorKeys struct {
		X, Y  float64
		Shoot bool `net:"press"`
	}
)

func (c course) at(tick float64) interp.Pose {
	return orbit{Center: vec{c.X, c.Y, 0}, Radius: c.Radius, Angle: c.Phase, Turn: c.Turn}.after(tick)
}

func stepSailor(step *netsync.Step, s *sailor, in sailorKeys) {
	way := vec{in.X, in.Y, 0}
	if ship, aboard := step.Sample(step.Body.Container); aboard {
		way = ship.Transform.Rotation.Conjugate().Rotate(way)
	}
	step.Body.Position = step.Body.Position.Add(way.Mul(walkSpeed * step.Seconds))
	var underfoot uint64
	for ship := range step.All("ship") {
		if onDeck := ship.Transform.Pose().Local(step.World()).Position; math.Abs(onDeck[0]) < 4 && math.Abs(onDeck[1]) < 2 {
			underfoot = ship.ID
		}
	}
	step.Board(underfoot)
	if in.Shoot {
		s.Shots++
		step.Emit("shot", strconv.AppendInt(nil, int64(s.Shots), 10))
		step.Spawn(netsync.Projectile{Kind: "ball", Position: step.World().Position, Rotation: interp.ZUp.Yaw(0), Velocity: vec{10, 0, 0}})
	}
}

// soakWorker is one run of a region's worker, on a goroutine of its own. Whoever holds its mutex hangs its loop.
type soakWorker struct {
	sync.Mutex
	*ecs.World
	soak      *soak
	worker    *mesh.Worker
	server    *netsync.Server
	region    int
	datagrams *webtransport.Listener
	web       *http.Server
	// sockets are those of its clients, for a kill to break.
	sockets sync.Map
	// stepped is false until the step in which it has listed a save's entities.
	stepped bool
	stop    func()
}

func (s *soak) startWorker(region int) (*soakWorker, error) {
	w := &soakWorker{World: ecs.NewWorld(tickRate), soak: s, region: region}
	listener, err := net.Listen("tcp", s.addresses[region])
	if err != nil {
		return nil, err
	}
	w.worker, err = mesh.Join(s.Context(), w.World, &mesh.Config{
		URL: s.broker.URL(), Grid: soakGrid, Region: region, Reach: soakRadius + 10, SaveEvery: time.Second,
		Address: "ws://" + listener.Addr().String(),
		Server: netsync.ServerConfig{
			Radius: soakRadius, FullRateRadius: 12, Limits: netsync.Limits{Resume: s.resume}, Logger: s.logger(region),
			Authenticate: func(r *http.Request) (string, error) {
				return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), nil
			},
		},
	})
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s.addresses[region], w.server = listener.Addr().String(), w.worker.Server()
	check(errors.Join(
		netsync.Simulate(w.server, stepSailor),
		netsync.SendComponent[course](w.server, nil), netsync.SendComponent[mood](w.server, nil), netsync.SendComponent[fuse](w.server, nil),
		netsync.SendComponent[purse](w.server, &netsync.ComponentConfig{OwnerOnly: true}),
	))
	w.datagrams = must(webtransport.Listen(w.server, nil))
	w.AddSystem(ecs.SystemFunc(w.update), w.worker)

	w.web = &http.Server{Handler: w.server, ReadHeaderTimeout: time.Minute, ConnState: func(c net.Conn, _ http.ConnState) { w.sockets.Store(c, nil) }}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = w.web.Serve(listener) }) // it ends with an error when it is closed
	running.Go(func() { w.loop(ctx) })
	w.stop = func() {
		cancel()
		check(w.web.Close())
		running.Wait()
	}
	return w, nil
}

func (w *soakWorker) loop(ctx context.Context) {
	for ctx.Err() == nil {
		w.Lock()
		wait := w.worker.Advance()
		err := w.worker.Err()
		w.Unlock()
		if err != nil {
			w.soak.Errorf("worker %d has failed: %v", w.region, err)
			return
		}
		time.Sleep(wait)
	}
}

// end is a deploy, or with kill a crash, in which nothing is saved and no client is told.
func (w *soakWorker) end(kill bool) {
	w.stop()
	if kill {
		w.worker.Kill()
		for socket := range w.sockets.Range {
			socket.(net.Conn).Close()
		}
	}
	check(w.datagrams.Close())
	w.Close()
}

func (w *soakWorker) populate() {
	w.Lock()
	defer w.Unlock()
	random := w.soak.Rand
	for n := range soakShips + soakWalkers {
		kind, c := "walker", course{X: 70*random.Float64() - 35, Y: 70*random.Float64() - 35, Radius: 5, Turn: 0.015, Phase: 7 * random.Float64()}
		if n < soakShips {
			kind, c = "ship", course{Radius: float64(7 + 5*n), Turn: 0.15 / float64(7+5*n), Phase: float64(2 * n)}
		}
		e := w.NewEntity()
		ecs.Set(w.Arche, e, components.At(c.at(w.tick()).Position))
		ecs.Set(w.Arche, e, c)
		ecs.Set(w.Arche, e, mood{})
		must(w.worker.Replicate(e, &netsync.Spawn{Kind: kind}))
	}
}

func (w *soakWorker) tick() float64 { return float64(ecs.TimeOf(w.Arche).Tick) }

// own returns the entities with a component that a worker simulates.
func own[T any](w *ecs.Arche) (list []ecs.Entity) {
	filter := generic.NewFilter1[T]().Without(generic.T[components.InterpolationComponent]())
	for query := filter.Query(w); query.Next(); {
		list = append(list, query.Entity())
	}
	return list
}

func (w *soakWorker) update(a *ecs.Arche) {
	for _, event := range w.worker.Events() {
		fromSave := event.Type == systems.Granted && !w.stepped && w.worker.Restored()
		var lost *mesh.LostError
		abandoned := event.Type == systems.Faulted && !errors.As(event.Err, &lost) && !event.Entity.IsZero()
		if (fromSave || abandoned) && a.Alive(event.Entity) && ecs.Get[purse](a, event.Entity) != nil {
			a.RemoveEntity(event.Entity)
		}
	}
	w.stepped = true
	for _, m := range w.server.Poll() {
		w.hear(m)
	}
	for _, e := range own[course](w.Arche) {
		pose, transform := ecs.Get[course](a, e).at(w.tick()), transformOf(w.World, e)
		transform.Position, transform.Rotation = pose.Position, pose.Rotation
		level := w.soak.calmRound.Load()
		if level == 0 {
			level = -int32((int64(w.tick()) + int64(e.ID())) / tickRate)
		}
		ecs.Get[mood](a, e).Level = level
	}
	for _, e := range own[fuse](w.Arche) {
		transformOf(w.World, e).Position[0] += 10.0 / tickRate
		if int64(w.tick()) >= ecs.Get[fuse](a, e).Until {
			check(w.server.Despawn(e))
		}
	}
}

func (w *soakWorker) hear(m netsync.Message) {
	switch m.Type {
	case netsync.Joined:
		e := w.NewEntity()
		ecs.Set(w.Arche, e, components.At(soakGrid.Center(w.region, interp.ZUp).Mul(0.2)))
		ecs.Set(w.Arche, e, sailor{})
		ecs.Set(w.Arche, e, purse{Holder: must(strconv.Atoi(m.Peer.Identity()))})
		must(w.worker.Replicate(e, &netsync.Spawn{Kind: "player"}))
		check(w.server.SetController(e, m.Peer))
	case netsync.Left:
		if e, ok := m.Peer.Player(); ok {
			w.RemoveEntity(e)
		}
	case netsync.Input:
		w.soak.count("input", m)
	case netsync.StepEmitted:
		w.soak.count("shot", m)
		ecs.Get[purse](w.Arche, m.Entity).Coins++
	case netsync.StepSpawned:
		ecs.Set(w.Arche, m.Entity, fuse{Until: int64(w.tick()) + tickRate/2})
	}
}
