package nettest

import (
	"bytes"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxPacketsInFlight is how many a direction holds. Past that it loses them, as a router does.
	maxPacketsInFlight = 4096
	// udpHeader is the part of datagramHeader that a real QUIC packet has yet to get.
	udpHeader = 28
)

// ListenPacket returns a function, for a webtransport.ClientConfig, whose UDP sockets go through the link in
// real time. Each has random numbers of its own that follow from the seed, and shares no bandwidth with a websocket.
func (l Link) ListenPacket(seed uint64) func() (net.PacketConn, error) {
	var opened atomic.Uint64
	return func() (net.PacketConn, error) {
		if err := l.Validate(); err != nil {
			return nil, err
		}
		socket, err := net.ListenUDP("udp", nil)
		if err != nil {
			return nil, err
		}
		if l == (Link{}) {
			return socket, nil
		}
		c := &linkedPackets{PacketConn: socket, socket: socket, start: time.Now(), arrived: make(chan datagram, maxPacketsInFlight), closed: make(chan struct{})}
		c.down.direction, c.up.direction = l.directions(^(seed<<32 + opened.Add(1)))
		_ = c.SetReadDeadline(time.Time{}) // it never fails
		c.reading.Go(c.read)
		return c, nil
	}
}

// linkedPackets is a UDP socket behind a link. It hides the socket's other methods, by which QUIC would pass the link by.
type linkedPackets struct {
	net.PacketConn
	socket   *net.UDPConn
	start    time.Time
	down, up packetDirection
	arrived  chan datagram
	closed   chan struct{}
	reading  sync.WaitGroup

	mu sync.Mutex
	// expired is closed at the read deadline.
	expired  chan struct{}
	deadline *time.Timer
}

type datagram struct {
	data []byte
	from net.Addr
}

type packetDirection struct {
	mu        sync.Mutex
	direction *direction
	inFlight  atomic.Int32
}

// carry calls arrive for each copy of a packet that gets through.
func (p *packetDirection) carry(now time.Duration, size int, arrive func()) {
	if p.inFlight.Load() >= maxPacketsInFlight {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, arrival := range p.direction.sendDatagram(now, size+udpHeader-datagramHeader) {
		p.inFlight.Add(1)
		time.AfterFunc(arrival-now, func() {
			p.inFlight.Add(-1)
			arrive()
		})
	}
}

func (c *linkedPackets) read() {
	defer close(c.closed)
	for buffer := make([]byte, 2048); ; {
		size, from, err := c.socket.ReadFrom(buffer)
		if err != nil {
			return
		}
		d := datagram{bytes.Clone(buffer[:size]), from}
		c.down.carry(time.Since(c.start), size, func() {
			select {
			case c.arrived <- d:
			default: // as a socket's buffer does when it is full
			}
		})
	}
}

func (c *linkedPackets) ReadFrom(buffer []byte) (int, net.Addr, error) {
	c.mu.Lock()
	expired := c.expired
	c.mu.Unlock()
	select {
	case d := <-c.arrived:
		return copy(buffer, d.data), d.from, nil
	case <-expired:
		return 0, nil, os.ErrDeadlineExceeded
	case <-c.closed:
		return 0, nil, net.ErrClosed
	}
}

func (c *linkedPackets) WriteTo(data []byte, to net.Addr) (int, error) {
	data = bytes.Clone(data)
	c.up.carry(time.Since(c.start), len(data), func() {
		_, _ = c.socket.WriteTo(data, to) // then it is one more that is lost
	})
	return len(data), nil
}

func (c *linkedPackets) SetDeadline(t time.Time) error { return c.SetReadDeadline(t) }

// SetReadDeadline reaches a read that waits too.
func (c *linkedPackets) SetReadDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.expired == nil || c.deadline != nil && !c.deadline.Stop() {
		c.expired = make(chan struct{})
	}
	c.deadline = nil
	if !t.IsZero() {
		expired := c.expired
		c.deadline = time.AfterFunc(time.Until(t), func() { close(expired) })
	}
	return nil
}

func (c *linkedPackets) SetReadBuffer(bytes int) error  { return c.socket.SetReadBuffer(bytes) }
func (c *linkedPackets) SetWriteBuffer(bytes int) error { return c.socket.SetWriteBuffer(bytes) }

func (c *linkedPackets) Close() error {
	defer c.reading.Wait()
	return c.socket.Close()
}
