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
	spare        [][]byte
	delivery     task
}

type packetInFlight struct {
	netsync.Packet
	sent, arrival time.Duration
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
		arrival := p.openedAt + p.direction.arrivalTime(scheduler.now-p.openedAt, len(packet.Data))
		p.inFlight = append(p.inFlight, packetInFlight{packet, scheduler.now, arrival})
		scheduler.schedule(&p.delivery, arrival)
	}
}

// deliver hands over what has arrived, and schedules the next delivery.
func (p *pipe) deliver() {
	scheduler := &p.harness.scheduler
	for len(p.inFlight) > 0 {
		next := p.inFlight[0]
		if due := max(next.arrival, p.stalledUntil); due > scheduler.now {
			scheduler.schedule(&p.delivery, due)
			break
		}
		if !p.to.Put(next.Packet, p.harness.Now()) {
			// The inbox is full, and has room again after the client's next step.
			scheduler.schedule(&p.delivery, max(p.stepTask.at, scheduler.now+1))
			break
		}
		if p == p.down && p.Delivered != nil && (next.Type == netsync.BinaryPacket || next.Type == netsync.TextPacket) {
			p.Delivered(scheduler.now - next.sent)
		}
		p.inFlight = p.inFlight[1:]
		p.spare = append(p.spare, next.Data[:0])
	}
	p.back.collect() // the answers to pings
}

// abort drops the packets in flight, and closes the receiver's line at once.
func (p *pipe) abort(code int) {
	p.closed = true
	p.inFlight = nil
	p.to.Put(netsync.Packet{Type: netsync.ClosePacket, Code: code}, p.harness.Now())
}
