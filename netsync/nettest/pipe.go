package nettest

import (
	"time"

	"github.com/driftless/driftless/netsync"
)

// A pipe carries packets from one end of a connection to the other, with the
// delays of one direction of the link, in virtual time.
type pipe struct {
	*Connection
	from, to     *netsync.Line
	back         *pipe // the other direction
	direction    *direction
	openedAt     time.Duration
	stalledUntil time.Duration // until when nothing arrives
	closed       bool          // nothing more will be taken from the sender
	inFlight     []packetInFlight
	unread       []packetInFlight // messages that have reached a frozen tab
	spare        [][]byte
	delivery     task
	datagrams    *datagramPath // nil unless the link has them
}

type packetInFlight struct {
	netsync.Packet
	sent time.Duration
}

func (p packetInFlight) isMessage() bool {
	return p.Type == netsync.BinaryPacket || p.Type == netsync.TextPacket
}

func newPipe(c *Connection, from, to *netsync.Line, through *direction) *pipe {
	p := &pipe{Connection: c, from: from, to: to, direction: through, openedAt: c.harness.scheduler.now}
	p.delivery.run = p.deliver
	return p
}

// collect takes the packets that the sender has written, and schedules their delivery.
func (p *pipe) collect() {
	scheduler := &p.harness.scheduler
	for !p.closed {
		packet, ok := p.from.Take()
		if !ok {
			return
		}
		var buffer []byte
		if last := len(p.spare) - 1; last >= 0 {
			buffer = p.spare[last]
			p.spare = p.spare[:last]
		}
		packet.Data = append(buffer, packet.Data...)
		p.closed = packet.Type == netsync.ClosePacket
		p.inFlight = append(p.inFlight, packetInFlight{packet, scheduler.now})
		if revealed := p.direction.send(scheduler.now-p.openedAt, len(packet.Data)); revealed {
			scheduler.move(&p.delivery, p.nextArrival())
		}
		scheduler.schedule(&p.delivery, p.nextArrival())
	}
}

// nextArrival returns when the first packet in flight arrives, as far as is known.
func (p *pipe) nextArrival() time.Duration { return p.openedAt + p.direction.nextArrival() }

// deliver hands over what has arrived, and schedules the next delivery.
func (p *pipe) deliver() {
	defer p.back.collect() // the answers to pings
	scheduler := &p.harness.scheduler
	frozen := p == p.down && scheduler.now < p.frozenUntil
	for !frozen && len(p.unread) > 0 {
		if !p.put(p.unread[0]) {
			return
		}
		p.unread = p.unread[1:]
	}
	for len(p.inFlight) > 0 {
		next := p.inFlight[0]
		if due := max(p.nextArrival(), p.stalledUntil); due > scheduler.now {
			scheduler.schedule(&p.delivery, due)
			return
		}
		if next.Type == netsync.ClosePacket {
			p.unread = nil
		}
		if frozen && next.isMessage() {
			p.unread = append(p.unread, next)
		} else if !p.put(next) {
			return
		}
		p.inFlight = p.inFlight[1:]
		p.direction.take()
	}
}

// wake hands a tab what reached it while it was frozen.
func (p *pipe) wake() {
	if len(p.unread) > 0 {
		p.deliver()
	}
}

// put gives a packet to the receiver. If its inbox is full, put schedules another
// delivery for after the client's next step, and returns false.
func (p *pipe) put(packet packetInFlight) bool {
	scheduler := &p.harness.scheduler
	if !p.to.Put(packet.Packet, p.harness.Now()) {
		scheduler.schedule(&p.delivery, max(p.loop.task.at, scheduler.now+1))
		return false
	}
	if p == p.down && p.Delivered != nil && packet.isMessage() && p.datagrams == nil {
		p.Delivered(scheduler.now - packet.sent)
	}
	p.spare = append(p.spare, packet.Data[:0])
	return true
}

// abort drops the packets in flight, and closes the receiver's line at once.
func (p *pipe) abort(code int) {
	p.closed = true
	p.inFlight = nil
	p.unread = nil
	p.to.Put(netsync.Packet{Type: netsync.ClosePacket, Code: code}, p.harness.Now())
}
