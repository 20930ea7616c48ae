package netsync

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/control"
	"github.com/driftless/driftless/internal/detour"
	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/internal/flow"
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
// ServeHTTP, Accept, Stats, Drain and Shutdown may be called from any goroutine. All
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
	polledAt timeline.Tick
	replicas *replica.Set
	relay    replica.Relay
	controls *control.Set
	places   *interest.Map[send.Index]
	secrecy  send.Secrecy
	// audiences holds the settings of each component.
	audiences []ComponentConfig
	sender    *send.Sender
	senderHolder
	replicaHolder
	offersHolder //nolint:unused // detour.OffersOf reads it
	portHatch    //nolint:unused // driver.Open reads it
	port         port
	// witnesses holds the peers that Visible has allowed an entity since the last send.
	witnesses map[send.Index][]*Peer
	judging   bool
	turn      turn
	// drawsWorld says that a server has made the system, and sharesDrawing that it was another.
	drawsWorld, sharesDrawing bool
	// needsPlayers says that a reset has removed a relay's players.
	needsPlayers bool
	// capWarning is told once that the default Limits.Visible hides entities, and is then nil.
	capWarning *slog.Logger
	ticks      tickWatch
	bursts     bursts

	stats     ServerStats
	published publishedStats

	// The peers take turns with these.
	inbox    []clientMessage
	pinned   []send.Index
	entering []send.Index
	glanced  []send.Index
	leaving  []int32
	rated    []ratedSlot
	wanted   []flow.Level
	buffer   []byte
	message  wire.Message

	toldNoPrediction bool
}

// senderHolder lets package mesh read the sender, and exports nothing.
type senderHolder = send.Holder

// NewServer returns a server for the world. Add it to the world's schedule.
func NewServer(world *ecs.World, config *ServerConfig) (*Server, error) {
	if world == nil || world.Arche == nil || ecs.TimeOf(world.Arche) == nil {
		return nil, errors.New("the world is nil or has no time: make it with ecs.NewWorld or ecs.Adopt, and reset it with its own Reset")
	}
	s := &Server{world: world.Arche, time: ecs.TimeOf(world.Arche), witnesses: map[send.Index][]*Peer{}, turn: newTurn()}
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
	if err := s.chooseSystem(); err != nil {
		return nil, err
	}
	s.assemble(precision)
	if config == nil || config.Limits.Visible == 0 {
		s.capWarning = c.misuseLogger()
	}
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
	s.sender.Events.RelayLimit = c.Limits.Backlog
	s.places = interest.New[send.Index](c.Radius)
	s.secrecy = send.Secrecy{
		Filtered: c.Visible != nil, Step: interest.Hysteresis * c.Radius,
		Public: func(i send.Index) bool { return s.places.Presence(i) == interest.Always },
	}
	s.replicas = replica.New(&replica.Config{
		World: s.world, System: s.system, Sender: s.sender, Map: s.places, Up: c.Up, Logger: c.Logger, Reset: s.forgetHandles,
	})
	s.replicaHolder = replica.Hold(s.replicas)
	s.relay = replica.Relay{Set: s.replicas, Protected: replica.NewProtected(c.ServerVars, c.misuseLogger())}
	s.controls = control.NewSet(&control.Config{
		Replicas: s.replicas, Sender: s.sender, System: s.system, Stream: s.streamConfig.Interp, StepRate: c.StepRate, Logger: c.misuseLogger(),
	})
	if c.CheckPose != nil {
		s.relay.Check = s.checkPose
	}
	s.listener, s.peers = newListener(c, precision, tickRate, detour.OffersOf(s)), newRoster(&c.Limits)
	s.port.server = s
	*driver.Open(s) = &s.port
	s.ticks = tickWatch{rate: tickRate, logger: c.misuseLogger()}
}

// Interpolation returns the system that holds the world's origin, variables and
// passengers.
func (s *Server) Interpolation() *systems.InterpolationSystem { return s.system }

// Initialize panics if the world is not the one that the server was made for.
func (s *Server) Initialize(w *ecs.Arche) {
	if w != nil && w != s.world {
		panic("netsync: the server was made for another world: make one for each")
	}
}

// Update takes in what clients have sent and, when a send is due, queues each
// one's snapshot. It never waits for a client.
//
// It panics if clients are connected and it has been called for a second's worth of
// ticks, and the world's tick has never moved.
func (s *Server) Update(w *ecs.Arche) {
	s.Initialize(w)
	s.turn.take()
	defer s.turn.give()
	began := s.config.Now()
	s.noticeReset()
	s.expireMail()
	s.takeIn(began, s.polledAt == s.now() && s.mail.polled)
	if s.ticks.repeats(s.now(), began, s.stats.Clients > 0) {
		return
	}
	s.draw()
	s.controls.Publish()
	s.replicas.Components.Capture()
	if s.ticks.sendIsDue(s.schedule.Interval, began) {
		s.send(began)
	} else {
		s.replicas.Observe(s.judgeNewborn)
	}
	s.measure(began)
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
	s.bursts = bursts{}
	for p := range s.peers.all {
		p.look()
		s.replicas.Announce(p.owner)
		p.travelOn(p.sendSnapshot(began))
	}
	if s.config.Sent != nil {
		s.replicas.Report(s.config.Sent, &s.message)
	}
	s.replicas.Finish()
	clear(s.witnesses)
}

// Finalize shuts the server down.
func (s *Server) Finalize(w *ecs.Arche) {
	_ = s.Shutdown(context.Background()) // it fails only when its context ends
	if s.drawsWorld {
		s.system.Finalize(w)
	}
}

func (s *Server) now() timeline.Tick { return timeline.Tick(s.time.Tick) }

func (s *Server) present() timeline.Present { return s.schedule.Present(s.now()) }

// Peers returns the clients, with those that are away and may resume.
func (s *Server) Peers() []*Peer {
	return slices.DeleteFunc(slices.Collect(s.peers.all), (*Peer).hidden)
}

// Shutdown refuses new clients, sends each one the events emitted so far and a
// close frame, and waits until the sockets and their goroutines are gone. That takes
// a second at most, after up to a second for an Update that is under way. It returns
// early if the context ends. It may be called twice.
//
// [net/http.Server.Shutdown] does not close websockets, so call both.
func (s *Server) Shutdown(ctx context.Context) error {
	s.turn.between(ctx, func() {
		for p := range s.peers.all {
			p.sendLastEvents()
			if p.conn != nil {
				p.conn.close(closeShutdown, shutdownReason)
			}
		}
	})
	return s.listener.shutdown(ctx)
}
