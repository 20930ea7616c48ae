package mesh

import (
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// emitted is an event that waits for the next send, which puts it in the frame of its source's cell.
type emitted struct {
	about   *source
	message wire.Message
}

// share passes on an event that the server has just queued.
func (w *Worker) share(e ecs.Entity, tick timeline.Tick, name string, data []byte, effect bool) {
	if about := w.byEntity[e]; about != nil {
		m := wire.Message{Type: wire.TypeEvent, ID: about.ID, Tick: float64(tick), Name: name, Data: slices.Clone(data), Seq: w.nextEventNumber(effect)}
		w.emitted = append(w.emitted, emitted{about, m})
		w.numberQueued(w.self, &m)
	}
}

// applyEvent passes another worker's event on to the game and to clients.
func (w *Worker) applyEvent(from sender, m *wire.Message) {
	e, replicated := w.server.Entity(m.ID)
	applied := w.apply(m)
	if applied && replicated {
		w.postpone(e, m.Tick)
		if w.server.Emit(e, m.Name, m.Data) == nil { // or else its clients have no room
			w.numberQueued(from, m)
		}
	}
}

// nextEventNumber returns twice a count, and one more for a step's effect, which its own client has played already.
func (w *Worker) nextEventNumber(effect bool) uint64 {
	w.lastEvent += 2
	if effect {
		return w.lastEvent + 1
	}
	return w.lastEvent
}

// numberQueued tells the server which event of the mesh it has just queued. A client that is moving
// gets that from two workers, and lists it once.
func (w *Worker) numberQueued(from sender, m *wire.Message) {
	var player *send.Reader
	if m.Seq%2 == 1 {
		player = w.port.ReaderOf(m.ID)
	}
	w.feed.sender.Events.NumberLast(from.boot<<32|m.Seq%(1<<32), player)
}
