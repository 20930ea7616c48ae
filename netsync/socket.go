package netsync

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gorilla/websocket"
)

// linger is how long a closed line's socket has to send the close frame and
// hear the answer.
const linger = time.Second

// socket carries a line over a websocket, with one reader and one writer.
type socket struct {
	conn *websocket.Conn
	cork *cork // nil on a client
	line *Line
	// limit bounds a message, in bytes. idle bounds the wait for one, if set.
	limit int
	idle  time.Duration

	due    *time.Timer   // wakes the writer
	room   chan struct{} // wakes a reader that found the inbox full
	cutOff *time.Timer
}

// run returns when the line has closed and the connection with it.
func (s *socket) run() {
	s.due, s.room = time.NewTimer(0), make(chan struct{}, 1)
	s.line.mu.Lock()
	if s.line.socket = s; s.line.closed != nil {
		s.finish()
	}
	s.line.mu.Unlock()

	written := make(chan struct{})
	go func() {
		defer close(written)
		s.write()
	}()
	err := s.read()
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		s.line.close(closed.Code, closed.Text)
	} else {
		s.line.close(closeBroken, err.Error())
	}
	<-written
	s.cutOff.Stop()
	s.conn.Close()
}

// finish is called once, under the line's lock, when the line has closed.
func (s *socket) finish() {
	grace := linger
	if s.line.closed.Code == closeBroken {
		grace = 0
	}
	// Closing the connection is the one way to end a blocked read or write.
	s.cutOff = time.AfterFunc(grace, func() { s.conn.Close() })
	s.due.Reset(0)
	s.unblock()
}

func (s *socket) unblock() {
	select {
	case s.room <- struct{}{}:
	default:
	}
}

var frameTypes = [...]int{
	BinaryPacket: websocket.BinaryMessage,
	TextPacket:   websocket.TextMessage,
	PingPacket:   websocket.PingMessage,
	PongPacket:   websocket.PongMessage,
}

func (s *socket) write() {
	for range s.due.C {
		for p, ok := s.line.Take(); ok; p, ok = s.line.Take() {
			if s.cork != nil {
				s.cork.hold(len(p.Data) <= corkSize && p.Type <= TextPacket && s.line.pingIsNext())
			}
			if p.Type == ClosePacket {
				if p.Code != closeBroken {
					_ = s.conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(p.Code, string(p.Data)))
				}
				return
			}
			// After a failure the reader fails too, and may first read why.
			if s.conn.WriteMessage(frameTypes[p.Type], p.Data) != nil {
				return
			}
		}
	}
}

func (s *socket) read() error {
	control := func(t PacketType) func(string) error {
		return func(data string) error {
			s.line.Put(Packet{Type: t, Data: []byte(data)}, s.line.now())
			return nil
		}
	}
	s.conn.SetPingHandler(control(PingPacket))
	s.conn.SetPongHandler(control(PongPacket))
	s.conn.SetCloseHandler(func(int, string) error { return nil }) // the writer answers
	var p Packet
	for {
		if s.idle > 0 {
			_ = s.conn.SetReadDeadline(time.Now().Add(s.idle)) // if it fails, so does the read
		}
		frameType, r, err := s.conn.NextReader()
		if err != nil {
			return err
		}
		if p.Type = BinaryPacket; frameType == websocket.TextMessage {
			p.Type = TextPacket
		}
		if p.Data, err = readAtMost(r, recycle(p.Data, 2048), s.limit); err != nil {
			return err
		}
		if len(p.Data) > s.limit {
			s.line.close(closeTooLarge, tooLarge(s.limit))
		}
		for at := s.line.now(); !s.line.Put(p, at); {
			<-s.room
		}
	}
}

func tooLarge(limit int) string { return fmt.Sprintf("a message has more than %d bytes", limit) }

// readAtMost stops soon after the limit, so a longer message costs no memory.
func readAtMost(r io.Reader, data []byte, limit int) ([]byte, error) {
	for len(data) <= limit {
		data = slices.Grow(data, 64)
		n, err := r.Read(data[len(data):cap(data)])
		if data = data[:len(data)+n]; err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return data, nil
}
