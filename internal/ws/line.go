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

// Detour stands between a line and its websocket, and may carry packets by another way. It gets the
// line's with [Line.TakeOwn], and gives it others with [Line.PutOwn].
type Detour interface {
	// Take and Put are as a line's, for the websocket.
	Take() (Packet, bool)
	Put(p Packet, at time.Time) bool
	// Waiting returns how many packets it holds up, and Closed says that the line has closed.
	// Both are called under the line's lock.
	Waiting() int
	Closed()
}

// Line is one end of a connection. Call [Line.Init] first. One goroutine may
// Take while another Puts, and any may call the other methods.
type Line struct {
	receiver Receiver
	// room wakes a reader whose message the receiver has turned down.
	room chan struct{}
	// detour is nil, or is set before any packet is taken or put.
	detour Detour

	closed         atomic.Pointer[Closure] // written under mu
	sent, received atomic.Uint64           // bytes of messages since the last Traffic

	mu      sync.Mutex
	out     Queue
	convert func(Packet) Packet
	// poked says that the detour may have a packet for the websocket.
	poked bool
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

// SetDetour comes before any packet is taken or put.
func (l *Line) SetDetour(d Detour) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.detour = d
	if l.Closed() != nil {
		d.Closed()
	}
}

// Poke says that the detour has a packet for the websocket.
func (l *Line) Poke() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.poked = true
	if l.writer.conn != nil {
		l.writer.wake(time.Time{})
	}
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
	if l.detour == nil {
		return l.TakeOwn()
	}
	l.setPoked(false)
	p, ok := l.detour.Take()
	if ok {
		l.setPoked(true) // it may have more
	}
	return p, ok
}

func (l *Line) setPoked(poked bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.poked = poked
}

// TakeOwn is [Line.Take] with no detour.
func (l *Line) TakeOwn() (Packet, bool) {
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
	if l.detour == nil {
		return l.PutOwn(p, at)
	}
	return l.detour.Put(p, at)
}

// PutOwn is [Line.Put] with no detour.
func (l *Line) PutOwn(p Packet, at time.Time) bool {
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
	if l.detour != nil {
		l.detour.Closed()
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
	if l.detour != nil {
		return l.out.Len() + l.detour.Waiting()
	}
	return l.out.Len()
}

// Count adds bytes to the traffic.
func (l *Line) Count(sent, received int) {
	l.sent.Add(uint64(sent))
	l.received.Add(uint64(received))
}

// Traffic returns the bytes of the messages that were taken and put since the
// last call.
func (l *Line) Traffic() (sent, received uint64) { return l.sent.Swap(0), l.received.Swap(0) }
