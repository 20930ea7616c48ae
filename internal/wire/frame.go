package wire

import (
	"encoding/binary"
	"slices"
)

// The websocket subprotocols. A connection that names none speaks JSON lines.
const (
	BinaryProtocol = "driftless.v1"
	JSONProtocol   = "driftless.v1.json"
)

// The code before each record of a frame.
const (
	opUpdate = iota
	opEnd
	opSkip
	opKeyframe
	opDespawn
	opEvent
	opInput
	opLine
)

// Updates holds the encoded updates of one send, each made once and then copied
// into the frame of every reader that is in step.
type Updates struct {
	w     bitWriter
	words []uint64 // the bits of the updates that fit in no one word
	frame int64
}

// Update is one entity's part of an [Updates]. The zero Update is none.
type Update struct {
	// word holds the bits themselves, or past wordBits their index in words.
	word  uint64
	size  uint32
	count uint32
}

// Len returns how many waypoints the update holds.
func (u Update) Len() int { return int(u.count) }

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
	if size <= wordBits {
		return Update{binary.BigEndian.Uint64(data) >> (64 - size), uint32(size), uint32(len(items))}
	}
	first := len(u.words)
	for at := 0; at < size; at += wordBits {
		u.words = append(u.words, binary.BigEndian.Uint64(data[at/8:])>>(64-min(size-at, wordBits)))
	}
	return Update{uint64(first), uint32(size), uint32(len(items))}
}

// Frame writes the binary messages of one direction of one connection. The zero
// Frame starts a connection.
type Frame struct {
	w    bitWriter
	tick int64
	ack  uint64
	next int // the slot that the next update is for
}

// Begin starts a message in buffer. The ack never falls.
func (f *Frame) Begin(buffer []byte, tick float64, ack uint64) {
	f.w = bitWriter{full: buffer[:0]}
	f.w.int(Subticks(tick) - f.tick)
	f.w.uint(ack - f.ack)
	f.tick, f.ack, f.next = Subticks(tick), ack, 0
}

// Update copies an update for the entity in a slot. Slots must ascend.
func (f *Frame) Update(slot int, from *Updates, u Update) {
	if slot != f.next {
		f.w.uint(opSkip)
		f.w.uint(uint64(slot - f.next - 1))
	}
	f.next = slot + 1
	if u.size <= wordBits {
		f.w.put(u.word, uint(u.size))
		return
	}
	for i, left := u.word, int(u.size); left > 0; i, left = i+1, left-wordBits {
		f.w.put(from.words[i], uint(min(left, wordBits)))
	}
}

// UpdateAll is [Frame.Update] for every slot that has one, where updates[of[slot]]
// is a slot's. It returns how many waypoints they hold.
func (f *Frame) UpdateAll(of []int32, updates []Update, from *Updates) (waypoints int) {
	for slot := 0; slot < len(of); slot++ {
		copied, count := f.copyWords(of[slot:], updates, slot)
		slot += copied
		waypoints += count
		if slot == len(of) {
			break
		}
		if u := updates[of[slot]]; u.count > 0 {
			f.Update(slot, from, u)
			waypoints += u.Len()
		}
	}
	return waypoints
}

// copyWords is the hot loop of UpdateAll. It keeps the writer in registers, and
// stops at an update that does not fit in one word with the skip before it.
func (f *Frame) copyWords(of []int32, updates []Update, first int) (slots, waypoints int) {
	const slotsAtOnce = 256
	of = of[:min(len(of), slotsAtOnce)]
	end := len(f.w.full)
	buffer := slices.Grow(f.w.full, 8*slotsAtOnce+8)
	buffer = buffer[:cap(buffer)]
	tail, used, next := f.w.tail, f.w.used, f.next-first
	for ; slots < len(of); slots++ {
		u := &updates[of[slots]]
		if u.count == 0 {
			continue
		}
		word, size := u.word, uint(u.size)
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
		waypoints += int(u.count)
	}
	f.w = bitWriter{full: buffer[:end], tail: tail, used: used}
	f.next = first + next
	return slots, waypoints
}

// Keyframe puts an entity in a slot, with one or more items that need nothing
// earlier to be read.
func (f *Frame) Keyframe(slot int, id uint64, kind string, data []byte, items []Item) {
	f.w.uint(opKeyframe)
	f.w.uint(uint64(slot))
	f.w.uint(id)
	putBytes(&f.w, kind)
	putBytes(&f.w, data)
	f.w.items(&Track{}, f.tick, items)
}

// Message writes any message but a waypoint or a tick. The rare ones go as
// their JSON lines.
func (f *Frame) Message(m *Message) {
	switch m.Type {
	case TypeDespawn:
		f.w.uint(opDespawn)
	case TypeEvent:
		f.w.uint(opEvent)
	case TypeInput:
		// A rewind is only as exact as this tick, so it is not rounded.
		f.w.uint(opInput)
		f.w.uint(m.Seq)
		f.w.float64(m.Tick)
		putBytes(&f.w, m.Data)
		return
	default:
		f.w.uint(opLine)
		putBytes(&f.w, AppendLine(nil, m))
		return
	}
	f.w.uint(m.ID)
	f.w.int(Subticks(m.Tick) - f.tick)
	if m.Type == TypeEvent {
		f.w.uint(m.Seq)
		putBytes(&f.w, m.Name)
		putBytes(&f.w, m.Data)
	}
}

// Len returns about how many bytes the message has so far.
func (f *Frame) Len() int { return len(f.w.full) }

// End finishes the message and returns it.
func (f *Frame) End() []byte {
	f.w.uint(opEnd)
	message := f.w.align()
	f.w = bitWriter{}
	return message
}
