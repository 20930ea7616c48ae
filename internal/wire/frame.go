package wire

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
	opPart
	opKeys
	opCommands
	opState
	opEffect
)

// Frame writes the binary messages of one direction of one connection. The zero
// Frame starts a connection.
type Frame struct {
	w    bitWriter
	tick int64
	ack  uint64
	line []byte // scratch
	next int    // the slot that the next update is for
}

// Begin starts a message in buffer. The ack never falls.
func (f *Frame) Begin(buffer []byte, tick float64, ack uint64) {
	f.w = bitWriter{full: buffer[:0]}
	f.w.int(Subticks(tick) - f.tick)
	f.w.uint(ack - f.ack)
	f.tick, f.ack, f.next = Subticks(tick), ack, 0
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

// Message writes any message but a waypoint, a component or a tick. The rare ones go as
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
		f.line = AppendLine(f.line[:0], m)
		putBytes(&f.w, f.line)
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
