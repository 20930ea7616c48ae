package datagram

import "encoding/binary"

// Millis is a time on any steady clock, or a duration. Whole numbers give the same results in JavaScript.
type Millis int64

// Never is later than any time.
const Never Millis = 1 << 52

const (
	// MaxSize is the largest datagram. A browser drops a larger one silently.
	MaxSize               = 1150
	headerSize, briefSize = 7, 4
	maxPiece              = MaxSize - headerSize
	// maxCount is how many pieces a datagram can have, and lengthSize what each but the last adds.
	maxCount, lengthSize = 3, 2
	// window is how many pieces may be unacknowledged.
	window = 512

	// Counters and numbers go on the wire modulo these.
	counters, numbers = 1 << 13, 1 << 16
	// holdStep is the precision of a hold. A hold of maxHold steps may be any longer.
	holdStep, maxHold = 8, 15
)

// kind says what follows a header.
type kind uint8

const (
	// kindPieces has from one to three pieces with consecutive numbers.
	kindPieces kind = iota
	// kindAck has a bit for each piece from the ack on, which is set if that piece has arrived.
	kindAck
	// kindProbe has its sender's clock as its number, and kindAnswer echoes that.
	kindProbe
	kindAnswer
)

// header starts each datagram, and each message on the stream.
type header struct {
	kind kind
	// count is of the pieces, and number is the first one's.
	count, number int
	// counter numbers the datagrams. On the stream it is 0.
	counter int
	// ack is the first piece that the sender has not read, as it has been for hold steps.
	ack, hold int
	// brief says that it has one piece and no ack.
	brief bool
	// repeats is how many more copies of each piece the sender wants.
	repeats int
}

func (h *header) appendTo(b []byte) []byte {
	first := h.repeats<<13 | h.counter
	if !h.brief {
		first |= 1 << 15
	}
	b = binary.BigEndian.AppendUint16(b, uint16(first))
	b = binary.BigEndian.AppendUint16(b, uint16(h.number))
	if h.brief {
		return b
	}
	return binary.BigEndian.AppendUint16(append(b, byte(int(h.kind)<<6|h.count<<4|h.hold)), uint16(h.ack))
}

// message is a datagram that has been read. Its slices are parts of that.
type message struct {
	header
	pieces [maxCount][]byte
	held   []byte
}

// read reports whether the data is well formed.
func (m *message) read(data []byte) bool {
	at := briefSize
	if len(data) > 0 && data[0]>>7 != 0 {
		at = headerSize
	}
	if len(data) < at || len(data)-at > maxPiece {
		return false
	}
	word := func(at int) int { return int(binary.BigEndian.Uint16(data[at:])) }
	m.header = header{count: 1, brief: at == briefSize, repeats: word(0) >> 13 & 3, counter: word(0) % counters, number: word(2)}
	if !m.brief {
		m.kind, m.count, m.hold, m.ack = kind(data[4]>>6), int(data[4]>>4&3), int(data[4]&15), word(5)
	}
	switch {
	case m.repeats > maxRepeats || (m.count > 0) != (m.kind == kindPieces):
		return false
	case m.kind == kindAck:
		m.held = data[at:]
		return len(m.held) <= window/8
	}
	for n := range m.count {
		size := len(data) - at
		if n < m.count-1 && size >= lengthSize {
			size = word(at)
			at += lengthSize
		}
		if size == 0 || size > len(data)-at {
			return false
		}
		m.pieces[n] = data[at : at+size]
		at += size
	}
	return at == len(data)
}

// distance returns how far a number on the wire is ahead of a known one. It is negative if that is nearer.
func distance(wire, known, modulus int) int {
	return (wire-known+modulus/2)&(modulus-1) - modulus/2
}
