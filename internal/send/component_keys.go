package send

import (
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// This file is the definition of which versions of a component become a reader's keys.

// Holding is what one reader has of one entity's component. The zero value is nothing.
type Holding struct {
	// lastAt is the tick of its last key, if it has had any.
	lastAt timeline.Tick
	// had is the serial of the last version that it was given or spared, or 0.
	had uint32
	// keyed says that it has had a key, and shown that it may have the component now.
	keyed, shown bool
	// inStep says that it surely has the version had, and can read a change from that.
	inStep bool
	// allowed says that it is in the audience of a private component, and newestOnly that
	// it has not been all along.
	allowed, newestOnly bool
	// due says that it is to be looked at in the next snapshot.
	due bool
}

// doubt is for a reader that may have missed some of its keys.
func (h *Holding) doubt() { h.inStep, h.shown = false, h.keyed }

func (h *Holding) lacks(head *componentHead) bool { return !h.inStep || h.had != head.serial }

// keyPlan says how some versions are to be sent.
type keyPlan struct {
	slot int
	// Of the versions up to since, only the last is of any use.
	since timeline.Tick
	// lag is added to each tick, and the result is kept from earliest to latest.
	lag              timeline.Ticks
	earliest, latest timeline.Tick
	// drawn is as far as the reader may have drawn. No blend sets off before.
	drawn timeline.Tick
	// longest is the span over which a blend may pass versions by, in place of their keys.
	longest timeline.Ticks
	// newSlot says that the keys go through a slot which has had none of the entity's.
	newSlot bool
	// sent, if set, is told of each key.
	sent *keyReceipts
}

// keyMaker writes one entity's keys of one type.
type keyMaker struct {
	*keyPlan
	w       *wire.KeyWriter
	holding *Holding
	kind    int
	entity  Index
}

// writeKeys brings a holding up to date with an entity's component, of which there is a head.
func (c *Components) writeKeys(m *keyMaker) {
	l, h := c.logs[m.kind], m.holding
	chain := c.open(l, l.heads.Find(m.entity))
	since := max(m.since, m.earliest.Plus(-m.lag))
	if h.newestOnly {
		since = timeline.Forever
	}
	for chain.oldest().serial != h.had && (h.inStep || chain.oldest().tick > since) && len(chain.versions) < maxChain {
		if !chain.back() {
			break
		}
	}
	var before []int64
	oldest := len(chain.versions) - 1
	if h.inStep && chain.oldest().serial == h.had {
		if !m.newSlot {
			before = chain.wordsOf(oldest)
		}
		oldest--
	}

	start := timeline.Forever // of the blend, once a version has been left out of it
	for n := oldest; n >= 0; n-- {
		v, words := &chain.versions[n], chain.wordsOf(n)
		if n > 0 {
			next, nextWords := &chain.versions[n-1], chain.wordsOf(n-1)
			if next.tick <= max(since, v.tick) {
				continue
			}
			blends := next.tick <= v.tick+1 && next.tick.Since(min(start, v.tick-1)) <= m.longest
			if blends && before != nil && words != nil && nextWords != nil && l.OnTheWay(before, words, nextWords) {
				start = min(start, v.tick-1)
				continue
			}
		}
		m.add(v, max(v.tick.Since(start), c.strideOf(m.entity)), before, words)
		before, start = words, timeline.Forever
	}
	h.had, h.inStep, h.newestOnly = chain.versions[0].serial, true, false
}

// add writes a key, unless it would change nothing.
func (m *keyMaker) add(v *version, span timeline.Ticks, before, after []int64) {
	h := m.holding
	if after == nil && !h.shown {
		return
	}
	tick := max(v.tick.Plus(m.lag), m.earliest)
	if h.keyed {
		tick = max(tick, h.lastAt.Plus(timeline.Step))
	}
	if !(span < wire.MaxTick) {
		span = 1 // it is what the entity has had from its start
	}
	if tick > m.latest {
		tick, span = m.latest, max(span-tick.Since(m.latest), timeline.Step)
	}
	tick = tick.Rounded()
	if before != nil && tick > m.drawn {
		span = min(span, tick.Since(m.drawn))
	}
	m.w.Add(m.slot, float64(tick), float64(span), before, after)
	if m.sent != nil {
		m.sent.add(m.entity, m.kind, h.serialShown(), serialIf(after != nil, v.serial), tick, span)
	}
	h.lastAt, h.had, h.keyed, h.shown = tick, v.serial, true, after != nil
}

// withdraw takes a private component from a reader that may no longer have it.
func (m *keyMaker) withdraw() {
	m.add(&version{tick: timeline.Never}, 1, nil, nil)
	m.holding.had, m.holding.inStep = 0, false
}

func (h *Holding) serialShown() uint32 { return serialIf(h.shown, h.had) }

func serialIf(present bool, serial uint32) uint32 {
	if present {
		return serial
	}
	return 0
}

// Publish writes what is new of an entity's components for another worker, which may have
// all of them and needs every tick. holdings is the caller's to keep, and to empty for a
// reader that starts afresh. Publish reports whether it wrote anything.
func (s *Sender) Publish(f *wire.Frame, slot int, i Index, holdings *[]Holding) (wrote bool) {
	c := &s.Components
	if !c.Has(i) {
		return false
	}
	for len(*holdings) < len(c.logs) {
		*holdings = append(*holdings, Holding{shown: true}) // it may have any from an earlier owner
	}
	lastSend := s.clock.worldTickOf(s.clock.send - 2) // the send has been finished
	plan := keyPlan{slot: slot, since: timeline.Never, drawn: timeline.Never, earliest: lastSend, latest: timeline.Forever}
	for kind, l := range c.logs {
		if h, head := &(*holdings)[kind], l.heads.Find(i); head != nil && h.lacks(head) {
			s.packer.keys.Begin(f, kind, l.Type, slot)
			c.writeKeys(&keyMaker{&plan, &s.packer.keys, h, kind, i})
			wrote = f.Keys(&s.packer.keys) || wrote
		}
	}
	return wrote
}
