package netsync_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/netsync"
)

// network is a listener in memory, so that real websockets, with their
// goroutines and timeouts, run in a synctest bubble's virtual time.
type network struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func newNetwork(t testing.TB, handler http.Handler) *network {
	n := &network{conns: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(n) }()
	t.Cleanup(func() { server.Close() })
	return n
}

func (n *network) Accept() (net.Conn, error) {
	select {
	case c := <-n.conns:
		return c, nil
	case <-n.closed:
		return nil, net.ErrClosed
	}
}

func (n *network) Close() error {
	n.once.Do(func() { close(n.closed) })
	return nil
}

func (n *network) Addr() net.Addr { return &net.UnixAddr{Name: "memory"} }

func (n *network) connect() (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case n.conns <- far:
		return near, nil
	case <-n.closed:
		return nil, errors.New("connection refused")
	}
}

func (n *network) dialer() *websocket.Dialer {
	return &websocket.Dialer{NetDialContext: func(context.Context, string, string) (net.Conn, error) { return n.connect() }}
}

// byteEnd lets a pipe carry the bytes of a player's latest connection. Like a
// kernel, it buffers all that is written.
type byteEnd struct {
	mu      sync.Mutex
	read    [][]byte // nil at the end of the stream
	writing chan []byte
	// number counts the connections. A packet's Code says whose bytes it holds.
	number int
	// direct, while it is set, skips the pipe: Dial cannot wait for the rig.
	direct *byteEnd
}

func (e *byteEnd) attach(ctx context.Context, conn net.Conn) {
	writing := make(chan []byte, 1024)
	e.mu.Lock()
	e.read, e.writing, e.number = nil, writing, e.number+1
	number := e.number
	e.mu.Unlock()
	context.AfterFunc(ctx, func() { conn.Close() })
	go func() {
		defer conn.Close()
		for {
			select {
			case data := <-writing:
				if data == nil {
					return
				}
				_, _ = conn.Write(data)
			case <-ctx.Done():
				return
			}
		}
	}()
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, err := conn.Read(buffer)
			var data []byte
			if err == nil {
				data = bytes.Clone(buffer[:n])
			}
			e.mu.Lock()
			direct := e.direct
			if direct == nil && e.number == number {
				e.read = append(e.read, data)
			}
			e.mu.Unlock()
			if direct != nil {
				direct.Put(netsync.Packet{Data: data, Code: number}, time.Time{})
			}
			if err != nil {
				return
			}
		}
	}()
}

func (e *byteEnd) Take() (p netsync.Packet, ok bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	ok = len(e.read) > 0
	if ok {
		p.Data, p.Code, e.read = e.read[0], e.number, e.read[1:]
	}
	return p, ok
}

func (e *byteEnd) Put(p netsync.Packet, _ time.Time) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if p.Code == 1006 {
		p.Data = nil
	} else if p.Code != e.number {
		return true
	}
	select {
	case e.writing <- p.Data:
		return true
	default:
		return false
	}
}

func (p *player) dial(config netsync.ClientConfig) {
	r, near, far := p.rig, &byteEnd{}, &byteEnd{}
	near.direct, far.direct = far, near
	p.up.from, p.up.to, p.down.from, p.down.to = near, far, far, near
	config.Dialer = &websocket.Dialer{NetDialContext: func(context.Context, string, string) (net.Conn, error) {
		server, err := r.network.connect()
		if err != nil {
			return nil, err
		}
		client, ours := net.Pipe()
		far.attach(r.t.Context(), server)
		near.attach(r.t.Context(), ours)
		return client, nil
	}}
	p.guest = newGuest(config)
	check(p.client.Dial(context.Background(), "ws://game.test/ws"))
	r.t.Cleanup(p.Close)
	synctest.Wait()
	for _, e := range []*byteEnd{near, far} {
		e.mu.Lock()
		e.direct = nil
		e.mu.Unlock()
	}
}
