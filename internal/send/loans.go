package send

import (
	"slices"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// Loans remembers when a client moved entities itself, and so did not draw what it was
// sent of them. A loan counts only once the client has shown that it took the entity
// over. One that is revoked before the client has drawn its tick is never taken.
type Loans struct {
	entities *Entities
	byEntity map[Index][]loan
}

// maxLoans bounds those of one entity, for a client that never answers.
const maxLoans = 64

type loan struct {
	// id tells the entity from a later one that has been given its index.
	id    uint64
	epoch uint64
	taken bool
	timeline.Span
}

// Grant notes that the client has been told to take an entity over at a tick. A grant
// that it has not acted on is replaced by the next, so each is a loan until one is taken.
func (l *Loans) Grant(i Index, epoch uint64, tick timeline.Tick) {
	if l.holds(i, timeline.Tick(wire.MaxTick)) {
		return
	}
	if l.byEntity == nil {
		l.byEntity = map[Index][]loan{}
	}
	list := l.byEntity[i]
	if len(list) == maxLoans {
		list = slices.Delete(list, 0, 1)
	}
	l.byEntity[i] = append(list, loan{id: l.entities.ID(i), epoch: epoch, Span: timeline.Span{From: tick, Until: timeline.Forever}})
}

// Take notes that the client has acted on the grant of an epoch.
func (l *Loans) Take(i Index, epoch uint64) {
	list := l.byEntity[i]
	for n := range slices.Backward(list) {
		if list[n].epoch == epoch {
			list[n].taken = true
			return
		}
	}
}

// End notes the tick at which the entity rejoins the path that the client is sent.
func (l *Loans) End(i Index, rejoin timeline.Tick) {
	list := l.byEntity[i]
	for n := range list {
		if list[n].Until == timeline.Forever {
			list[n].Until = rejoin
		}
	}
}

// cut notes that the entity despawns for the client at a tick. Its next life is not on loan.
func (l *Loans) cut(i Index, despawn timeline.Tick) {
	list := l.byEntity[i]
	for n := range list {
		list[n].Until = min(list[n].Until, despawn)
	}
}

// holds reports whether the client was moving an entity at a tick.
func (l *Loans) holds(i Index, tick timeline.Tick) bool {
	return slices.ContainsFunc(l.byEntity[i], func(k loan) bool { return k.taken && k.Holds(tick) && k.id == l.entities.ID(i) })
}

// forget drops the loans that ended before a tick, and those of forgotten entities.
func (l *Loans) forget(before timeline.Tick) {
	for i, list := range l.byEntity {
		list = slices.DeleteFunc(list, func(k loan) bool { return k.Until < before || k.id != l.entities.ID(i) })
		if len(list) == 0 {
			delete(l.byEntity, i)
		} else {
			l.byEntity[i] = list
		}
	}
}
