//go:build unix

package ws

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

// directConn makes the system calls of a TCP connection itself. It relies on
// package net having made the descriptor non-blocking. One goroutine may write
// while another reads.
type directConn struct {
	raw syscall.RawConn
	// call is writeTo, bound once so that a write allocates nothing. Its argument
	// and its result are the fields below.
	call    func(fd uintptr)
	data    []byte
	written int
}

// attach leaves it unusable for anything but plain TCP. Whatever wraps a
// connection, as TLS does, has to see its bytes.
func (d *directConn) attach(conn net.Conn) {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return
	}
	if raw, err := tcp.SyscallConn(); err == nil {
		d.raw, d.call = raw, d.writeTo
	}
}

func (d *directConn) usable() bool { return d.raw != nil }

// write never waits, and returns how many bytes the kernel took. It reports no
// error: an ordinary write of the rest meets the same one.
func (d *directConn) write(data []byte) int {
	d.data, d.written = data, 0
	_ = d.raw.Control(d.call)
	d.data = nil
	return d.written
}

func (d *directConn) writeTo(fd uintptr) {
	n, _ := syscall.Write(int(fd), d.data)
	d.written = max(n, 0)
}

// read is [ServerSocket.read] with one system call for a message in place of two.
//
// Each Read of a net.Conn tries the descriptor before it waits, and after a
// message it finds nothing there. But a read that does not fill its space has
// emptied the socket, so this one waits at once. It has to stay within one call of
// raw.Read for that, since a new call forgets whether the poller has seen bytes.
//
// An end of stream that comes together with bytes is not seen at once. If those
// hold no close frame, the reset that answers the next write ends the wait.
func (d *directConn) read(s *ServerSocket) error {
	more := true
	var failure error
	// Returning false waits for bytes, and true leaves raw.Read.
	readOnce := func(fd uintptr) bool {
		space := s.parser.space()
		n, err := syscall.Read(int(fd), space)
		switch {
		case errors.Is(err, syscall.EAGAIN):
			return false
		case errors.Is(err, syscall.EINTR):
			return true
		case err != nil:
			failure = os.NewSyscallError("read", err)
			return true
		case n == 0:
			failure = io.EOF
			return true
		}
		more = s.deliver(n)
		return !more || n == len(space)
	}
	for more && failure == nil {
		if err := d.raw.Read(readOnce); err != nil {
			return err
		}
	}
	return failure
}
