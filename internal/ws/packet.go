package ws

import (
	"fmt"
	"strings"
)

// Type says what a [Packet] is.
type Type uint8

// The types of packet. The first two are messages.
const (
	Binary Type = iota
	Text
	Ping
	Pong
	Close
)

// Packet is one websocket message or control frame.
type Packet struct {
	Type Type
	// Data is the payload, or the reason of a close.
	Data []byte
	// Code is the status of a close.
	Code int
}

// IsMessage reports whether the packet is binary or text.
func (p Packet) IsMessage() bool { return p.Type <= Text }

// The close codes that a socket gives by itself (RFC 6455, section 7.4.1).
const (
	CodeMalformed = 1002
	// CodeBroken says that the link broke. It is never sent.
	CodeBroken   = 1006
	CodeTooLarge = 1009
)

// maxReason is what fits in a close frame, in bytes.
const maxReason = 123

// Closure is why a line closed.
type Closure struct {
	Code   int
	Reason string
}

func (c *Closure) packet() Packet {
	reason := strings.ToValidUTF8(c.Reason[:min(len(c.Reason), maxReason)], "")
	return Packet{Type: Close, Code: c.Code, Data: []byte(reason)}
}

// TooLarge returns the reason that goes with [CodeTooLarge].
func TooLarge(limit int) string { return fmt.Sprintf("a message has more than %d bytes", limit) }
