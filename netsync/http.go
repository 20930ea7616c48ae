package netsync

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/internal/detour"
	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/wire"
)

var subprotocols = [...]string{Binary: wire.BinaryProtocol, JSON: wire.JSONProtocol}

// retryAfter is the seconds that a client is asked to wait, when it is refused only for now.
const retryAfter = "1"

// ServeHTTP upgrades a request to a websocket and returns. The connection then
// has a goroutine of its own until it closes.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.listener.serveHTTP(w, r)
}

func (l *listener) serveHTTP(w http.ResponseWriter, r *http.Request) {
	var conn *serverConn
	hello, refusal := l.readHello(r)
	if refusal == nil {
		conn, refusal = l.admit(hello, true)
	}
	if refusal != nil {
		l.refused.Add(1)
		l.config.Logger.Info("client refused", "address", hello.Address, "status", refusal.Status, "reason", refusal.Reason)
		if errors.Is(refusal, ErrTryLater) {
			w.Header().Set("Retry-After", retryAfter)
		}
		http.Error(w, refusal.Reason, refusal.Status)
		return
	}
	socket, err := l.sockets.Upgrade(w, r, subprotocols[hello.Protocol], conn)
	if err != nil {
		conn.close(closeBroken, err.Error())
		l.admission.SocketGone()
		return
	}
	withdraw := l.offerDatagrams(conn, r)
	if conn.detour() != nil { // the detour holds each of the client's own messages to the limit
		socket.MessageSize = max(socket.MessageSize, detour.MessageSize)
	}
	// Returning lets net/http free its own buffers and its deep stack.
	go func() {
		defer l.admission.SocketGone()
		defer withdraw()
		socket.Run(&conn.line)
	}()
}

// readHello checks and authenticates a request. The hello has the client's
// address even if the client is refused.
func (l *listener) readHello(r *http.Request) (Hello, *session.Refusal) {
	hello := Hello{Address: l.readAddress(r.RemoteAddr)}
	refuse := func(status int, reason string) (Hello, *session.Refusal) {
		return hello, &session.Refusal{Status: status, Reason: reason}
	}
	if !websocket.IsWebSocketUpgrade(r) {
		return refuse(http.StatusBadRequest, "this is a websocket: connect with ws:// or wss://")
	}
	if !l.admitsOrigin(r) {
		return refuse(http.StatusForbidden, fmt.Sprintf("the origin %.100q is not among the server's Origins", r.Header.Get("Origin")))
	}
	protocol, ok := chooseProtocol(websocket.Subprotocols(r))
	if !ok {
		return refuse(http.StatusBadRequest, "the client speaks another version: this server speaks "+strings.Join(subprotocols[:], " and "))
	}
	query := r.URL.Query()
	hello.Protocol, hello.Session, hello.sealedTicket = protocol, query.Get("session"), query.Get("ticket")
	hello.features = wire.FeaturesNamed(strings.Split(query.Get("features"), ",")) & earlyFeatures
	if text := query.Get("tick"); text != "" {
		tick, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return refuse(http.StatusBadRequest, fmt.Sprintf("tick is %.30q: it must be a number", text))
		}
		hello.Tick = tick
	}
	refusal := l.authenticate(r, &hello)
	return hello, refusal
}

// chooseProtocol returns false if the client offers only other versions of
// driftless's protocol. A client that offers none at all gets JSON.
func chooseProtocol(offered []string) (Protocol, bool) {
	if slices.Contains(offered, wire.BinaryProtocol) {
		return Binary, true
	}
	namesVersion := slices.ContainsFunc(offered, func(name string) bool { return strings.HasPrefix(name, "driftless.") })
	return JSON, !namesVersion || slices.Contains(offered, wire.JSONProtocol)
}

// admitsOrigin lets in a request with no Origin, since only browsers send one.
func (l *listener) admitsOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if page, err := url.Parse(origin); origin == "" || err == nil && strings.EqualFold(page.Host, r.Host) {
		return true
	}
	return slices.ContainsFunc(l.config.Origins, func(allowed string) bool {
		return allowed == "*" || strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin)
	})
}
