package netsync

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/control"
	"github.com/driftless/driftless/internal/interest"
	"github.com/driftless/driftless/internal/replica"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// Peer is one client as the server knows it. It lasts across reconnections,
// from [Joined] or [Arrived] to [Left] or [Departed].
type Peer struct {
	server *Server
	// offset is how long after the start of Update its snapshots leave.
	offset time.Duration

	session    *session.Session
	resumption session.Resumption
	sequence   session.Sequence
	conn       *serverConn // nil while it is away
	awaySince  time.Time
	data       any
	// ending is why its session is to end at the next tick.
	ending *CloseError
	gone   bool

	owner *replica.Owner
	// player is its entity in a relay, and left what it owned when it left.
	player ecs.Entity
	left   []ecs.Entity
	// controller is nil until it has controlled an entity. leftControlled is what it did when it left.
	controller     *control.Controller
	leftControlled []ecs.Entity

	focus  ecs.Entity
	viewer interest.Viewer[send.Index]
	reader *send.Reader
	// emitted is the bytes of the events for it alone since the last send.
	emitted int
	// inBurst says that it was working through over half a backlog when it last took a snapshot.
	inBurst  bool
	playback wire.Playback
	traffic  Traffic
	journey  journey
}

var errGone = errors.New("the peer has left")

// ID returns a number that no other peer or entity of this server has, unless
// the game chose that entity's. A relay's player shares its peer's.
func (p *Peer) ID() uint64 { return p.owner.ID }

// Identity returns what [ServerConfig.Authenticate] said of the client.
func (p *Peer) Identity() string { return p.session.Identity() }

// Owned returns the entities that the client moves, or did when it left.
func (p *Peer) Owned() []ecs.Entity { return slices.Collect(p.owned) }

func (p *Peer) owned(yield func(ecs.Entity) bool) {
	replicas := p.server.replicas
	replicas.Ready()
	for _, i := range p.owner.Owned() {
		if replicas.Living(i) && !yield(replicas.Entity(i)) {
			return
		}
	}
	for _, e := range p.left {
		if replicas.World().Living(e) && !yield(e) {
			return
		}
	}
}

// firstEntity returns the first entity that the client owns or else controls, or the zero entity.
func (p *Peer) firstEntity() ecs.Entity {
	for e := range p.owned {
		return e
	}
	for e := range p.controlled {
		return e
	}
	return ecs.Entity{}
}

// Player returns the first entity that the client owns, or else controls, or did when it left. It is false if there is none.
func (p *Peer) Player() (ecs.Entity, bool) {
	e := p.firstEntity()
	return e, !e.IsZero()
}

// SetFocus centres the client's sight on any entity with a transform. With the
// zero entity, as at first, the focus is the first entity that it owns or controls. With
// neither, it stays where it was: at first the absolute origin.
func (p *Peer) SetFocus(e ecs.Entity) {
	p.server.replicas.Ready()
	p.focus = e
}

// Shift tells the client to shift its origin by delta.
func (p *Peer) Shift(delta mgl64.Vec3) error {
	switch {
	case p.gone:
		return errGone
	case !(math.Abs(delta[0])+math.Abs(delta[1])+math.Abs(delta[2]) <= interp.MaxMagnitude):
		return fmt.Errorf("delta is %v: it must be finite and within ±%g", [3]float64(delta), interp.MaxMagnitude)
	}
	p.server.turn.take()
	defer p.server.turn.give()
	p.reader.Tell(&wire.Message{Type: wire.TypeShift, Delta: delta})
	return nil
}

// Kick closes the connection with a reason that the client gets, and ends the
// session. The events emitted so far arrive first. [Left] follows.
func (p *Peer) Kick(reason string) {
	p.server.turn.take()
	defer p.server.turn.give()
	p.sendLastEvents()
	p.end(closeKicked, reason)
}

func (p *Peer) end(code int, reason string) {
	if p.ending == nil {
		p.ending = &CloseError{code, reason}
	}
	if p.conn != nil {
		p.conn.close(code, reason)
	}
}

func (p *Peer) count(t Traffic) {
	p.traffic.add(t)
	p.server.stats.add(t)
}
