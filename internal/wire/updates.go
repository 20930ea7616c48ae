package wire

import (
	"encoding/binary"
	"slices"
)

// Updates holds the encoded updates of one send, each made once and then copied
// into the frame of every reader that is in step.
type Updates struct {
	w bitWriter
	// words holds each long update: its size in bits and its count of waypoints in
	// one word, and then its bits.
	words []uint64
	frame int64
}

// Update is one entity's part of an [Updates]. The zero Update is none.
//
// Its low byte is its size in bits, and the rest is those bits. For one with more
// than one waypoint or more than wordBits, the size is longUpdate, and the rest is
// its index in the words.
type Update uint64

const longUpdate = 0xff

// Reset forgets every update, for the frames of another tick.
func (u *Updates) Reset(tick float64) { u.words, u.frame = u.words[:0], Subticks(tick) }

// Add encodes one or more items and moves the track on.
func (u *Updates) Add(t *Track, items []Item) Update {
	u.w.reset()
	u.w.uint(opUpdate)
	u.w.items(t, u.frame, items)
	size := len(u.w.full)*8 + int(u.w.used)
	u.w.full = binary.BigEndian.AppendUint64(u.w.align(), 0)
	data := u.w.full
	if size <= wordBits && len(items) == 1 {
		return Update(binary.BigEndian.Uint64(data)>>(64-size)<<8 | uint64(size))
	}
	first := len(u.words)
	u.words = append(u.words, uint64(size)<<32|uint64(len(items)))
	for at := 0; at < size; at += wordBits {
		u.words = append(u.words, binary.BigEndian.Uint64(data[at/8:])>>(64-min(size-at, wordBits)))
	}
	return Update(first<<8 | longUpdate)
}

// Update copies an update for the entity in a slot, and returns how many waypoints
// it holds. Slots must ascend.
func (f *Frame) Update(slot int, from *Updates, u Update) (waypoints int) {
	if slot != f.next {
		f.w.uint(opSkip)
		f.w.uint(uint64(slot - f.next - 1))
	}
	f.next = slot + 1
	if size := uint8(u); size != longUpdate {
		f.w.put(uint64(u>>8), uint(size))
		return 1
	}
	head, words := from.words[u>>8], from.words[u>>8+1:]
	for i, left := 0, int(head>>32); left > 0; i, left = i+1, left-wordBits {
		f.w.put(words[i], uint(min(left, wordBits)))
	}
	return int(uint32(head))
}

// Bits returns the size of an update that was made here.
func (u *Updates) Bits(update Update) int {
	if size := uint8(update); size != longUpdate {
		return int(size)
	}
	return int(u.words[update>>8] >> 32)
}

// UpdateEach is [Frame.Update] for every slot that has one, where updates is by slot and
// from says where a slot's was made.
func (f *Frame) UpdateEach(updates []Update, from func(slot int) *Updates) (waypoints int) {
	for slot := 0; slot < len(updates); slot++ {
		slots, count := f.copyShort(updates[slot:min(slot+slotsAtOnce, len(updates))], slot)
		slot += slots
		waypoints += count
		if slot < len(updates) && updates[slot] != 0 {
			waypoints += f.Update(slot, from(slot), updates[slot])
		}
	}
	return waypoints
}

// UpdateAll is [Frame.Update] for every slot that has one, where updates[of[slot]]
// is a slot's.
func (f *Frame) UpdateAll(of []int32, updates []Update, from *Updates) (waypoints int) {
	for first := 0; first < len(of); first += slotsAtOnce {
		// With nothing else in this loop, the processor waits for many loads at once.
		var room [slotsAtOnce]Update
		gathered := room[:min(slotsAtOnce, len(of)-first)]
		for i, index := range of[first : first+len(gathered)] {
			gathered[i] = updates[index]
		}
		for i := 0; i < len(gathered); i++ {
			slots, count := f.copyShort(gathered[i:], first+i)
			i += slots
			waypoints += count
			if i < len(gathered) {
				waypoints += f.Update(first+i, from, gathered[i])
			}
		}
	}
	return waypoints
}

const slotsAtOnce = 128

// copyShort is the hot loop of UpdateAll. It keeps the writer in registers, and
// stops at an update that does not fit in one word with the skip before it.
func (f *Frame) copyShort(updates []Update, first int) (slots, waypoints int) {
	end := len(f.w.full)
	buffer := slices.Grow(f.w.full, 8*len(updates)+8)
	buffer = buffer[:cap(buffer)]
	tail, used, next := f.w.tail, f.w.used, f.next-first
	for ; slots < len(updates); slots++ {
		word, size := uint64(updates[slots]>>8), uint(uint8(updates[slots]))
		if size == 0 {
			continue
		}
		if slots != next {
			skip, length := appendGolomb(opSkip+1, 3, uint64(slots-next-1), 0)
			word |= skip << (size & 63)
			size += length
		}
		if size > wordBits {
			break
		}
		used += size
		tail |= word << (-used & 63)
		binary.BigEndian.PutUint64(buffer[end:], tail)
		end += int(used >> 3)
		tail <<= used & 56
		used &= 7
		next = slots + 1
		waypoints++
	}
	f.w = bitWriter{full: buffer[:end], tail: tail, used: used}
	f.next = first + next
	return slots, waypoints
}
