package ws

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/gorilla/websocket"
)

const (
	// The bits of a frame's first two bytes (RFC 6455, section 5.2).
	finalBit, reservedBits, opcodeBits = 0x80, 0x70, 0x0f
	maskedBit, lengthBits              = 0x80, 0x7f

	continuation = 0 // the opcode of a message's later fragments
	// maxControl bounds the payload of a ping, a pong or a close, in bytes.
	maxControl = 125
	// leastSpace is the least room that a read is given, in bytes.
	leastSpace = 128
)

// parser turns the bytes from a client into packets. It does no reading itself:
// read into space, call filled, and then call next until it has no more.
//
// gorilla reads for itself, and so ends each message with a read that finds
// nothing. The tests hold this parser to gorilla's.
type parser struct {
	limit int // of a message, in bytes

	buffer []byte // what has been read
	parsed int    // how much of it is done with
	// skip is how much of a frame that is too large has yet to be dropped.
	skip uint64

	// These hold a message that comes in fragments, from its first to its last.
	inMessage bool
	kind      Type
	fragments []byte
	dropping  bool // the message is too large, and has been reported
}

// header is what comes before a frame's payload.
type header struct {
	final  bool
	opcode int
	length uint64 // of the payload
	mask   [4]byte
	size   int // of the header itself; 0 if it has not all been read
}

// space returns where to read to. Packets are invalid from then on. The buffer
// grows only as bytes arrive, so a length that a client merely claims costs nothing.
func (p *parser) space() []byte {
	if rest := p.buffer[p.parsed:]; len(rest) == 0 {
		p.buffer = Recycle(p.buffer, 2048)
	} else if p.parsed > 0 {
		p.buffer = p.buffer[:copy(p.buffer, rest)]
	}
	p.parsed = 0
	p.buffer = slices.Grow(p.buffer, leastSpace)
	return p.buffer[len(p.buffer):cap(p.buffer)]
}

// filled says how many bytes were read into the space.
func (p *parser) filled(n int) { p.buffer = p.buffer[:len(p.buffer)+n] }

// next returns the next packet, which is valid until the next call, or false if
// more must be read first. After a fault of [CodeTooLarge] the parser carries on
// behind that message. After any other it is out of step.
func (p *parser) next() (_ Packet, ok bool, fault *Closure) {
	for {
		skipped := min(p.skip, uint64(len(p.buffer)-p.parsed))
		p.parsed += int(skipped)
		p.skip -= skipped

		data := p.buffer[p.parsed:]
		h, fault := p.readHeader(data)
		if fault != nil || h.size == 0 {
			return Packet{}, false, fault
		}
		isControl := h.opcode >= websocket.CloseMessage
		if !isControl && !p.fits(h) {
			if fault := p.drop(h); fault != nil {
				return Packet{}, false, fault
			}
			continue
		}
		end := h.size + int(h.length)
		if len(data) < end {
			return Packet{}, false, nil
		}
		p.parsed += end
		payload := data[h.size:end]
		unmask(payload, h.mask)
		if isControl {
			packet, fault := controlPacket(h.opcode, payload)
			return packet, fault == nil, fault
		}
		message, whole := p.assemble(h, payload)
		if whole {
			return message, true, nil
		}
	}
}

func (p *parser) readHeader(data []byte) (h header, fault *Closure) {
	if len(data) < 2 {
		return h, nil
	}
	h.final, h.opcode, h.length = data[0]&finalBit != 0, int(data[0]&opcodeBits), uint64(data[1]&lengthBits)
	switch {
	case data[0]&reservedBits != 0:
		return h, malformed("a frame has a reserved bit set")
	case data[1]&maskedBit == 0:
		return h, malformed("a client's frame is not masked")
	}
	if fault := p.checkOpcode(h); fault != nil {
		return h, fault
	}
	lengthSize := 0
	switch h.length {
	case 126:
		lengthSize = 2
	case 127:
		lengthSize = 8
	}
	size := 2 + lengthSize + len(h.mask)
	if len(data) < size {
		return h, nil
	}
	switch lengthSize {
	case 2:
		h.length = uint64(binary.BigEndian.Uint16(data[2:]))
	case 8:
		h.length = binary.BigEndian.Uint64(data[2:])
	}
	if h.length >= 1<<63 {
		return h, malformed("a frame's length has its top bit set")
	}
	h.mask, h.size = [4]byte(data[2+lengthSize:]), size
	return h, nil
}

func (p *parser) checkOpcode(h header) *Closure {
	switch h.opcode {
	case continuation:
		if !p.inMessage {
			return malformed("a continuation frame has no message to continue")
		}
	case websocket.TextMessage, websocket.BinaryMessage:
		if p.inMessage {
			return malformed("a message began before the last had ended")
		}
	case websocket.CloseMessage, websocket.PingMessage, websocket.PongMessage:
		if !h.final || h.length > maxControl {
			return malformed("a control frame is in fragments, or longer than 125 bytes")
		}
	default:
		return malformed(fmt.Sprintf("a frame has the unknown opcode %d", h.opcode))
	}
	return nil
}

// fits reports whether a frame keeps its message within the limit.
func (p *parser) fits(h header) bool {
	return !p.dropping && h.length <= uint64(p.limit-len(p.fragments))
}

// drop passes over a frame of a message that is too large. It returns a fault for
// the first such frame of each message.
func (p *parser) drop(h header) *Closure {
	reported := p.dropping
	p.parsed += h.size
	p.skip, p.fragments = h.length, nil
	p.inMessage, p.dropping = !h.final, !h.final
	if reported {
		return nil
	}
	return &Closure{CodeTooLarge, TooLarge(p.limit)}
}

// assemble adds a frame to its message, and returns that if it is now whole.
func (p *parser) assemble(h header, payload []byte) (message Packet, whole bool) {
	switch h.opcode {
	case websocket.TextMessage:
		p.kind = Text
	case websocket.BinaryMessage:
		p.kind = Binary
	}
	if p.inMessage || !h.final {
		p.fragments = append(p.fragments, payload...)
		payload = p.fragments
	}
	p.inMessage = !h.final
	if h.final {
		p.fragments = nil
	}
	return Packet{Type: p.kind, Data: payload}, h.final
}

func controlPacket(opcode int, payload []byte) (Packet, *Closure) {
	switch {
	case opcode == websocket.PingMessage:
		return Packet{Type: Ping, Data: payload}, nil
	case opcode == websocket.PongMessage:
		return Packet{Type: Pong, Data: payload}, nil
	case len(payload) < 2:
		return Packet{Type: Close, Code: websocket.CloseNoStatusReceived}, nil
	}
	code, reason := int(binary.BigEndian.Uint16(payload)), payload[2:]
	if !maySend(code) {
		return Packet{}, malformed(fmt.Sprintf("%d is no close code that a client may send", code))
	}
	if !utf8.Valid(reason) {
		return Packet{}, malformed("the reason of a close is not UTF-8")
	}
	return Packet{Type: Close, Code: code, Data: reason}, nil
}

// maySend reports whether a close code is one that goes on the wire.
func maySend(code int) bool {
	return 1000 <= code && code <= 1003 || 1007 <= code && code <= 1013 || 3000 <= code && code <= 4999
}

func malformed(reason string) *Closure { return &Closure{CodeMalformed, reason} }

func unmask(payload []byte, mask [4]byte) {
	wide := uint64(binary.LittleEndian.Uint32(mask[:])) * (1<<32 + 1) // the mask twice
	for len(payload) >= 8 {
		binary.LittleEndian.PutUint64(payload, binary.LittleEndian.Uint64(payload)^wide)
		payload = payload[8:]
	}
	for i := range payload {
		payload[i] ^= mask[i%4]
	}
}
