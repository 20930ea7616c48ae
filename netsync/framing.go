package netsync

import (
	"bufio"
	"encoding/binary"
	"math"
	"net"
	"net/http"

	"github.com/gorilla/websocket"
)

var frameTypes = [...]int{
	BinaryPacket: websocket.BinaryMessage,
	TextPacket:   websocket.TextMessage,
	PingPacket:   websocket.PingMessage,
	PongPacket:   websocket.PongMessage,
	ClosePacket:  websocket.CloseMessage,
}

// appendFrame appends a server's websocket frame, which is a length and the
// payload (RFC 6455, section 5.2). gorilla would make a system call for each
// frame and garbage for each call, and those are most of what a client costs.
func appendFrame(to []byte, t PacketType, payload []byte) []byte {
	const final = 0x80
	to = append(to, final|byte(frameTypes[t]))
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

// hijacker lets an upgrade reach through middleware that wraps the response.
type hijacker struct {
	http.ResponseWriter
	link *link
}

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	return meteredConn{conn, h.link}, buffered, err
}

type meteredConn struct {
	net.Conn
	link *link
}

func (c meteredConn) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	c.link.meter(n)
	return n, err
}
