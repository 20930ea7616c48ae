package send

import (
	"iter"
	"math"
	"slices"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/interp"
)

// maxHistorySends bounds how far a rewind reaches, in a group's own intervals.
const maxHistorySends = 1000

// View is the world as one reader drew it at a tick. It is valid until the next
// send. With no history it is empty.
type View struct {
	reader *Reader
	group  *RateGroup
	curve  interp.Curve
	// Tick is the one that was asked for, or the nearest that the history reaches.
	Tick timeline.Tick
}

// Rewind returns the reader's view at a tick, for a client that draws on a curve.
func (r *Reader) Rewind(tick timeline.Tick, curve interp.Curve) View {
	v := View{reader: r, group: r.group, curve: curve}
	if r.formerGroup != nil && tick < r.switchedAt.Tick() {
		v.group = r.formerGroup
	}
	v.MoveTo(tick)
	return v
}

// MoveTo puts the view at a tick, or at the nearest that the history reaches.
func (v *View) MoveTo(tick timeline.Tick) {
	v.Tick = tick
	if newest, history := v.reader.group.announced, v.reader.sender.reach; history > 0 && newest != timeline.NoSnapshot {
		oldest := newest.Plus(-min(history, maxHistorySends*v.group.interval()))
		v.Tick = min(max(tick, oldest.Tick()), newest.Tick())
	}
}

// Skipped reports whether the client had missed snapshots around the tick, or was
// changing its rate, so that it may have drawn something else.
func (v *View) Skipped() bool {
	r := v.reader
	if former := r.formerGroup; former != nil {
		// Around a change the client has points of both rates: a keyframe reaches
		// two intervals back, and a segment's shape depends on as many.
		if timeline.Ticks(math.Abs(float64(v.Tick.Since(r.switchedAt.Tick())))) < 2*max(r.group.interval(), former.interval()) {
			return true
		}
	}
	return r.behind && v.Tick > r.sent.Tick() ||
		slices.ContainsFunc(r.gaps, func(gap timeline.Span) bool { return gap.From < v.Tick && v.Tick < gap.Until })
}

// Saw reports whether the client had an entity in sight at the tick, and was not
// moving it itself.
func (v *View) Saw(i Index) bool { return !v.reader.Loans.holds(i, v.Tick) && v.Had(i) }

// Had reports whether the client had an entity in sight at the tick.
func (v *View) Had(i Index) bool {
	l, ok := v.reader.lifeAt(i, v.Tick, everything)
	return v.reader.sender.reach > 0 && ok && l.Holds(v.Tick)
}

// Named returns the entity that had a network id in the client's sight at the tick, or None.
func (v *View) Named(id uint64) Index {
	if i := v.reader.sender.Entities.byID[id]; i != None && v.Had(i) {
		return i
	}
	for _, d := range v.reader.departed.all() {
		if d.id == id && d.Holds(v.Tick) {
			return v.reader.sender.Entities.resolve(id, d.entity)
		}
	}
	return None
}

// Seen yields each entity that [View.Saw] is true for.
func (v *View) Seen() iter.Seq[Index] {
	return func(yield func(Index) bool) {
		r := v.reader
		for _, i := range r.Slots.entities {
			if i != None && v.Saw(i) && !yield(i) {
				return
			}
		}
		last := None
		for _, d := range r.departed.all() {
			if i := d.entity; i != last && !r.Slots.Has(i) && v.Saw(i) && !yield(i) {
				return
			}
			last = d.entity
		}
	}
}

// life is one stay of an entity in a client's sight, as that client knows it.
type life struct {
	stay
	// notBefore is the end of the life before. A point with an earlier tick went to that.
	notBefore timeline.Tick
}

// everything is a snapshot after all that have been sent.
var everything = timeline.Present(timeline.Forever)

// lifeAt returns the life that a client takes an entity's id to mean at a tick, while it
// reads a snapshot. That is the first which, as far as it knows, ends after the tick,
// or else the last.
func (r *Reader) lifeAt(i Index, tick timeline.Tick, in timeline.Present) (l life, ok bool) {
	id := r.sender.Entities.ID(i)
	l.notBefore = timeline.Never
	n, inSight := r.Slots.slotOf[i]
	departed := r.departed.of(i, id)
	for k, d := range departed {
		if tick < d.Until || in <= max(d.lastIn, d.supply.until) || !inSight && k == len(departed)-1 {
			l.stay = d
			return l, true
		}
		l.notBefore = d.Until
	}
	if inSight {
		slot := &r.Slots.slots[n]
		l.stay = stay{entity: i, id: id, Span: timeline.Span{From: slot.shownFrom, Until: timeline.Forever}, supply: slot.supply}
	}
	return l, inSight
}

// Sample returns an entity's absolute pose, and its container. The sample's own
// Container is not set. It is false if the entity did not exist at the tick or
// cannot be placed. For one that had variables or components alone it is true, and the state is
// hidden.
func (v *View) Sample(i Index) (sample interp.Sample, container Index, ok bool) {
	return v.rewinder().sample(i)
}

// Value returns an entity's value of the variable with an index.
func (v *View) Value(i Index, index int) (interp.Value, bool) { return v.rewinder().value(i, index) }

func (v *View) rewinder() *rewinder {
	w := &v.reader.sender.rewinder
	w.aim(v.reader, &v.group.stream, v.curve, v.Tick)
	return w
}
