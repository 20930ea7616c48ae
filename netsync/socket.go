package netsync

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// linger is how long a closed line's socket has to send the close frame and
// hear the answer.
const linger = time.Second

// socket carries a line over a websocket. It has one reader, and one writer that
// exists only while there is something to write, which saves a stack.
type socket struct {
	conn *websocket.Conn
	line *Line
	// buffers holds a *[]byte for a server's frames. It is nil on a client, whose
	// frames gorilla masks.
	buffers *sync.Pool
	// limit bounds a message, in bytes. idle bounds the wait for one, if set.
	limit int
	idle  time.Duration

	// These are under the line's lock.
	due     *time.Timer // starts the writer
	writing bool        // it has started or is due to; after its last write, for good
	cutOff  *time.Timer

	written chan struct{} // closed after the last write
	room    chan struct{} // wakes a reader that found the inbox full
}

// run returns when the line has closed and the connection with it.
func (s *socket) run() {
	s.written, s.room = make(chan struct{}), make(chan struct{}, 1)
	s.line.mu.Lock()
	s.due, s.writing = time.AfterFunc(0, s.write), true
	if s.line.socket = s; s.line.closed != nil {
		s.finish()
	}
	s.line.mu.Unlock()

	err := s.read()
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		s.line.close(closed.Code, closed.Text)
	} else if fault, ok := strings.CutPrefix(err.Error(), "websocket: "); ok {
		// gorilla has no type for a bad frame. It has told the other end already.
		s.line.close(closeMalformed, fault)
	} else {
		s.line.close(closeBroken, err.Error())
	}
	<-s.written
	s.cutOff.Stop()
	s.conn.Close()
}

// wake is called under the line's lock, when a packet has been queued.
func (s *socket) wake(after time.Duration) {
	if !s.writing {
		s.writing = true
		s.due.Reset(after)
	}
}

// finish is called once, under the line's lock, when the line has closed.
func (s *socket) finish() {
	grace := linger
	if s.line.closed.Code == closeBroken {
		grace = 0
	}
	// Closing the connection is the one way to end a blocked read or write.
	s.cutOff = time.AfterFunc(grace, func() { s.conn.Close() })
	if s.due.Stop() {
		s.writing = false
	}
	s.wake(0)
	s.unblock()
}

func (s *socket) unblock() {
	select {
	case s.room <- struct{}{}:
	default:
	}
}

func (s *socket) write() {
	for {
		// After a failure the reader fails too, and may first read why.
		if closed, err := s.writeSome(); closed || err != nil {
			close(s.written)
			return
		}
		s.line.mu.Lock()
		more := s.line.out.len() > 0
		s.writing = more
		s.line.mu.Unlock()
		if !more {
			return
		}
	}
}

// writeSome writes what is queued, on a server in one call.
func (s *socket) writeSome() (closed bool, err error) {
	const enough = 64 << 10
	var frames *[]byte
	if s.buffers != nil {
		frames = s.buffers.Get().(*[]byte)
		*frames = (*frames)[:0]
		defer s.buffers.Put(frames)
	}
	for !closed && err == nil && (frames == nil || len(*frames) < enough) {
		p, ok := s.line.Take()
		if closed = p.Type == ClosePacket; !ok || p.Code == closeBroken {
			break
		}
		if closed {
			p.Data = websocket.FormatCloseMessage(p.Code, string(p.Data))
		}
		if frames != nil {
			*frames = appendFrame(*frames, p.Type, p.Data)
		} else {
			err = s.conn.WriteMessage(frameTypes[p.Type], p.Data)
		}
	}
	if frames != nil && len(*frames) > 0 {
		_, err = s.conn.NetConn().Write(*frames)
	}
	return closed, err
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
