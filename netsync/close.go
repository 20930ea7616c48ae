package netsync

import (
	"fmt"
	"strings"
)

// The close codes. docs/protocol.md lists them.
const (
	closeLeft      = 1000
	closeShutdown  = 1001
	closeMalformed = 1002
	closeBroken    = 1006
	closeRefused   = 1008
	closeTooLarge  = 1009
	closeRestart   = 1012
	closeTooSlow   = 1013
	closeReplaced  = 4000
	closeKicked    = 4001
)

// maxReason is what fits in a websocket's close frame, in bytes.
const maxReason = 123

// CloseError says why a connection ended.
type CloseError struct {
	// Code is the websocket status.
	Code   int
	Reason string
}

// Error returns the reason and the code.
func (e *CloseError) Error() string {
	return fmt.Sprintf("the connection closed with code %d: %q", e.Code, e.Reason)
}

func (e *CloseError) packet() Packet {
	reason := strings.ToValidUTF8(e.Reason[:min(len(e.Reason), maxReason)], "")
	return Packet{Type: ClosePacket, Code: e.Code, Data: []byte(reason)}
}

// final reports whether connecting again would be wrong or of no use.
func (e *CloseError) final() bool {
	switch e.Code {
	case closeLeft, closeMalformed, closeRefused, closeTooLarge, closeReplaced, closeKicked:
		return true
	}
	return false
}
