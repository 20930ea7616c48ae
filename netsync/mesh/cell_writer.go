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

// cellWriter writes one worker's frames for one cell. The body of a frame is the
// entities that have left, the preamble if it is a keyframe, and a binary
// message of the wire protocol, which needs the frame before unless it is a
// keyframe.
type cellWriter struct {
	cell  cell
	slots []*source // has holes
	free  []int
	frame wire.Frame
	// needsKeyframe says that the next frame is to be a keyframe.
	needsKeyframe bool

	left []cellChange
	// notices are recent events and despawns. Keyframes repeat them, so a short
	// gap loses none. The first noticesSent of them have been sent.
	notices     []notice
	noticesSent int

	lastTick int64
	// sentAt is the step of the last frame, and usedAt the last step at which the
	// cell had an entity or anything to report.
	sentAt, usedAt int64
}

// cellChange tells readers which cell's frames carry an entity from now on.
type cellChange struct {
	id uint64
	to cell
}

type notice struct {
	wire.Message
	step int64
}

// scratch is the memory that all of a worker's cell writers share.
type scratch struct {
	message, out []byte
}

func (cw *cellWriter) count() int { return len(cw.slots) - len(cw.free) }

func (cw *cellWriter) enter(s *source) {
	if n := len(cw.free); n > 0 {
		s.slot = cw.free[n-1]
		cw.free = cw.free[:n-1]
	} else {
		s.slot = len(cw.slots)
		cw.slots = append(cw.slots, nil)
	}
	cw.slots[s.slot] = s
	s.writer = cw
	s.introduced = false
}

func (cw *cellWriter) remove(s *source) {
	cw.slots[s.slot] = nil
	cw.free = append(cw.free, s.slot)
	s.writer = nil
}

func (cw *cellWriter) leave(s *source, to cell) {
	cw.left = append(cw.left, cellChange{s.ID, to})
	cw.remove(s)
}

// dropOldNotices drops the notices that were sent before a step, or that do not fit.
func (cw *cellWriter) dropOldNotices(before int64) {
	keep := cw.noticesSent
	for size := 0; keep > 0 && cw.notices[keep-1].step >= before; keep-- {
		size += envelopeRoom + len(cw.notices[keep-1].Data)
		if size > maxRecent {
			break
		}
	}
	cw.notices = slices.Delete(cw.notices, 0, keep)
	cw.noticesSent -= keep
}

// write returns the frame for a tick, which is valid until the scratch is used
// again. If nothing has changed, write returns a frame only if must is set.
func (cw *cellWriter) write(tick int64, preamble []byte, must bool, from *feed, m *scratch) (e envelope, ok bool) {
	frame := cw.frame
	changed := cw.needsKeyframe || len(cw.left) > 0 || cw.noticesSent < len(cw.notices)
	e = envelope{topic: topicCell, tick: tick, back: tick - cw.lastTick}
	if cw.needsKeyframe {
		frame = wire.Frame{}
		cw.noticesSent = 0
		e.back = 0
	} else {
		preamble = nil
	}
	from.begin(&frame, m.message)
	for _, s := range cw.slots {
		if s != nil && from.write(&frame, s, cw.needsKeyframe) {
			changed = true
		}
	}
	for i := cw.noticesSent; i < len(cw.notices); i++ {
		frame.Message(&cw.notices[i].Message)
	}
	m.message = frame.End()
	if !changed && !must {
		return e, false
	}

	m.out = appendNumbers(m.out[:0], uint64(len(cw.left)))
	for _, change := range cw.left {
		m.out = appendCell(appendNumbers(m.out, change.id), change.to)
	}
	m.out = append(appendNumbers(m.out, uint64(len(preamble))), preamble...)
	m.out = append(m.out, m.message...)
	e.body = m.out
	cw.frame = frame
	cw.needsKeyframe = false
	cw.left = cw.left[:0]
	cw.noticesSent = len(cw.notices)
	cw.lastTick = tick
	return e, true
}
