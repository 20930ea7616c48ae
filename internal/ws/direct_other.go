//go:build !unix

package ws

import "net"

// directWriter does not exist on this platform, so every write has a goroutine.
type directWriter struct{}

func (*directWriter) attach(net.Conn)  {}
func (*directWriter) usable() bool     { return false }
func (*directWriter) write([]byte) int { return 0 }
