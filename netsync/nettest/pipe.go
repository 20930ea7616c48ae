package nettest

import (
	"time"

	"github.com/driftless/driftless/netsync"
)

// A pipe carries packets from one end of a connection to the other, through a
// lane, in virtual time.
type pipe struct {
	*Connection
	from, to *netsync.Line
	back     *pipe // the other direction
	lane     *lane
	opened   time.Duration
	stalled  time.Duration // until when nothing arrives
	closed   bool          // nothing more will be taken from the sender
	parcels  []parcel
	spare    [][]byte
	delivery task
}

type parcel struct {
	netsync.Packet
	sent, arrival time.Duration
}

func newPipe(c *Connection, from, to *netsync.Line, through *lane) *pipe {
	p := &pipe{Connection: c, from: from, to: to, lane: through, opened: c.harness.agenda.now}
	p.delivery.run = p.deliver
	return p
}

// collect puts on its way whatever the sender has written.
func (p *pipe) collect() {
	agenda := &p.harness.agenda
	for !p.closed {
		packet, ok := p.from.Take()
		if !ok {
			return
		}
		var buffer []byte
		if last := len(p.spare) - 1; last >= 0 {
			buffer, p.spare = p.spare[last], p.spare[:last]
		}
		packet.Data, p.closed = append(buffer, packet.Data...), packet.Type == netsync.ClosePacket
		arrival := p.opened + p.lane.carry(agenda.now-p.opened, len(packet.Data))
		p.parcels = append(p.parcels, parcel{packet, agenda.now, arrival})
		agenda.plan(&p.delivery, arrival)
	}
}

// deliver hands over what has arrived, and plans the next delivery.
func (p *pipe) deliver() {
	agenda := &p.harness.agenda
	for len(p.parcels) > 0 {
		next := p.parcels[0]
		if due := max(next.arrival, p.stalled); due > agenda.now {
			agenda.plan(&p.delivery, due)
			break
		}
		if !p.to.Put(next.Packet, p.harness.Now()) {
			// The inbox is full, and has room again after the client's next step.
			agenda.plan(&p.delivery, max(p.frames.at, agenda.now+1))
			break
		}
		if p == p.down && p.Delivered != nil && (next.Type == netsync.BinaryPacket || next.Type == netsync.TextPacket) {
			p.Delivered(agenda.now - next.sent)
		}
		p.parcels, p.spare = p.parcels[1:], append(p.spare, next.Data[:0])
	}
	p.back.collect() // the answers to pings
}

// breakOff loses what is on its way, and tells the receiver at once.
func (p *pipe) breakOff(code int) {
	p.closed, p.parcels = true, nil
	p.to.Put(netsync.Packet{Type: netsync.ClosePacket, Code: code}, p.harness.Now())
}
