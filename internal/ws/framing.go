package ws

import (
	"encoding/binary"
	"math"

	"github.com/gorilla/websocket"
)

var opcodes = [...]int{
	Binary: websocket.BinaryMessage,
	Text:   websocket.TextMessage,
	Ping:   websocket.PingMessage,
	Pong:   websocket.PongMessage,
	Close:  websocket.CloseMessage,
}

// payload returns what goes in the packet's frame.
func (p Packet) payload() []byte {
	if p.Type == Close {
		return websocket.FormatCloseMessage(p.Code, string(p.Data))
	}
	return p.Data
}

// appendFrame appends a server's websocket frame, which is a length and the
// payload (RFC 6455, section 5.2). gorilla would make a system call for each
// frame and garbage for each call, and those are most of what a client costs.
func appendFrame(to []byte, p Packet) []byte {
	const final = 0x80
	payload := p.payload()
	to = append(to, final|byte(opcodes[p.Type]))
	switch n := len(payload); {
	case n < 126:
		to = append(to, byte(n))
	case n <= math.MaxUint16:
		to = binary.BigEndian.AppendUint16(append(to, 126), uint16(n))
	default:
		to = binary.BigEndian.AppendUint64(append(to, 127), uint64(n))
	}
	return append(to, payload...)
}
