package send

import (
	"encoding/binary"

	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// Values is to variables what the [Log] is to poses. Each entity's newest key of
// each variable is in a table, and the keys before it are records in the pages.
type Values struct {
	clock     *clock
	pages     *pages
	variables []variable
	// changedIn holds, for each entity that has any value, the send of its newest key.
	changedIn sparse.Table[Index, timeline.Send]
}

type variable struct {
	wire.Declaration
	heads sparse.Table[Index, valueHead]
}

// key is a value that was sent for a tick.
type key struct {
	value   interp.Value
	tick    timeline.Tick
	sentIn  timeline.Send
	earlier address
	role    keyRole
	// atRest says that the key went out with a point at rest. The log may forget
	// that point long before the next key comes.
	atRest bool
}

type keyRole uint8

const (
	// stamped is a change at a tick of its own.
	stamped keyRole = iota
	// withPose is a change that was taken with the pose, at the tick of a send.
	withPose
	// repeat is the old value again, at the tick where a change starts.
	repeat
)

type valueHead struct {
	key
	// heldAt is the latest tick at which the value was still this one.
	heldAt timeline.Tick
	// readIn is the last send that offered a reading.
	readIn timeline.Send
}

// Reading is what a send finds of one variable of one entity.
type Reading struct {
	Value interp.Value
	Tick  timeline.Tick
	// WithPose says that Tick is simply that of the entity's pose in this send.
	WithPose bool
	// OwnerInterval is the ticks between the updates of the client that sets the
	// value, or between the moves of a slow mover. Otherwise it is 0.
	OwnerInterval timeline.Ticks
}

// Declare takes the variables as they now are. They are only ever added to.
func (v *Values) Declare(declared []wire.Declaration) {
	for _, d := range declared[len(v.variables):] {
		v.variables = append(v.variables, variable{Declaration: d})
	}
}

// Has reports whether an entity has any value.
func (v *Values) Has(i Index) bool { return v.changedIn.Find(i) != nil }

// Is reports whether an entity's newest value of a variable is the given one.
func (v *Values) Is(index int, i Index, value interp.Value) bool {
	h := v.variables[index].heads.Find(i)
	return h != nil && h.value == value
}

func (v *Values) changedSince(i Index, send timeline.Send) bool {
	in := v.changedIn.Find(i)
	return in != nil && *in > send
}

// reach returns the tick of an entity's newest key, or the given one if that is later.
func (v *Values) reach(i Index, least timeline.Tick) timeline.Tick {
	for index := 0; index < len(v.variables) && v.Has(i); index++ {
		if h := v.variables[index].heads.Find(i); h != nil {
			least = max(least, h.tick)
		}
	}
	return least
}

func (v *Values) forget(i Index) {
	v.changedIn.Delete(i)
	for index := range v.variables {
		v.variables[index].heads.Delete(i)
	}
}

// Offer takes a reading, and adds keys if the value has changed. A value that has
// not been written since the last reading need not be offered again.
func (v *Values) Offer(index int, i Index, reading *Reading) {
	variable := &v.variables[index]
	h := variable.heads.Find(i)
	if h != nil && h.value == reading.Value {
		h.heldAt, h.readIn = reading.Tick, v.clock.send
		return
	}
	*v.changedIn.Ensure(i) = v.clock.send
	next := key{value: reading.Value, tick: reading.Tick, sentIn: v.clock.send, role: stamped}
	if reading.WithPose {
		next.role = withPose
	}
	if h == nil {
		*variable.heads.Ensure(i) = valueHead{next, next.tick, next.sentIn}
		return
	}
	if last := v.clock.send - 1; reading.WithPose && h.readIn < last {
		h.heldAt = max(h.heldAt, v.clock.worldTickOf(last)) // it stood with the pose, unread
	}
	// A keyframe may have shown the old value as late as the last send.
	next.tick = max(next.tick, max(h.tick, v.clock.previous.Tick()).Plus(timeline.Step))
	extra := v.clock.outlast(next.tick, 0)
	if start, ok := v.startOfChange(variable, h, next.tick, reading); ok {
		v.append(h, &key{value: h.value, tick: start, sentIn: v.clock.send, role: repeat}, extra)
	}
	v.append(h, &next, extra)
}

// startOfChange returns the tick at which to repeat a value that has stood still.
// Without that, a client would draw the change across all the time that it stood.
func (v *Values) startOfChange(variable *variable, old *valueHead, end timeline.Tick, reading *Reading) (timeline.Tick, bool) {
	// The stamp of a value that the server sets moves on while the value stands.
	// If it has not, two values came between sends and the old one never stood.
	if variable.Kind == interp.Step || reading.OwnerInterval == 0 && old.heldAt <= old.tick {
		return 0, false
	}
	gap := max(v.clock.Interval, reading.OwnerInterval)
	start, least := end.Plus(-gap), gap/2
	if reading.OwnerInterval != 0 && old.tick < v.clock.previous.Tick() && start >= v.clock.previous.Tick() {
		least = 0 // clients may have drawn the old value standing
	}
	if variable.Latch == interp.Animation {
		start, least = max(old.heldAt, end.Plus(-v.clock.Second)), 0
	}
	start = start.Rounded()
	return start, start > old.tick.Plus(least) && start < end
}

// noteRest marks an entity's keys that go out with a point at rest.
func (v *Values) noteRest(i Index, point *Entry) {
	for index := range v.variables {
		if h := v.variables[index].heads.Find(i); h != nil && h.sentIn == point.sentIn && h.tick == point.At() {
			h.atRest = true
		}
	}
}

const atRestFlag = 0x80

// append makes a key the newest. The record of the way back holds the old key's
// address, how many sends and ticks earlier it is, its flags and its value.
func (v *Values) append(h *valueHead, next *key, extra timeline.Send) {
	var room [64]byte
	record := binary.AppendUvarint(room[:0], uint64(h.earlier))
	record = binary.AppendUvarint(record, uint64(next.sentIn-h.sentIn))
	record = binary.AppendUvarint(record, uint64(wire.Subticks(float64(next.tick.Since(h.tick)))))
	flags := byte(h.role)
	if h.atRest {
		flags |= atRestFlag
	}
	record = appendValue(append(record, flags), h.value)
	next.earlier = v.pages.put(record, v.clock.send, extra)
	*h = valueHead{*next, next.tick, next.sentIn}
}

// back makes a key the one before it. It is false, and changes nothing, if there
// was none or it is no longer kept.
func (v *Values) back(k *key) bool {
	record := varints(v.pages.read(k.earlier))
	if record == nil {
		return false
	}
	k.earlier = address(record.unsigned())
	k.sentIn -= timeline.Send(record.unsigned())
	k.tick = k.tick.Plus(-timeline.Ticks(record.unsigned()) * timeline.Step)
	k.role, k.atRest = keyRole(record[0]&^atRestFlag), record[0]&atRestFlag != 0
	k.value = readValue(record[1:])
	return true
}
