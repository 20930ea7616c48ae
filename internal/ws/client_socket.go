package ws

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

// ClientSocket carries a line over a websocket that gorilla has dialled. A client
// has only one, so it leaves the frames to gorilla.
type ClientSocket struct {
	Conn *websocket.Conn
	// MessageSize bounds a message that arrives, in bytes.
	MessageSize int
	// Silence, if set, bounds the wait for a message.
	Silence time.Duration
	// Now stamps what arrives.
	Now func() time.Time
}

// Run reads on the caller's goroutine, and has the line's packets written on
// others. It returns when the line has closed, and the connection with it.
func (s *ClientSocket) Run(line *Line) {
	line.writer.attach(line, s.Conn.NetConn(), nil, s.Conn)
	err := s.read(line)
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		line.Close(closed.Code, closed.Text)
	} else if fault, ok := strings.CutPrefix(err.Error(), "websocket: "); ok {
		// gorilla has no type for a bad frame. It has told the other end already.
		line.Close(CodeMalformed, fault)
	} else {
		line.Close(CodeBroken, err.Error())
	}
	line.writer.closeWhenDone()
}

// read puts packets on the line until the connection fails or the other end
// closes it.
func (s *ClientSocket) read(line *Line) error {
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
		line.putOrWait(p, s.Now())
	}
}

// readMessage reuses the packet's memory. It stops soon after MessageSize, so a
// longer message costs no more.
func (s *ClientSocket) readMessage(p *Packet) error {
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
