package ws

import (
	"sync"
	"sync/atomic"
	"time"
)

// maxQueued is how many packets may wait on a line before it is congested.
const maxQueued = 64

// Receiver takes what arrives on a line.
type Receiver interface {
	// Receive is given each packet but a close, and keeps no part of it. It
	// returns false for a message that it has no room for. A socket then waits
	// for [Line.MadeRoom], and offers the message again.
	Receive(p Packet, at time.Time) bool
}

// Line is one end of a connection. Call [Line.Init] first. One goroutine may
// Take while another Puts, and any may call the other methods.
type Line struct {
	receiver Receiver
	// room wakes a reader whose message the receiver has turned down.
	room chan struct{}

	closed         atomic.Pointer[Closure] // written under mu
	sent, received atomic.Uint64           // bytes of messages since the last Traffic

	mu      sync.Mutex
	out     Queue
	convert func(Packet) Packet
	// writer is idle and has no connection until a socket carries the line. It
	// is not behind a pointer, which would cost each send a cache miss.
	writer writer
}

// Init says who takes the packets that arrive.
func (l *Line) Init(r Receiver) {
	l.receiver, l.room = r, make(chan struct{}, 1)
}

// SetConverter has every message rewritten as it is taken, on the taker's
// goroutine. The result needs to stay valid only until the next call.
func (l *Line) SetConverter(convert func(Packet) Packet) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.convert = convert
}

// Send queues copies of the packets, unless the line has closed. It never waits.
func (l *Line) Send(packets ...Packet) { l.SendAt(time.Time{}, packets...) }

// SendAt is [Line.Send] for packets that a server's socket is to write at a time
// of [Server.Now]. Packets that join others in the queue leave when those do.
func (l *Line) SendAt(due time.Time, packets ...Packet) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Closed() != nil {
		return
	}
	for _, p := range packets {
		l.out.Push(p, time.Time{})
	}
	if l.writer.conn != nil {
		l.writer.wake(due)
	}
}

// Take returns the next packet for the other end. Its Data is valid until the
// next call.
func (l *Line) Take() (Packet, bool) {
	l.mu.Lock()
	p, _, ok := l.out.Pop()
	convert := l.convert
	l.mu.Unlock()
	if !ok || !p.IsMessage() {
		return p, ok
	}
	if convert != nil {
		p = convert(p)
	}
	l.sent.Add(uint64(len(p.Data)))
	return p, true
}

// Put hands over a packet from the other end, and answers a ping. It returns
// false if the receiver has no room. A closed line drops what it is given.
func (l *Line) Put(p Packet, at time.Time) bool {
	if p.Type == Close {
		l.Close(p.Code, string(p.Data))
	}
	if l.Closed() != nil {
		return true
	}
	// The bound is for another end that pings and never reads.
	if p.Type == Ping && l.queued() < 4*maxQueued {
		l.Send(Packet{Type: Pong, Data: p.Data})
	}
	if !l.receiver.Receive(p, at) {
		return false
	}
	if p.IsMessage() {
		l.received.Add(uint64(len(p.Data)))
	}
	return true
}

// MadeRoom says that the receiver can take messages again.
func (l *Line) MadeRoom() {
	select {
	case l.room <- struct{}{}:
	default:
	}
}

// Close ends the line. The first cause stands, and goes to the other end as the
// last packet.
func (l *Line) Close(code int, reason string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Closed() != nil {
		return
	}
	closure := &Closure{code, reason}
	l.closed.Store(closure)
	l.out.Push(closure.packet(), time.Time{})
	if l.writer.conn != nil {
		l.writer.finish()
	}
	l.MadeRoom()
}

// Closed returns why the line closed, or nil.
func (l *Line) Closed() *Closure { return l.closed.Load() }

// Congested reports whether so many packets wait to be taken that the sender
// should hold back what can be sent later.
func (l *Line) Congested() bool { return l.queued() >= maxQueued }

func (l *Line) queued() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out.Len()
}

// Traffic returns the bytes of the messages that were taken and put since the
// last call.
func (l *Line) Traffic() (sent, received uint64) { return l.sent.Swap(0), l.received.Swap(0) }
