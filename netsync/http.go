package netsync

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/internal/wire"
)

var subprotocols = [...]string{Binary: wire.BinaryProtocol, JSON: wire.JSONProtocol}

// RequireToken returns a [ServerConfig.Authenticate] that admits whoever knows
// the secret: from an "Authorization: Bearer" header, or from the query key
// "token", since a browser can set no header. An empty secret admits nobody.
func RequireToken(secret string) func(*http.Request) (string, error) {
	want := sha256.Sum256([]byte(secret))
	return func(r *http.Request) (string, error) {
		token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		if !ok {
			token = r.URL.Query().Get("token")
		}
		// Comparing hashes gives away not even the secret's length.
		if got := sha256.Sum256([]byte(token)); token == "" || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			return "", errors.New("the token is missing or wrong")
		}
		return "", nil
	}
}

// ServeHTTP upgrades a request to a websocket and returns. The connection then
// has a goroutine of its own until it closes.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	hello, refused := s.greet(r)
	var l *link
	if refused == nil {
		l = newLink(s, hello)
		refused = s.door.admit(l, &s.config.Limits, true)
	}
	if refused != nil {
		s.door.countRefusal()
		s.config.Logger.Info("client refused", "address", hello.Address, "status", refused.status, "reason", refused.reason)
		http.Error(w, refused.reason, refused.status)
		return
	}
	// The buffers are small because a server has thousands, and writes its own frames.
	upgrader := websocket.Upgrader{
		HandshakeTimeout: s.config.Limits.Handshake, ReadBufferSize: 256, WriteBufferSize: 1,
		Subprotocols: []string{subprotocols[hello.Protocol]},
		CheckOrigin:  func(*http.Request) bool { return true }, // greet has checked it
	}
	conn, err := upgrader.Upgrade(hijacker{w, l}, r, nil)
	if err != nil {
		l.close(closeBroken, err.Error())
		s.door.socketGone()
		return
	}
	// Returning lets net/http free its own buffers and its deep stack.
	go func() {
		defer s.door.socketGone()
		(&socket{conn: conn, buffers: &s.writeBuffers, line: &l.Line, limit: s.config.Limits.MessageSize}).run()
	}()
}

func (s *Server) greet(r *http.Request) (hello Hello, _ *refusal) {
	hello.Address, _, _ = net.SplitHostPort(r.RemoteAddr)
	offered := websocket.Subprotocols(r)
	ours := func(name string) bool { return strings.HasPrefix(name, "driftless.") }
	switch {
	case !websocket.IsWebSocketUpgrade(r):
		return hello, &refusal{http.StatusBadRequest, "this is a websocket: connect with ws:// or wss://"}
	case !s.admitsOrigin(r):
		return hello, &refusal{http.StatusForbidden, fmt.Sprintf("the origin %.100q is not among the server's Origins", r.Header.Get("Origin"))}
	case slices.Contains(offered, wire.BinaryProtocol):
	case slices.Contains(offered, wire.JSONProtocol) || !slices.ContainsFunc(offered, ours):
		hello.Protocol = JSON
	default:
		return hello, &refusal{http.StatusBadRequest, "the client speaks another version: this server speaks " + strings.Join(subprotocols[:], " and ")}
	}
	query := r.URL.Query()
	hello.Session = query.Get("session")
	var err error
	if tick := query.Get("tick"); tick != "" {
		if hello.Tick, err = strconv.ParseFloat(tick, 64); err != nil {
			return hello, &refusal{http.StatusBadRequest, fmt.Sprintf("tick is %.30q: it must be a number", tick)}
		}
	}
	if s.config.Authenticate != nil {
		if hello.Identity, err = s.config.Authenticate(r); err != nil {
			s.config.Logger.Info("authentication failed", "address", hello.Address, "error", err)
			return hello, &refusal{http.StatusUnauthorized, "not authenticated: check the token"}
		}
	}
	return hello, nil
}

// admitsOrigin lets in a request with no Origin, since only browsers send one.
func (s *Server) admitsOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if page, err := url.Parse(origin); origin == "" || err == nil && strings.EqualFold(page.Host, r.Host) {
		return true
	}
	return slices.ContainsFunc(s.config.Origins, func(allowed string) bool {
		return allowed == "*" || strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin)
	})
}
