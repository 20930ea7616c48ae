package wire

import (
	"errors"
	"fmt"
	"math"

	"github.com/driftless/driftless/internal/schema"
)

// A record of keys holds changes to one type of component, for any number of slots. It is
// apart from the updates, so that those stay on the decoder's fast path.

// The flags of a key.
const (
	keyHasTick = 1 << iota
	keyHasSpan
	keyWhole
	keyRemoved
	keyFlagLimit
)

const (
	// MaxKeyRecord bounds a record of keys, in bytes.
	MaxKeyRecord = 8 << 20
	maxSlotOrder = 20
	// MaxWords bounds the parts of all the components that a receiver holds.
	MaxWords = 32 << 20
	// smallWord is the bound within which JavaScript adds words exactly.
	smallWord = 1 << 50
)

// Key is a component's value from a tick on, which is its message's.
type Key struct {
	Type *schema.Type
	// Span is how many ticks earlier its blended parts set off.
	Span float64
	// Whole says that the parts which have not changed are zero, and not as they were.
	Whole, Removed bool
	// Changed says which of the Words count. From a binary message, the others are right too.
	Words   []int64
	Changed []bool
}

// Reset makes the key one of a type, with every part zero and unchanged.
func (k *Key) Reset(t *schema.Type) {
	count := len(t.Parts)
	*k = Key{Type: t, Span: 1, Words: append(k.Words[:0], make([]int64, count)...), Changed: append(k.Changed[:0], make([]bool, count)...)}
}

// SetWhole makes the key a whole value, or with nil words a removal.
func (k *Key) SetWhole(t *schema.Type, words []int64) {
	k.Reset(t)
	k.Whole, k.Removed = words != nil, words == nil
	for n, word := range words {
		k.Words[n], k.Changed[n] = word, word != 0
	}
}

// KeyWriter gathers one record.
type KeyWriter struct {
	w     bitWriter
	typ   *schema.Type
	frame int64
	order uint8
	slot  int
	count int
}

// Begin starts a record for a frame, of the type at an index of [Config.Components]. gap is
// about how far apart its slots will be.
func (k *KeyWriter) Begin(f *Frame, index int, t *schema.Type, gap int) {
	k.w.reset()
	k.typ, k.frame, k.slot, k.count, k.order = t, f.tick, 0, 0, 0
	for k.order < maxSlotOrder && 2<<k.order <= gap {
		k.order++
	}
	k.w.uint(uint64(index))
	k.w.uint(uint64(k.order))
}

// Len returns about how many bytes the record has so far.
func (k *KeyWriter) Len() int { return len(k.w.full) }

// Add writes the change from one value to another. With nil before, the key is whole, and with
// nil after it is a removal. Slots must not fall.
func (k *KeyWriter) Add(slot int, tick, span float64, before, after []int64) {
	w := &k.w
	if k.count > 0 {
		w.put(1, 1)
	}
	w.golomb(uint64(slot-k.slot), k.order)
	k.slot, k.count = slot, k.count+1
	flags := flagIf(Subticks(tick) != k.frame, keyHasTick) | flagIf(span != 1, keyHasSpan) |
		flagIf(after != nil && before == nil, keyWhole) | flagIf(after == nil, keyRemoved)
	w.uint(flags)
	if flags&keyHasTick != 0 {
		w.ticks(Subticks(tick) - k.frame)
	}
	if flags&keyHasSpan != 0 {
		w.ticks(Subticks(span))
	}
	if after == nil {
		return
	}
	last := -1
	for n, word := range after {
		var old int64
		if before != nil {
			old = before[n]
		}
		if word != old {
			w.uint(uint64(n - last))
			w.change(&k.typ.Parts[n], old, word)
			last = n
		}
	}
	w.uint(0)
}

// Keys writes a record, and reports whether it had any keys.
func (f *Frame) Keys(k *KeyWriter) bool {
	if k.count > 0 {
		k.w.put(0, 1)
		f.record(opKeys, &k.w)
	}
	return k.count > 0
}

// ticks writes a length of time, which is short if it is whole ticks.
func (w *bitWriter) ticks(subticks int64) {
	w.int(subticks >> 8)
	w.put(flagIf(subticks&0xff != 0, 1), 1)
	if subticks&0xff != 0 {
		w.put(uint64(subticks&0xff), 8)
	}
}

func (r *bitReader) ticks() int64 {
	subticks := r.int() << 8
	if r.take(1) != 0 {
		subticks += int64(r.take(8))
	}
	return subticks
}

func isPlainFloat(part *schema.Part) bool { return part.Kind.IsFloat() && part.PerUnit == 0 }

func isSmall(part *schema.Part, word int64) bool {
	return word < smallWord && (word >= 0 || word > -smallWord && part.Kind != schema.Uint)
}

func (w *bitWriter) change(part *schema.Part, old, word int64) {
	switch value := math.Float64frombits(uint64(word)); {
	case part.Kind == schema.Bool:
	case isPlainFloat(part) && value == narrow(value):
		w.put(0, 1)
		w.float32(value)
	case isPlainFloat(part):
		w.put(1, 1)
		w.float64(value)
	case isSmall(part, old) && isSmall(part, word):
		w.int(word - old)
	default:
		w.int(0) // no change is ever 0, so that stands for the whole word
		w.put(uint64(word)>>32, 32)
		w.put(uint64(word)&math.MaxUint32, 32)
	}
}

func (r *bitReader) change(part *schema.Part, old int64) int64 {
	if part.Kind == schema.Bool {
		return old ^ 1
	}
	if isPlainFloat(part) {
		if r.take(1) == 0 {
			return int64(math.Float64bits(r.float32()))
		}
	} else if change := r.int(); change != 0 {
		return old + change
	}
	return int64(r.take(32)<<32 | r.take(32))
}

// keyDecoder holds what the next key of each slot and type is a change from.
type keyDecoder struct {
	r    bitReader
	key  Key
	last map[keyPlace]*lastKey
	// words counts those in last.
	words int
}

type keyPlace struct{ slot, index uint32 }

type lastKey struct {
	words   []int64
	present bool
}

// readKeys reads a record of keys, after its code.
func (d *Decoder) readKeys(visit func(*Message) error) error {
	r := &d.keys.r
	*r = bitReader{data: d.r.bytes("a record of components", MaxKeyRecord)}
	index, order := r.uint(), r.uint()
	switch err := d.r.check(); {
	case err != nil:
		return err
	case index >= uint64(len(d.lines.Components)) || order > maxSlotOrder:
		return fmt.Errorf("a record is for component %d of the %d declared, with the order %d", index, len(d.lines.Components), order)
	}
	for slot, more := uint64(0), true; more; more = r.take(1) != 0 {
		slot += r.golomb(uint8(order))
		if slot >= uint64(len(d.slots)) || d.slots[slot].id == 0 {
			return fmt.Errorf("a component is for slot %d, which has had no keyframe", slot)
		}
		if err := d.readKey(keyPlace{uint32(slot), uint32(index)}); err != nil {
			return err
		}
		if err := visit(&d.message); err != nil {
			return err
		}
	}
	d.r.scratch = d.r.scratch[:0]
	if r.bytesLeft() > 0 {
		return errors.New("bytes follow the last key of a record of components")
	}
	return r.check()
}

// readKey reads a key into the decoder's message.
func (d *Decoder) readKey(place keyPlace) error {
	r, key, m := &d.keys.r, &d.keys.key, &d.message
	key.Reset(d.lines.Components[place.index])
	flags, tick := r.uint(), d.tick
	if flags&keyHasTick != 0 {
		tick += r.ticks()
	}
	if flags&keyHasSpan != 0 {
		key.Span = float64(r.ticks()) * TickStep
	}
	r.checkTick(tick)
	if flags >= keyFlagLimit || !(key.Span > 0 && key.Span <= MaxTick) {
		r.fail(fmt.Errorf("a component has the flags %#x and the span %v", flags, key.Span))
	}
	key.Removed = flags&keyRemoved != 0
	key.Whole = flags&keyWhole != 0 && !key.Removed
	m.Reset(TypeComponent)
	m.ID, m.Tick, m.Key = d.slots[place.slot].id, float64(tick)*TickStep, key
	if err := r.check(); err != nil {
		return err
	}
	return d.keys.readChanges(place)
}

func (d *keyDecoder) readChanges(place keyPlace) error {
	r, key := &d.r, &d.key
	last, err := d.lastOf(place)
	switch {
	case err != nil:
		return err
	case !key.Whole && !key.Removed && !last.present:
		return fmt.Errorf("component %s changes in slot %d, which has not had it whole", key.Type.Name, place.slot)
	case !key.Whole && !key.Removed:
		copy(key.Words, last.words)
	}
	last.present = !key.Removed
	for next := uint64(0); !key.Removed; {
		gap := r.uint()
		if gap == 0 {
			break
		}
		next += gap
		if next > uint64(len(key.Words)) {
			return fmt.Errorf("component %s has no part %d", key.Type.Name, next-1)
		}
		n, part := next-1, &key.Type.Parts[next-1]
		key.Words[n], key.Changed[n] = r.change(part, key.Words[n]), true
		if !part.Holds(key.Words[n]) {
			return fmt.Errorf("%s is out of range", key.Type.Path(int(n)))
		}
	}
	copy(last.words, key.Words)
	return r.check()
}

func (d *keyDecoder) lastOf(place keyPlace) (*lastKey, error) {
	if last := d.last[place]; last != nil {
		return last, nil
	}
	const overhead = 8 // in words
	d.words += len(d.key.Words) + overhead
	if d.words > MaxWords {
		return nil, fmt.Errorf("the components have over %d parts in all", MaxWords)
	}
	if d.last == nil {
		d.last = map[keyPlace]*lastKey{}
	}
	d.last[place] = &lastKey{words: make([]int64, len(d.key.Words))}
	return d.last[place], nil
}
