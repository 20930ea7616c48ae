package ws_test

import (
	"bytes"
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"
	"go.uber.org/goleak"

	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/internal/ws"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// site runs a socket for each client that dials it.
type site struct {
	ws.Server
	url      string
	dialer   websocket.Dialer
	accepted chan *end
	running  sync.WaitGroup
	metered  atomic.Int64
}

func newSite() *site {
	return &site{Server: ws.Server{MessageSize: 100, Now: time.Now}, accepted: make(chan *end, 1)}
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	socket, err := s.Upgrade(w, r, "", s)
	if err != nil {
		panic(err)
	}
	e := newEnd()
	s.running.Go(func() { socket.Run(&e.Line) })
	s.accepted <- e
}

func (s *site) Meter(bytes int) { s.metered.Add(int64(bytes)) }

func (s *site) stop() {
	s.running.Wait()
	s.Stop()
}

// dial returns the two ends of a new connection.
func (s *site) dial(t *testing.T) (*websocket.Conn, *end) {
	conn, _, err := s.dialer.Dial(s.url, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn, <-s.accepted
}

// onLoopback uses TCP, the one transport that a batch writes to by itself.
func onLoopback(t *testing.T) *site {
	s := newSite()
	web := httptest.NewServer(s)
	s.url = "ws" + strings.TrimPrefix(web.URL, "http")
	t.Cleanup(web.Close)
	t.Cleanup(s.stop)
	return s
}

// pipes is a listener in memory, which works in virtual time.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error   { return nil }
func (p pipes) Addr() net.Addr { return &net.UnixAddr{Name: "memory"} }

func inMemory(t *testing.T) *site {
	s, listener := newSite(), make(pipes)
	s.url = "ws://site.test"
	s.dialer.NetDialContext = func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		listener <- far
		return near, nil
	}
	go func() { _ = http.Serve(listener, s) }()
	t.Cleanup(func() { close(listener) })
	t.Cleanup(s.stop)
	return s
}

func expectMessage(t *testing.T, conn *websocket.Conn, want []byte) {
	t.Helper()
	if _, got, err := conn.ReadMessage(); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("it read %d bytes, %.20q, and not %d, %.20q: %v", len(got), got, len(want), want, err)
	}
}

func expectClose(t *testing.T, conn *websocket.Conn, code int) {
	t.Helper()
	if _, _, err := conn.ReadMessage(); !websocket.IsCloseError(err, code) {
		t.Fatalf("it got %v, and not the code %d", err, code)
	}
}

func TestAClientsSocketAndAServersCarryEveryTypeOfPacket(t *testing.T) {
	racetest.Bubble(t, func(t *testing.T) {
		s := inMemory(t)
		conn, server := s.dial(t)
		client := newEnd()
		client.Send(packet(ws.Text, "early"))
		s.running.Go(func() { (&ws.Socket{Conn: conn, MessageSize: 100, Now: time.Now}).Run(&client.Line) })
		synctest.Wait()
		server.Send(packet(ws.Binary, "down"), packet(ws.Ping, "1"))
		synctest.Wait()
		client.Close(4000, "goodbye")
		synctest.Wait()
		expect(t, client.received(), "binary down", "ping 1")
		expect(t, server.received(), "text early", "pong 1")
		if closed := server.Closed(); closed == nil || *closed != (ws.Closure{Code: 4000, Reason: "goodbye"}) {
			t.Errorf("the server's end closed with %+v", closed)
		}
		if frames, payloads := 3*6, len("early"+"1"+"..goodbye"); s.metered.Load() != int64(frames+payloads) {
			t.Errorf("%d bytes were metered", s.metered.Load())
		}
	})
}

func TestAReaderWaitsForRoomAndRefusesALargeMessage(t *testing.T) {
	racetest.Bubble(t, func(t *testing.T) {
		conn, server := inMemory(t).dial(t)
		server.setFull(true)
		_ = conn.WriteMessage(websocket.TextMessage, []byte("held"))
		synctest.Wait()
		expect(t, server.received())
		server.setFull(false)
		server.MadeRoom()
		synctest.Wait()
		expect(t, server.received(), "text held")
		_ = conn.WriteMessage(websocket.TextMessage, make([]byte, 101))
		expectClose(t, conn, ws.CodeTooLarge)
	})
}

func TestPacketsLeaveWhenTheyAreDue(t *testing.T) {
	racetest.Bubble(t, func(t *testing.T) {
		s := inMemory(t)
		// There are more for one time than a batch holds.
		conns, ends := make([]*websocket.Conn, 200), make([]*end, 200)
		for i := range conns {
			conns[i], ends[i] = s.dial(t)
		}
		offset := func(i int) time.Duration { return time.Duration(i/90) * time.Millisecond }
		for range 3 {
			synctest.Wait()
			start := time.Now()
			for i, e := range ends {
				e.SendAt(start.Add(offset(i)), packet(ws.Text, "due"))
			}
			for i, conn := range conns {
				expectMessage(t, conn, []byte("due"))
				if got := time.Since(start); got != offset(i) {
					t.Fatalf("client %d got it after %v", i, got)
				}
			}
		}
	})
}

func TestACloseOvertakesABatchAndLosesNothing(t *testing.T) {
	racetest.Bubble(t, func(t *testing.T) {
		s := inMemory(t)
		conn, server := s.dial(t)
		synctest.Wait()
		start := time.Now()
		server.SendAt(start.Add(time.Hour), packet(ws.Text, "last"))
		server.Close(4001, "")
		expectMessage(t, conn, []byte("last"))
		expectClose(t, conn, 4001)
		s.stop()
		if waited := time.Since(start); waited != 0 {
			t.Errorf("it took %v", waited)
		}
	})
}

func TestAClientThatDoesNotReadHoldsUpNoOtherAndLosesNothing(t *testing.T) {
	s := onLoopback(t)
	stalledConn, stalled := s.dial(t)
	promptConn, prompt := s.dial(t)
	// Together these are far more than the kernel buffers.
	const rounds = 300
	large := func(round int) []byte { return bytes.Repeat([]byte{byte(round)}, 60_001) }
	for round := range rounds {
		due := time.Now()
		stalled.SendAt(due, ws.Packet{Data: large(round)})
		prompt.SendAt(due, packet(ws.Text, "small"))
		expectMessage(t, promptConn, []byte("small"))
	}
	if !stalled.Congested() {
		t.Error("the kernel took it all, so no write had to wait")
	}
	for round := range rounds {
		expectMessage(t, stalledConn, large(round))
	}
}
