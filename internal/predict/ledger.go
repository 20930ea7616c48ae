package predict

import (
	"slices"

	"github.com/driftless/driftless/internal/wire"
)

// Verdict is what has become of an effect.
type Verdict uint8

// An effect is Played once, and later either Confirmed or Cancelled.
const (
	Played Verdict = iota
	Confirmed
	Cancelled
)

// Entry is an effect that has been played.
type Entry struct {
	Effect
	// Serial counts the client's effects, from 1.
	Serial uint64
}

// Ledger matches the effects that a client has played with the server's. Two are the same if they have
// the same command, entity and name, and as many such came before them.
type Ledger struct {
	// Tell is given each verdict. The entry is valid for the call.
	Tell func(Verdict, *Entry)

	// open holds those that await the server's word, in the order of their commands.
	open   []Entry
	serial uint64
}

// play takes the effects of a command that has been run for the first time.
func (l *Ledger) play(effects []Effect) {
	for _, effect := range effects {
		l.serial++
		l.open = append(l.open, Entry{effect, l.serial})
		l.Tell(Played, &l.open[len(l.open)-1])
	}
}

// Confirm takes one of the server's effects. If the client did not foresee it, it is played now,
// unless it is a projectile, which spawns as any entity does.
func (l *Ledger) Confirm(effect *wire.Effect) {
	n := slices.IndexFunc(l.open, func(e Entry) bool {
		return e.Number == effect.Number && e.ID == effect.ID && e.Name == effect.Name && (e.Projectile != nil) == (effect.Spawned != 0)
	})
	if n < 0 && effect.Spawned != 0 {
		return
	}
	data := slices.Clone(effect.Data)
	if n < 0 {
		n = len(l.open)
		l.play([]Effect{{Effect: wire.Effect{Number: effect.Number, ID: effect.ID, Name: effect.Name, Data: data}}})
	}
	l.open[n].Data, l.open[n].Spawned = data, effect.Spawned
	l.Tell(Confirmed, &l.open[n])
	l.open = slices.Delete(l.open, n, n+1)
}

// cancel gives up on the effects of the commands up to a number, and on all those of the entity with an id.
func (l *Ledger) cancel(until int64, id uint64) {
	kept := l.open[:0]
	for n := range l.open {
		if entry := &l.open[n]; entry.Number <= until || entry.ID == id {
			l.Tell(Cancelled, entry)
		} else {
			kept = append(kept, *entry)
		}
	}
	clear(l.open[len(kept):])
	l.open = kept
}
