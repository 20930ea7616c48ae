package nettest

import (
	"bytes"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

const (
	// maxChunksInFlight is how many reads or writes a direction holds. Past that
	// the sender waits, as it does for a full TCP window.
	maxChunksInFlight = 256
	// linger is how long a closed connection may take to deliver what it holds.
	linger = 2 * time.Second
)

// Dialer returns a dialer, for a netsync.ClientConfig, whose websockets go
// through the link in real time. Each connection has random numbers of its own
// that follow from the seed.
func (l Link) Dialer(seed uint64) *websocket.Dialer {
	var dialed atomic.Uint64
	return &websocket.Dialer{
		HandshakeTimeout: 30 * time.Second,
		NetDialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if err := l.Validate(); err != nil {
				return nil, err
			}
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			if err != nil || l == (Link{}) {
				return conn, err
			}
			return l.wrap(conn, seed<<32+dialed.Add(1)), nil
		},
	}
}

// linkedConn is the client's end of a pipe whose other end is joined to the
// real connection by a pump in each direction. The net.Pipe supplies deadlines.
type linkedConn struct {
	net.Conn
	remote  net.Conn
	closing sync.Once
	abandon context.CancelFunc
	sent    chan struct{} // closed once all that was written has been delivered
	pumps   sync.WaitGroup
}

func (l Link) wrap(remote net.Conn, seed uint64) net.Conn {
	near, far := net.Pipe()
	ctx, abandon := context.WithCancel(context.Background())
	c := &linkedConn{Conn: near, remote: remote, abandon: abandon, sent: make(chan struct{})}
	down, up := l.directions(seed)
	c.pumps.Go(func() {
		c.pump(ctx, remote, far, down)
		far.Close()
	})
	c.pumps.Go(func() {
		c.pump(ctx, far, remote, up)
		close(c.sent)
	})
	return c
}

// pump copies bytes with the delays of one direction of the link. It returns once
// the source has ended and every chunk has arrived.
func (c *linkedConn) pump(ctx context.Context, from, to net.Conn, through *direction) {
	link := &timedDirection{direction: through, start: time.Now(), sooner: make(chan struct{}, 1)}
	chunks := make(chan []byte, maxChunksInFlight)
	c.pumps.Go(func() {
		defer close(chunks)
		buffer := make([]byte, 4096)
		for {
			n, err := from.Read(buffer)
			if n > 0 {
				link.send(n)
				chunks <- bytes.Clone(buffer[:n])
			}
			if err != nil {
				return
			}
		}
	})
	for chunk := range chunks {
		if link.await(ctx) {
			// After a failure the rest is discarded, and the other
			// direction finds the connection dead.
			_, _ = to.Write(chunk)
		}
	}
}

// Close lets what was written arrive, and returns when the pumps have ended.
func (c *linkedConn) Close() (err error) {
	c.closing.Do(func() {
		c.Conn.Close()
		select {
		case <-c.sent:
		case <-time.After(linger):
		}
		c.abandon()
		err = c.remote.Close()
		c.pumps.Wait()
	})
	return err
}

func (c *linkedConn) LocalAddr() net.Addr  { return c.remote.LocalAddr() }
func (c *linkedConn) RemoteAddr() net.Addr { return c.remote.RemoteAddr() }
