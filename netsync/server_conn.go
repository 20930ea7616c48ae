package netsync

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/driftless/driftless/internal/flow"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
)

const (
	// maxRecords bounds the lines of one message from a client.
	maxRecords = 2048
	// leastInbox is how many lines may wait for the tick before the client has to, unless
	// the poses of what it owns need more.
	leastInbox = 256
	// usualInbox is the room that an inbox always keeps: that of a tick's commands.
	usualInbox = 16
	pingSize   = 2
	// maxPongs bounds the answers that wait for the tick. The last covers any others.
	maxPongs = 8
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

	// mu guards what the reader leaves for the tick.
	mu    sync.Mutex
	inbox []clientMessage
	pongs []pong
	// The tick tells the reader how many lines may wait, and how many pings it has sent.
	inboxLimit, unanswered atomic.Int32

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

type pong struct {
	number uint16
	at     time.Time
}

// clientMessage is one line from a client, with the time at which it arrived.
type clientMessage struct {
	wire.Message
	at time.Time
	// command is a copy of the message's.
	command wire.Command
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

// collect replaces the messages in inbox with those that have arrived, and
// brings the flow control and the round trip up to date. If it returns why the
// connection closed, no more messages will come.
func (c *serverConn) collect(inbox *[]clientMessage) (traffic Traffic, closed *CloseError) {
	closed = c.closed()
	*inbox = ws.Recycle(*inbox, usualInbox)
	var room [maxPongs]pong
	c.mu.Lock()
	if len(c.inbox) > 0 {
		*inbox, c.inbox = c.inbox, *inbox
	}
	pongs := append(room[:0], c.pongs...)
	c.pongs = c.pongs[:0]
	c.mu.Unlock()

	if len(*inbox) >= leastInbox {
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

// expectPoses makes room in the inbox for as many poses as may come in one tick.
func (c *serverConn) expectPoses(count int) { c.inboxLimit.Store(int32(count + leastInbox/4)) }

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

// The methods below run on the reader's goroutine.

// Receive checks a packet against the limits, and leaves what it says for the
// tick. It is the connection's [ws.Receiver].
func (c *serverConn) Receive(p ws.Packet, at time.Time) bool {
	if p.IsMessage() && c.inboxIsFull() {
		return false
	}
	if err := c.read(p, at); err != nil {
		cause := asCloseError(err)
		c.close(cause.Code, cause.Reason)
	}
	return true
}

func (c *serverConn) inboxIsFull() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.inbox) >= max(leastInbox, int(c.inboxLimit.Load()))
}

func (c *serverConn) read(p ws.Packet, at time.Time) error {
	if len(p.Data) > c.limits.MessageSize {
		return &CloseError{closeTooLarge, ws.TooLarge(c.limits.MessageSize)}
	}
	if p.Type == ws.Pong && len(p.Data) == pingSize && c.unanswered.Load() > 0 {
		c.keepPong(pong{binary.BigEndian.Uint16(p.Data), at})
		return nil // the server asked for it, so it costs the client nothing
	}
	if err := c.session.Allowance.Message(at, len(p.Data)); err != nil {
		return &CloseError{closeRefused, err.Error()}
	}
	if !p.IsMessage() {
		return nil
	}
	records := 0
	return decode(c.decoder.Load(), p, func(m *wire.Message) error {
		records++
		if records > maxRecords {
			return &CloseError{closeTooLarge, fmt.Sprintf("a message has more than %d lines", maxRecords)}
		}
		return c.keep(m, at)
	})
}

func (c *serverConn) keepPong(answer pong) {
	c.unanswered.Add(-1)
	c.session.Allowance.Answered(answer.at)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pongs = append(c.pongs[:min(len(c.pongs), maxPongs-1)], answer)
}

// keep puts a copy of a line in the inbox, if the client may send it.
func (c *serverConn) keep(m *wire.Message, at time.Time) error {
	var data []byte
	var overLimit error
	switch m.Type {
	case wire.TypeTick:
		return nil // every binary message starts with one, which means nothing here
	case wire.TypeOwn, wire.TypePlayback, wire.TypeAck, wire.TypeCommand, wire.TypeMove:
	case wire.TypeInput:
		data = slices.Clone(m.Data)
	case wire.TypeEvent:
		data = slices.Clone(m.Data)
		overLimit = c.session.Allowance.Event(at, len(data))
	case wire.TypeWaypoint:
		text := 0
		for _, v := range m.Vars {
			text += len(v.Value.Text())
		}
		overLimit = c.session.Allowance.Text(at, text)
	default:
		return fmt.Errorf("a client may not send %v", m.Type)
	}
	if overLimit != nil {
		return &CloseError{closeRefused, overLimit.Error()}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// Growing in place reuses the Vars of the message that was there before.
	c.inbox = slices.Grow(c.inbox, 1)[:len(c.inbox)+1]
	kept := &c.inbox[len(c.inbox)-1]
	vars := append(kept.Vars[:0], m.Vars...)
	kept.Message, kept.at = *m, at
	kept.Vars, kept.Data, kept.Command = vars, data, nil
	if m.Command != nil {
		kept.command.CopyFrom(m.Command)
	}
	return nil
}

// Meter is told of every byte that the socket reads. It is the connection's [ws.Meter].
func (c *serverConn) Meter(bytes int) { c.spendFramed(&c.unmetered, bytes) }

// spendFramed gathers bytes until they are worth a look at the clock.
func (c *serverConn) spendFramed(gathered *int, bytes int) {
	*gathered += bytes
	if *gathered < session.FramedLump {
		return
	}
	if err := c.session.Allowance.Framed(c.now(), *gathered); err != nil {
		c.close(closeRefused, err.Error())
	}
	*gathered = 0
}
