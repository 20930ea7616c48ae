package send

import (
	"cmp"
	"iter"
	"slices"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// Event waits for the next send, when it is known who sees what.
type Event struct {
	Message *wire.Message
	// About is an entity that a reader must see to get the event, or None.
	About Index
	// Only, if set, is the one reader that may get it. From is the one whose client sent
	// it, and does not get it.
	Only, From *Reader
}

// Events holds the events since the last send. It files each one, so that a reader
// does not have to look through those of every other reader and entity.
type Events struct {
	// RelayLimit bounds the bytes of other clients' events that wait for one reader.
	RelayLimit int

	list       []filedEvent
	broadcasts broadcasts
	relayed    relayedList
	// Each chain is the place of its newest event in the list, counted from 1. forAll has
	// those that a client sent.
	forAll   int
	byReader map[*Reader]int
	byEntity map[Index]int
	places   []int
}

type filedEvent struct {
	Event
	earlier int // in its chain
}

// Add queues an event.
func (e *Events) Add(event Event) {
	if e.byReader == nil {
		e.byReader, e.byEntity = map[*Reader]int{}, map[Index]int{}
	}
	filed, place := filedEvent{Event: event}, len(e.list)+1
	switch {
	case event.Only != nil:
		filed.earlier = e.byReader[event.Only]
		e.byReader[event.Only] = place
	case event.About != None:
		filed.earlier = e.byEntity[event.About]
		e.byEntity[event.About] = place
	case event.From == nil:
		e.broadcasts.add(event.Message, place)
	default:
		e.relayed.add(&event)
		filed.earlier = e.forAll
		e.forAll = place
	}
	e.list = append(e.list, filed)
}

// NumberLast gives the event about an entity that has just been queued its number in a mesh. from, if set, does not get it.
func (e *Events) NumberLast(number uint64, from *Reader) {
	last := &e.list[len(e.list)-1]
	last.Message.Seq, last.From = number, cmp.Or(from, last.From)
}

// HasAbout reports whether an event for all who see an entity is queued.
func (e *Events) HasAbout(i Index) bool { return e.byEntity[i] != 0 }

// retime keeps each event about a removed entity at its place in that entity's life.
func (e *Events) retime(entities *Entities) {
	for _, event := range e.list {
		d := entities.deaths.Find(event.About)
		if d == nil {
			continue
		}
		tick := timeline.Tick(event.Message.Tick)
		tick = min(tick.Plus(d.lead), max(tick, d.at))
		if d.replaced || d.lead > 0 {
			// At the tick of the despawn, the id may already name the next entity.
			tick = min(tick, entities.lastTick(event.About))
		}
		event.Message.Tick = float64(tick)
	}
}

// Subjects yields the entity of each event that has one, in the order of the events.
func (e *Events) Subjects(yield func(Index) bool) {
	for place, event := range e.list {
		last := event.Only != nil || e.byEntity[event.About] == place+1
		if event.About != None && last && !yield(event.About) {
			return
		}
	}
}

// deliver queues for a reader the events that it is to get, in their order. It returns
// how many of other clients' it had no room for.
func (e *Events) deliver(r *Reader) (dropped int) {
	e.places = e.places[:0]
	if r.away {
		dropped = r.overheard.follow(&e.relayed, e.RelayLimit)
	} else {
		e.gather(e.forAll)
	}
	e.gather(e.byReader[r])
	if len(e.byEntity) <= r.Slots.Len() {
		for i, chain := range e.byEntity {
			if r.Slots.Has(i) {
				e.gather(chain)
			}
		}
	} else {
		for _, i := range r.Slots.entities {
			e.gather(e.byEntity[i])
		}
	}
	if !r.away {
		e.places = append(e.places, e.broadcasts.places...)
	}
	slices.Sort(e.places)
	previous := 0
	for _, place := range e.places {
		e.deliverRun(r, previous, place)
		previous = place
		switch event := &e.list[place-1]; {
		case event.From == r || event.About != None && !r.Slots.Has(event.About):
		case event.From != nil && !r.Queue.takes(event.From, len(event.Message.Data), e.RelayLimit):
			dropped++
		default:
			n := r.noticeAbout(event.About, event.Message)
			n.from = event.From
			r.Queue.add(n)
		}
	}
	e.deliverRun(r, previous, len(e.list)+1)
	return dropped
}

// deliverRun gives a reader that is away the broadcasts between two places.
func (e *Events) deliverRun(r *Reader, after, before int) {
	if !r.away {
		return
	}
	if run, ok := e.broadcasts.between(after, before); ok {
		r.Queue.addRun(run, r.Slots.lastTenancy)
	}
}

// waiting yields the events since the last send that a reader is known to be due, in
// their order. It changes nothing. wouldSee is asked about the entities that it has not seen.
func (e *Events) waiting(r *Reader, wouldSee func(Index) bool) iter.Seq[*wire.Message] {
	return func(yield func(*wire.Message) bool) {
		for _, event := range e.list {
			due := event.Only == r || event.Only == nil && (event.About == None || r.Slots.Has(event.About) || wouldSee(event.About))
			if due && event.From != r && !yield(event.Message) {
				return
			}
		}
	}
}

func (e *Events) gather(chain int) {
	for place := chain; place != 0; place = e.list[place-1].earlier {
		e.places = append(e.places, place)
	}
}

func (e *Events) clear() {
	e.list, e.forAll = slices.Delete(e.list, 0, len(e.list)), 0
	e.broadcasts.clear()
	e.relayed.first, e.relayed.sentBytes = nil, e.relayed.bytes
	clear(e.byReader)
	clear(e.byEntity)
}
