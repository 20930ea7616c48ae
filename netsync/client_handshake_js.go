package netsync

import (
	"context"
	"errors"

	"github.com/driftless/driftless/internal/ws"
)

// open uses the page's WebSocket, unless the game has brought a network of its own.
func (c *ClientConfig) open(ctx context.Context, h handshake) (ws.Conn, error) {
	if c.Dialer != nil {
		return c.openOverTCP(ctx, h)
	}
	if len(c.Header) > 0 {
		return nil, errors.New("a page's WebSocket cannot send ClientConfig.Header: use Token, a cookie or the address's query")
	}
	if h.token != "" {
		h.setQuery("token", h.token)
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	return ws.DialPage(ctx, h.target.String(), h.subprotocol)
}
