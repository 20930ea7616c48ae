package netsync

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/driftless/driftless/internal/detour"
	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
)

// listener is the part of a server that any goroutine may use. It turns clients
// into connections, which wait in the admission for the next tick.
type listener struct {
	admission      *session.Admission[*serverConn]
	sockets        ws.Server
	refused        atomic.Uint64 // clients that were not let in
	addressWarning sync.Once

	// These never change.
	config    *ServerConfig
	precision wire.Precision
	tickRate  float64
	travel    travelConfig
	offers    *detour.Offers
}

func newListener(config *ServerConfig, precision wire.Precision, tickRate float64, offers *detour.Offers) *listener {
	limits := &config.Limits
	l := &listener{
		admission: session.NewAdmission[*serverConn](limits.forSessions()),
		sockets:   ws.Server{Handshake: limits.Handshake, MessageSize: limits.MessageSize, Now: config.Now},
		config:    config, precision: precision, tickRate: tickRate, offers: offers,
	}
	offers.Handshake, offers.Now, offers.Refused = limits.Handshake, config.Now, func() { l.refused.Add(1) }
	return l
}

// Accept admits a client that comes by a transport other than ServeHTTP's, and
// returns the server's end of its connection. It applies the [Limits], but not
// Authenticate: the caller vouches for the identity. An error that matches
// [ErrTryLater] is only for now.
func (s *Server) Accept(hello Hello) (*Line, error) {
	if hello.Address != "" {
		hello.Address = s.listener.readAddress(hello.Address)
	}
	conn, refusal := s.listener.admit(hello, false)
	if refusal != nil {
		s.listener.refused.Add(1)
		return nil, refusal
	}
	return &conn.Line, nil
}

// unixPeer is the RemoteAddr of a client of a Unix socket, which is as local as loopback.
const unixPeer = "@"

// readAddress returns a client's IP address in its plain form. If the text is none it
// returns that, and warns the first time.
func (l *listener) readAddress(text string) string {
	if address := session.ParseAddress(text); address.IsValid() {
		return address.String()
	}
	text = fmt.Sprintf("%.100s", text)
	if text != unixPeer {
		l.addressWarning.Do(func() {
			l.config.misuseLogger().Warn("a client's address is not an IP address, so Limits.ClientsPerAddress does not apply to it: "+
				"set RemoteAddr or Hello.Address to one address, with or without a port", "address", text)
		})
	}
	return text
}

func (l *listener) admit(hello Hello, hasSocket bool) (*serverConn, *session.Refusal) {
	if refusal := l.travel.openTicket(&hello); refusal != nil {
		return nil, refusal
	}
	request := session.Request{Secret: hello.Session, Identity: hello.Identity, Address: hello.Address, HasSocket: hasSocket}
	return l.admission.Admit(request, func(s *session.Session) *serverConn {
		conn := &serverConn{hello: hello, session: s, limits: &l.config.Limits, now: l.config.Now}
		conn.line.Init(conn)
		driver.Open(conn).Config = detour.Config{
			Line: &conn.line, MessageSize: conn.limits.MessageSize, Rate: conn.limits.Bandwidth, Now: conn.now, Meter: conn.meterDatagram,
		}
		// Until its welcome, a client knows of no variables.
		conn.decoder.Store(wire.NewPeerDecoder(l.precision, &wire.Config{Up: l.config.Up}))
		if hello.Protocol == JSON {
			toJSON := &transcoder{decoder: &wire.Decoder{}, tickRate: l.tickRate}
			conn.line.SetConverter(toJSON.convert)
		}
		return conn
	})
}

const shutdownReason = "the server is shutting down"

// shutdown is [Server.Shutdown].
func (l *listener) shutdown(ctx context.Context) error {
	open, quiet := l.admission.Close()
	for _, conn := range open {
		conn.close(closeShutdown, shutdownReason)
	}
	select {
	case <-quiet:
		l.sockets.Stop()
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
