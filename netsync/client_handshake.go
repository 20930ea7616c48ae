package netsync

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"

	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/internal/detour"
	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/ws"
)

// handshake is one attempt to open a websocket.
type handshake struct {
	target      url.URL
	subprotocol string
	token       string
}

// dial makes one attempt to connect. A server that says no gives a [session.Refusal].
func (c *ClientConfig) dial(ctx context.Context, target url.URL, hello Hello) (ws.Conn, error) {
	token, err := c.token(ctx)
	if err != nil {
		return nil, fmt.Errorf("getting a token: %w", err)
	}
	h := handshake{target: target, subprotocol: subprotocols[hello.Protocol], token: token}
	h.setQuery("session", hello.Session)
	h.setQuery("tick", strconv.FormatFloat(hello.Tick, 'f', -1, 64))
	features := hello.features.Names()
	if c.dialDatagrams != nil {
		features = append(features, detour.Feature)
	}
	h.setQuery("features", strings.Join(features, ","))
	if hello.sealedTicket != "" {
		h.setQuery("ticket", hello.sealedTicket)
	}
	return c.open(ctx, h)
}

func (c *ClientConfig) token(ctx context.Context) (string, error) {
	if c.TokenSource == nil {
		return c.Token, nil
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	return c.TokenSource(ctx)
}

func (h *handshake) setQuery(key, value string) {
	query := h.target.Query()
	query.Set(key, value)
	h.target.RawQuery = query.Encode()
}

// openOverTCP opens a websocket with gorilla.
func (c *ClientConfig) openOverTCP(ctx context.Context, h handshake) (ws.Conn, error) {
	header := c.Header.Clone()
	if header == nil {
		header = http.Header{}
	}
	if h.token != "" {
		header.Set("Authorization", "Bearer "+h.token)
	}
	d := websocket.Dialer{Proxy: http.ProxyFromEnvironment}
	if c.Dialer != nil {
		d = *c.Dialer
	}
	d.Subprotocols = []string{h.subprotocol}
	if d.HandshakeTimeout == 0 {
		d.HandshakeTimeout = dialTimeout
	}
	// gorilla heeds the context only until the handshake begins.
	release := func() bool { return true }
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		release = context.AfterFunc(ctx, func() { got.Conn.Close() })
	}})
	conn, response, err := d.DialContext(traced, h.target.String(), header)
	cancelled := !release()
	switch {
	case cancelled:
		return nil, ctx.Err()
	case errors.Is(err, websocket.ErrBadHandshake) && response.StatusCode == http.StatusOK:
		return nil, &session.Refusal{Status: response.StatusCode, Reason: "the server answered 200 with a page, and not with a websocket: check the path, which is often /ws"}
	case errors.Is(err, websocket.ErrBadHandshake):
		said, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // whatever was read is enough
		return nil, &session.Refusal{Status: response.StatusCode, Reason: fmt.Sprintf("the server answered %d: %q", response.StatusCode, strings.TrimSpace(string(said)))}
	case err != nil:
		return nil, err
	}
	return conn, nil
}
