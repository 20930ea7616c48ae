package netsync

import (
	"time"

	"github.com/driftless/driftless/internal/detour"
	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/internal/travel"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
)

// Protocol is an encoding of the messages.
type Protocol uint8

const (
	// Binary takes about three bytes for an entity's update.
	Binary Protocol = iota
	// JSON is lines of text, which any language can speak.
	JSON
)

// Hello is what a server knows of a client before the first message.
type Hello struct {
	Protocol Protocol
	// Identity is who the client has proved to be. Only the same identity can
	// resume a session.
	Identity string
	// Address is the client's IP address, with or without a port, for
	// [Limits.ClientsPerAddress].
	Address string
	// Session is the client's own secret of 16 to 128 bytes. Without one it
	// cannot resume.
	Session string
	// Tick is that of the last snapshot that a resuming client has read.
	Tick float64
	// Data is what the game knows of the player, for [Peer.Data].
	Data any

	// features are those that the first snapshot needs. A playback line names them too.
	features wire.Features
	// sealedTicket is from the client's last worker, and ticket is what it says once that has been checked.
	sealedTicket string
	ticket       *travel.Ticket
}

// Line is one end of a connection, with no socket. [Server.Accept] and
// [Client.Connect] each make one, and whatever carries packets between the two,
// in order and without loss, is the transport. One goroutine may Take while
// another Puts and a third steps the world.
type Line struct {
	line      ws.Line
	lineHatch //nolint:unused // driver.Open reads it
}

// lineHatch holds the line's detour, and exports nothing.
type lineHatch = driver.Hatch[detour.Mount] //nolint:unused // driver.Open reads it

// detour returns what carries the line's packets by datagrams, or nil.
func (l *Line) detour() *detour.Detour { return driver.Open(l).Detour() }

// Take returns the next packet for the other end. Its Data is valid until the
// next call.
func (l *Line) Take() (Packet, bool) {
	p, ok := l.line.Take()
	return Packet{Type: PacketType(p.Type), Data: p.Data, Code: p.Code}, ok
}

// Put hands over a packet from the other end, with the time it arrived, and
// keeps no part of it. It returns false if the inbox is full: offer the packet
// again after the world has been stepped.
func (l *Line) Put(p Packet, at time.Time) bool {
	return l.line.Put(ws.Packet{Type: ws.Type(p.Type), Data: p.Data, Code: p.Code}, at)
}

// close ends the line. The first cause stands, and the other end is told of it.
func (l *Line) close(code int, reason string) { l.line.Close(code, reason) }

// closed returns why the line closed, or nil.
func (l *Line) closed() *CloseError { return (*CloseError)(l.line.Closed()) }
