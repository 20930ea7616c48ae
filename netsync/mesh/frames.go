package mesh

import (
	"errors"
	"slices"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// maxReaders bounds the pairs of a worker and a cell that are read at a time.
const maxReaders = 4 * maxSubscriptions

type readerKey struct {
	from sender
	cell cell
}

// handleFrame reads a frame or a part of one. If an earlier frame is missing,
// handleFrame asks for a keyframe and returns no error.
func (w *Worker) handleFrame(s *subscription, e envelope) error {
	key := readerKey{e.from, s.cell}
	r := w.readers[key]
	if r == nil {
		if len(w.readers) == maxReaders {
			return errors.New("too many workers publish here")
		}
		r = &cellReader{from: e.from, cell: s.cell, heardAt: w.step, lastTick: -1}
		w.readers[key] = r
	}
	if e.tick <= r.lastTick {
		return nil
	}
	wasInStep := r.decoder != nil
	e, whole, err := r.reassemble(e)
	if whole {
		r, err = r.read(e, &w.decoded)
	}
	switch {
	case errors.Is(err, errGap):
		r.decoder = nil
		if wasInStep {
			w.stats.Gaps++
		}
		if w.step >= r.askAt {
			w.askForKeyframe(r)
		}
		return nil
	case err == nil && whole:
		w.readers[key] = r
		r.heardAt = w.step
		w.applyFrame(r, s)
	}
	return err
}

func (w *Worker) askForKeyframe(r *cellReader) {
	r.askAt = w.step + 3*w.sendEvery // the request takes one send, and the answer one
	w.send(envelope{topic: topicKey, body: appendCell(nil, r.cell)}, r.from.region)
}

// restartReaders has every cell read afresh, from a keyframe.
func (w *Worker) restartReaders() {
	for _, r := range w.readers {
		r.decoder = nil
		w.askForKeyframe(r)
	}
}

// applyFrame applies the frame that a reader has just decoded to the ghosts.
func (w *Worker) applyFrame(r *cellReader, s *subscription) {
	frame := &w.decoded
	for _, change := range frame.left {
		g := w.present[change.id]
		switch {
		case g == nil || g.reader == nil || g.reader.from != r.from || g.reader.cell != r.cell:
		case w.cells[change.to] == nil:
			w.despawn(g, float64(frame.tick), g.Epoch)
		default:
			g.reader = nil // until the ghost's keyframe comes in its new cell
			g.heardAt = w.step
		}
	}
	for rest := frame.messages; len(rest) > 0; {
		m, count := &rest[0], 1
		switch m.Type {
		case wire.TypeWaypoint:
			for count < len(rest) && rest[count].Type == m.Type && rest[count].ID == m.ID {
				count++
			}
			w.applyWaypoints(r, rest[:count])
		case wire.TypeComponent:
			w.applyComponent(r, m)
		case wire.TypeDespawn:
			if g := w.present[m.ID]; g != nil {
				w.despawn(g, m.Tick, afterRemoval(g.Epoch))
			}
		case wire.TypeEvent:
			// A keyframe repeats recent events. Skip those that were applied already, and
			// those from before this worker subscribed to the cell.
			if m.Seq > r.lastEvent && m.Tick >= float64(w.time.Tick-(w.step-s.since)) {
				w.applyEvent(r.from, m)
			}
			r.lastEvent = max(r.lastEvent, m.Seq)
		}
		rest = rest[count:]
	}
}

// applyWaypoints takes one entity's part of a frame.
func (w *Worker) applyWaypoints(r *cellReader, list []wire.Message) {
	first, tick := &list[0], float64(w.decoded.tick)
	g := w.present[first.ID]
	if len(first.Data) > 0 { // only a keyframe has a payload
		who, ok := readLabel(first)
		if !ok {
			w.dropMalformed("a keyframe", errShort)
			return
		}
		g = w.admit(&who, tick)
		if g != nil {
			g.reader = r
			g.owner = r.from
		}
	}
	if g == nil || g.reader != r {
		w.stats.Stale += uint64(len(list))
		return
	}
	// A new ghost skips the keyframe's poses from before its spawn, except the
	// last. A scale in a skipped pose is carried forward.
	fresh := g.entity.IsZero()
	var scale interp.Waypoint
	for i := range list {
		m := &list[i]
		if m.Pose.Marks&interp.HasScale != 0 {
			scale = m.Pose
		}
		if fresh && m.HasPose {
			m.Pose.Scale = scale.Scale
			m.Pose.Marks |= scale.Marks & interp.HasScale
			m.HasPose = m.Tick >= g.spawnTick || i+1 == len(list) || !list[i+1].HasPose
		}
		// During an upgrade, another worker may know of more variables.
		m.Vars = slices.DeleteFunc(m.Vars, func(v wire.Var) bool { return w.system.Store().Variable(v.Name) == nil })
		w.push(g, m)
	}
}

func (w *Worker) apply(m *wire.Message) bool {
	err := w.receiver.Apply(m)
	if err != nil {
		w.dropMalformed("a frame", err)
	}
	return err == nil
}
