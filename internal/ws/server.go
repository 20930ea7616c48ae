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
	// MessageSize bounds a message that arrives, in bytes.
	MessageSize int
	// Now stamps what arrives, and is the clock of [Line.SendAt].
	Now func() time.Time

	buffers sync.Pool // of *[]byte, for frames
	pacer   pacer
}

// Upgrade answers a request, whose origin the caller has checked, and returns a
// socket to run.
func (s *Server) Upgrade(w http.ResponseWriter, r *http.Request, subprotocol string, meter Meter) (*ServerSocket, error) {
	// gorilla does only the handshake. It refuses a client that has sent more than
	// that, so no bytes stay behind in its buffer.
	upgrader := websocket.Upgrader{
		HandshakeTimeout: s.Handshake,
		Subprotocols:     []string{subprotocol},
		CheckOrigin:      func(*http.Request) bool { return true },
	}
	conn, err := upgrader.Upgrade(hijacker{w}, r, nil)
	if err != nil {
		return nil, err
	}
	return &ServerSocket{server: s, conn: conn.NetConn(), meter: meter, parser: parser{limit: s.MessageSize}}, nil
}

// Stop ends the server's own timers and goroutines. Call it once every socket's
// Run has returned. It may be called twice.
func (s *Server) Stop() { s.pacer.stop() }

// hijacker lets an upgrade reach through middleware that wraps the response.
type hijacker struct{ http.ResponseWriter }

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return http.NewResponseController(h.ResponseWriter).Hijack()
}
