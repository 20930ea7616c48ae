package netsync

import (
	"math"
	"sync"
	"time"

	"github.com/driftless/driftless/internal/wire"
)

// Protocol is an encoding of the messages.
type Protocol uint8

const (
	// Binary takes about three bytes for an entity's update.
	Binary Protocol = iota
	// JSON is lines of text, which any language can speak.
	JSON
)

// Hello is what a server knows of a client before the first message.
type Hello struct {
	Protocol Protocol
	// Identity is who the client has proved to be. Only the same identity can
	// resume a session.
	Identity string
	// Address is the client's IP address, for [Limits.ClientsPerAddress].
	Address string
	// Session is the client's own secret of 16 to 128 bytes. Without one it
	// cannot resume.
	Session string
	// Tick is that of the last snapshot that a resuming client has read.
	Tick float64
}

// maxQueued is how many packets may wait on a line before its sender holds back
// what can be sent later.
const maxQueued = 64

// Line is one end of a connection, with no socket. [Server.Accept] and
// [Client.Connect] each make one, and whatever carries packets between the two,
// in order and without loss, is the transport. One goroutine may Take while
// another Puts and a third steps the world.
type Line struct {
	// receive is given each packet that arrives, but for a close.
	receive func(Packet, time.Time) bool
	now     func() time.Time

	mu             sync.Mutex
	out            packetQueue
	closed         *CloseError
	lines          *transcoder // nil for the binary protocol
	socket         *socket     // nil until one carries the line
	sent, received uint64      // bytes of payload since they were last collected
}

// Take returns the next packet for the other end. Its Data is valid until the
// next call.
func (l *Line) Take() (Packet, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p, _, ok := l.out.pop()
	if !ok || p.Type > TextPacket {
		return p, ok
	}
	if lines := l.lines; lines != nil {
		l.mu.Unlock()
		p = lines.convert(p)
		l.mu.Lock()
	}
	l.sent += uint64(len(p.Data))
	return p, true
}

// Put hands over a packet from the other end, with the time it arrived, and
// keeps no part of it. It returns false if the inbox is full: offer the packet
// again after the world has been stepped.
func (l *Line) Put(p Packet, at time.Time) bool {
	if p.Type == ClosePacket {
		l.close(p.Code, string(p.Data))
		return true
	}
	if l.why() != nil {
		return true
	}
	if p.Type == PingPacket && l.queued() < 4*maxQueued {
		l.send(0, Packet{Type: PongPacket, Data: p.Data})
	}
	return l.receive(p, at)
}

// send queues copies of the packets. A socket writes them after the delay.
func (l *Line) send(delay time.Duration, packets ...Packet) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed != nil {
		return
	}
	if l.socket != nil {
		l.socket.wake(delay)
	}
	for _, p := range packets {
		l.out.push(p, time.Time{})
	}
}

// close ends the line from either side. The first cause stands, and goes to the
// other end as the last packet.
func (l *Line) close(code int, reason string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed != nil {
		return
	}
	l.closed = &CloseError{code, reason}
	l.out.push(l.closed.packet(), time.Time{})
	if l.socket != nil {
		l.socket.finish()
	}
}

func (l *Line) why() *CloseError {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.closed
}

func (l *Line) queued() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out.len()
}

// drained tells a waiting reader that the inbox has room, and collects the
// counts of bytes. The caller holds the lock.
func (l *Line) drained() (sent, received uint64) {
	if l.socket != nil {
		l.socket.unblock()
	}
	sent, received, l.sent, l.received = l.sent, l.received, 0, 0
	return sent, received
}

// transcoder turns binary messages into JSON lines as they leave. The two
// protocols therefore cannot disagree, and text costs the tick nothing.
type transcoder struct {
	decoder *wire.Decoder
	// tickRate is zero for a client, whose messages have no tick line.
	tickRate float64
	text     []byte
}

func (t *transcoder) convert(p Packet) Packet {
	t.text = recycle(t.text, 2048)
	// These are this process's own messages, so they decode.
	_ = decode(t.decoder, p, func(m *wire.Message) error {
		if m.Type == wire.TypeTick {
			if t.tickRate == 0 {
				return nil
			}
			m.At = seconds(m.Tick / t.tickRate)
		}
		t.text = wire.AppendLine(t.text, m)
		return nil
	})
	return Packet{Type: TextPacket, Data: t.text}
}

func decode(d *wire.Decoder, p Packet, visit func(*wire.Message) error) error {
	if p.Type == TextPacket {
		return d.Text(p.Data, visit)
	}
	return d.Binary(p.Data, visit)
}

func seconds(s float64) time.Duration { return time.Duration(math.Round(s * float64(time.Second))) }
