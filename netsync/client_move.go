package netsync

// This file is how a client follows its entities to another worker. Package travel has the steps of a move.
// The browser client has the same in moves.js.

import (
	"bytes"
	"crypto/rand"
	"maps"
	"net/url"
	"time"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
)

// lastWords is how long the former worker is waited for, once the next has the client's entities.
const lastWords = time.Second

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

// takeMove takes a step from the client's own worker.
func (c *Client) takeMove(m *wire.Message) {
	switch m.Move.Step {
	case wire.MoveGo:
		c.beginVisit(m.Move)
	case wire.MoveStay:
		c.endVisit()
	case wire.MoveLeft:
		if c.visit != nil {
			c.visit.left = true
		}
	case wire.MoveSettled:
		c.screen.Settle(min(m.Tick, c.readTick))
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
	c.screen.ForgetOldEvents(c.elapsed())
	v := &visit{ticket: move.Ticket}
	v.route = c.dialer.start(c.config, *target, nil, c.visitAfresh(v))
	if v.route != nil {
		c.visit = v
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
	if v := c.visit; v != nil {
		v.route.leave()
		c.visit = nil
	}
}

// followVisit keeps what the next worker has sent, and moves there when it is time.
func (c *Client) followVisit() {
	v := c.visit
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
		c.passProof()
	}
}

// passProof tells the client's own worker that the next is ready.
func (c *Client) passProof() {
	c.conn.sendLine(moveLine(wire.Move{Step: wire.MoveReady, Proof: c.visit.proof}))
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
	if v := c.visit; v != nil && v.arrival != nil {
		v.left = true
		return &CloseError{closeLeft, "the client moves to another worker"}
	}
	c.endVisit()
	return nil
}

// complete says that all that is left of a move is to read what has been kept. It is false for no visit.
func (v *visit) complete() bool { return v != nil && v.arrival != nil && v.left }

// ready says that the next worker can carry the stream on. It is false for no visit.
func (v *visit) ready() bool { return v != nil && v.proof != "" }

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
	c.dialer.route, c.conn, c.visit = v.route, v.conn, nil
	c.dialer.follow(&c.conn.Line)
	c.stats.Moves++

	c.screen.Begin(v.arrival, c.stats.Tick, c.receiver.Unended)
	defer c.screen.End()
	c.readTick = 0 // a resume must not name the former worker's snapshot to this one
	for n, p := range v.kept {
		if n == v.before {
			c.screen.PassArrival()
		}
		if _, err := c.readPacket(p.Packet, p.at, everything); err != nil {
			cause := asCloseError(err)
			c.conn.close(cause.Code, cause.Reason)
			return
		}
	}
	c.conn.pace.whole = c.readTick
}

// dropDoubtful despawns the entities that only the former worker has sent, once the next has settled.
func (c *Client) dropDoubtful() {
	if !c.screen.Settled() || !c.Connected() {
		return
	}
	for _, despawn := range c.screen.TakeDespawns(c.receiver.Unended) {
		_ = c.take(&despawn) // the client has taken such ticks
	}
	if c.light.sieve != nil {
		c.light.sieve.Prune()
	}
}

// draws reports whether the client has an entity for an id at a tick.
func (c *Client) draws(id uint64, tick float64) bool {
	_, drawn := c.receiver.EntityAt(id, tick)
	return drawn
}
