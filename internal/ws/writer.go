package ws

import "time"

// linger is how long a closed line's socket has to send the close frame and
// hear the answer.
const linger = time.Second

// writer writes a line's packets to its socket. It has a goroutine only while
// there is something to write, which saves a stack.
type writer struct {
	socket *Socket
	line   *Line
	done   chan struct{} // closed after the last write

	// These are under the line's lock.
	due     *time.Timer // starts the goroutine
	writing bool        // it has started or is due to; after the last write, for good
	cutOff  *time.Timer
}

func startWriter(s *Socket, line *Line) *writer {
	w := &writer{socket: s, line: line, done: make(chan struct{}), writing: true}
	line.mu.Lock()
	defer line.mu.Unlock()
	w.due = time.AfterFunc(0, w.write)
	line.writer = w
	if line.Closed() != nil {
		w.finish()
	}
	return w
}

// wake is called under the line's lock, when a packet has been queued.
func (w *writer) wake(delay time.Duration) {
	if !w.writing {
		w.writing = true
		w.due.Reset(delay)
	}
}

// finish is called once, under the line's lock, when the line has closed.
func (w *writer) finish() {
	grace := linger
	if w.line.Closed().Code == CodeBroken {
		grace = 0
	}
	// Closing the connection is the one way to end a blocked read or write.
	w.cutOff = time.AfterFunc(grace, func() { w.socket.Conn.Close() })
	if w.due.Stop() {
		w.writing = false
	}
	w.wake(0)
}

// wait returns after the last write to a closed line's socket.
func (w *writer) wait() {
	<-w.done
	w.cutOff.Stop()
}

func (w *writer) write() {
	for more := true; more; {
		// After a failure the reader fails too, and may first read why.
		if closed, err := w.writeSome(); closed || err != nil {
			close(w.done)
			return
		}
		w.line.mu.Lock()
		more = w.line.out.Len() > 0
		w.writing = more
		w.line.mu.Unlock()
	}
}

// writeSome writes what is queued, on a server in one call.
func (w *writer) writeSome() (closed bool, err error) {
	const enough = 64 << 10
	var frames *[]byte
	if server := w.socket.server; server != nil {
		frames, _ = server.buffers.Get().(*[]byte)
		if frames == nil {
			frames = new([]byte)
		}
		*frames = (*frames)[:0]
		defer server.buffers.Put(frames)
	}
	for !closed && err == nil && (frames == nil || len(*frames) < enough) {
		p, ok := w.line.Take()
		closed = p.Type == Close
		if !ok || p.Code == CodeBroken {
			break
		}
		if frames != nil {
			*frames = appendFrame(*frames, p)
		} else {
			err = w.socket.Conn.WriteMessage(opcodes[p.Type], p.payload())
		}
	}
	if frames != nil && len(*frames) > 0 {
		_, err = w.socket.Conn.NetConn().Write(*frames)
	}
	return closed, err
}
