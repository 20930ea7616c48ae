package send

import (
	"math"
	"slices"

	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
)

// Index names an entity in every column of the server. It stays that entity's
// after its removal for as long as a rewind can reach it.
type Index int32

// None is no entity.
const None Index = 0

// Entities gives out indexes, and holds what a keyframe says of an entity beside
// its points and values.
type Entities struct {
	list []entity
	free []Index
	byID map[uint64]Index
	// byKind shares the label of the entities that have no data.
	byKind map[string]*label
	// removed lists the dead that keep their indexes, in the order of their
	// removal. Readers have yet to be told of those from told on.
	removed []Index
	told    int
	// lastLeftAt is the latest leftAt of a removed entity, whose id may come again.
	lastLeftAt timeline.Tick
}

type entity struct {
	id    uint64 // 0 for a free index
	label *label
	// leftAt is the latest tick at which any client was told to despawn the entity.
	leftAt timeline.Tick
	// teleportedIn is when its last teleport was offered.
	teleportedIn timeline.Present
	// endedIn is the send that followed its removal, and until then notEnded.
	endedIn timeline.Send
	dead    bool
	// carries says that it has been a container.
	carries bool
}

const notEnded = timeline.Send(math.MaxInt64)

type label struct {
	kind string
	data []byte
}

func newEntities() Entities {
	return Entities{list: []entity{{dead: true}}, byID: map[uint64]Index{}, byKind: map[string]*label{}, lastLeftAt: timeline.Never}
}

// add copies the data. reused says that an earlier entity may have had the id.
func (t *Entities) add(id uint64, reused bool, kind string, data []byte) Index {
	i := Index(len(t.list))
	if n := len(t.free); n > 0 {
		i = t.free[n-1]
		t.free = t.free[:n-1]
	}
	t.list = sparse.Reach(t.list, i)
	t.list[i] = entity{id: id, label: t.label(kind, data), leftAt: timeline.Never, teleportedIn: timeline.NoSnapshot, endedIn: notEnded}
	if reused {
		t.list[i].leftAt = t.lastLeftAt
	}
	t.byID[id] = i
	return i
}

func (t *Entities) label(kind string, data []byte) *label {
	// A game that makes up a kind for each entity must not fill the map.
	const mostKinds = 1024
	if shared := t.byKind[kind]; shared != nil && len(data) == 0 {
		return shared
	}
	own := &label{kind, slices.Clone(data)}
	if len(data) == 0 && len(t.byKind) < mostKinds {
		t.byKind[kind] = own
	}
	return own
}

// Remove ends an entity. Its readers are told at the next send.
func (t *Entities) Remove(i Index) {
	t.list[i].dead = true
	delete(t.byID, t.list[i].id)
	t.removed = append(t.removed, i)
}

// end stamps the removals that a send has told of.
func (t *Entities) end(send timeline.Send) {
	for ; t.told < len(t.removed); t.told++ {
		t.list[t.removed[t.told]].endedIn = send
	}
}

// expire frees the indexes of the entities that ended before a send, and calls
// freed with each.
func (t *Entities) expire(before timeline.Send, freed func(Index)) {
	n := leading(t.removed[:t.told], func(i Index) bool { return t.list[i].endedIn < before })
	for _, i := range t.removed[:n] {
		freed(i)
		t.list[i] = entity{dead: true}
		t.free = append(t.free, i)
	}
	t.removed = slices.Delete(t.removed, 0, n)
	t.told -= n
}

// left notes that a client has been told to despawn an entity at a tick.
func (t *Entities) left(i Index, tick, now timeline.Tick) {
	e := &t.list[i]
	e.leftAt = max(e.leftAt, tick)
	if e.dead && tick > now {
		t.lastLeftAt = max(t.lastLeftAt, tick)
	}
}

// Len returns how many entities are alive.
func (t *Entities) Len() int { return len(t.byID) }

// Find returns the living entity that has a network id, or None.
func (t *Entities) Find(id uint64) Index { return t.byID[id] }

// ID returns an entity's network id. That of None is 0.
func (t *Entities) ID(i Index) uint64 { return t.list[i].id }

// Alive reports whether an entity has not been removed. None is not alive.
func (t *Entities) Alive(i Index) bool { return !t.list[i].dead }

// Carries reports whether an entity has been a container. Its rotation is then
// sent more finely, since its passengers stand on a lever.
func (t *Entities) Carries(i Index) bool { return t.list[i].carries }

// Carry notes that an entity is a container.
func (t *Entities) Carry(i Index) { t.list[i].carries = true }

// Teleported notes when an entity's teleport was offered, for the readers that
// miss it.
func (t *Entities) Teleported(i Index, in timeline.Present) { t.list[i].teleportedIn = in }

// resolve returns the container that a point names, or None if its index has
// since been freed.
func (t *Entities) resolve(id uint64, i Index) Index {
	if t.list[i].id != id {
		return None
	}
	return i
}
