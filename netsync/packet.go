package netsync

import "time"

// PacketType says what a [Packet] is. The types are those of a websocket.
type PacketType uint8

// The types of packet.
const (
	BinaryPacket PacketType = iota
	TextPacket
	PingPacket
	PongPacket
	ClosePacket
)

// Packet is one message on a [Line].
type Packet struct {
	Type PacketType
	// Data is the payload, or the reason of a close.
	Data []byte
	// Code is the websocket status of a close. 1006 says that the link broke.
	Code int
}

// packetQueue copies packets in and hands them out in order. It fills one batch
// while the other is read, so a packet stays valid until the next pop.
type packetQueue struct {
	filling, draining packetBatch
	next              int
}

type packetBatch struct {
	packets []queuedPacket
	data    []byte
}

type queuedPacket struct {
	Packet
	start, end int
	at         time.Time
}

func (q *packetQueue) push(p Packet, at time.Time) {
	b := &q.filling
	start := len(b.data)
	b.data, p.Data = append(b.data, p.Data...), nil
	b.packets = append(b.packets, queuedPacket{p, start, len(b.data), at})
}

func (q *packetQueue) pop() (p Packet, at time.Time, ok bool) {
	if q.next == len(q.draining.packets) {
		if len(q.filling.packets) == 0 {
			return p, at, false
		}
		spent := packetBatch{recycle(q.draining.packets, 8), recycle(q.draining.data, 2048)}
		q.filling, q.draining, q.next = spent, q.filling, 0
	}
	e := q.draining.packets[q.next]
	q.next++
	e.Data = q.draining.data[e.start:e.end:e.end]
	return e.Packet, e.at, true
}

func (q *packetQueue) len() int { return len(q.filling.packets) + len(q.draining.packets) - q.next }

// recycle empties a slice for another use. It lets go of one that is larger
// than keep and was mostly unused, so that one burst does not cost for ever.
func recycle[T any](s []T, keep int) []T {
	if cap(s) > keep && cap(s) > 4*len(s) {
		return nil
	}
	return s[:0]
}
