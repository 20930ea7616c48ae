package mesh

import (
	"errors"
	"fmt"
	"slices"

	"github.com/driftless/driftless/internal/wire"
)

// errGap says that a frame cannot be read until a keyframe has come.
var errGap = errors.New("a frame is missing")

// cellReader reads what one [cellWriter] wrote, from one keyframe until the next.
type cellReader struct {
	from sender
	cell cell
	// decoder is nil until the keyframe, and after a gap.
	decoder  *wire.Decoder
	types    translator
	lastTick int64
	// lastEvent numbers the last event that was passed on.
	lastEvent uint64
	// heardAt is the step of the last frame that was read, and askAt the first
	// step at which the reader may ask for a keyframe again.
	heardAt, askAt int64
	// partial is a frame whose later parts are still to come.
	partial envelope
}

// decodedFrame is one frame, decoded whole so that none of a bad one is applied.
type decodedFrame struct {
	tick     int64
	left     []cellChange
	messages []wire.Message
	data     []byte
	// words counts those of the components.
	words int
}

// reassemble collects the parts of a frame. ok is false until the last part has come.
func (r *cellReader) reassemble(e envelope) (whole envelope, ok bool, err error) {
	p := &r.partial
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
	p.part = e.part
	p.body = append(p.body, e.body...)
	if e.part+1 < e.parts {
		return e, false, nil
	}
	whole = *p
	*p = envelope{}
	return whole, true, nil
}

// read decodes a whole frame, and returns the reader for the next one. A keyframe
// starts a new reader. The ghosts that the keyframe does not list keep the old
// reader, which hears nothing more, so they expire.
func (r *cellReader) read(e envelope, frame *decodedFrame) (*cellReader, error) {
	f := fieldReader{rest: e.body}
	*frame = decodedFrame{tick: e.tick, left: frame.left[:0], messages: frame.messages[:0], data: frame.data[:0]}
	for count := f.number(maxFrame); count > 0 && !f.bad; count-- {
		frame.left = append(frame.left, cellChange{f.number(wire.MaxID), f.cell()})
	}
	preamble := f.bytes()
	if f.bad {
		return r, errShort
	}
	next := r
	if e.back == 0 {
		next = &cellReader{from: r.from, cell: r.cell, lastEvent: r.lastEvent, decoder: &wire.Decoder{Slots: maxSlots}, types: translator{}}
		if err := next.decoder.Text(preamble, func(*wire.Message) error { return nil }); err != nil {
			return r, err
		}
	} else if r.decoder == nil || e.tick-e.back != r.lastTick {
		r.decoder = nil
		return r, errGap
	}
	if err := next.decoder.Binary(f.rest, frame.add); err != nil {
		next.decoder = nil
		return r, err
	}
	next.lastTick = e.tick
	if next != r {
		r.decoder = nil
	}
	return next, nil
}

const (
	// maxMessages bounds what one frame decodes to.
	maxMessages = 16 * maxSlots
	// maxAhead bounds how many ticks a message is later than its frame.
	maxAhead = 1 << 14
)

func (n *decodedFrame) add(m *wire.Message) error {
	switch {
	case m.Type == wire.TypeTick:
		return nil
	case m.Type != wire.TypeWaypoint && m.Type != wire.TypeEvent && m.Type != wire.TypeDespawn && m.Type != wire.TypeComponent:
		return fmt.Errorf("a frame holds a message of the type %v", m.Type)
	case m.Tick > float64(n.tick+maxAhead):
		return fmt.Errorf("the frame for tick %d holds a message for tick %v", n.tick, m.Tick)
	case len(n.messages) == maxMessages || len(n.data) > maxFrame || n.words > wire.MaxWords:
		return errors.New("a frame holds too much")
	}
	n.messages = slices.Grow(n.messages, 1)[:len(n.messages)+1]
	kept := &n.messages[len(n.messages)-1]
	vars, start, key := append(kept.Vars[:0], m.Vars...), len(n.data), kept.Key
	n.data = append(n.data, m.Data...)
	*kept = *m
	kept.Vars, kept.Key = vars, key
	if m.Key != nil {
		if key == nil {
			kept.Key = &wire.Key{}
		}
		*kept.Key = wire.Key{Type: m.Key.Type, Removed: m.Key.Removed, Words: append(kept.Key.Words[:0], m.Key.Words...)}
		n.words += len(m.Key.Words)
	}
	kept.Data = n.data[start:len(n.data):len(n.data)]
	return nil
}
