package send

import (
	"fmt"
	"strings"

	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
)

// slotState says what a client has of the entity in a slot.
//
//	vacant ──occupy──▶ unsent ──keyframe──▶ inStep, or adrift if that was not whole
//	inStep ──drift──▶ adrift ──join──▶ inStep
//	adrift, inStep ──outdate──▶ outdated ──keyframe──▶ inStep or adrift
//	any state ──vacate──▶ vacant
type slotState uint8

const (
	vacant slotState = iota
	// unsent: the client has never had the entity.
	unsent
	// outdated: it is not known what the client's predictor holds.
	outdated
	// adrift: the client's predictor is known, but is no group's. It gets updates of its own.
	adrift
	// inStep: the client can read the group's next update.
	inStep
)

func (s slotState) String() string {
	return [...]string{"vacant", "unsent", "outdated", "adrift", "inStep"}[s]
}

// SlotTable is the entities that one client sees, each in a slot that names it on
// the wire. Its invariants:
//
//   - entities[slot] is None exactly if the slot is vacant;
//   - groups[slot] watches the entity, and is nil exactly if the slot is vacant;
//   - handles[slot] is not zero exactly if the slot is inStep;
//   - a slot has a course exactly if it is adrift;
//   - needsKeyframes is set if any slot is unsent or outdated.
type SlotTable struct {
	// Each send reads entities and handles, and groups if any entity is slowed. The rest
	// of a slot is in slots.
	entities []Index
	handles  []Handle
	groups   []*RateGroup
	slots    []slot
	slotOf   map[Index]int32
	courses  []course
	// slowed counts the slots whose groups are slower than the reader.
	slowed int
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
	// divisor is by how much the entity's rate is below the reader's.
	divisor uint8
	// tenancy tells this entity's time in the slot from any other's. It is never 0.
	tenancy uint32
	// course is the slot's place in the table's courses.
	course int32
	// band is about how far away the entity was as it came, if that was in a crowd.
	band float32
	// The client shows the entity from shownFrom or, if keyframes were lost, from
	// spawnedBy at the latest.
	shownFrom, spawnedBy timeline.Tick
	// The client has had every teleport up to the snapshot syncedUntil. It is told of a
	// later one that it missed in the snapshot jumpIn.
	syncedUntil, jumpIn timeline.Present
	// keyedIn is the last snapshot with a keyframe.
	keyedIn timeline.Present
	// labelIn is the snapshot that has the entity's kind and data, or notYet.
	labelIn timeline.Present
	supply  supply
	bounds
	stamps
	// neededUntil is the tick up to which the client draws a passenger of the entity
	// that has no slot any more.
	neededUntil timeline.Tick
}

// notYet is a snapshot that is still to come.
var notYet = timeline.Present(timeline.Forever)

// Len returns how many entities are in the table.
func (t *SlotTable) Len() int { return len(t.slotOf) }

// Slowed returns how many of them go at less than the reader's rate.
func (t *SlotTable) Slowed() int { return t.slowed }

// Entities returns the entity in each slot, with None for a vacant one.
func (t *SlotTable) Entities() []Index { return t.entities }

// Divisor returns by how much the rate of the entity in a slot is below the reader's.
func (t *SlotTable) Divisor(n int32) int { return int(t.slots[n].divisor) }

// Has reports whether an entity is in a slot.
func (t *SlotTable) Has(i Index) bool {
	_, ok := t.slotOf[i]
	return ok
}

// Find returns an entity's slot.
func (t *SlotTable) Find(i Index) (int32, bool) {
	n, ok := t.slotOf[i]
	return n, ok
}

// occupy puts an entity in the lowest vacant slot, and has a group watch it.
func (t *SlotTable) occupy(i Index, g *RateGroup, secret timeline.Tick, lag timeline.Ticks) {
	n := t.spare()
	t.entities, t.handles, t.slots = sparse.Reach(t.entities, n), sparse.Reach(t.handles, n), sparse.Reach(t.slots, n)
	t.groups = sparse.Reach(t.groups, n)
	if t.slotOf == nil {
		t.slotOf = map[Index]int32{}
	}
	g.Watch(i)
	t.entities[n], t.groups[n], t.slotOf[i] = i, g, n
	t.lastTenancy = max(t.lastTenancy+1, 1)
	t.slots[n] = slot{
		state: unsent, divisor: 1, tenancy: t.lastTenancy, bounds: bounds{secret: secret, jumpsAt: timeline.Never}, stamps: noStamps,
		shownFrom: timeline.Forever, spawnedBy: timeline.Never, neededUntil: timeline.Never,
		syncedUntil: notYet, jumpIn: timeline.NoSnapshot, labelIn: notYet,
	}
	t.slots[n].lag, t.needsKeyframes = lag, true
}

// spare returns a slot that is vacant, and leaves it so.
func (t *SlotTable) spare() int32 {
	for int(t.firstVacant) < len(t.entities) && t.entities[t.firstVacant] != None {
		t.firstVacant++
	}
	return t.firstVacant
}

func (t *SlotTable) vacate(n int32) {
	t.become(n, vacant)
	t.groups[n].Unwatch(t.entities[n])
	if t.slots[n].divisor > 1 {
		t.slowed--
	}
	delete(t.slotOf, t.entities[n])
	t.entities[n], t.groups[n], t.slots[n] = None, nil, slot{}
	t.firstVacant = min(t.firstVacant, n)
}

// regroup has another group watch the entity of a slot that is not in step.
func (t *SlotTable) regroup(n int32, g *RateGroup, divisor int) {
	t.groups[n].Unwatch(t.entities[n])
	g.Watch(t.entities[n])
	t.slowed += min(divisor, 2) - min(t.Divisor(n), 2)
	t.groups[n], t.slots[n].divisor = g, uint8(divisor)
}

// become keeps the invariants through a change of state. The course of a slot that
// becomes adrift is the caller's to fill in.
func (t *SlotTable) become(n int32, state slotState) {
	s := &t.slots[n]
	if s.state == adrift {
		last := len(t.courses) - 1
		t.courses[s.course] = t.courses[last]
		t.slots[t.courses[last].slot].course = s.course
		t.courses = t.courses[:last]
	}
	s.state, t.handles[n] = state, 0
	switch state {
	case inStep:
		t.handles[n] = t.groups[n].handle(t.entities[n])
	case adrift:
		s.course = int32(len(t.courses))
		t.courses = append(t.courses, course{slot: n})
	case outdated:
		t.needsKeyframes = true
	}
}

// courseOf returns that of a slot which is adrift.
func (t *SlotTable) courseOf(n int32) *course { return &t.courses[t.slots[n].course] }

// keyed notes that a snapshot has a keyframe for a slot.
func (t *SlotTable) keyed(n int32, in timeline.Present, k *Keyframe) {
	s := &t.slots[n]
	if !k.moved || s.labelIn == notYet {
		s.shownFrom = min(s.shownFrom, k.from)
		s.spawnedBy = max(s.spawnedBy, timeline.Tick(k.Items[len(k.Items)-1].Tick()))
	}
	s.keyedIn, s.labelIn = in, min(s.labelIn, in)
	if k.jumps {
		s.jumpsAt = k.firstTick
	}
	s.noteKeys(k.Items)
	if k.points > 0 && (k.moved || s.lag > 0) {
		s.stamped(k.lastTick)
	} else if k.points > 0 && !k.Whole {
		s.secret = max(s.secret, k.firstTick) // a later keyframe must not fill in what this left out
	}
}

// outdate notes that the client has what it was sent of a slot only up to a snapshot.
func (t *SlotTable) outdate(n int32, synced timeline.Present) {
	s, g := &t.slots[n], t.groups[n]
	if s.state == vacant || s.state == unsent {
		return
	}
	s.supply.endAt(synced)
	if s.state == inStep {
		s.leavePoints(g, t.entities[n])
		s.leaveKeys(g, t.entities[n], g.newest)
	}
	switch {
	case s.state == outdated || s.jumpIn > synced:
		synced = min(synced, s.syncedUntil)
	case s.state == adrift:
		synced = min(synced, timeline.Present(g.clock.announcedIn(t.courseOf(n).had)))
	case g.lag > 0:
		synced = g.announcedBy(synced)
	}
	s.syncedUntil = synced
	t.become(n, outdated)
}

// resume is for a new connection, which has no predictors, after one that was read up to a snapshot.
func (t *SlotTable) resume(read timeline.Present) {
	for n := range t.slots {
		t.outdate(int32(n), read)
		if s := &t.slots[n]; s.state != vacant && s.labelIn > read {
			s.labelIn, s.last, s.valuesFrom = notYet, timeline.Never, timeline.Never
		}
	}
}

// current reports whether the client has the entity in a slot, and can read an update of it.
func (t *SlotTable) current(n int32) bool { return t.slots[n].state >= adrift }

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
