//go:build !unix

package ws

import "net"

// directWriter does not exist on this platform, so every write has a goroutine.
type directWriter struct{}

func newDirectWriter(net.Conn) *directWriter { return nil }

func (*directWriter) write([]byte) int { return 0 }
