package netsync

import (
	"fmt"
	"sync"
	"time"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
	"github.com/driftless/driftless/systems"
)

const (
	// maxWaitingMessages bounds the messages that wait for a client's Update.
	maxWaitingMessages = 64
)

// clientConn is the client's end of one connection. What arrives waits as it
// came, which is far smaller than what it decodes to.
type clientConn struct {
	Line
	// mu guards what the reader leaves for Update.
	mu      sync.Mutex
	inbox   ws.Queue
	waiting int // bytes

	// These belong to the goroutine that steps the world.
	decoder  wire.Decoder
	frame    wire.Frame
	config   *wire.Config
	welcomed bool
}

// Connect starts a connection with no socket, in place of [Client.Dial]. Give
// the hello to [Server.Accept], and carry packets between the two lines. To
// resume after the link has broken, call it again.
func (c *Client) Connect() (*Line, Hello) {
	if c.conn != nil {
		c.conn.close(closeBroken, "the client is connecting again")
		_ = c.readInbox(c.conn) // the next connection starts afresh anyway
	}
	l := &clientConn{}
	l.line.Init(l)
	c.conn, c.err = l, nil
	c.dialer.follow(&l.Line)
	return &l.Line, Hello{Protocol: c.config.Protocol, Session: c.session, Tick: c.stats.Tick}
}

// Receive holds back a world that is not being stepped. Its pings then go
// unanswered, so the server skips it and catches it up later.
func (l *clientConn) Receive(p ws.Packet, at time.Time) bool {
	if !p.IsMessage() {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inbox.Len() >= maxWaitingMessages || l.waiting > maxSnapshot {
		return false
	}
	l.inbox.Push(p, at)
	l.waiting += len(p.Data)
	return true
}

func (c *Client) drain() {
	l := c.conn
	// What came before a close is in the inbox by the time that it shows.
	closed := l.closed()
	if err := c.readInbox(l); err != nil {
		closed = asCloseError(err)
		l.close(closed.Code, closed.Reason)
	}
	if closed == nil {
		return
	}
	c.conn = nil
	if !closed.final() {
		c.config.Logger.Info("connection lost", "code", closed.Code, "reason", closed.Reason)
		c.redial()
		return
	}
	if c.err = closed; closed.Code != closeLeft {
		c.config.Logger.Error("connection closed for good", "code", closed.Code, "reason", closed.Reason)
		c.list(systems.Event{Type: systems.Faulted, Err: closed})
	}
}

// list puts an event of the client's own in the next frame.
func (c *Client) list(event systems.Event) {
	event.Tick = c.system.RenderTick()
	_ = c.system.Schedule(event) // it fails only for an entity that has gone
}

// readInbox applies what was in the inbox when it was called.
func (c *Client) readInbox(l *clientConn) error {
	l.mu.Lock()
	count := l.inbox.Len()
	l.mu.Unlock()
	for range count {
		l.mu.Lock()
		p, at, _ := l.inbox.Pop()
		l.waiting -= len(p.Data)
		l.mu.Unlock()
		c.arrived = at.Sub(c.start)
		if l.decoder.Rows = c.visitRows; len(c.returned) > 0 {
			l.decoder.Rows = nil // so that each waypoint is looked at
		}
		if err := decode(&l.decoder, p, c.visit); err != nil {
			return err
		}
	}
	l.line.MadeRoom()
	sent, received := l.line.Traffic()
	c.stats.BytesSent += sent
	c.stats.BytesReceived += received
	return nil
}

func (c *Client) applyRows(rows *wire.Snapshot) error {
	c.stats.Updates += uint64(len(rows.IDs))
	return c.receiver.ApplySnapshot(rows)
}

func (c *Client) apply(m *wire.Message) error {
	if !c.conn.welcomed {
		return c.greet(m)
	}
	switch m.Type {
	case wire.TypeTick:
		m.At, m.HasAt = c.arrived, true
		c.stats.Tick = m.Tick
		c.stats.Snapshots++
		c.acknowledge(m.Seq)
		m.Seq = 0
	case wire.TypeWaypoint:
		c.stats.Updates++
		return c.waypoint(m)
	case wire.TypeDespawn:
		c.withdraw(m.ID)
	case wire.TypeEvent, wire.TypeShift:
	case wire.TypeOwn:
		c.own(m)
		return nil
	case wire.TypeDisown:
		return c.disown(m)
	case wire.TypePlayback:
		c.sendRate = m.Playback.SendRate
		return c.configure(wire.TypeSettings)
	default:
		return fmt.Errorf("a server may not send %v", m.Type)
	}
	return c.receiver.Apply(m)
}

func (c *Client) greet(m *wire.Message) error {
	l := c.conn
	switch {
	case m.Type == wire.TypeConfig && l.config == nil:
		l.config = m.Config
		return c.checkVariables(l.config.Vars)
	case m.Type != wire.TypeWelcome || l.config == nil:
		return fmt.Errorf("the server began with %v: it must begin with config and welcome", m.Type)
	}
	resumed, change := m.Welcome.Resumed && c.greeted, wire.TypeConfig
	if resumed {
		change = wire.TypeSettings
	} else if c.greeted {
		change, c.sendRate, c.owner, c.unacked, c.stats.Tick = wire.TypeReset, 0, owner{}, nil, 0
	}
	if c.greeted {
		c.stats.Reconnects++
	}
	c.told, c.precision = *l.config, m.Welcome.Precision
	if err := c.configure(change); err != nil {
		return &CloseError{closeRefused, err.Error()}
	}
	c.greeted, l.welcomed, c.reported = true, true, report{}
	if c.config.Protocol == JSON {
		toJSON := &transcoder{decoder: wire.NewPeerDecoder(c.precision, &c.told)}
		l.line.SetConverter(toJSON.convert)
	}
	c.config.Logger.Info("connected", "peer", m.ID, "resumed", resumed)
	c.resend(m.Seq)
	return nil
}

func (c *Client) checkVariables(sent []wire.Declaration) error {
	if !c.greeted {
		c.expected = declarations(c.system.Store().Variables())
	}
	for _, v := range c.expected {
		if i := wire.Index(sent, v.Name); i < 0 {
			return &CloseError{closeRefused, fmt.Sprintf("variable %q is declared by the client but not by the server", v.Name)}
		} else if sent[i].Kind != v.Kind {
			return &CloseError{closeRefused, fmt.Sprintf("variable %q is of the kind %v at the client and %v at the server", v.Name, v.Kind, sent[i].Kind)}
		}
	}
	return nil
}
