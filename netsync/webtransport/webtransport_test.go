package webtransport

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/quic-go/quic-go"
	wt "github.com/quic-go/webtransport-go"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/detour"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

var direct = nettest.Link{}.ListenPacket(0)

func trustOf(site *httptest.Server) *tls.Config {
	return site.Client().Transport.(*http.Transport).TLSClientConfig
}

func TestAClientMovesToDatagramsAndBack(t *testing.T) {
	for name, c := range map[string]struct {
		secure   bool
		protocol netsync.Protocol
		link     nettest.Link
	}{
		"its own certificate": {}, "a real certificate": {secure: true}, "json": {protocol: netsync.JSON},
		"a bad link": {link: nettest.Link{Latency: 10 * time.Millisecond, Loss: 0.05, Reorder: 0.1, Repeat: 0.1}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newGame(t, 50, c.secure, nil)
			p := g.join(netsync.ClientConfig{Protocol: c.protocol}, c.link.ListenPacket(1), false)
			g.untilUsed(p, true)
			g.checkNothingLost(p)
			p.blocked.Store(true)
			g.untilUsed(p, false)
			g.checkNothingLost(p)
			p.blocked.Store(false)
			g.untilUsed(p, true)
			check(g.listener.Close())
			g.untilUsed(p, false)
			g.checkNothingLost(p)
		})
	}
}

func TestAClientPlaysWhileUDPIsBlockedAndWhereNoneIsOffered(t *testing.T) {
	for _, offered := range []bool{true, false} {
		g := newGame(t, 1, false, nil)
		if !offered {
			check(g.listener.Close())
		}
		p := g.join(netsync.ClientConfig{}, direct, true)
		g.checkNothingLost(p)
		if p.client.Stats().Datagrams {
			t.Error("it uses datagrams")
		}
	}
}

func TestASmallLimitOnMessagesHoldsForEachAndNotForTheirBundle(t *testing.T) {
	g := newGame(t, 1, false, &netsync.ServerConfig{Limits: netsync.Limits{MessageSize: 256}})
	p := g.join(netsync.ClientConfig{}, direct, false)
	p.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
		_ = p.client.Emit(ecs.Entity{}, "padding", make([]byte, 200)) // a closed client shows below
	}))
	g.untilUsed(p, true)
	p.blocked.Store(true)
	g.untilUsed(p, false)
	g.checkNothingLost(p)
}

func TestARealCertificateIsAskedForByItsName(t *testing.T) {
	if offer := newGame(t, 1, true, nil).listener.describe("localhost:80"); offer.URL != "" || offer.Hashes != nil {
		t.Errorf("it offers %+v", offer)
	}
}

// offered opens a websocket by hand, and returns it with its offer.
func (g *game) offered(origin string) (*websocket.Conn, detour.Call) {
	conn, _, err := websocket.DefaultDialer.Dial(g.url()+"?features=datagrams", http.Header{"Origin": {origin}})
	check(err)
	g.Cleanup(func() { conn.Close() })
	call := detour.Call{Server: *must(url.Parse(g.url()))}
	_, line, err := conn.ReadMessage()
	check(errors.Join(err, json.Unmarshal(line, &call.Offer)))
	return conn, call
}

func (g *game) dialByHand(call detour.Call, origin string) (int, *wt.Session) {
	response, session, err := (&wt.Transport{TLSClientConfig: tlsFor(call, "")}).Dial(g.Context(), must(targetOf(call)).String(), http.Header{"Origin": {origin}})
	if err != nil && response == nil {
		return 0, nil
	}
	if session != nil {
		g.Cleanup(func() { _ = session.CloseWithError(0, "") })
	}
	return response.StatusCode, session
}

const page = "https://game.example"

func TestOnlyAWebsocketsOwnTicketAndOriginGetIn(t *testing.T) {
	g := newGame(t, 1, false, &netsync.ServerConfig{Origins: []string{page, "https://other.example"}})
	conn, call := g.offered(page)
	forged, stranger := call, call
	forged.Ticket, stranger.Hashes = "A"+call.Ticket, [][]byte{make([]byte, 32)}
	if status, _ := g.dialByHand(forged, page); status != http.StatusForbidden {
		t.Errorf("a forged ticket gives %d", status)
	}
	if status, _ := g.dialByHand(call, "https://other.example"); status != http.StatusForbidden {
		t.Errorf("another origin gives %d", status)
	}
	if status, _ := g.dialByHand(stranger, page); status != 0 || g.server.Stats().Refused != 2 {
		t.Errorf("another certificate gives %d, and %d are counted as refused", status, g.server.Stats().Refused)
	}
	_, first := g.dialByHand(call, page)
	_, second := g.dialByHand(call, page)
	g.until("the first session to end", func() bool { return first.Context().Err() != nil })
	conn.Close()
	g.until("the second to end with its websocket", func() bool { return second.Context().Err() != nil })
	g.until("the ticket to end", func() bool {
		status, _ := g.dialByHand(call, page)
		return status == http.StatusForbidden
	})
}

func TestBadDatagramsAreCountedAndAFloodEndsTheConnection(t *testing.T) {
	g := newGame(t, 1, false, &netsync.ServerConfig{Origins: []string{page}, Limits: netsync.Limits{ByteRate: 2000, MessageSize: 2000, MessageRate: 20}})
	conn, call := g.offered(page)
	_, session := g.dialByHand(call, page)
	g.until("a bad datagram to be counted", func() bool {
		check(session.SendDatagram([]byte{0xff}))
		return g.server.Stats().DroppedDatagrams > 0
	})
	g.until("the flood to end it", func() bool {
		for range 20 {
			_ = session.SendDatagram(bytes.Repeat([]byte{0xff}, 1000)) // it fails once the session has ended
		}
		return session.Context().Err() != nil
	})
	var err error
	for err == nil {
		_, _, err = conn.ReadMessage()
	}
	if !websocket.IsCloseError(err, websocket.ClosePolicyViolation) || !strings.Contains(err.Error(), "bytes a second") {
		t.Error(err)
	}
}

func TestAConnectionThatShowsNoTicketIsClosed(t *testing.T) {
	g := newGame(t, 1, false, &netsync.ServerConfig{Origins: []string{page}, Limits: netsync.Limits{Handshake: time.Second}})
	_, call := g.offered(page)
	conn := must(quic.DialAddr(t.Context(), g.listener.Addr().String(), tlsFor(call, ""), quicConfig(time.Minute)))
	g.until("the close", func() bool { return conn.Context().Err() != nil })
	if _, closed := errors.AsType[*quic.ApplicationError](context.Cause(conn.Context())); !closed {
		t.Error(context.Cause(conn.Context()))
	}
	g.until("the lobby to empty", func() bool {
		g.listener.lobby.mu.Lock()
		defer g.listener.lobby.mu.Unlock()
		return g.listener.lobby.waiting == 0 && len(g.listener.lobby.byAddress) == 0
	})
}

func TestTheLobbyIsBoundedForEachAddressAndInAll(t *testing.T) {
	var l lobby
	admitted := func(count int, address func(n int) string) (entered int) {
		for n := range count {
			if _, err := l.enter(&net.UDPAddr{IP: net.ParseIP(address(n))}); err == nil {
				entered++
			}
		}
		return entered
	}
	if l.busy(nil) || admitted(100, func(int) string { return "192.0.2.1" }) != maxWaitingPerAddress || !l.busy(nil) {
		t.Error("one address is not bounded, or need not prove itself")
	}
	if admitted(100, func(n int) string { return "2001:db8::" + string(rune('1'+n%9)) }) != maxWaitingPerAddress {
		t.Error("one /64 is not bounded")
	}
	if admitted(2000, func(int) string { return "127.0.0.1" }) != maxWaiting-2*maxWaitingPerAddress {
		t.Error("the whole is not bounded")
	}
}

func TestItsOwnCertificatesAreAlwaysOnesThatABrowserTakes(t *testing.T) {
	now := time.Now()
	c := &certificates{now: func() time.Time { return now }}
	for _, step := range []time.Duration{0, term / 2, term/2 - 1, 1, term - 1, term, 5 * term, -term, time.Hour} {
		offered := c.hashes()
		now = now.Add(step)
		leaf := must(x509.ParseCertificate(must(c.current(nil)).Certificate[0]))
		if now.Before(leaf.NotBefore.Add(24*time.Hour)) || now.After(leaf.NotAfter.Add(-24*time.Hour)) || leaf.NotAfter.Sub(leaf.NotBefore) > 14*24*time.Hour {
			t.Errorf("at %v it is valid from %v to %v", now, leaf.NotBefore, leaf.NotAfter)
		}
		err := tlsFor(detour.Call{Offer: detour.Offer{Hashes: offered}}, "").VerifyConnection(tls.ConnectionState{PeerCertificates: []*x509.Certificate{leaf}})
		if (err == nil) != (step >= 0 && step <= term) {
			t.Errorf("%v after an offer: %v", step, err)
		}
	}
}

func TestListenSaysWhatIsWrong(t *testing.T) {
	g := newGame(t, 1, false, nil)
	if address := g.listener.Addr().(*net.UDPAddr); !address.IP.IsLoopback() || g.listener.describe("localhost:80").URL != "https://"+address.String()+"/" {
		t.Errorf("it listens on %v, and offers %+v", address, g.listener.describe("localhost:80"))
	}
	for want, config := range map[string]*Config{
		"has a listener already": nil, "must be like https://": {URL: "wss://game.example"}, "has no certificate": {TLS: &tls.Config{}},
		"listening for datagrams": {Address: g.listener.Addr().String()},
	} {
		if _, err := Listen(g.server, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEnablingTooLateIsNotSilent(t *testing.T) {
	p := newGame(t, 1, false, nil).join(netsync.ClientConfig{}, nil, false)
	defer func() {
		if said, _ := recover().(string); !strings.Contains(said, "yet to dial") {
			t.Errorf("it says %q", said)
		}
	}()
	Enable(p.client, nil)
}

func TestAClientWhoseDialHasFailedMayStillBeEnabled(t *testing.T) {
	client, err := netsync.NewClient(ecs.NewWorld(60), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if client.Dial(ctx, "ws://127.0.0.1:1/") == nil {
		t.Fatal("it has connected")
	}
	defer func() {
		if said := recover(); said != nil {
			t.Error(said)
		}
	}()
	Enable(client, nil)
}

func TestNoOtherPackageLinksQUIC(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the go command")
	}
	listed := must(exec.Command("go", "list", "-deps", "..", "../load", "../mesh", "../metrics", "../nettest", "../web").Output())
	if lines := strings.Fields(string(listed)); len(lines) < 100 || slices.ContainsFunc(lines, func(name string) bool { return strings.Contains(name, "quic-go") }) {
		t.Errorf("of %d packages, one is QUIC's", len(lines))
	}
}
