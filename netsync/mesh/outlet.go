package mesh

import (
	"slices"

	"github.com/driftless/driftless/internal/wire"
)

const (
	// maxSlots bounds one worker's entities in one cell.
	maxSlots = 1 << 16
	// maxRecent bounds the bytes of the notices that a keyframe repeats.
	maxRecent = 1 << 20
)

// outlet writes one worker's frames for one cell. The body of a frame is the
// entities that have left, the preamble if it is a keyframe, and a binary
// message of the wire protocol, which needs the frame before unless it is a
// keyframe.
type outlet struct {
	cell  cell
	slots []*source // has holes
	free  []int
	frame wire.Frame
	// key says that the next frame is to be a keyframe.
	key bool

	left []move
	// notices are recent events and despawns, of which the first told are sent.
	// Keyframes repeat them, so a short gap loses none.
	notices []notice
	told    int

	lastTick int64
	// The steps at which it last sent, and last had something in it.
	sentAt, usedAt int64
}

// move says where an entity's frames come from now on.
type move struct {
	id uint64
	to cell
}

type notice struct {
	wire.Message
	step int64
}

// scratch is the memory that all of a worker's outlets share.
type scratch struct {
	updates      wire.Updates
	items        []wire.Item
	message, out []byte
}

func (o *outlet) count() int { return len(o.slots) - len(o.free) }

func (o *outlet) enter(s *source) {
	if n := len(o.free); n > 0 {
		s.slot, o.free = o.free[n-1], o.free[:n-1]
	} else {
		s.slot, o.slots = len(o.slots), append(o.slots, nil)
	}
	o.slots[s.slot], s.outlet, s.keyed = s, o, false
}

func (o *outlet) remove(s *source) {
	o.slots[s.slot], o.free, s.outlet = nil, append(o.free, s.slot), nil
}

func (o *outlet) leave(s *source, to cell) {
	o.left = append(o.left, move{s.ID, to})
	o.remove(s)
}

// forget drops the notices that were sent before a step, or that do not fit.
func (o *outlet) forget(before int64) {
	keep := o.told
	for size := 0; keep > 0 && o.notices[keep-1].step >= before; keep-- {
		if size += envelopeRoom + len(o.notices[keep-1].Data); size > maxRecent {
			break
		}
	}
	o.notices, o.told = slices.Delete(o.notices, 0, keep), o.told-keep
}

// write returns the frame for a tick, which lasts until the scratch is used
// again. With nothing to say it returns none, unless it must.
func (o *outlet) write(tick int64, preamble []byte, must bool, m *scratch) (e envelope, ok bool) {
	frame, news := o.frame, o.key || len(o.left) > 0 || o.told < len(o.notices)
	e = envelope{topic: topicCell, tick: tick, back: tick - o.lastTick}
	if o.key {
		frame, o.told, e.back = wire.Frame{}, 0, 0
	} else {
		preamble = nil
	}
	m.updates.Reset(float64(tick))
	frame.Begin(m.message, float64(tick), 0)
	for _, s := range o.slots {
		if s != nil && m.writeSource(&frame, s, o.key || !s.keyed) {
			news = true
		}
	}
	for i := o.told; i < len(o.notices); i++ {
		frame.Message(&o.notices[i].Message)
	}
	if m.message = frame.End(); !news && !must {
		return e, false
	}

	m.out = appendNumbers(m.out[:0], uint64(len(o.left)))
	for _, l := range o.left {
		m.out = appendCell(appendNumbers(m.out, l.id), l.to)
	}
	m.out = append(appendNumbers(m.out, uint64(len(preamble))), preamble...)
	m.out = append(m.out, m.message...)
	e.body = m.out
	o.frame, o.key, o.left, o.told, o.lastTick = frame, false, o.left[:0], len(o.notices), tick
	return e, true
}

func (m *scratch) writeSource(frame *wire.Frame, s *source, key bool) bool {
	if m.items = s.items(m.items, key); len(m.items) == 0 {
		return false
	}
	if key {
		s.track, s.keyed = wire.Track{}, true
		frame.Keyframe(s.slot, s.ID, s.Kind, s.label(), m.items)
	}
	// For a keyframe this only brings the track to where the readers' are.
	if update := m.updates.Add(&s.track, m.items); !key {
		frame.Update(s.slot, &m.updates, update)
	}
	s.sent()
	return true
}
