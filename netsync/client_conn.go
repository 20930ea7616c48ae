package netsync

import (
	"sync"
	"time"

	"github.com/driftless/driftless/internal/detour"
	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
)

// maxInbox bounds the messages that wait for a client's Update.
const maxInbox = 64

// clientConn is the client's end of one connection. What arrives waits as it
// came, which is far smaller than what it decodes to.
type clientConn struct {
	Line

	// mu guards what the reader leaves for Update.
	mu         sync.Mutex
	inbox      ws.Queue
	inboxBytes int

	// These belong to the goroutine that steps the world.
	decoder  wire.Decoder
	config   *wire.Config // nil until the server's first line
	welcomed bool
	acks     acknowledger
	pace     readingPace
	frame    wire.Frame
	buffer   []byte
}

// Connect starts a connection with no socket, in place of [Client.Dial]. Give
// the hello to [Server.Accept], and carry packets between the two lines. To
// resume after the link has broken, call it again.
func (c *Client) Connect() (*Line, Hello) {
	if c.conn != nil {
		c.conn.close(closeBroken, "the client is connecting again")
		_ = c.readInbox(everything) // the next connection starts afresh anyway
	}
	c.conn, c.err = c.newConn(), nil
	c.dialer.follow(&c.conn.Line)
	return &c.conn.Line, c.hello(c.readTick)
}

func (c *Client) newConn() *clientConn {
	conn := &clientConn{}
	conn.line.Init(conn)
	driver.Open(conn).Config = detour.Config{Line: &conn.line, MessageSize: maxSnapshot, Now: c.config.Now}
	return conn
}

// hello is for a connection that carries on from the snapshot of a tick.
func (c *Client) hello(tick float64) Hello {
	return Hello{Protocol: c.config.Protocol, Session: c.secret, Tick: tick, features: c.features() & earlyFeatures}
}

// Receive is the connection's [ws.Receiver]. A full inbox stops the reader of a
// world that is not being stepped. Its pings then go unanswered, so the server
// skips it and catches it up later.
func (c *clientConn) Receive(p ws.Packet, at time.Time) bool {
	if !p.IsMessage() {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inbox.Len() >= maxInbox || c.inboxBytes > maxSnapshot {
		return false
	}
	c.inbox.Push(p, at)
	c.inboxBytes += len(p.Data)
	return true
}

// waiting returns what is in the inbox.
func (c *clientConn) waiting() (messages, bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.inbox.Len(), c.inboxBytes
}

// next removes a waiting message, which is valid until the next call.
func (c *clientConn) next() (p ws.Packet, arrived time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p, arrived, _ = c.inbox.Pop()
	c.inboxBytes -= len(p.Data)
	return p, arrived
}

// sendLine sends a message of one line.
func (c *clientConn) sendLine(m *wire.Message) {
	c.beginMessage(0)
	c.frame.Message(m)
	c.sendMessage()
}

// beginMessage starts a message, whose waypoints are cheapest at the given tick.
func (c *clientConn) beginMessage(tick float64) { c.frame.Begin(c.buffer, tick, 0) }

// addWaypoint adds the items of an owned entity to the message. A client sends
// every waypoint as a keyframe for slot 0.
func (c *clientConn) addWaypoint(id uint64, items []wire.Item) {
	c.frame.Keyframe(0, id, "", nil, items)
}

func (c *clientConn) sendMessage() {
	c.buffer = c.frame.End()
	c.line.Send(ws.Packet{Type: ws.Binary, Data: c.buffer})
}
