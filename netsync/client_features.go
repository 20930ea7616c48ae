package netsync

import (
	"time"

	"github.com/driftless/driftless/internal/wire"
)

// ackInterval is the least time between two acknowledgements.
const ackInterval = 500 * time.Millisecond

// earlyFeatures are named as a client connects, so that its first entities spawn with their components and their control.
const earlyFeatures = wire.Components | wire.Prediction | wire.Moves

// features returns what the client names in each playback line.
func (c *Client) features() wire.Features {
	features := wire.AllFeatures
	if c.config.Protocol == JSON {
		features &^= wire.Parts // a part is a binary record
	}
	if c.prediction.Client == nil {
		features &^= wire.Prediction
	}
	if !c.dialer.dials {
		features &^= wire.Moves
	}
	return features
}

// acknowledger decides when one connection's snapshots are acknowledged.
type acknowledger struct {
	// wanted says that the server named the feature. To any other, an ack is malformed.
	wanted bool
	// next is the earliest time for another, counted from the client's start.
	next time.Duration
	// line is kept here so that sending it allocates nothing.
	line wire.Message
}

// acknowledge tells the server of a snapshot that has been applied, if that is due.
func (c *Client) acknowledge(tick float64) {
	acks, now := &c.conn.acks, c.elapsed()
	if !acks.wanted || now < acks.next {
		return
	}
	acks.next = now + ackInterval
	acks.line = wire.Message{Type: wire.TypeAck, Tick: tick}
	c.conn.sendLine(&acks.line)
}
