package ws

import (
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

// Conn is an open websocket: gorilla's, or under GOOS=js the page's.
type Conn interface {
	NextReader() (opcode int, r io.Reader, err error)
	SetReadDeadline(time.Time) error
	WriteMessage(opcode int, data []byte) error
	// NetConn is for a server, which writes its own frames.
	NetConn() net.Conn
	Close() error
}

// Socket carries a line over a websocket. A client fills one in, and a server
// has one from [Server.Upgrade].
type Socket struct {
	Conn Conn
	// MessageSize bounds a message that arrives, in bytes.
	MessageSize int
	// Silence, if set, bounds the wait for a message.
	Silence time.Duration
	// Now stamps what arrives.
	Now func() time.Time

	// These are zero on a client.
	server  *Server
	metered meteredConn
}

// Run reads on the caller's goroutine, and has the line's packets written on
// others. It returns when the line has closed, and the connection with it.
func (s *Socket) Run(line *Line) {
	w := startWriter(s, line)
	// A page's socket shows no control frames, and answers them by itself.
	if conn, ok := s.Conn.(*websocket.Conn); ok {
		s.handleControlFrames(conn, line)
	}
	cause := closureOf(s.read(line))
	line.Close(cause.Code, cause.Reason)
	w.wait()
	s.Conn.Close()
}

// badCloseCode starts what gorilla says of close codes that proxies send, such as 1014 for a bad gateway.
const badCloseCode = "bad close code"

// closureOf returns what a failed read means for the line.
func closureOf(err error) Closure {
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		if closed.Code == CodeMalformed && strings.HasPrefix(closed.Text, badCloseCode) {
			closed.Code = CodeBroken // that is gorilla's answer to a proxy, which has passed it on
		}
		return Closure{closed.Code, closed.Text}
	}
	// gorilla has no type for a bad frame. It has told the other end already.
	fault, badFrame := strings.CutPrefix(err.Error(), "websocket: ")
	if badFrame && !strings.HasPrefix(fault, badCloseCode) {
		return Closure{CodeMalformed, fault}
	}
	return Closure{CodeBroken, err.Error()}
}

func (s *Socket) handleControlFrames(conn *websocket.Conn, line *Line) {
	put := func(t Type) func(string) error {
		return func(data string) error {
			line.Put(Packet{Type: t, Data: []byte(data)}, s.Now())
			return nil
		}
	}
	conn.SetPingHandler(put(Ping))
	conn.SetPongHandler(put(Pong))
	conn.SetCloseHandler(func(int, string) error { return nil }) // the writer answers
}

// read puts messages on the line until the connection fails or the other end
// closes it.
func (s *Socket) read(line *Line) error {
	var p Packet
	for {
		if err := s.readMessage(&p); err != nil {
			return err
		}
		if len(p.Data) > s.MessageSize {
			line.Close(CodeTooLarge, TooLarge(s.MessageSize))
		}
		arrived := s.Now()
		for !line.Put(p, arrived) {
			<-line.room
		}
	}
}

// readMessage reuses the packet's memory. It stops soon after MessageSize, so a
// longer message costs no more.
func (s *Socket) readMessage(p *Packet) error {
	if s.Silence > 0 {
		_ = s.Conn.SetReadDeadline(time.Now().Add(s.Silence)) // if it fails, so does the read
	}
	opcode, r, err := s.Conn.NextReader()
	if err != nil {
		return err
	}
	p.Type, p.Data = Binary, Recycle(p.Data, 2048)
	if opcode == websocket.TextMessage {
		p.Type = Text
	}
	for len(p.Data) <= s.MessageSize {
		p.Data = slices.Grow(p.Data, 64)
		n, err := r.Read(p.Data[len(p.Data):cap(p.Data)])
		p.Data = p.Data[:len(p.Data)+n]
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}
