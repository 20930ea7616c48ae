package netsync

import (
	"bytes"

	"github.com/driftless/driftless/internal/ws"
)

// These take a type that is made at run time, which a type parameter cannot be.
var (
	SendType    = (*Server).sendComponent
	ReceiveType = (*Client).receiveComponent
	RewoundType = View.component
)

// PeekInbox shows the messages that the client is about to read.
func PeekInbox(c *Client, visit func(text bool, data []byte)) {
	for n := 0; c.conn != nil && n < c.conn.waiting(); n++ {
		p, at := c.conn.next()
		p.Data = bytes.Clone(p.Data)
		visit(p.Type == ws.Text, p.Data)
		c.conn.inbox.Push(p, at)
		c.conn.inboxBytes += len(p.Data)
	}
}
