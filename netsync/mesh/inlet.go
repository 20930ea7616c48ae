package mesh

import (
	"errors"
	"fmt"
	"slices"

	"github.com/driftless/driftless/internal/wire"
)

// errGap says that a frame cannot be read until a keyframe has come.
var errGap = errors.New("a frame is missing")

// inlet reads what one [outlet] wrote, from one keyframe until the next.
type inlet struct {
	from sender
	cell cell
	// decoder is nil until the keyframe, and after a gap.
	decoder  *wire.Decoder
	lastTick int64
	// lastEvent numbers the last event that was passed on.
	lastEvent uint64
	// The steps at which it last read a frame, and may next ask for a keyframe.
	heardAt, askAt int64
	// partial is a frame whose later parts are still to come.
	partial envelope
}

// news is one frame, decoded whole so that none of a bad one is applied.
type news struct {
	tick     int64
	left     []move
	messages []wire.Message
	data     []byte
}

// join collects the parts of a frame. It is not ok until the last has come.
func (in *inlet) join(e envelope) (whole envelope, ok bool, err error) {
	p := &in.partial
	switch {
	case e.parts == 1:
		*p = envelope{}
		return e, true, nil
	case e.part == 0:
		*p = e
		p.body = slices.Clone(e.body)
		return e, false, nil
	case e.tick != p.tick || e.parts != p.parts || e.part != p.part+1:
		*p = envelope{}
		return e, false, errGap
	case len(p.body)+len(e.body) > maxFrame:
		*p = envelope{}
		return e, false, fmt.Errorf("a frame is over %d bytes", maxFrame)
	}
	if p.part, p.body = e.part, append(p.body, e.body...); e.part+1 < e.parts {
		return e, false, nil
	}
	whole, *p = *p, envelope{}
	return whole, true, nil
}

// read decodes a whole frame, and returns the inlet that reads on. After a
// keyframe that is a new one, so the ghosts that it no longer lists are left
// with an inlet that falls silent.
func (in *inlet) read(e envelope, n *news) (*inlet, error) {
	f := fields{rest: e.body}
	*n = news{tick: e.tick, left: n.left[:0], messages: n.messages[:0], data: n.data[:0]}
	for count := f.number(maxFrame); count > 0 && !f.bad; count-- {
		n.left = append(n.left, move{f.number(wire.MaxID), f.cell()})
	}
	preamble := f.bytes()
	if f.bad {
		return in, errShort
	}
	next := in
	if e.back == 0 {
		next = &inlet{from: in.from, cell: in.cell, lastEvent: in.lastEvent, decoder: &wire.Decoder{Slots: maxSlots}}
		if err := next.decoder.Text(preamble, func(*wire.Message) error { return nil }); err != nil {
			return in, err
		}
	} else if in.decoder == nil || e.tick-e.back != in.lastTick {
		in.decoder = nil
		return in, errGap
	}
	if err := next.decoder.Binary(f.rest, n.add); err != nil {
		next.decoder = nil
		return in, err
	}
	if next.lastTick = e.tick; next != in {
		in.decoder = nil
	}
	return next, nil
}

const (
	// maxMessages bounds what one frame decodes to.
	maxMessages = 16 * maxSlots
	// maxAhead bounds how many ticks a message is later than its frame.
	maxAhead = 1 << 14
)

func (n *news) add(m *wire.Message) error {
	switch {
	case m.Type == wire.TypeTick:
		return nil
	case m.Type != wire.TypeWaypoint && m.Type != wire.TypeEvent && m.Type != wire.TypeDespawn:
		return fmt.Errorf("a frame holds a message of the type %v", m.Type)
	case m.Tick > float64(n.tick+maxAhead):
		return fmt.Errorf("the frame for tick %d holds a message for tick %v", n.tick, m.Tick)
	case len(n.messages) == maxMessages || len(n.data) > maxFrame:
		return errors.New("a frame holds too much")
	}
	n.messages = slices.Grow(n.messages, 1)[:len(n.messages)+1]
	kept := &n.messages[len(n.messages)-1]
	vars, start := append(kept.Vars[:0], m.Vars...), len(n.data)
	n.data = append(n.data, m.Data...)
	*kept = *m
	kept.Vars, kept.Data = vars, n.data[start:len(n.data):len(n.data)]
	return nil
}
