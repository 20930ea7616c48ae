package netsync

import (
	"slices"
	"sync"
	"time"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
)

const (
	// leastInbox is how many lines may wait for the tick before the client has to, unless
	// the poses of what it owns need more.
	leastInbox = 256
	// usualInbox is the room that an inbox always keeps: that of a tick's commands.
	usualInbox = 16
	// maxPongs bounds the answers that wait for the tick. The last covers any others.
	maxPongs = 8
)

// serverInbox is what a connection's reader leaves for the tick.
type serverInbox struct {
	mu    sync.Mutex
	lines []clientMessage
	pongs []pong
	// poses is how many of those may come in one tick.
	poses int
}

type pong struct {
	number uint16
	at     time.Time
}

// clientMessage is one line from a client, with the time at which it arrived.
type clientMessage struct {
	wire.Message
	at time.Time
	// command is a copy of the message's.
	command wire.Command
}

// full reports whether the reader is to wait for the tick.
func (b *serverInbox) full() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.lines) >= max(leastInbox, b.poses+leastInbox/4)
}

// add keeps a copy of a line. Only an input or an event keeps its payload.
func (b *serverInbox) add(m *wire.Message, at time.Time) {
	var data []byte
	if m.Type == wire.TypeInput || m.Type == wire.TypeEvent {
		data = slices.Clone(m.Data)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	// Growing in place reuses the Vars of the line that was there before.
	b.lines = slices.Grow(b.lines, 1)[:len(b.lines)+1]
	kept := &b.lines[len(b.lines)-1]
	vars := append(kept.Vars[:0], m.Vars...)
	kept.Message, kept.at = *m, at
	kept.Vars, kept.Data, kept.Command = vars, data, nil
	if m.Command != nil {
		kept.command.CopyFrom(m.Command)
	}
}

func (b *serverInbox) addPong(answer pong) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pongs = append(b.pongs[:min(len(b.pongs), maxPongs-1)], answer)
}

// take empties the inbox, and makes room for as many poses as may come by the next call. It replaces
// what is in lines, whose memory it keeps for later, and appends to pongs.
func (b *serverInbox) take(lines *[]clientMessage, pongs []pong, poses int) []pong {
	*lines = ws.Recycle(*lines, usualInbox)
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.lines) > 0 {
		*lines, b.lines = b.lines, *lines
	}
	pongs = append(pongs, b.pongs...)
	b.pongs, b.poses = b.pongs[:0], poses
	return pongs
}
