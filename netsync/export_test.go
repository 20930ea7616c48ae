package netsync

import (
	"bytes"
	"time"

	"github.com/driftless/driftless/internal/ws"
)

// These take a type that is made at run time, which a type parameter cannot be.
var (
	SendType    = (*Server).sendComponent
	ReceiveType = (*Client).receiveComponent
	RewoundType = View.component
)

// Waiting returns how many messages are in the client's inbox.
func Waiting(c *Client) int {
	messages, _ := c.conn.waiting()
	return messages
}

// PeekInbox shows the messages that the client is about to read. It must not be in the middle of one.
func PeekInbox(c *Client, visit func(text bool, data []byte)) {
	for n := 0; c.conn != nil && n < Waiting(c); n++ {
		p, at := c.conn.next()
		p.Data = bytes.Clone(p.Data)
		visit(p.Type == ws.Text, p.Data)
		c.conn.inbox.Push(p, at)
		c.conn.inboxBytes += len(p.Data)
	}
}

// TakeInbox empties the inbox of a client that is never updated, and so only carries another's messages.
func TakeInbox(c *Client, visit func(text bool, data []byte, at time.Time)) {
	for Waiting(c) > 0 {
		p, at := c.conn.next()
		visit(p.Type == ws.Text, bytes.Clone(p.Data), at)
	}
	c.conn.line.MadeRoom()
}

// SendFor sends a message of that other client's.
func SendFor(c *Client, text bool, data []byte) {
	p := ws.Packet{Type: ws.Binary, Data: data}
	if text {
		p.Type = ws.Text
	}
	c.conn.line.Send(p)
}

// Stand has a client's next connection name the features and the snapshot that the other would.
func Stand(c *Client, tick float64) { c.stats.Tick = tick }
