package netsync

import (
	"encoding/binary"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/driftless/driftless/internal/flow"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
)

const (
	pingSize = 2
	// asleepSeconds is how many seconds of snapshots may reach a client and go unread,
	// before it is sent no more.
	asleepSeconds = 2.5
	// endsSeconds is how much of a narrow link the last poses of removed entities may take at
	// once. On any link they may take leastEnds bytes, which is about ten of them.
	endsSeconds, leastEnds = 0.25, 512
)

// serverConn is the server's end of one connection. Its reader decodes and
// checks what arrives, so a bad client costs the tick nothing.
//
// The goroutine that steps the world calls welcome once. Then it calls collect
// at each tick, and plan and sendSnapshot at each send.
type serverConn struct {
	Line
	hello   Hello
	session *session.Session
	limits  *Limits
	now     func() time.Time

	// These belong to the reader. The decoder is replaced at the welcome, which
	// declares the variables.
	decoder   atomic.Pointer[wire.Decoder]
	unmetered int // bytes read, and not yet spent from the allowance
	// unmeteredDatagrams is the same, under the detour's lock.
	unmeteredDatagrams int

	inbox serverInbox
	// unanswered counts the pings that have been sent, less their pongs.
	unanswered atomic.Int32

	// These belong to the goroutine that steps the world.
	frame     wire.Frame
	features  wire.Features // the client's
	flow      flow.Control
	demand    flow.Demand
	receipts  flow.Receipts
	roundTrip session.RoundTrip
	// These count the recent snapshots before and after they were turned into text.
	packedBytes, writtenBytes float64
	// pings holds the payloads of those before and after a snapshot.
	pings [2][pingSize]byte
}

// welcome starts the connection with the server's first message. received is
// the number of the last input or event that the server has had from the player.
func (c *serverConn) welcome(now time.Time, config *wire.Config, peerID, received uint64, welcome wire.Welcome) {
	c.flow, c.receipts = flow.New(now), flow.NewReceipts()
	c.decoder.Store(wire.NewPeerDecoder(welcome.Precision, config))
	text := wire.AppendLine(nil, &wire.Message{Type: wire.TypeConfig, Config: config})
	text = wire.AppendLine(text, &wire.Message{Type: wire.TypeWelcome, ID: peerID, Seq: received, Welcome: &welcome})
	c.line.Send(ws.Packet{Type: ws.Text, Data: text})
}

// sendLine sends one line by itself, after all that has been sent so far.
func (c *serverConn) sendLine(m *wire.Message) {
	c.line.Send(ws.Packet{Type: ws.Text, Data: wire.AppendLine(nil, m)})
}

// collect replaces the lines with those that have arrived, and brings the flow control and the round trip
// up to date. So many poses may come by the next call. If it returns why the connection closed, no more lines will come.
func (c *serverConn) collect(lines *[]clientMessage, poses int) (traffic Traffic, closed *CloseError) {
	closed = c.closed()
	var room [maxPongs]pong
	pongs := c.inbox.take(lines, room[:0], poses)
	if len(*lines) >= leastInbox {
		c.line.MadeRoom()
	}
	for _, answer := range pongs {
		if sample, ok := c.flow.Answer(answer.number, answer.at); ok {
			c.roundTrip.Observe(sample)
		}
	}
	c.flow.SetCongested(c.line.Congested())
	traffic.BytesSent, traffic.BytesReceived = c.line.Traffic()
	traffic.DroppedDatagrams = c.detour().Dropped()
	c.writtenBytes += float64(traffic.BytesSent)
	return traffic, closed
}

// plan returns the budget of a snapshot that goes now, an interval of seconds before the
// next. It is false if the client can take none, and closes a connection that has taken
// none for Limits.Idle.
func (c *serverConn) plan(now time.Time, interval float64) (send.Budget, bool) {
	c.flow.SetCap(c.allowedRate())
	_, arrived := c.flow.Arrived()
	asleep := c.features.Has(wire.Acks) && c.receipts.Unread(arrived).Seconds() > max(asleepSeconds, 3*interval)
	c.flow.SetAsleep(asleep)
	b, ok := c.flow.Plan(now, seconds(interval))
	if !ok && c.flow.BlockedFor(now) > c.limits.Idle {
		lacks := "answer to a ping"
		if asleep {
			lacks = "ack"
		}
		c.close(closeTooSlow, fmt.Sprintf("too slow: no %s for %v", lacks, c.limits.Idle))
	}
	ends := int(min(max(c.flow.Rate()*endsSeconds, leastEnds), flow.Unbounded))
	return send.Budget{Updates: b.Updates, Probe: b.Probe, Bulk: b.Bulk, Ends: ends, Parts: c.features.Has(wire.Parts)}, ok
}

// expansion returns how many bytes go on the wire for each of a binary snapshot's.
func (c *serverConn) expansion() float64 {
	if c.hello.Protocol == Binary {
		return 1
	}
	const usual, weight = 20, 64 // until enough has been written to tell
	return (c.writtenBytes + usual*weight) / (c.packedBytes + weight)
}

// sendSnapshot queues a copy of the snapshot of a tick, and a ping if one is due. They
// leave at a time.
func (c *serverConn) sendSnapshot(snapshot []byte, tick float64, due time.Time, packed *send.Packed) {
	const memory = 0.98 // of the bytes before, for the expansion
	c.packedBytes, c.writtenBytes = memory*c.packedBytes+float64(len(snapshot)), memory*c.writtenBytes
	packets := make([]ws.Packet, 0, 3)
	if number, ok := c.flow.Lead(due); ok {
		packets = append(packets, c.ping(&c.pings[0], number))
	}
	packets = append(packets, ws.Packet{Type: ws.Binary, Data: snapshot})
	load := flow.Load{Bytes: len(snapshot), Bulk: packed.Bulk, Short: packed.Short || c.demand.Pressed(), BulkWaits: packed.BulkWaits}
	if number, ok := c.flow.Sent(due, tick, load); ok {
		packets = append(packets, c.ping(&c.pings[1], number))
	}
	c.line.SendAt(due, packets...)
}

func (c *serverConn) ping(payload *[pingSize]byte, number uint16) ws.Packet {
	c.unanswered.Add(1)
	binary.BigEndian.PutUint16(payload[:], number)
	return ws.Packet{Type: ws.Ping, Data: payload[:]}
}
