package receive

import (
	"slices"

	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/internal/wire"
)

// componentTrack holds one life's keys of one component, in the order of their ticks.
type componentTrack struct {
	life *life
	kind *componentKind
	// The keys past the length keep their memory for later ones.
	keys []componentKey
	// trimmed says that it has had keys before the first.
	trimmed bool
	// active says that it is among those that each frame looks at.
	active bool
	// written is the tick of the key that the entity's component holds, if upToDate is set.
	written  float64
	upToDate bool
}

type componentKey struct {
	tick, span float64
	// whole says that the key owes nothing to the one before.
	whole, removed bool
	words          []int64
	// given says which words its own message had.
	given []bool
}

// keySize is about what a key takes beside its words, in words.
const keySize = 12

// after returns the place of the first key that is later than a tick.
func (t *componentTrack) after(tick float64) int {
	place := len(t.keys)
	for place > 0 && t.keys[place-1].tick > tick {
		place--
	}
	return place
}

// add takes a key in any order. One for the tick of another is laid over it. add returns
// by how many words the track has grown.
func (t *componentTrack) add(tick float64, key *wire.Key) (grown int) {
	place := t.after(tick)
	switch {
	case place == 0 && t.trimmed:
		return 0 // it is older than what has been drawn
	case place > 0 && t.keys[place-1].tick == tick:
		place--
	default:
		grown = t.insert(place, len(key.Words))
	}
	k := &t.keys[place]
	if key.Whole || key.Removed || k.removed {
		k.whole = true
		clear(k.given)
	}
	k.tick, k.span, k.removed = tick, key.Span, key.Removed
	for n, changed := range key.Changed {
		if changed {
			k.words[n], k.given[n] = key.Words[n], true
		}
	}
	for ; place < len(t.keys); place++ {
		t.inherit(place)
	}
	t.upToDate = t.upToDate && tick > t.written
	return grown
}

// insert makes a blank key at a place.
func (t *componentTrack) insert(place, parts int) (grown int) {
	t.keys = slices.Grow(t.keys, 1)[:len(t.keys)+1]
	spare := t.keys[len(t.keys)-1]
	if spare.words == nil {
		spare.words, spare.given, grown = make([]int64, parts), make([]bool, parts), parts+keySize
	}
	clear(spare.given)
	copy(t.keys[place+1:], t.keys[place:])
	t.keys[place] = componentKey{words: spare.words, given: spare.given}
	return grown
}

// inherit gives a key the words that its message left out.
func (t *componentTrack) inherit(place int) {
	k := &t.keys[place]
	for n, given := range k.given {
		switch {
		case given:
		case k.whole || place == 0:
			k.words[n] = 0
		default:
			k.words[n] = t.keys[place-1].words[n]
		}
	}
}

// trim drops the keys that no frame from a tick on needs, and the oldest beyond a count.
func (t *componentTrack) trim(tick float64, most int) {
	old := max(t.after(tick)-1, len(t.keys)-most)
	if old <= 0 {
		return
	}
	// This moves the old keys to the end, where they keep their memory.
	slices.Reverse(t.keys[:old])
	slices.Reverse(t.keys[old:])
	slices.Reverse(t.keys)
	t.keys, t.trimmed = t.keys[:len(t.keys)-old], true
	for n := range t.keys[0].given {
		t.keys[0].given[n] = true
	}
}

// size returns the words that the track has grown by.
func (t *componentTrack) size() (words int) {
	for _, k := range t.keys[:cap(t.keys)] {
		if k.words != nil {
			words += len(k.words) + keySize
		}
	}
	return words
}

// at returns the value at a tick, whose words are nil if there is no component then, and the
// place of the key that it starts from, which is -1 before the first.
func (t *componentTrack) at(tick float64) (value schema.Value, place int) {
	place, value.Type = t.after(tick)-1, t.kind.declared
	if place < 0 || t.keys[place].removed {
		return value, place
	}
	value.Words = t.keys[place].words
	if place+1 < len(t.keys) && !t.keys[place+1].removed {
		next := &t.keys[place+1]
		value.Approach(t.keys[place].tick, next.words, next.tick, next.span, tick)
	}
	return value, place
}

// awaitsFor reports whether a life that has had no waypoint has a key later than a tick.
func (l *life) awaitsFor(tick float64) bool {
	return slices.ContainsFunc(l.components, func(t *componentTrack) bool { return t.after(tick) < len(t.keys) })
}
