package webtransport

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	wt "github.com/quic-go/webtransport-go"

	"github.com/driftless/driftless/internal/detour"
	"github.com/driftless/driftless/netsync"
)

// Config holds a listener's settings. The zero value, and nil, give the defaults.
type Config struct {
	// Address is the UDP address to listen on. The default is a free port on loopback.
	Address string
	// URL is where clients reach that, such as https://game.example:7777/. The default is the host
	// that a client's websocket has dialled, at the listener's port.
	URL string
	// TLS has the server's real certificate. Without it the listener makes its own and replaces
	// it every six days, and each client learns its hash over the websocket.
	TLS *tls.Config
}

// maxURL bounds Config.URL, in bytes.
const maxURL = 512

func (c *Config) validate() error {
	if c.URL != "" {
		if u, err := url.Parse(c.URL); err != nil || u.Scheme != "https" || u.Host == "" || u.User != nil || u.Fragment != "" || len(c.URL) > maxURL {
			return fmt.Errorf("the URL is %.100q: it must be like https://game.example:7777/, in at most %d bytes", c.URL, maxURL)
		}
	}
	if c.TLS != nil && len(c.TLS.Certificates) == 0 && c.TLS.GetCertificate == nil && c.TLS.GetConfigForClient == nil {
		return errors.New("the TLS config has no certificate: give it one, or leave it nil")
	}
	return nil
}

// Listener takes the datagrams of one server's clients.
type Listener struct {
	config       Config
	offers       *detour.Offers
	certificates *certificates // nil with a real one
	socket       *net.UDPConn
	transport    *quic.Transport
	sessions     *wt.Server
	lobby        lobby
	running      sync.WaitGroup
	close        func() error
}

// caller is one QUIC connection, which its request finds in its context.
type caller struct {
	conn *quic.Conn
	// admit takes it out of the lobby.
	admit func()
}

type callerKey struct{}

func callerOf(ctx context.Context) *caller { return ctx.Value(callerKey{}).(*caller) }

// Listen offers datagrams to the clients that connect to a server from now on. Each must show a ticket
// from its own websocket, so the server's authentication, origins and limits hold here too.
func Listen(server *netsync.Server, config *Config) (*Listener, error) {
	if server == nil {
		return nil, errors.New("the server is nil: pass one from netsync.NewServer")
	}
	l := &Listener{config: *cmp.Or(config, &Config{}), offers: detour.OffersOf(server)}
	if err := l.config.validate(); err != nil {
		return nil, err
	}
	secure := l.config.TLS
	if secure == nil {
		l.certificates = &certificates{now: time.Now}
		secure = &tls.Config{GetCertificate: l.certificates.current}
	}
	address, err := net.ResolveUDPAddr("udp", cmp.Or(l.config.Address, "127.0.0.1:0"))
	if err == nil {
		l.socket, err = net.ListenUDP("udp", address)
	}
	if err != nil {
		return nil, fmt.Errorf("listening for datagrams: %w", err)
	}
	l.transport = &quic.Transport{Conn: l.socket, ConnContext: l.enterLobby, VerifySourceAddress: l.lobby.busy}
	l.sessions = &wt.Server{
		H3: &http3.Server{Handler: http.HandlerFunc(l.serve), MaxHeaderBytes: 8 << 10},
		// Safari is reported to need settings that are not empty.
		Config:      &wt.Config{MaxIncomingStreams: 1, MaxIncomingUniStreams: 1, MaxIncomingData: 1 << 10},
		CheckOrigin: func(*http.Request) bool { return true }, // serve has compared it with the websocket's
	}
	accepting, err := l.transport.Listen(http3.ConfigureTLSConfig(secure), quicConfig(l.offers.Handshake))
	if err == nil && !l.offers.Open(l.describe) {
		err = errors.New("the server has a listener already: close that first")
	}
	if err != nil {
		return nil, errors.Join(err, l.transport.Close(), l.socket.Close())
	}
	l.running.Go(func() { l.accept(accepting) })
	l.close = sync.OnceValue(func() error {
		l.offers.Close()
		defer l.running.Wait()
		return errors.Join(l.sessions.Close(), l.transport.Close(), l.socket.Close())
	})
	return l, nil
}

// Addr returns the address that it listens on.
func (l *Listener) Addr() net.Addr { return l.socket.LocalAddr() }

// Close stops the datagrams. The clients play on over their websockets.
func (l *Listener) Close() error { return l.close() }

// describe returns the offer for a client whose websocket has dialled a host.
func (l *Listener) describe(host string) detour.Offer {
	address := l.socket.LocalAddr().(*net.UDPAddr)
	offer := detour.Offer{URL: l.config.URL, Port: address.Port}
	if l.certificates == nil {
		return offer
	}
	offer.Hashes = l.certificates.hashes()
	// localhost has an address of each family, and a browser tries only IPv6's.
	if name, _, _ := strings.Cut(host, ":"); offer.URL == "" && name == "localhost" && address.IP.IsLoopback() && address.IP.To4() != nil {
		offer.URL = "https://" + address.String() + "/"
	}
	return offer
}

// enterLobby is asked about each new connection, before its handshake.
func (l *Listener) enterLobby(ctx context.Context, client *quic.ClientInfo) (context.Context, error) {
	leave, err := l.lobby.enter(client.RemoteAddr)
	if err != nil {
		l.offers.Refused()
		return nil, err
	}
	context.AfterFunc(ctx, leave)
	return context.WithValue(ctx, callerKey{}, &caller{admit: leave}), nil
}

func (l *Listener) accept(from *quic.Listener) {
	for {
		conn, err := from.Accept(context.Background())
		if err != nil {
			return
		}
		c := callerOf(conn.Context())
		leave, patience := c.admit, time.AfterFunc(l.offers.Handshake, func() { hangUp(conn) })
		c.conn, c.admit = conn, func() {
			leave()
			patience.Stop()
		}
		l.running.Go(func() {
			_ = l.sessions.ServeQUICConn(conn) // the client stays on its websocket
			c.admit()
			hangUp(conn)
		})
	}
}

func (l *Listener) serve(w http.ResponseWriter, r *http.Request) {
	d := l.offers.Find(r.URL.Query().Get("ticket"), r.Header.Get("Origin"))
	if d == nil {
		l.offers.Refused()
		http.Error(w, "the ticket is not that of a websocket from this origin", http.StatusForbidden)
		return
	}
	session, err := l.sessions.Upgrade(w, r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	c := callerOf(r.Context())
	c.admit()
	l.running.Go(func() { carry(c.conn.Context(), c.conn, session, d, l.offers.Now) })
}
