package send

import (
	"slices"

	"github.com/driftless/driftless/internal/timeline"
)

// This file writes a reader's components into its snapshot.

const (
	// usefulSeconds is how far behind the present a version may still be drawn.
	usefulSeconds = 0.5
	// Keys get at least leastKeys bytes of a snapshot, and a share of the budget for
	// updates, so that poses cannot starve them. They never get more than mostKeys.
	leastKeys, keyShare, mostKeys = 64, 4, 4 << 20
)

// writeComponents writes the keys of the slots that are due, after the updates.
func (p *packer) writeComponents() {
	f, start := &p.components, p.frame.Len()
	if p.budget.Updates <= 0 {
		p.packed.Short = true
		return
	}
	end := start + min(max(p.budget.Updates-p.packed.Updates, p.budget.Updates/keyShare, leastKeys), mostKeys)
	f.anyDue = false
	for turn := range f.types {
		kind := (f.firstKind + turn) % len(f.types)
		if !p.writeType(kind, end) {
			f.firstKind, f.anyDue, p.packed.Short = kind+1, true, true
			break
		}
	}
	p.packed.Updates += p.frame.Len() - start
}

// writeType is false if the frame reached a length before every due slot was written.
func (p *packer) writeType(kind, end int) bool {
	feed := &p.components.types[kind]
	slices.Sort(feed.due)
	p.dueSlots = p.dueSlots[:0]
	for place, n := range feed.due {
		switch g, inStep := p.Slots.groups[n], p.Slots.handles[n] != 0; {
		case !feed.holdings[n].due || place > 0 && feed.due[place-1] == n:
		case !inStep && !p.Slots.current(n):
			feed.holdings[n].due = false // its keyframe will bring them
		case g.Due() || !inStep && p.Slots.slots[n].lag < g.lag:
			p.dueSlots = append(p.dueSlots, n)
		}
	}
	split, _ := slices.BinarySearch(p.dueSlots, feed.firstSlot)
	feed.firstSlot = 0
	all := p.writeSlots(kind, p.dueSlots[split:], end) && p.writeSlots(kind, p.dueSlots[:split], end)
	feed.due = slices.DeleteFunc(slices.Compact(feed.due), func(n int32) bool { return !feed.holdings[n].due })
	p.components.anyDue = p.components.anyDue || len(feed.due) > 0
	return all
}

// writeSlots writes one record.
func (p *packer) writeSlots(kind int, slots []int32, end int) bool {
	if len(slots) == 0 {
		return true
	}
	p.keys.Begin(p.frame, kind, p.sender.Components.logs[kind].Type, int(slots[len(slots)-1])/len(slots))
	defer p.frame.Keys(&p.keys)
	for _, n := range slots {
		if p.frame.Len()+p.keys.Len() >= end {
			p.components.types[kind].firstSlot = n
			return false
		}
		p.writeKeysOf(kind, n)
	}
	return true
}

// introduceComponents follows a slot's keyframe.
func (p *packer) introduceComponents(n int32) {
	c, i := &p.sender.Components, p.Slots.entities[n]
	if len(p.components.brought) > 0 {
		p.recallSecrets(n)
	}
	for kind := 0; p.components.on && c.Has(i) && kind < len(c.logs); kind++ {
		if c.logs[kind].heads.Find(i) != nil {
			if p.ends.settling && !c.logs[kind].private() && !p.components.types[kind].of(n).keyed {
				p.components.types[kind].ensure(n).shown = true // it may have that from its former sender
			}
			p.keys.Begin(p.frame, kind, c.logs[kind].Type, int(n))
			p.writeKeysOf(kind, n)
			p.frame.Keys(&p.keys)
		}
	}
}

// writeKeysOf adds to the record what the reader lacks of one slot's component.
func (p *packer) writeKeysOf(kind int, n int32) {
	c, feed, i := &p.sender.Components, &p.components.types[kind], p.Slots.entities[n]
	l := c.logs[kind]
	if was := feed.of(n); l.private() && !was.allowed && !was.keyed && !was.due {
		return
	}
	h := feed.ensure(n)
	if l.private() && p.Sealed {
		h.due = false
		return
	}
	plan := p.planSlot(n, h)
	m := keyMaker{&plan, &p.keys, h, kind, i}
	switch {
	case l.private() && !h.allowed:
		m.withdraw()
	case h.lacks(l.heads.Find(i)):
		c.writeKeys(&m)
	}
	h.due, h.newestOnly = false, h.newestOnly && !h.inStep
}

func (p *packer) planSlot(n int32, h *Holding) (plan keyPlan) {
	g := p.Slots.groups[n]
	if h.inStep && h.keyed && p.Slots.handles[n] != 0 {
		// This is the same plan, and the slot itself stays out of the cache.
		plan = p.planKeys(int(n), g.lag, timeline.Never, timeline.NoSnapshot)
	} else {
		slot := &p.Slots.slots[n]
		id := p.sender.Entities.ID(p.Slots.entities[n])
		from := max(slot.shownFrom, p.components.ends.of(id).at)
		if end := p.ends.before(id); slot.labelIn.Tick() >= end {
			from = max(from, end)
		}
		plan = p.planKeys(int(n), slot.lag, from, slot.labelIn)
	}
	plan.longest = g.interval()
	return plan
}

// planKeys is for an entity that the reader shows from a tick on, and a lag later than it is.
// labelIn is the snapshot that first had the entity.
func (p *packer) planKeys(slot int, lag timeline.Ticks, shownFrom timeline.Tick, labelIn timeline.Present) keyPlan {
	plan := keyPlan{slot: slot, since: timeline.Forever, lag: lag, earliest: shownFrom, latest: timeline.Forever, drawn: timeline.Never}
	if !p.budget.Narrow {
		plan.since = p.present.Tick().Plus(-p.sender.clock.Seconds(usefulSeconds) - lag - 2*p.Interval())
	}
	if labelIn < p.present {
		// As with poses, no key changes what the reader may have drawn. Rewind relies on that.
		plan.drawn, plan.earliest = p.sent.Tick(), max(plan.earliest, p.sent.Tick().Plus(timeline.Step))
	}
	if p.sender.history > 0 {
		plan.sent = &p.components.receipts
	}
	return plan
}

// writeLastComponents follows the last keyframe of a removed entity, which despawns at a tick.
func (p *packer) writeLastComponents(slot int32, last *lastKeyframe, from, despawn timeline.Tick) {
	for n := 0; p.components.on && n < len(last.components); n++ {
		// The notice keeps its holdings as they are, in case it has to be repeated.
		h, kind := last.components[n].Holding, last.components[n].kind
		plan := p.planKeys(int(slot), last.stamps.lag, min(from, last.shownFrom), last.labelIn)
		plan.earliest, plan.latest, plan.newSlot = max(plan.earliest, last.notBefore), despawn.Plus(-timeline.Step), true
		p.keys.Begin(p.frame, kind, p.sender.Components.logs[kind].Type, int(slot))
		p.sender.Components.writeKeys(&keyMaker{&plan, &p.keys, &h, kind, last.entity})
		p.frame.Keys(&p.keys)
	}
}
