package netsync

import (
	"bufio"
	"net"
	"net/http"
	"sync"
)

// corkSize is the largest message that is worth copying to save a system call.
const corkSize = 4000

// cork lets a snapshot and its ping leave in one write, where gorilla would
// make two. System calls are most of what a client costs.
type cork struct {
	net.Conn
	// gorilla's reader writes too, when it meets a frame that it cannot parse.
	mu      sync.Mutex
	holding bool
	held    []byte
}

// hold says whether the next write is to wait for the one after it.
func (c *cork) hold(on bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holding = on
}

func (c *cork) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.holding && len(c.held) == 0 {
		return c.Conn.Write(data)
	}
	if c.held = append(c.held, data...); c.holding {
		return len(data), nil
	}
	_, err := c.Conn.Write(c.held)
	c.held = recycle(c.held, 1024)
	return len(data), err
}

// corkingWriter puts a cork in the connection that an upgrade takes over. It
// also reaches through middleware that wraps the response.
type corkingWriter struct {
	http.ResponseWriter
	cork *cork
}

func (w *corkingWriter) Hijack() (_ net.Conn, buffers *bufio.ReadWriter, err error) {
	w.cork.Conn, buffers, err = http.NewResponseController(w.ResponseWriter).Hijack()
	return w.cork, buffers, err
}
