//go:build unix

package ws

import (
	"net"
	"syscall"
)

// directWriter writes to a TCP connection without ever waiting. One goroutine
// may use it at a time.
type directWriter struct {
	raw syscall.RawConn
	// call is writeTo, bound once so that a write allocates nothing. Its argument
	// and its result are the fields below.
	call    func(fd uintptr)
	data    []byte
	written int
}

// attach leaves the writer unusable for anything but plain TCP. Whatever wraps a
// connection, as TLS does, has to see its bytes.
func (d *directWriter) attach(conn net.Conn) {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return
	}
	if raw, err := tcp.SyscallConn(); err == nil {
		d.raw, d.call = raw, d.writeTo
	}
}

func (d *directWriter) usable() bool { return d.raw != nil }

// write returns how many bytes the kernel took. It reports no error: an ordinary
// write of the rest meets the same one.
func (d *directWriter) write(data []byte) int {
	d.data, d.written = data, 0
	// raw.Write would wait for the connection's write lock, which gorilla holds
	// while it tells a client of a bad frame. Control only keeps the descriptor open.
	_ = d.raw.Control(d.call)
	d.data = nil
	return d.written
}

// writeTo relies on package net having made the descriptor non-blocking.
func (d *directWriter) writeTo(fd uintptr) {
	n, _ := syscall.Write(int(fd), d.data)
	d.written = max(n, 0)
}
