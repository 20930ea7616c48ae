package send

import (
	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/internal/timeline"
)

// keyReceipts holds the keys that one reader was sent, in their order, for as long as a
// rewind reaches. Audiences, rates and budgets all decide those, so nothing less says what it drew.
type keyReceipts struct {
	// list[start:] are kept.
	list  []keyReceipt
	start int
}

// keyReceipt says that a reader went from one version to another. A serial of 0 is no component.
type keyReceipt struct {
	tick     timeline.Tick
	entity   Index
	from, to uint32
	span     float32
	kind     uint8
}

// despawnSpan marks the receipt that is no key, but the end of a stay in sight.
const despawnSpan = 0

func (r *keyReceipts) add(i Index, kind int, from, to uint32, tick timeline.Tick, span timeline.Ticks) {
	r.list = append(r.list, keyReceipt{tick, i, from, to, float32(span), uint8(kind)})
}

func (r *keyReceipts) forget(before timeline.Tick) {
	r.start += leading(r.list[r.start:], func(k keyReceipt) bool { return k.tick < before })
	if 2*r.start > len(r.list) {
		r.list, r.start = dropForgotten(r.list, r.start), 0
	}
}

// around returns the last key of an entity's component up to a tick, or if none is kept, one
// that stands for it. next is the key that it blends towards, or nil. It is false if the
// entity has no receipts.
func (r *keyReceipts) around(i Index, kind int, tick timeline.Tick) (reached keyReceipt, next *keyReceipt, found bool) {
	for n := len(r.list) - 1; n >= r.start; n-- {
		k := &r.list[n]
		if k.entity != i || int(k.kind) != kind {
			continue
		}
		if k.tick <= tick {
			return *k, next, true
		}
		reached, found = keyReceipt{tick: timeline.Never, to: k.from}, true
		// A reader goes on blending up to a despawn, and the entity's next stay starts from nothing.
		if k.span != despawnSpan && (next == nil || k.tick < next.tick || next.from == 0) {
			next = k
		}
	}
	return reached, next, found
}

// Component returns an entity's component as the reader drew it. The value is good until the
// sender is next used.
func (v *View) Component(i Index, kind int) (schema.Value, bool) {
	r, c := v.reader, &v.reader.sender.Components
	shown, next, found := r.components.receipts.around(i, kind, v.Tick)
	if n, inSight := r.Slots.slotOf[i]; !found && inSight && kind < len(r.components.types) {
		h := r.components.types[kind].of(n)
		shown.to = h.serialShown()
	}
	l := c.logs[kind]
	if shown.to == 0 || l.heads.Find(i) == nil {
		return schema.Value{}, false
	}

	chain, blends := c.open(l, l.heads.Find(i)), false
	if next != nil && next.from != 0 && next.to != 0 {
		chain.backTo(next.to)
		chain.dropNewer()
		blends = chain.oldest().serial == next.to
	}
	// A reader that has been passed over may have had a version older than any that is kept.
	chain.backTo(shown.to)
	value := schema.Value{Type: l.Type, Words: chain.wordsOf(len(chain.versions) - 1)}
	if blends {
		value.Approach(float64(shown.tick), chain.wordsOf(0), float64(next.tick), float64(next.span), float64(v.Tick))
	}
	return value, value.Words != nil
}
