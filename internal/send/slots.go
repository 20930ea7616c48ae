package send

import (
	"fmt"
	"strings"

	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
)

// slotState says what a client has of the entity in a slot.
//
//	vacant ──occupy──▶ unsent ──keyed──▶ priming ──keyed──▶ inStep
//	                      └───────keyed, whole──────────────▶ │
//	priming, inStep ──outdate──▶ outdated ──keyed──▶ priming or inStep
//	any state ──vacate──▶ vacant
type slotState uint8

const (
	vacant slotState = iota
	// unsent: the client has never had the entity.
	unsent
	// outdated: the client has missed an update.
	outdated
	// priming: the client has had keyframes, but not yet all the points that
	// decide the predictor.
	priming
	// inStep: the client can read the group's next update.
	inStep
)

func (s slotState) String() string {
	return [...]string{"vacant", "unsent", "outdated", "priming", "inStep"}[s]
}

// SlotTable is the entities that one client sees, each in a slot that names it on
// the wire. Its invariants:
//
//   - entities[slot] is None exactly if the slot is vacant;
//   - handles[slot] is not zero exactly if the slot is inStep;
//   - needsKeyframes is set if any slot is unsent, outdated or priming.
type SlotTable struct {
	// Each send reads entities and handles. The rest of a slot is in slots.
	entities []Index
	handles  []Handle
	slots    []slot
	slotOf   map[Index]int32
	// firstVacant is at or before the lowest vacant slot.
	firstVacant    int32
	lastTenancy    uint32
	needsKeyframes bool
}

type slot struct {
	state slotState
	// waits is set while the entity's keyframe leads to those of its containers and
	// passengers, which may lead back to it if they have swapped places.
	waits bool
	// tenancy tells this entity's time in the slot from any other's. It is never 0.
	tenancy uint32
	// The client shows the entity from shownFrom or, if keyframes were lost, from
	// spawnedBy at the latest.
	shownFrom, spawnedBy timeline.Tick
	// The client had every update up to the snapshot syncedUntil, and again from
	// the keyframe in the snapshot keyedIn.
	syncedUntil, keyedIn timeline.Present
	supply               supply
	bounds
	// neededUntil is the tick up to which the client draws a passenger of the entity
	// that has no slot any more.
	neededUntil timeline.Tick
}

// Len returns how many entities are in the table.
func (t *SlotTable) Len() int { return len(t.slotOf) }

// Entities returns the entity in each slot, with None for a vacant one.
func (t *SlotTable) Entities() []Index { return t.entities }

// Has reports whether an entity is in a slot.
func (t *SlotTable) Has(i Index) bool {
	_, ok := t.slotOf[i]
	return ok
}

// occupy puts an entity in the lowest vacant slot.
func (t *SlotTable) occupy(i Index, secret timeline.Tick) int32 {
	n := t.spare()
	t.entities, t.handles, t.slots = sparse.Reach(t.entities, n), sparse.Reach(t.handles, n), sparse.Reach(t.slots, n)
	if t.slotOf == nil {
		t.slotOf = map[Index]int32{}
	}
	t.entities[n], t.slotOf[i] = i, n
	t.lastTenancy = max(t.lastTenancy+1, 1)
	t.slots[n] = slot{
		state: unsent, tenancy: t.lastTenancy, bounds: bounds{secret: secret, jumpsAt: timeline.Never},
		shownFrom: timeline.Forever, spawnedBy: timeline.Never, neededUntil: timeline.Never,
		syncedUntil: timeline.Present(timeline.Forever),
	}
	t.needsKeyframes = true
	return n
}

// spare returns a slot that is vacant, and leaves it so.
func (t *SlotTable) spare() int32 {
	for int(t.firstVacant) < len(t.entities) && t.entities[t.firstVacant] != None {
		t.firstVacant++
	}
	return t.firstVacant
}

func (t *SlotTable) vacate(n int32) {
	delete(t.slotOf, t.entities[n])
	t.entities[n], t.handles[n], t.slots[n] = None, 0, slot{}
	t.firstVacant = min(t.firstVacant, n)
}

// keyed notes that a snapshot has a keyframe for a slot. The handle is that of
// the entity's updates.
func (t *SlotTable) keyed(n int32, in timeline.Present, k *Keyframe, handle Handle) {
	s := &t.slots[n]
	if s.state != priming {
		s.shownFrom = min(s.shownFrom, k.from)
		s.spawnedBy = max(s.spawnedBy, timeline.Tick(k.Items[len(k.Items)-1].Tick()))
	}
	s.keyedIn = in
	if k.jumps {
		s.jumpsAt = k.firstTick
	}
	if k.Whole {
		s.state, t.handles[n] = inStep, handle
	} else {
		s.state, t.needsKeyframes = priming, true
	}
}

// outdate notes that the client has a slot's updates only up to a snapshot.
func (t *SlotTable) outdate(n int32, synced timeline.Present) {
	s := &t.slots[n]
	switch {
	case s.state == vacant || s.state == unsent:
		return
	case s.state != outdated && s.keyedIn <= synced:
		s.syncedUntil = synced
	default: // it has missed the last keyframe too
		s.syncedUntil = min(s.syncedUntil, synced)
	}
	s.supply.endAt(synced)
	s.state, t.handles[n], t.needsKeyframes = outdated, 0, true
}

// outdateAll is for a client whose predictors are of no more use.
func (t *SlotTable) outdateAll(synced timeline.Present) {
	for n := range t.slots {
		t.outdate(int32(n), synced)
	}
}

// current reports whether the client has had everything sent for a slot so far.
func (t *SlotTable) current(n int32) bool {
	return t.slots[n].state == priming || t.slots[n].state == inStep
}

// String lists each slot's entity and state.
func (t *SlotTable) String() string {
	var text []string
	for n, s := range t.slots {
		switch s.state {
		case vacant:
			text = append(text, "[vacant]")
		case outdated:
			text = append(text, fmt.Sprintf("[%d outdated after %v]", t.entities[n], s.syncedUntil))
		default:
			text = append(text, fmt.Sprintf("[%d %v]", t.entities[n], s.state))
		}
	}
	return strings.Join(text, " ")
}
