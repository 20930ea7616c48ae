package ws

import "net"

// Meter is told how many bytes each read of a connection got, frames and all. It
// is called on the reader's goroutine.
type Meter interface{ Meter(bytes int) }

// ServerSocket carries a line over a websocket from [Server.Upgrade]. A server has
// thousands, so they read and write their own frames, with few system calls.
type ServerSocket struct {
	server *Server
	conn   net.Conn
	meter  Meter
	line   *Line
	parser parser
}

// Run reads on the caller's goroutine, and has the line's packets written on
// others. It returns when the line has closed, and the connection with it.
func (s *ServerSocket) Run(line *Line) {
	s.line = line
	line.writer.attach(line, s.conn, s.server, nil)
	var err error
	if line.writer.direct.usable() {
		err = line.writer.direct.read(s)
	} else {
		err = s.read()
	}
	if err != nil {
		line.Close(CodeBroken, err.Error())
	}
	line.writer.closeWhenDone()
}

// read works for any connection. It returns nil once it has closed the line.
func (s *ServerSocket) read() error {
	for {
		n, err := s.conn.Read(s.parser.space())
		more := s.deliver(n)
		if !more {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// deliver takes n bytes that were read into the parser's space, and puts the
// packets that they complete on the line. It returns false if it has closed the
// line and there is nothing more to read.
func (s *ServerSocket) deliver(n int) (more bool) {
	s.meter.Meter(n)
	s.parser.filled(n)
	for {
		p, ok, fault := s.parser.next()
		switch {
		case fault != nil:
			s.line.Close(fault.Code, fault.Reason)
			// Hanging up on a client in the middle of its large message would reset
			// the connection, and it might never see why.
			if fault.Code != CodeTooLarge {
				return false
			}
		case !ok:
			return true
		default:
			s.line.putOrWait(p, s.server.Now())
			if p.Type == Close {
				return false
			}
		}
	}
}
