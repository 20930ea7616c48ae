package netsync

import (
	"errors"
	"fmt"

	"github.com/driftless/driftless/internal/ws"
)

// The close codes. docs/protocol.md lists them.
const (
	closeLeft      = 1000
	closeShutdown  = 1001
	closeMalformed = ws.CodeMalformed
	closeBroken    = ws.CodeBroken
	closeRefused   = 1008
	closeTooLarge  = ws.CodeTooLarge
	closeRestart   = 1012
	closeTooSlow   = 1013
	closeReplaced  = 4000
	closeKicked    = 4001
)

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

// asCloseError returns how to close because of what the other end sent. Any
// other error than a [CloseError] means a malformed message.
func asCloseError(err error) *CloseError {
	if cause, ok := errors.AsType[*CloseError](err); ok {
		return cause
	}
	return &CloseError{closeMalformed, err.Error()}
}

// final reports whether connecting again would be wrong or of no use.
func (e *CloseError) final() bool {
	switch e.Code {
	case closeLeft, closeMalformed, closeRefused, closeTooLarge, closeReplaced, closeKicked:
		return true
	}
	return false
}
