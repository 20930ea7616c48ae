package send

import (
	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
)

// A reader's components go in three steps:
//
//  1. At each send, a slot becomes due for a type if its entity has a new version, or if
//     the reader has joined or left the audience.
//  2. A keyframe is followed by all that the reader lacks of that entity.
//  3. The other due slots go after the updates, at their entities' rates, as far as the
//     budget allows. The rest wait, and then skip the versions that are no longer of use.
//
// Only steps 2 and 3 write anything, and both go through [packer.writeKeysOf], which is the
// one place that reads whether a reader is in an audience.

// componentFeed is one reader's share of the components.
type componentFeed struct {
	// on says that the client can read them.
	on    bool
	types []typeFeed
	// anyDue says that some slot may be due. The next snapshot starts with the type firstKind.
	anyDue    bool
	firstKind int
	// ends has the latest despawns. A key for an earlier tick would go to that life.
	ends     lastEnds
	receipts keyReceipts
	// assumed has the private components that the client had from its former sender, for as long as a resume
	// may lose their withdrawals. brought has their types by id, each until the entity has been sent.
	assumed Secrets
	brought map[uint64][]int
}

// typeFeed is a reader's share of one type, by slot.
type typeFeed struct {
	// holdings reaches to the highest slot that has had the type.
	holdings []Holding
	// due lists the slots whose holdings are due, and may list others, or one twice.
	due []int32
	// firstSlot is where the next snapshot starts, so that a tight budget reaches every slot.
	firstSlot int32
}

// SendComponents says whether the client's connection can read components.
func (r *Reader) SendComponents(on bool) {
	f := &r.components
	starts := on && !f.on
	f.on = on
	for kind := 0; starts && kind < len(f.types); kind++ {
		for n, i := range r.Slots.entities {
			if r.sender.Components.logs[kind].heads.Find(i) != nil {
				f.markDue(kind, int32(n))
			}
		}
	}
}

func (f *componentFeed) markDue(kind int, n int32) {
	if h := f.types[kind].ensure(n); !h.due {
		h.due, f.types[kind].due, f.anyDue = true, append(f.types[kind].due, n), true
	}
}

// of returns a slot's holding, which may be the zero value.
func (t *typeFeed) of(n int32) Holding {
	if int(n) < len(t.holdings) {
		return t.holdings[n]
	}
	return Holding{}
}

// ensure returns a pointer that is stale after the next call.
func (t *typeFeed) ensure(n int32) *Holding {
	t.holdings = sparse.Reach(t.holdings, n)
	return &t.holdings[n]
}

// lookAtComponents finds the slots that have become due in this send.
func (r *Reader) lookAtComponents() {
	f, logs := &r.components, r.sender.Components.logs
	for len(f.types) < len(logs) {
		f.types = append(f.types, typeFeed{})
	}
	for kind := 0; f.on && kind < len(logs); kind++ {
		switch l := logs[kind]; {
		case l.private():
			r.judgeAudience(kind)
		case len(l.changed.list) < r.Slots.Len()/16:
			for _, i := range l.changed.list {
				if n, ok := r.Slots.slotOf[i]; ok {
					f.markDue(kind, n)
				}
			}
		case len(l.changed.list) > 0:
			for n, i := range r.Slots.entities {
				if l.changed.Has(i) {
					f.markDue(kind, int32(n))
				}
			}
		}
	}
}

// judgeAudience asks about each entity in sight that has a private component, or had it in this send.
func (r *Reader) judgeAudience(kind int) {
	l, feed := r.sender.Components.logs[kind], &r.components.types[kind]
	for slot, i := range r.Slots.entities {
		n, head := int32(slot), l.heads.Find(i)
		if head == nil || !head.present && !l.changed.Has(i) {
			continue
		}
		allowed, wasAllowed := r.sender.Entities.Alive(i) && r.Allows(kind, i), feed.of(n).allowed
		if !allowed && !wasAllowed {
			continue
		}
		h := feed.ensure(n)
		if allowed != wasAllowed {
			r.changeAudience(h, n, allowed, l.changed.Has(i) && !head.wasPresent && !h.shown, head)
		}
		if allowed && l.audience == Owner && l.changed.Has(i) && r.sender.Components.reassigned.Has(i) {
			h.newestOnly = true
		}
		if allowed != wasAllowed || l.changed.Has(i) {
			r.components.markDue(kind, n)
		}
	}
}

// changeAudience has a reader join or leave. added says that the component is new in this send.
func (r *Reader) changeAudience(h *Holding, n int32, allowed, added bool, head *componentHead) {
	h.allowed = allowed
	if allowed && added {
		h.had, h.inStep, h.newestOnly = head.sent, head.sent != 0, false
		return
	}
	h.newestOnly = true
	if slot := &r.Slots.slots[n]; slot.state != unsent {
		// The change is drawn at the tick of this send.
		now := r.sender.clock.now.Plus(slot.lag - timeline.Step)
		if !h.keyed || h.lastAt < now {
			h.lastAt, h.keyed = now, true
		}
	}
}

// suspend is for a reader that has lost its connection, and with it any number of keys.
func (f *componentFeed) suspend(logs []*componentLog) {
	f.on = false
	for kind := range f.types {
		for n := range f.types[kind].holdings {
			h := &f.types[kind].holdings[n]
			h.doubt()
			// Nobody asks about audiences while it is away.
			h.newestOnly = logs[kind].private()
		}
	}
}

// resumeComponents starts afresh with the entities that a client never had, since their spawns were lost.
func (r *Reader) resumeComponents(read timeline.Present) {
	f := &r.components
	for kind := range f.types {
		for n := range f.types[kind].holdings {
			h, slot := &f.types[kind].holdings[n], &r.Slots.slots[n]
			if slot.labelIn <= read {
				continue
			}
			if h.keyed && r.sender.history > 0 {
				f.receipts.add(r.Slots.entities[n], kind, 0, 0, slot.shownFrom, despawnSpan) // which voids those of the lost keys
			}
			*h = Holding{allowed: h.allowed, newestOnly: h.newestOnly, due: h.due}
		}
	}
}

// endComponents notes that the client is to show a slot's entity until a tick.
func (r *Reader) endComponents(n int32, tick timeline.Tick) {
	f, i := &r.components, r.Slots.entities[n]
	if len(f.types) == 0 {
		return
	}
	f.ends.note(r.sender.Entities.ID(i), lastEnd{at: tick})
	for kind := 0; r.sender.history > 0 && kind < len(f.types); kind++ {
		// A removal may have been stamped later than the despawn, so one that is no longer shown counts too.
		if h := f.types[kind].of(n); h.keyed {
			f.receipts.add(i, kind, h.serialShown(), 0, tick, despawnSpan)
		}
	}
}

func (f *componentFeed) vacate(n int32) {
	for kind := range f.types {
		if holdings := f.types[kind].holdings; int(n) < len(holdings) {
			holdings[n] = Holding{}
		}
	}
}

// lastHolding is what a reader had of a removed entity's component.
type lastHolding struct {
	Holding
	kind int
}

// lastHoldings lists the components of a removed entity that the reader has yet to see the
// end of. A private one is not among them, since the game cannot be asked about it any more.
func (r *Reader) lastHoldings(n int32) (list []lastHolding) {
	f := &r.components
	for kind, l := range r.sender.Components.logs {
		last, head := lastHolding{kind: kind}, l.heads.Find(r.Slots.entities[n])
		if kind < len(f.types) {
			last.Holding = f.types[kind].of(n)
		}
		if head != nil && !l.private() && last.lacks(head) && (f.on || r.away) {
			list = append(list, last)
		}
	}
	return list
}
