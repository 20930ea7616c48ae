package netsync

import (
	"math"
	"time"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
)

const (
	// everything is a share of the inbox that leaves nothing.
	everything = math.MaxInt
	// leastShare is the fewest bytes that a frame reads. They take a millisecond or two.
	leastShare = 32 << 10
	// haste makes sure that a snapshot has been read when the next is due, though frames are uneven.
	haste = 1.05
)

// readingPace shares what has arrived among the frames of one send interval.
type readingPace struct {
	// pending is how many bytes waited after the last arrival, and left how many after the last frame.
	pending, left int
	lastFrame     time.Duration
	// whole is the tick of the last snapshot that was read to its end.
	whole float64
}

// share returns how many of the waiting bytes this frame is to read.
func (p *readingPace) share(waiting int, now time.Duration, sendRate float64) int {
	if waiting > p.left {
		p.pending = waiting
	}
	part := min(haste*(now-p.lastFrame).Seconds()*sendRate, 1)
	p.lastFrame = now
	return max(int(part*float64(p.pending)), leastShare)
}

// shareOfInbox returns how many bytes this frame is to read, unless it needs more.
func (c *Client) shareOfInbox() int {
	// A command names the snapshots that its step saw, so a client that predicts cannot have half of one.
	if !c.config.EvenFrames || !c.rendering || c.prediction.Client != nil {
		return everything
	}
	_, bytes := c.conn.waiting()
	return c.conn.pace.share(bytes+c.conn.decoder.Unread(), c.elapsed(), c.receiver.Config().Interp.SendRate)
}

// needsMore says whether the frame needs what is still unread. Up to the tick of the snapshot before,
// a snapshot has only what is late already.
func (c *Client) needsMore() bool {
	clock := *c.receiver.Clock()
	tick, ok := clock.Advance(c.elapsed() + time.Millisecond)
	return !ok || tick >= c.conn.pace.whole
}

// readInbox applies a share of what was in the inbox when it was called, in bytes, and whatever else the frame needs.
func (c *Client) readInbox(share int) error {
	conn := c.conn
	c.receiver.Restore()
	messages, bytes := conn.waiting()
	left, snapshots := bytes+conn.decoder.Unread(), c.stats.Snapshots
	for messages > 0 || conn.decoder.Unread() > 0 {
		size := share
		if share <= 0 {
			if !c.needsMore() {
				break
			}
			size = everything
		}
		if conn.decoder.Unread() == 0 {
			messages--
		}
		read, err := c.readPart(size)
		if err != nil {
			return err
		}
		share, left = share-read, left-read
		if conn.decoder.Unread() == 0 {
			conn.pace.whole = c.readTick
		}
	}
	conn.pace.left = left
	if c.stats.Snapshots > snapshots {
		c.acknowledge(conn.pace.whole)
	}
	conn.line.MadeRoom()
	sent, received := conn.line.Traffic()
	c.stats.BytesSent += sent
	c.stats.BytesReceived += received
	c.stats.DroppedDatagrams += conn.detour().Dropped()
	return nil
}

// readPart applies about so many bytes of the message that has been begun, or else of the next, and returns how many it did.
func (c *Client) readPart(size int) (read int, err error) {
	decoder := &c.conn.decoder
	unread := decoder.Unread()
	if unread == 0 {
		p, arrived := c.conn.next()
		return c.readPacket(p, arrived, size)
	}
	c.chooseRows()
	err = decoder.Continue(size, c.takeLine)
	return unread - decoder.Unread(), err
}

// readPacket is readPart for a new message.
func (c *Client) readPacket(p ws.Packet, arrived time.Time, size int) (read int, err error) {
	decoder := &c.conn.decoder
	c.arrived = arrived.Sub(c.start)
	c.chooseRows()
	switch {
	case c.tap.Listener != nil:
		err = c.readTapped(p, arrived)
	case p.Type == ws.Text:
		err = decoder.Text(p.Data, c.takeLine)
	default:
		if err = decoder.Begin(p.Data, c.takeLine); err == nil {
			err = decoder.Continue(size, c.takeLine)
		}
	}
	return len(p.Data) - decoder.Unread(), err
}

// chooseRows has updates decoded in columns, unless each waypoint has to be looked at.
func (c *Client) chooseRows() {
	c.conn.decoder.Rows = c.takeRows
	if c.owned.HandingBack() || c.screen.SeesWaypoints() {
		c.conn.decoder.Rows = nil
	}
}

// take gets each line from the client's decoders.
func (c *Client) take(m *wire.Message) error {
	if m.Type == wire.TypeTick && c.conn.welcomed {
		c.readTick = m.Tick
	}
	switch {
	case c.screen.Hides(m, c.arrived):
		return nil
	case c.tap.Listener != nil:
		return c.sift(m)
	}
	return c.apply(m)
}
