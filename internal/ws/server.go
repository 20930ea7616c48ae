package ws

import (
	"bufio"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// Server makes sockets from HTTP requests, and holds what they share.
type Server struct {
	// Handshake bounds an upgrade.
	Handshake time.Duration
	// MessageSize and Now are those of every [Socket].
	MessageSize int
	Now         func() time.Time

	buffers sync.Pool // of *[]byte, for frames
	pacer   pacer
}

// Meter is told how many bytes each read of a connection got, on its reader's
// goroutine.
type Meter interface{ Meter(bytes int) }

// Upgrade answers a request, whose origin the caller has checked, and returns a
// socket to run.
func (s *Server) Upgrade(w http.ResponseWriter, r *http.Request, subprotocol string, meter Meter) (*Socket, error) {
	// The buffers are small because a server has thousands, and writes its own frames.
	upgrader := websocket.Upgrader{
		HandshakeTimeout: s.Handshake, ReadBufferSize: 256, WriteBufferSize: 1,
		Subprotocols: []string{subprotocol},
		CheckOrigin:  func(*http.Request) bool { return true },
	}
	socket := &Socket{MessageSize: s.MessageSize, Now: s.Now, server: s, metered: meteredConn{meter: meter}}
	conn, err := upgrader.Upgrade(hijacker{w, &socket.metered}, r, nil)
	if err != nil {
		return nil, err
	}
	socket.Conn = conn
	return socket, nil
}

func (s *Server) schedule(w *writer, due time.Time) { s.pacer.add(w, due, s.Now) }

// Stop ends the server's own timers and goroutines. Call it once every socket's
// Run has returned. It may be called twice.
func (s *Server) Stop() { s.pacer.stop() }

// hijacker gives gorilla a metered connection, and lets the upgrade reach through
// middleware that wraps the response.
type hijacker struct {
	http.ResponseWriter
	metered *meteredConn
}

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	h.metered.Conn = conn
	return h.metered, buffered, err
}

// meteredConn counts what is read beneath gorilla, which shows no frames.
type meteredConn struct {
	net.Conn
	meter Meter
}

func (c *meteredConn) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	c.meter.Meter(n)
	return n, err
}
