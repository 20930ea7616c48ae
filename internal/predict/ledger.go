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
	// doubted says that its command has been dropped, and that the step of that number has yet to run anew.
	doubted bool
}

func (e *Entry) matches(other *wire.Effect, projectile bool) bool {
	return e.Number == other.Number && e.ID == other.ID && e.Name == other.Name && (e.Projectile != nil) == projectile
}

// Ledger matches the effects that a client has played with the server's. Two are the same if they have
// the same command, entity and name, and as many such came before them.
type Ledger struct {
	// Tell is given each verdict. The entry is valid for the call.
	Tell func(Verdict, *Entry)

	// open holds those that await the server's word, in the order that they were played.
	open   []Entry
	serial uint64
}

// ran takes the effects of a step that is no replay. A doubted one that is among them stands, and is not
// played again. The step's other doubted ones are cancelled.
func (l *Ledger) ran(number int64, effects []Effect) {
	for _, effect := range effects {
		n := slices.IndexFunc(l.open, func(e Entry) bool { return e.doubted && e.matches(&effect.Effect, effect.Projectile != nil) })
		if n < 0 {
			l.play(effect)
		} else {
			l.open[n].doubted = false
		}
	}
	l.cancelIf(func(e *Entry) bool { return e.doubted && e.Number <= number })
}

func (l *Ledger) play(effect Effect) {
	l.serial++
	l.open = append(l.open, Entry{Effect: effect, Serial: l.serial})
	l.Tell(Played, &l.open[len(l.open)-1])
}

// doubt says that the commands of the open effects have been dropped. Idle steps take their numbers,
// and may have the same effects.
func (l *Ledger) doubt() {
	for n := range l.open {
		l.open[n].doubted = true
	}
}

// Confirm takes one of the server's effects. If the client did not foresee it, it is played now,
// unless it is a projectile, which spawns as any entity does.
func (l *Ledger) Confirm(effect *wire.Effect) {
	n := slices.IndexFunc(l.open, func(e Entry) bool { return e.matches(effect, effect.Spawned != 0) })
	if n < 0 && effect.Spawned != 0 {
		return
	}
	data := slices.Clone(effect.Data)
	if n < 0 {
		n = len(l.open)
		l.play(Effect{Effect: wire.Effect{Number: effect.Number, ID: effect.ID, Name: effect.Name, Data: data}})
	}
	l.open[n].Data, l.open[n].Spawned = data, effect.Spawned
	l.Tell(Confirmed, &l.open[n])
	l.open = slices.Delete(l.open, n, n+1)
}

// cancel gives up on the effects of the commands up to a number, and on all those of the entity with an id.
func (l *Ledger) cancel(until int64, id uint64) {
	l.cancelIf(func(e *Entry) bool { return e.Number <= until || e.ID == id })
}

func (l *Ledger) cancelIf(lost func(*Entry) bool) {
	kept := l.open[:0]
	for n := range l.open {
		if entry := &l.open[n]; lost(entry) {
			l.Tell(Cancelled, entry)
		} else {
			kept = append(kept, *entry)
		}
	}
	clear(l.open[len(kept):])
	l.open = kept
}
