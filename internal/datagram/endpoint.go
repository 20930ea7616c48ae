package datagram

import (
	"encoding/binary"
	"math"
)

// streamEvery is the longest that the stream stays idle while there are pieces to send, so that nothing takes it for dead.
const streamEvery = 5000

// Route is what is known of the way that datagrams take. The zero value has no way.
type Route struct {
	// Window is the congestion window, in bytes.
	Window int
	// Rate, if it is not 0, is the bytes a second beyond which no copies are sent.
	Rate int
}

func (r Route) open() bool { return r.Window > 0 }

// Output takes what an endpoint sends, and keeps no part of it.
type Output interface {
	Datagram(data []byte)
	// Stream sends a binary message on the websocket.
	Stream(data []byte)
}

// Counts are an endpoint's totals.
type Counts struct {
	// ExtraSent and ExtraReceived are the bytes beyond one copy of each record, which is no larger than a websocket's frame.
	ExtraSent, ExtraReceived int
	// Dropped counts the datagrams that were malformed, repeated or far from the others.
	Dropped int
}

// Endpoint is one end of a connection. Make it with [New]. After each Write or Receive, read its
// records and call Flush. Call Flush also when it is Due.
type Endpoint struct {
	Counts
	// limit bounds a record that arrives, in bytes.
	limit int
	// numbered says that its own packets are records by now, and marked that it has said so on the
	// stream. opened says that the other end has.
	numbered, marked, opened bool

	in       inbox
	out      outbox
	loss     lossMeter
	proof    proof
	receipts receipts
	room     room
	queue    queueWatch

	// wanted is how many copies the other end asks for, and repeats how many there was last room for.
	wanted, repeats int
	// probes has the clocks of those that wait for an answer.
	probes     []int
	counter    int
	route      Route
	streamedAt Millis
	// peeked is the size of the record that Peek last returned.
	peeked int
	buffer []byte
}

// New returns an endpoint that takes records of up to limit bytes.
func New(limit int) *Endpoint { return &Endpoint{limit: limit, receipts: receipts{due: Never}} }

// Numbered reports whether packets are to be given to Write. Until then they go on the websocket as they are.
func (e *Endpoint) Numbered() bool { return e.numbered }

// Takes reports whether a binary message of the websocket is to be given to Receive. Until then it is a packet.
func (e *Endpoint) Takes(message []byte) bool { return e.opened || len(message) == 0 }

// Trusted reports whether its pieces go in datagrams.
func (e *Endpoint) Trusted() bool { return e.proof.trusted }

// Capacity returns the bytes a second that fit a congestion window, with a fifth to spare for its swings. Copies get only what records leave of that.
// It is 0 for a link that loses little, where the stream is as good for what does not fit.
func (e *Endpoint) Capacity(window int) int {
	if !e.proof.trusted || e.wanted == 0 {
		return 0
	}
	return window * second / int(e.out.roundTrip+quicAckDelay) * 4 / 5
}

// Backlog returns how many pieces' worth of records wait for the other end to read.
func (e *Endpoint) Backlog() int { return (len(e.out.unsent) + maxPiece - 1) / maxPiece }

// Write takes a copy of a record, for the next Flush.
func (e *Endpoint) Write(r Record) { e.out.write(r) }

// Peek returns the next record, if it has come. Its Data is valid until the next call after Pop.
func (e *Endpoint) Peek() (r Record, ok bool, err error) {
	if !e.opened {
		return r, false, nil
	}
	r, e.peeked, err = e.in.peek(e.limit)
	return r, e.peeked > 0, err
}

// Pop removes the record that Peek has returned.
func (e *Endpoint) Pop() { e.in.start += e.peeked }

// Receive takes a datagram, or a message of the stream, and keeps no part of it.
func (e *Endpoint) Receive(now Millis, data []byte, streamed bool) {
	if streamed && len(data) == 0 {
		e.opened, e.numbered = true, true
		return
	}
	e.ExtraReceived += len(data)
	var m message
	if !m.read(data) || !streamed && !e.loss.isNew(m.counter) {
		e.Dropped++
		return
	}
	acked, ahead := distance(m.ack, e.out.first, numbers), distance(m.number, e.in.next, numbers)
	if m.brief {
		acked = -1
	}
	if acked > len(e.out.pieces) || m.kind == kindPieces && ahead+m.count > window {
		e.Dropped++
		return
	}
	if !streamed {
		e.loss.arrive(m.counter)
		e.wanted = m.repeats
	}
	if acked >= 0 {
		if sample := e.out.acknowledge(now, acked, m.hold, m.held); sample != Never {
			e.queue.observe(now, sample, e.repeats > 0)
		}
	}
	switch {
	case m.kind == kindPieces:
		e.takePieces(now, &m, ahead, streamed)
	case streamed: // it is no proof of datagrams
	case m.kind == kindProbe && len(e.probes) < trialProbes:
		e.probes = append(e.probes, m.number)
	case m.kind == kindAnswer && e.proof.answer(now, (now-Millis(m.number))&(numbers-1)):
		e.numbered = true
		e.out.roundTrip, e.out.progressAt = e.proof.quickest, now
		e.queue.start(e.proof.quickest)
	}
}

func (e *Endpoint) takePieces(now Millis, m *message, ahead int, streamed bool) {
	hadGap := len(e.in.waiting) > 0
	for n, piece := range m.pieces[:m.count] {
		if e.in.hold(ahead+n, piece) {
			e.ExtraReceived -= len(piece)
		}
	}
	if streamed {
		e.receipts.streamed = max(e.receipts.streamed, e.in.next+ahead+m.count)
	}
	// Word of a gap, or of its end, cannot wait.
	e.receipts.expect(now + ackDelay)
	if !streamed && (hadGap || ahead > 0) {
		e.receipts.expect(now)
	}
}

// Due returns when to call Flush again, or [Never].
func (e *Endpoint) Due() Millis {
	due := e.receipts.due
	if e.proof.trusted {
		return min(due, e.out.due(e.repeats))
	}
	if e.route.open() {
		return min(due, e.proof.due())
	}
	return due
}

// Flush sends all that is to go by now.
func (e *Endpoint) Flush(now Millis, route Route, to Output) {
	e.route = route
	e.receipts.follow(now, e.in.next)
	e.room.age(now, e.out.roundTrip)
	if e.proof.trusted && (!route.open() || now >= e.out.stuckAt()) {
		e.proof.doubt(now)
	}
	e.mark(now, to)
	e.sendProbes(now, to)

	fresh := e.out.cut(now, window)
	for n := range fresh {
		e.room.want(now, len(fresh[n].data))
	}
	if e.proof.trusted {
		e.repeats = min(e.wanted, e.room.affordable(route, e.out.roundTrip))
		if e.queue.resting(now) {
			e.repeats = 0
		}
		e.out.choose(now, len(fresh), e.repeats, e.room.left(now, route))
	} else {
		e.out.chooseStream()
	}
	e.sendPieces(now, to)

	if len(fresh) > 0 && now >= e.streamedAt+streamEvery {
		e.sendAck(now, byStream, to)
	}
	if now >= e.receipts.due {
		e.acknowledge(now, to)
	}
}

// Finish puts all on the stream that the other end may lack. The websocket's close can follow.
func (e *Endpoint) Finish(now Millis, to Output) {
	if !e.numbered {
		return
	}
	e.mark(now, to)
	e.out.cut(now, math.MaxInt)
	e.out.chooseStream()
	e.sendPieces(now, to)
	// A reader takes a message only when it has room for all before it, so this holds the close back.
	e.sendAck(now, byStream, to)
}

func (e *Endpoint) mark(now Millis, to Output) {
	if e.numbered && !e.marked {
		e.marked, e.streamedAt = true, now
		to.Stream(nil)
	}
}

func (e *Endpoint) sendProbes(now Millis, to Output) {
	if e.route.open() {
		for _, clock := range e.probes {
			e.send(now, byDatagram, e.begin(now, byDatagram, header{kind: kindAnswer, number: clock}), to)
		}
		if now >= e.proof.due() {
			e.proof.probe(now)
			e.send(now, byDatagram, e.begin(now, byDatagram, header{kind: kindProbe, number: int(now % numbers)}), to)
		}
	}
	e.probes = e.probes[:0]
}

func (e *Endpoint) sendPieces(now Millis, to Output) {
	for from := 0; from < len(e.out.pieces); from++ {
		way := e.out.pieces[from].goes
		if way == nowhere {
			continue
		}
		run := e.out.pieces[from : from+e.out.run(from)]
		// The ack can wait for a later piece, unless the link is lossy.
		brief := len(run) == 1 && e.receipts.due > now+ackDelay/2 && e.wanted == 0
		data := e.begin(now, way, header{kind: kindPieces, count: len(run), number: e.out.first + from, brief: brief})
		for n := range run {
			p := &run[n]
			if n < len(run)-1 {
				data = binary.BigEndian.AppendUint16(data, uint16(len(p.data)))
			}
			data = append(data, p.data...)
			if p.copies == 0 && !p.late {
				e.ExtraSent -= len(p.data)
			}
			p.goes, p.lastSent, p.streamed = nowhere, now, way == byStream
			p.copies++
		}
		e.send(now, way, data, to)
		if !brief {
			e.receipts.sent(way, len(e.in.waiting) == 0)
		}
	}
}

// acknowledge sends an acknowledgement by itself.
func (e *Endpoint) acknowledge(now Millis, to Output) {
	streams := e.marked && (e.receipts.owedOnStream() || !e.proof.trusted && e.receipts.newOnStream())
	if streams {
		e.sendAck(now, byStream, to)
	}
	// Until it trusts, its acknowledgements on the stream do for both.
	if e.route.open() && (e.proof.trusted || !streams) {
		e.sendAck(now, byDatagram, to)
	}
	e.receipts.due = Never
}

func (e *Endpoint) sendAck(now Millis, way path, to Output) {
	e.send(now, way, e.in.appendHeld(e.begin(now, way, header{kind: kindAck})), to)
	e.receipts.sent(way, true)
}

// begin fills the rest of a header in, and returns it in the endpoint's buffer.
func (e *Endpoint) begin(now Millis, way path, h header) []byte {
	h.ack, h.hold, h.repeats = e.receipts.read, e.receipts.hold(now), e.loss.repeats()
	if way == byDatagram {
		h.counter = e.counter
		e.counter = (e.counter + 1) % counters
	}
	return h.appendTo(e.buffer[:0])
}

func (e *Endpoint) send(now Millis, way path, data []byte, to Output) {
	e.buffer = data
	e.ExtraSent += len(data)
	if way == byStream {
		e.streamedAt = now
		to.Stream(data)
		return
	}
	e.room.sent(now, len(data))
	to.Datagram(data)
}
