package netsync

// This file is how a client follows its entities to another worker. Package travel has the steps of a move.
// The browser client has the same in moves.js.

import (
	"bytes"
	"crypto/rand"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
)

const (
	// lastWords is how long the former worker is waited for, once the next has the client's entities.
	lastWords = time.Second
	// eventMemory is how long a numbered event is remembered, at least.
	eventMemory = 30 * time.Second
)

// visit is the connection to the next worker, while the client's own still serves it.
type visit struct {
	route  *route
	ticket string
	conn   *clientConn
	// kept is all that has come, unread, but for the lines of the move.
	kept      []keptPacket
	keptBytes int
	// proof is empty until the next worker has given it.
	proof string
	// arrival is nil until that worker has the entities. It came at a time, after so many of the kept packets.
	arrival   *wire.Message
	arrivedAt time.Time
	before    int
	// left says that the client's own worker has no more to say.
	left bool
}

type keptPacket struct {
	ws.Packet
	at time.Time
}

// moves is what a client knows of its moves.
type moves struct {
	visit *visit
	// heard has the numbers of the events that have come lately, since both workers may send one.
	heard map[uint64]time.Duration
	// present is set while the client reads what came before its arrival, and has the entities that were still in sight by then.
	present map[uint64]bool
	// arrival is set while it reads what it has kept, and readUpTo is the last snapshot of the former worker.
	arrival  *wire.Message
	readUpTo float64
	// doubtful has the entities that only the former worker has sent.
	doubtful map[uint64]bool
	// settledAt is the tick at which those are to end, once the next worker has said so.
	settledAt *float64
}

// takeMove takes a step from the client's own worker.
func (c *Client) takeMove(m *wire.Message) {
	switch m.Move.Step {
	case wire.MoveGo:
		c.beginVisit(m.Move)
	case wire.MoveStay:
		c.endVisit()
	case wire.MoveLeft:
		if c.moves.visit != nil {
			c.moves.visit.left = true
		}
	case wire.MoveSettled:
		c.moves.settledAt = new(min(m.Tick, c.stats.Tick))
	}
}

func (c *Client) beginVisit(move *wire.Move) {
	c.endVisit()
	target, err := url.Parse(move.URL)
	if from := c.dialer.route; from == nil || err != nil || target.Scheme != "wss" && (target.Scheme != "ws" || from.target.Scheme != "ws") {
		c.config.Logger.Warn("the next worker's address is no websocket's, or lacks TLS, so the client stays", "address", move.URL)
		return
	}
	// The game's Authenticate may read any key.
	query := c.dialer.route.target.Query()
	maps.Copy(query, target.Query())
	target.RawQuery = query.Encode()
	now := c.elapsed()
	maps.DeleteFunc(c.moves.heard, func(_ uint64, at time.Duration) bool { return now-at > eventMemory })
	v := &visit{ticket: move.Ticket}
	v.route = c.dialer.start(c.config, *target, nil, c.visitAfresh(v))
	if v.route != nil {
		c.moves.visit = v
	}
}

// visitAfresh gives a visit a new connection, on which the next worker starts again.
func (c *Client) visitAfresh(v *visit) attempt {
	*v = visit{route: v.route, ticket: v.ticket, left: v.left, conn: c.newConn()}
	hello := c.hello(0)
	hello.sealedTicket = v.ticket
	return attempt{&v.conn.Line, hello}
}

func (c *Client) endVisit() {
	if v := c.moves.visit; v != nil {
		v.route.leave()
		c.moves.visit = nil
	}
}

// followVisit keeps what the next worker has sent, and moves there when it is time.
func (c *Client) followVisit() {
	v := c.moves.visit
	closed, proof := v.conn.closed(), v.proof
	v.keep()
	switch {
	case v.arrival != nil && (v.left || closed != nil || c.config.Now().Sub(v.arrivedAt) > lastWords):
		c.finishMove(v)
	case v.keptBytes > maxSnapshot || closed != nil && closed.final():
		c.config.Logger.Info("the next worker does not take the client", "address", v.route.target.Host, "error", closed)
		c.endVisit()
		if v.left {
			c.rejoin()
		}
	case closed != nil:
		v.route.try(c.visitAfresh(v))
	case v.proof != proof && c.Connected():
		c.conn.sendLine(moveLine(wire.Move{Step: wire.MoveReady, Proof: v.proof}))
	}
}

// rejoin is for a client whose entities have gone to a worker that does not take it. It joins its own as a new player.
func (c *Client) rejoin() {
	former := c.dialer.route
	if c.conn != nil {
		c.conn.close(closeLeft, "the client left")
	}
	former.leave()
	c.secret = rand.Text()
	var first attempt
	first.line, first.hello = c.Connect()
	if next := c.dialer.start(c.config, former.target, nil, first); next != nil {
		c.dialer.route = next
	}
}

// meetStranger is for a server that takes the client for a new player. It returns an error if the client is to leave
// that server, since the next worker has its player.
func (c *Client) meetStranger() error {
	if v := c.moves.visit; v != nil && v.arrival != nil {
		v.left = true
		return &CloseError{closeLeft, "the client moves to another worker"}
	}
	c.endVisit()
	return nil
}

// hasMoved says that all that is left of a move is to read what has been kept.
func (m *moves) hasMoved() bool { return m.visit != nil && m.visit.arrival != nil && m.visit.left }

// mayMove says that the next worker is ready to carry the stream on.
func (m *moves) mayMove() bool { return m.visit != nil && m.visit.proof != "" }

func (v *visit) keep() {
	var lines wire.LineDecoder
	for messages, _ := v.conn.waiting(); messages > 0; messages-- {
		p, at := v.conn.next()
		var m wire.Message
		switch isMove := p.Type == ws.Text && bytes.HasPrefix(p.Data, []byte(wire.MovePrefix)) && lines.Decode(p.Data, &m) == nil; {
		case !isMove:
			p.Data = bytes.Clone(p.Data)
			v.kept, v.keptBytes = append(v.kept, keptPacket{p, at}), v.keptBytes+len(p.Data)
		case m.Move.Step == wire.MoveReady:
			v.proof = m.Move.Proof
		case m.Move.Step == wire.MoveArrived:
			v.arrival, v.arrivedAt, v.before = &m, at, len(v.kept)
		}
	}
	v.conn.line.MadeRoom()
}

// finishMove makes the next worker the client's own, and reads what that has sent so far.
func (c *Client) finishMove(v *visit) {
	if c.conn != nil {
		_ = c.readInbox(everything) // a fault there no longer matters
	}
	c.dialer.route.leave()
	c.dialer.route, c.conn, c.moves.visit = v.route, v.conn, nil
	c.dialer.follow(&c.conn.Line)
	c.stats.Moves++

	m := &c.moves
	m.arrival, m.readUpTo, m.present = v.arrival, c.stats.Tick, map[uint64]bool{}
	m.doubtful, m.settledAt = map[uint64]bool{}, nil
	defer func() { m.arrival, m.present = nil, nil }()
	for id := range c.receiver.Unended {
		m.doubtful[id] = true
	}
	for _, id := range v.arrival.Move.IDs {
		m.present[id] = true
		delete(m.doubtful, id)
	}
	for n, p := range v.kept {
		if n == v.before {
			m.present = nil
		}
		if _, err := c.readPacket(p.Packet, p.at, everything); err != nil {
			cause := asCloseError(err)
			c.conn.close(cause.Code, cause.Reason)
			return
		}
	}
	c.conn.pace.whole = c.stats.Tick
}

// screens reports whether the client is to ignore a message, as it has had the same from another worker or no longer needs it.
func (c *Client) screens(m *wire.Message) bool {
	moves := &c.moves
	switch m.Type {
	case wire.TypeEvent:
		number := m.Seq
		m.Seq = 0
		if moves.present != nil && (number == 0 || m.ID != 0 && c.passesBy(m)) {
			return true
		}
		return number != 0 && !moves.hear(number, c.arrived)
	case wire.TypeWelcome:
		if moves.arrival != nil {
			m.Welcome.Resumed, m.Seq = true, moves.arrival.Seq
		}
	case wire.TypeTick:
		if moves.arrival != nil && m.Tick <= moves.readUpTo {
			c.stats.Tick = m.Tick
			return true
		}
	case wire.TypeWaypoint, wire.TypeComponent:
		if moves.present != nil && !moves.present[m.ID] {
			return c.passesBy(m)
		}
		delete(moves.doubtful, m.ID)
	case wire.TypeDespawn:
		if moves.arrival != nil && !moves.present[m.ID] {
			moves.doubtful[m.ID] = true // the former worker may have sent a later life, which this does not end
		}
		return moves.present[m.ID]
	}
	return false
}

// passesBy reports whether a message is about an entity that came and went before the arrival, unseen.
func (c *Client) passesBy(m *wire.Message) bool {
	_, drawn := c.receiver.EntityAt(m.ID, m.Tick)
	return !drawn && !c.moves.present[m.ID]
}

// hear reports whether an event's number is new.
func (m *moves) hear(number uint64, at time.Duration) bool {
	if m.heard == nil {
		m.heard = map[uint64]time.Duration{}
	}
	_, repeated := m.heard[number]
	m.heard[number] = at
	return !repeated
}

// dropDoubtful despawns the entities that the next worker has not come to send. It comes after all that has arrived
// has been read: after a hitch, the former worker's stream reaches well past the tick at which the next one settled.
func (c *Client) dropDoubtful() {
	m := &c.moves
	if m.settledAt == nil || !c.Connected() {
		return
	}
	starts := maps.Collect(c.receiver.Unended)
	for _, id := range slices.Sorted(maps.Keys(m.doubtful)) {
		if start, unended := starts[id]; unended {
			// A despawn ends only a life that began before it. The client has taken such ticks, so there is no error.
			_ = c.visit(&wire.Message{Type: wire.TypeDespawn, ID: id, Tick: max(*m.settledAt, start+wire.TickStep)})
		}
	}
	m.doubtful, m.settledAt = nil, nil
	if c.light.sieve != nil {
		c.light.sieve.Prune()
	}
}
