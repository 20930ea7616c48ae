package netsync

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/restamp"
	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// Peer is one client as the server knows it. It lasts across reconnections,
// from [Joined] to [Left].
type Peer struct {
	server  *Server
	session *session.Session
	id      uint64
	place   int           // in the server's peers
	offset  time.Duration // of its sends, from the start of the tick

	conn      *serverConn // nil while it is away
	awaySince time.Time
	// ending is why its session is to end at the next tick.
	ending     *CloseError
	gone       bool
	resumption session.Resumption

	owned    []*replica
	released []*replica // that it has yet to be told of
	player   *replica   // in a relay
	restamp  restamp.Offset

	focus ecs.Entity
	x, y  float64 // where the focus last was
	sight
	journal journal

	playback wire.Playback
	// lane is what it is sent, and before is what it was sent until switchedAt.
	lane, before *lane
	switchedAt   float64

	// sentTick is that of its last snapshot. behind says that it has been
	// passed over since, and gaps are the ticks that it went without.
	sentTick float64
	behind   bool
	gaps     []span

	sequence session.Sequence
	traffic  Traffic
}

type span struct{ from, until float64 }

func (s span) holds(tick float64) bool { return s.from <= tick && tick < s.until }

var errGone = errors.New("the peer has left")

// ID returns a number that no other peer or entity of this server has, unless
// the game chose that entity's. A relay's player shares its peer's.
func (p *Peer) ID() uint64 { return p.id }

// Identity returns what [ServerConfig.Authenticate] said of the client.
func (p *Peer) Identity() string { return p.session.Identity() }

// Owned returns the entities that the client moves, or did when it left.
func (p *Peer) Owned() []ecs.Entity {
	var list []ecs.Entity
	for _, r := range p.owned {
		if p.server.alive(r.entity) {
			list = append(list, r.entity)
		}
	}
	return list
}

// SetFocus centres the client's sight on any entity with a transform. With the
// zero entity, as at first, the focus is the first entity that it owns. With
// neither, it stays where it was: at first the absolute origin.
func (p *Peer) SetFocus(e ecs.Entity) { p.focus = e }

// Shift tells the client to shift its origin by delta.
func (p *Peer) Shift(delta mgl64.Vec3) error {
	switch {
	case p.gone:
		return errGone
	case !(math.Abs(delta[0])+math.Abs(delta[1])+math.Abs(delta[2]) <= interp.MaxMagnitude):
		return fmt.Errorf("delta is %v: it must be finite and within ±%g", [3]float64(delta), interp.MaxMagnitude)
	}
	p.journal.add(entry{message: &wire.Message{Type: wire.TypeShift, Delta: delta}})
	return nil
}

// Kick closes the connection with a reason that the client gets, and ends the
// session. [Left] follows.
func (p *Peer) Kick(reason string) { p.end(closeKicked, reason) }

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
