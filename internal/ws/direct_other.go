//go:build !unix

package ws

import "net"

// directConn does not exist on this platform, so it is never usable.
type directConn struct{}

func (*directConn) attach(net.Conn)            {}
func (*directConn) usable() bool               { return false }
func (*directConn) write([]byte) int           { return 0 }
func (*directConn) read(s *ServerSocket) error { return s.read() }
