package netsync

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// Server sends a world's replicated entities to clients. It is an [ecs.System],
// to be scheduled after those that move things, and an [net/http.Handler].
//
// ServeHTTP, Accept, Stats and Shutdown may be called from any goroutine. All
// else, a [Peer] included, belongs to the one that steps the world.
type Server struct {
	config    ServerConfig
	told      wire.Config
	precision wire.Precision
	variables []*interp.Variable // those in told
	scene
	updatesScene bool
	every        int64   // ticks from one send to the next
	lag          float64 // in ticks

	listener  *listener
	bySession map[*session.Session]*Peer
	// peers is indexed by each one's place in the spread, and has holes.
	peers []*Peer

	replicas []*replica // indexed as spots and a lane's tracks are; has holes
	free     []int32
	byID     map[uint64]*replica
	byEntity map[ecs.Entity]*replica
	lastID   uint64
	// lastLeftAt is the latest leftAt of a removed entity, whose id may come again.
	lastLeftAt float64

	interest interest
	lanes    []*lane // the first has the server's own rate and curve
	events   []event // since the last send

	// updatedAt is when the Update for updatedTick began.
	updatedAt   time.Time
	updatedTick float64
	sentTick    float64
	mail        mailbox

	// Scratch that every peer shares.
	arrivals []clientMessage
	items    itemList
	message  wire.Message
	checked  interp.Waypoint
	buffer   []byte

	stats     ServerStats
	statsMu   sync.Mutex
	published ServerStats
}

// NewServer returns a server for the world. Add it to the world's schedule.
func NewServer(world *ecs.World, config *ServerConfig) (*Server, error) {
	tickRate := ecs.TimeOf(world.Arche).TickRate
	c, err := config.withDefaults(tickRate)
	if err != nil {
		return nil, err
	}
	s := &Server{
		config: c, told: c.told(tickRate), every: int64(math.Round(tickRate / c.SendRate)),
		byID: map[uint64]*replica{}, byEntity: map[ecs.Entity]*replica{},
		updatesScene: c.Interpolation == nil, updatedAt: c.Now(), sentTick: math.Inf(-1), lastLeftAt: math.Inf(-1),
	}
	if err := s.told.Validate(); err != nil {
		return nil, err
	}
	if s.precision, err = wire.NewPrecision(c.Precision, c.RotationBits); err != nil {
		return nil, err
	}
	if s.scene, err = newScene(world, c.Interpolation, &s.told.Interp); err != nil {
		return nil, err
	}
	s.lag = wire.RoundTick(s.ticks(c.Lag))
	s.listener = newListener(&s.config, s.precision, tickRate)
	s.bySession = map[*session.Session]*Peer{}
	_, err = s.lane(1, c.Curve)
	return s, err
}

// Interpolation returns the system that holds the world's origin, variables and
// passengers.
func (s *Server) Interpolation() *systems.InterpolationSystem { return s.system }

// Initialize does nothing: the server has had its world from the start.
func (s *Server) Initialize(*ecs.Arche) {}

// Update takes in what clients have sent and, when a send is due, queues each
// one's snapshot. It never waits for a client.
func (s *Server) Update(w *ecs.Arche) {
	now := s.config.Now()
	s.expireMail()
	s.drain(now)
	s.updatedAt, s.updatedTick = now, s.tick()
	if s.updatesScene {
		s.system.Update(w)
	}
	if s.time.Tick%s.every == 0 {
		s.send(now)
	}
	s.stats.Ticks++
	s.stats.TickTime += s.config.Now().Sub(now)
	s.publish()
}

// Finalize shuts the server down.
func (s *Server) Finalize(w *ecs.Arche) {
	_ = s.Shutdown(context.Background()) // it fails only when its context ends
	if s.updatesScene {
		s.system.Finalize(w)
	}
}

func (s *Server) send(now time.Time) {
	s.captureAll()
	for _, p := range s.peers {
		if p != nil {
			p.chooseLane()
		}
	}
	s.encodeLanes()
	s.interest.index(&s.config)
	for _, p := range s.peers {
		if p != nil {
			p.look()
			p.announce()
			p.send(now)
		}
	}
	s.finishSend()
	s.sentTick = s.present()
}

func (s *Server) tick() float64 { return float64(s.time.Tick) }

// present is the tick that a snapshot announces, and so the one that clients
// draw up to. What is known of a client's snapshots is kept in these ticks.
func (s *Server) present() float64 { return s.tick() - s.lag }

// ticks converts a duration.
func (s *Server) ticks(d time.Duration) float64 { return d.Seconds() * s.time.TickRate }

// Peers returns the clients, with those that are away and may resume.
func (s *Server) Peers() []*Peer {
	var list []*Peer
	for _, p := range s.peers {
		if p != nil {
			list = append(list, p)
		}
	}
	return list
}

// Shutdown refuses new clients, sends each one a close frame, and waits until
// the sockets and their goroutines are gone, which takes a second at most. It
// returns early if the context ends. It may be called twice.
//
// [net/http.Server.Shutdown] does not close websockets, so call both.
func (s *Server) Shutdown(ctx context.Context) error {
	return s.listener.shutdown(ctx)
}
