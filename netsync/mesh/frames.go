package mesh

import (
	"errors"
	"slices"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// maxInlets bounds the pairs of a worker and a cell that are read at a time.
const maxInlets = 4 * maxSubscriptions

type inletKey struct {
	from sender
	cell cell
}

// hearFrame reads a frame or a part of one. One that it cannot use for want of
// an earlier one is no error.
func (w *Worker) hearFrame(s *subscription, e envelope) error {
	key := inletKey{e.from, s.cell}
	in := w.inlets[key]
	if in == nil {
		if len(w.inlets) == maxInlets {
			return errors.New("too many workers publish here")
		}
		in = &inlet{from: e.from, cell: s.cell, heardAt: w.step, lastTick: -1}
		w.inlets[key] = in
	}
	if e.tick <= in.lastTick {
		return nil
	}
	inStep := in.decoder != nil
	e, whole, err := in.join(e)
	if whole {
		in, err = in.read(e, &w.news)
	}
	switch {
	case errors.Is(err, errGap):
		if in.decoder = nil; inStep {
			w.stats.Gaps++
		}
		if w.step >= in.askAt {
			in.askAt = w.step + 3*w.every // the request takes one send, and the answer one
			w.send(envelope{topic: topicKey, body: appendCell(nil, s.cell)}, e.from.region)
		}
		return nil
	case err == nil && whole:
		w.inlets[key], in.heardAt = in, w.step
		w.applyNews(in, s)
	}
	return err
}

func (w *Worker) applyNews(in *inlet, s *subscription) {
	n := &w.news
	for _, l := range n.left {
		g := w.present[l.id]
		switch {
		case g == nil || g.inlet == nil || g.inlet.from != in.from || g.inlet.cell != in.cell:
		case w.cells[l.to] == nil:
			w.despawn(g, float64(n.tick), g.Epoch)
		default:
			g.inlet, g.heardAt = nil, w.step
		}
	}
	for rest := n.messages; len(rest) > 0; {
		m, count := &rest[0], 1
		switch m.Type {
		case wire.TypeWaypoint:
			for count < len(rest) && rest[count].Type == m.Type && rest[count].ID == m.ID {
				count++
			}
			w.applyWaypoints(in, rest[:count])
		case wire.TypeDespawn:
			if g := w.present[m.ID]; g != nil {
				w.despawn(g, m.Tick, forever)
			}
		case wire.TypeEvent:
			// A keyframe repeats events, also from before this worker listened.
			if m.Seq > in.lastEvent && m.Tick >= float64(w.time.Tick-(w.step-s.since)) {
				w.signal(m)
			}
			in.lastEvent = max(in.lastEvent, m.Seq)
		}
		rest = rest[count:]
	}
}

// applyWaypoints takes one entity's part of a frame.
func (w *Worker) applyWaypoints(in *inlet, list []wire.Message) {
	first, tick := &list[0], float64(w.news.tick)
	g := w.present[first.ID]
	if len(first.Data) > 0 { // only a keyframe has a payload
		who, ok := readLabel(first)
		if !ok {
			w.refuse("a keyframe", errShort)
			return
		}
		if g = w.admit(&who, tick); g != nil {
			g.inlet, g.owner = in, in.from
		}
	}
	if g == nil || g.inlet != in {
		w.stats.Stale += uint64(len(list))
		return
	}
	// A reader that joins is shown the present, and not the way to it.
	fresh := g.entity.IsZero()
	var scale interp.Waypoint
	for i := range list {
		m := &list[i]
		if m.Pose.Marks&interp.HasScale != 0 {
			scale = m.Pose
		}
		if fresh && m.HasPose {
			m.Pose.Scale, m.Pose.Marks = scale.Scale, m.Pose.Marks|scale.Marks&interp.HasScale
			m.HasPose = m.Tick >= g.since || i+1 == len(list) || !list[i+1].HasPose
		}
		// During an upgrade, another worker may know of more variables.
		m.Vars = slices.DeleteFunc(m.Vars, func(v wire.Var) bool { return w.system.Store().Variable(v.Name) == nil })
		w.push(g, m)
	}
}

func (w *Worker) signal(m *wire.Message) {
	if e, ok := w.server.Entity(m.ID); w.apply(m) && ok {
		_ = w.server.Emit(e, m.Name, m.Data) // the decoder has the same limits
	}
}

func (w *Worker) apply(m *wire.Message) bool {
	err := w.receiver.Apply(m)
	if err != nil {
		w.refuse("a frame", err)
	}
	return err == nil
}
