package ws

import (
	"slices"
	"sync"
	"time"
)

const (
	// linger is how long a closed line's socket has to send the close frame and
	// hear the answer.
	linger = time.Second
	// fullWrite is how many bytes of frames are enough for one write.
	fullWrite = 64 << 10
)

// writerState says who, if anyone, may write to a socket.
type writerState uint8

const (
	// idle: nothing is queued.
	idle writerState = iota
	// scheduled: packets wait for a batch of the server's pacer.
	scheduled
	// writing: one goroutine has the socket, and looks at the queue again before
	// it lets go. After the last write the state stays so.
	writing
)

// writer writes a line's packets to its socket. It has a goroutine only while a
// write may have to wait, which saves a stack for each connection.
type writer struct {
	conn   Conn
	server *Server // nil on a client
	direct directWriter
	line   *Line
	done   chan struct{} // closed after the last write
	// run is writeAll, bound once so that starting a goroutine allocates nothing.
	run func()

	// These are under the line's lock.
	state  writerState
	cutOff *time.Timer

	// These belong to whoever is writing.
	unsent []byte // frames that the kernel had no room for
	closed bool   // the close has been taken from the line
}

func startWriter(s *Socket, line *Line) *writer {
	line.mu.Lock()
	defer line.mu.Unlock()
	w := &line.writer
	*w = writer{conn: s.Conn, server: s.server, line: line, done: make(chan struct{})}
	w.run = w.writeAll
	w.direct.attach(s.metered.Conn)
	if line.Closed() != nil {
		w.finish()
	} else if line.out.Len() > 0 || line.poked {
		w.start()
	}
	return w
}

// wake is called under the line's lock, when a packet has been queued. The zero
// time is now.
func (w *writer) wake(due time.Time) {
	switch {
	case w.state != idle:
	case due.IsZero() || w.server == nil:
		w.start()
	default:
		w.state = scheduled
		w.server.schedule(w, due)
	}
}

// start is called under the line's lock.
func (w *writer) start() {
	w.state = writing
	go w.run()
}

// finish is called once, under the line's lock, when the line has closed.
func (w *writer) finish() {
	grace := linger
	if w.line.Closed().Code == CodeBroken {
		grace = 0
	}
	// Closing the connection is the one way to end a blocked read or write.
	w.cutOff = time.AfterFunc(grace, func() { w.conn.Close() })
	if w.state != writing {
		w.start()
	}
}

// wait returns after the last write to a closed line's socket.
func (w *writer) wait() {
	<-w.done
	w.cutOff.Stop()
}

// writeDue is the writer's turn in a batch, so it never waits for the network. What might wait,
// or take as long as converting does, goes to a goroutine of the writer's own.
func (w *writer) writeDue() {
	w.line.mu.Lock()
	mine := w.state == scheduled // or else a close has overtaken the batch
	quick := (w.direct.usable() || w.line.detour != nil) && w.line.convert == nil
	w.state = writing
	w.line.mu.Unlock()
	if !mine {
		return
	}
	if quick {
		buffer, written := w.takeFrames(), 0
		if len(*buffer) > 0 && w.direct.usable() { // a detour usually leaves none
			written = w.direct.write(*buffer)
		}
		if written < len(*buffer) {
			w.unsent = slices.Clone((*buffer)[written:])
		}
		w.server.buffers.Put(buffer)
		if w.unsent == nil && !w.closed && w.letGo() {
			return
		}
	}
	go w.run()
}

// writeAll writes until the queue is empty, however long that takes.
func (w *writer) writeAll() {
	for {
		// After a failure the reader fails too, and may first read why.
		if err := w.writeSome(); err != nil || w.closed {
			close(w.done)
			return
		}
		if w.letGo() {
			return
		}
	}
}

// letGo makes the writer idle, unless more has been queued.
func (w *writer) letGo() bool {
	w.line.mu.Lock()
	defer w.line.mu.Unlock()
	if w.line.out.Len() > 0 || w.line.poked {
		return false
	}
	w.state = idle
	return true
}

// writeSome makes at most one write.
func (w *writer) writeSome() error {
	if w.server == nil {
		// A client's frames are masked, which is left to gorilla.
		p, ok := w.take()
		if !ok {
			return nil
		}
		return w.conn.WriteMessage(opcodes[p.Type], p.payload())
	}
	frames := w.unsent
	w.unsent = nil
	if frames == nil {
		buffer := w.takeFrames()
		defer w.server.buffers.Put(buffer)
		frames = *buffer
	}
	if len(frames) == 0 {
		return nil
	}
	_, err := w.conn.NetConn().Write(frames)
	return err
}

// takeFrames returns queued packets as a server's frames, in a buffer for the
// caller to put back.
func (w *writer) takeFrames() *[]byte {
	buffer := emptyBuffer(&w.server.buffers)
	for len(*buffer) < fullWrite {
		p, ok := w.take()
		if !ok {
			break
		}
		*buffer = appendFrame(*buffer, p)
	}
	return buffer
}

// take returns the next packet that is to be written.
func (w *writer) take() (Packet, bool) {
	p, ok := w.line.Take()
	if p.Type == Close {
		w.closed = true
	}
	return p, ok && p.Code != CodeBroken
}

func emptyBuffer(pool *sync.Pool) *[]byte {
	buffer, ok := pool.Get().(*[]byte)
	if !ok {
		return new([]byte)
	}
	*buffer = (*buffer)[:0]
	return buffer
}
