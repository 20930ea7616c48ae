package mesh_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// network carries websockets in memory, with a latency in virtual time. It runs the test on one
// processor, so that yielding lets every goroutine finish what it can.
type network struct {
	now     atomic.Int64
	mutex   sync.Mutex
	changed *sync.Cond
	hosts   map[string]*host
	closed  bool
}

// host is one worker's address.
type host struct {
	latency time.Duration
	// unreachable refuses new connections.
	unreachable bool
	// stalledUntil is a time before which nothing arrives.
	stalledUntil int64
	conns        []net.Conn
	accepted     chan net.Conn
	stop         func()
}

func newNetwork(t *testing.T) *network {
	n := &network{hosts: map[string]*host{}}
	n.changed = sync.NewCond(&n.mutex)
	processors := runtime.GOMAXPROCS(1)
	t.Cleanup(func() {
		for _, h := range n.hosts {
			h.cut()
			h.stop()
		}
		runtime.GOMAXPROCS(processors)
	})
	return n
}

func (n *network) serve(name string, handler http.Handler) *host {
	h, site := &host{accepted: make(chan net.Conn, 16)}, &http.Server{Handler: handler}
	h.stop = func() { site.Close() }
	go func() { _ = site.Serve(listener{h.accepted}) }() // it ends when it is closed
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.hosts[name+":80"] = h
	return h
}

type listener struct{ accepted chan net.Conn }

func (l listener) Accept() (net.Conn, error) {
	if conn, open := <-l.accepted; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l listener) Close() error   { close(l.accepted); return nil }
func (l listener) Addr() net.Addr { return &net.UnixAddr{} }

// local is a connection from this machine.
type local struct{ net.Conn }

func (local) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

func (n *network) dial(_ context.Context, _, address string) (net.Conn, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	h := n.hosts[address]
	if h == nil || h.unreachable || n.closed {
		return nil, errors.New("unreachable")
	}
	client, near := net.Pipe()
	far, server := net.Pipe()
	n.carry(near, far, h)
	n.carry(far, near, h)
	h.conns = append(h.conns, near, far)
	h.accepted <- local{server}
	return client, nil
}

func (n *network) carry(from, to net.Conn, h *host) {
	latency := h.latency
	type chunk struct {
		data []byte
		due  int64
	}
	chunks := make(chan chunk, 1<<12)
	go func() {
		defer close(chunks)
		for buffer := make([]byte, 1<<16); ; {
			size, err := from.Read(buffer)
			if err != nil {
				return
			}
			chunks <- chunk{append([]byte{}, buffer[:size]...), n.now.Load() + int64(latency)}
		}
	}()
	go func() {
		defer to.Close()
		for c := range chunks {
			n.change(func() {
				for n.now.Load() < max(c.due, h.stalledUntil) && !n.closed {
					n.changed.Wait()
				}
			})
			_, _ = to.Write(c.data) // the other direction notices a closed end
		}
	}()
}

func (n *network) change(f func()) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	f()
}

// pass moves the time on, and lets all arrive that is due.
func (n *network) pass(d time.Duration) {
	n.change(func() { n.now.Add(int64(d)) })
	n.changed.Broadcast()
	for range 40 {
		runtime.Gosched()
	}
}

// close lets everything through at once, so that connections can end.
func (n *network) close() {
	n.change(func() { n.closed = true })
	n.changed.Broadcast()
}

// cut breaks every connection.
func (h *host) cut() {
	for _, conn := range h.conns {
		conn.Close()
	}
}
