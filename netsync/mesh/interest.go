package mesh

import (
	"errors"
	"math"
	"time"

	"github.com/nats-io/nats.go"
)

// interest is what a worker listens to: the cells within reach of its region or
// of an entity that it keeps elsewhere, and the beats of their workers.
type interest struct {
	subjects map[string]*subscription
	cells    map[cell]*subscription
	// strays are the cells of the entities that this send has left far from home.
	strays map[cell]bool
}

type subscription struct {
	topic   topic
	subject string
	cell    cell
	// It lasts from the step since to the step until.
	since, until int64
}

func (w *Worker) startListening() {
	w.listen(&subscription{topic: topicKey}, w.self.region)
	w.want(w.home, math.MaxInt64)
}

func (w *Worker) listen(s *subscription, numbers ...int) {
	s.subject = s.topic.subject(w.config.Name, numbers...)
	w.subjects[s.subject] = s
	w.link.listen(s.subject, true)
}

// want listens to the cells within reach of a block, at least until a step.
func (w *Worker) want(b block, until int64) {
	grid := w.config.Grid
	for c := range grid.around(b, w.config.Reach).cells() {
		s := w.cells[c]
		if s == nil {
			if len(w.cells) == maxSubscriptions {
				continue
			}
			s = &subscription{topic: topicCell, cell: c, since: w.step + 1}
			w.cells[c] = s
			w.listen(s, c.x, c.y)
			if region := grid.regionOf(c); region != w.self.region {
				w.peer(region)
			}
		}
		s.until = max(s.until, until)
	}
}

// follow brings the subscriptions in line with the strays.
func (w *Worker) follow() {
	for c := range w.strays {
		w.want(block{c, c}, w.step+w.timeout)
	}
	clear(w.strays)
}

// unfollow ends the subscriptions that no stray has needed for a while.
func (w *Worker) unfollow() {
	for c, s := range w.cells {
		if s.until < w.step {
			delete(w.cells, c)
			delete(w.subjects, s.subject)
			w.link.listen(s.subject, false)
		}
	}
}

// hear takes any message of those subscriptions.
func (w *Worker) hear(m *nats.Msg) {
	s := w.subjects[m.Subject]
	if s == nil {
		return
	}
	w.stats.MessagesReceived++
	w.stats.BytesReceived += uint64(len(m.Data))
	e, err := decodeEnvelope(m.Data, s.topic, w.config.Grid)
	switch {
	case err != nil:
	case e.tick > w.time.Tick+maxAhead:
		err = errors.New("its tick is far ahead of this worker's")
	case s.topic == topicCell:
		err = w.hearFrame(s, e)
	case s.topic == topicKey:
		f := fields{rest: e.body}
		if o := w.byCell[f.cell()]; f.bad {
			err = errShort
		} else if o != nil {
			o.key = true
		}
	}
	if err != nil {
		w.refuse(m.Subject, err)
	} else if e.from.region != w.self.region {
		w.heard(e.from)
	}
}

// refuse counts something that made no sense, and logs one a second at most.
func (w *Worker) refuse(where string, err error) {
	if w.stats.Malformed++; w.step >= w.complainAt {
		w.complainAt = w.step + w.steps(time.Second)
		w.link.log.Warn("a message is dropped", "where", where, "error", err)
	}
}
