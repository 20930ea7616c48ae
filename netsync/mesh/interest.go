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
	// strays are the cells of the entities that belong with another worker, but
	// could not be handed over in this send.
	strays map[cell]bool
}

type subscription struct {
	topic   topic
	subject string
	cell    cell
	// since and until are the subscription's first and last steps.
	since, until int64
}

func (w *Worker) startListening() {
	w.listen(&subscription{topic: topicKey}, w.self.region)
	w.listen(&subscription{topic: topicBeat}, w.self.region) // to hear a successor
	w.subscribeAround(w.home, math.MaxInt64)
}

func (w *Worker) listen(s *subscription, numbers ...int) {
	s.subject = s.topic.subject(w.config.Name, numbers...)
	w.subjects[s.subject] = s
	w.nats.setListening(s.subject, true)
}

// subscribeAround listens to the cells within reach of a block, at least until a step.
func (w *Worker) subscribeAround(b block, until int64) {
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

// subscribeAroundStrays listens to the cells around each stray for another timeout.
func (w *Worker) subscribeAroundStrays() {
	for c := range w.strays {
		w.subscribeAround(block{c, c}, w.step+w.timeout)
	}
	clear(w.strays)
}

// expireSubscriptions ends the subscriptions that no stray has needed for a while.
func (w *Worker) expireSubscriptions() {
	for c, s := range w.cells {
		if s.until < w.step {
			delete(w.cells, c)
			delete(w.subjects, s.subject)
			w.nats.setListening(s.subject, false)
		}
	}
}

// handleMessage handles a message from any of the worker's subscriptions.
func (w *Worker) handleMessage(m *nats.Msg) {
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
	case e.from.region == w.self.region && e.from.boot > w.self.boot:
		w.fail(ErrReplaced)
		return
	case w.isReplaced(e.from):
		w.stats.Stale++
		return
	case s.topic == topicCell:
		err = w.handleFrame(s, e)
	case s.topic == topicKey:
		f := fieldReader{rest: e.body}
		if cw := w.byCell[f.cell()]; f.bad {
			err = errShort
		} else if cw != nil {
			cw.needsKeyframe = true
		}
	}
	if err != nil {
		w.dropMalformed(m.Subject, err)
	} else if e.from.region != w.self.region {
		w.markHeard(e.from)
		if s.topic == topicBeat && len(e.body) <= maxAddress {
			w.peer(e.from.region).address = string(e.body)
		}
	}
}

// dropMalformed counts a bad message or record, and logs at most one a second.
func (w *Worker) dropMalformed(where string, err error) {
	w.stats.Malformed++
	if w.step >= w.nextWarningAt {
		w.nextWarningAt = w.step + w.steps(time.Second)
		w.nats.log.Warn("a message is dropped", "where", where, "error", err)
	}
}
