package netsync

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/interest"
	"github.com/driftless/driftless/internal/replica"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/systems"
)

// Server sends a world's replicated entities to clients. It is an [ecs.System],
// to be scheduled after those that move things, and an [net/http.Handler].
//
// ServeHTTP, Accept, Stats and Shutdown may be called from any goroutine. All
// else, a [Peer] included, belongs to the one that steps the world.
type Server struct {
	config ServerConfig
	// streamConfig is what clients are told of how to draw.
	streamConfig wire.Config
	world        *ecs.Arche
	time         *ecs.Time
	system       *systems.InterpolationSystem
	schedule     *timeline.Schedule

	listener *listener
	peers    roster
	mail     mailbox
	replicas *replica.Set
	relay    replica.Relay
	places   *interest.Map[send.Index]
	secrecy  send.Secrecy
	sender   *send.Sender
	senderHolder

	stats     ServerStats
	published publishedStats

	// The peers take turns with these.
	inbox   []clientMessage
	pinned  []send.Index
	buffer  []byte
	message wire.Message
}

// senderHolder lets package mesh read the sender, and exports nothing.
type senderHolder = send.Holder

// NewServer returns a server for the world. Add it to the world's schedule.
func NewServer(world *ecs.World, config *ServerConfig) (*Server, error) {
	s := &Server{world: world.Arche, time: ecs.TimeOf(world.Arche)}
	var err error
	if s.config, err = config.withDefaults(s.time.TickRate); err != nil {
		return nil, err
	}
	c := &s.config
	s.streamConfig = c.streamConfig(s.time.TickRate)
	if err := s.streamConfig.Validate(); err != nil {
		return nil, err
	}
	precision, err := wire.NewPrecision(c.Precision, c.RotationBits)
	if err != nil {
		return nil, err
	}
	s.system = c.Interpolation
	if s.system == nil {
		if s.system, err = systems.NewInterpolationSystem(&s.streamConfig.Interp); err != nil {
			return nil, err
		}
		s.system.Initialize(s.world)
	}
	s.assemble(precision)
	return s, nil
}

func (s *Server) assemble(precision wire.Precision) {
	c, tickRate := &s.config, s.time.TickRate
	schedule := timeline.Schedule{Second: timeline.Ticks(tickRate), Interval: timeline.Ticks(math.Round(tickRate / c.SendRate))}
	schedule.Lag = timeline.Ticks(wire.RoundTick(float64(schedule.Ticks(c.Lag))))
	s.sender = send.New(&send.Config{
		Schedule: schedule, Precision: precision, History: schedule.Ticks(max(c.History, 0)), Drawing: s.streamConfig.Interp,
	}, s.now())
	s.senderHolder, s.schedule = send.Hold(s.sender), s.sender.Schedule()
	s.places = interest.New[send.Index](c.Radius)
	s.secrecy = send.Secrecy{
		Filtered: c.Visible != nil, Step: interest.Hysteresis * c.Radius,
		Public: func(i send.Index) bool { return s.places.Presence(i) == interest.Always },
	}
	s.replicas = replica.New(&replica.Config{World: s.world, System: s.system, Sender: s.sender, Map: s.places, Up: c.Up, Logger: c.Logger})
	s.relay = replica.Relay{Set: s.replicas, Protected: replica.NewProtected(c.ServerVars, c.misuseLogger())}
	if c.CheckPose != nil {
		s.relay.Check = s.checkPose
	}
	s.listener = newListener(c, precision, tickRate)
}

// Interpolation returns the system that holds the world's origin, variables and
// passengers.
func (s *Server) Interpolation() *systems.InterpolationSystem { return s.system }

// Initialize does nothing: the server has had its world from the start.
func (s *Server) Initialize(*ecs.Arche) {}

// Update takes in what clients have sent and, when a send is due, queues each
// one's snapshot. It never waits for a client.
func (s *Server) Update(w *ecs.Arche) {
	began := s.config.Now()
	s.expireMail()
	s.takeIn(began)
	if s.config.Interpolation == nil {
		s.system.Update(w)
	}
	if s.time.Tick%int64(s.schedule.Interval) == 0 {
		s.send(began)
	}
	s.stats.Ticks++
	s.stats.TickTime += s.config.Now().Sub(began)
	s.stats.Entities = s.sender.Entities.Len()
	s.published.store(&s.stats)
}

// send is the order of a send: capture, encode, and for each client look and pack.
func (s *Server) send(began time.Time) {
	s.replicas.Capture()
	for p := range s.peers.all {
		p.chooseRate()
	}
	s.sender.Encode()
	for p := range s.peers.all {
		p.look()
		s.replicas.Announce(p.owner)
		p.sendSnapshot(began)
	}
	if s.config.Sent != nil {
		s.replicas.Report(s.config.Sent, &s.message)
	}
	s.replicas.Finish()
}

// Finalize shuts the server down.
func (s *Server) Finalize(w *ecs.Arche) {
	_ = s.Shutdown(context.Background()) // it fails only when its context ends
	if s.config.Interpolation == nil {
		s.system.Finalize(w)
	}
}

func (s *Server) now() timeline.Tick { return timeline.Tick(s.time.Tick) }

func (s *Server) present() timeline.Present { return s.schedule.Present(s.now()) }

// Peers returns the clients, with those that are away and may resume.
func (s *Server) Peers() []*Peer { return slices.Collect(s.peers.all) }

// Shutdown refuses new clients, sends each one a close frame, and waits until
// the sockets and their goroutines are gone, which takes a second at most. It
// returns early if the context ends. It may be called twice.
//
// [net/http.Server.Shutdown] does not close websockets, so call both.
func (s *Server) Shutdown(ctx context.Context) error {
	return s.listener.shutdown(ctx)
}
