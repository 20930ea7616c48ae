package ws

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

// Socket carries a line over a websocket. A client fills one in, and a server
// has one from [Server.Upgrade].
type Socket struct {
	Conn *websocket.Conn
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
	err := s.read(line)
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		line.Close(closed.Code, closed.Text)
	} else if fault, ok := strings.CutPrefix(err.Error(), "websocket: "); ok {
		// gorilla has no type for a bad frame. It has told the other end already.
		line.Close(CodeMalformed, fault)
	} else {
		line.Close(CodeBroken, err.Error())
	}
	w.wait()
	s.Conn.Close()
}

// read puts packets on the line until the connection fails or the other end
// closes it.
func (s *Socket) read(line *Line) error {
	putControl := func(t Type) func(string) error {
		return func(data string) error {
			line.Put(Packet{Type: t, Data: []byte(data)}, s.Now())
			return nil
		}
	}
	s.Conn.SetPingHandler(putControl(Ping))
	s.Conn.SetPongHandler(putControl(Pong))
	s.Conn.SetCloseHandler(func(int, string) error { return nil }) // the writer answers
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
