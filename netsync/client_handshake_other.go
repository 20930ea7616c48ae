//go:build !js

package netsync

import (
	"context"

	"github.com/driftless/driftless/internal/ws"
)

func (c *ClientConfig) open(ctx context.Context, h handshake) (ws.Conn, error) {
	return c.openOverTCP(ctx, h)
}
