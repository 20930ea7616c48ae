package send

import (
	"maps"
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
	// byID holds the living, and the dead that readers have yet to be told of.
	byID map[uint64]Index
	// byKind shares the label of the entities that have no data.
	byKind map[string]*label
	// removed lists the dead that keep their indexes, in the order of their
	// removal. Readers have yet to be told of those from told on.
	removed []Index
	told    int
	deaths  sparse.Table[Index, death]
	// idFreeFrom holds, for an entity that took over an id, when the last holder ended.
	idFreeFrom sparse.Table[Index, timeline.Tick]
	// busyUntil holds the ids of the removed entities that despawn ahead of the world's tick.
	busyUntil map[uint64]timeline.Tick
}

type entity struct {
	id    uint64 // 0 for a free index
	label *label
	// leftAt is the latest tick at which any client was told to despawn the entity.
	leftAt timeline.Tick
	// teleportedIn is when its last teleport was offered.
	teleportedIn timeline.Present
	dead         bool
	// carries says that it has been a container.
	carries bool
}

// death is the end of a removed entity.
type death struct {
	// at is the tick of its despawn. That is lead later than its removal, if its
	// points were ahead of the world.
	at   timeline.Tick
	lead timeline.Ticks
	// toldIn is the send that followed its removal.
	toldIn timeline.Send
	// replaced says that another entity took its id before that send.
	replaced bool
}

type label struct {
	kind string
	data []byte
}

func newEntities() Entities {
	return Entities{list: []entity{{dead: true}}, byID: map[uint64]Index{}, byKind: map[string]*label{}, busyUntil: map[uint64]timeline.Tick{}}
}

// add copies the data.
func (t *Entities) add(id uint64, kind string, data []byte) Index {
	i := Index(len(t.list))
	if n := len(t.free); n > 0 {
		i = t.free[n-1]
		t.free = t.free[:n-1]
	}
	t.list = sparse.Reach(t.list, i)
	t.list[i] = entity{id: id, label: t.label(kind, data), leftAt: timeline.Never, teleportedIn: timeline.NoSnapshot}
	freeFrom := timeline.Never
	if until, busy := t.busyUntil[id]; busy {
		t.list[i].leftAt, freeFrom = until, until
	}
	if before := t.deaths.Find(t.byID[id]); before != nil {
		before.replaced = true
		freeFrom = max(freeFrom, before.at)
	}
	if freeFrom != timeline.Never {
		*t.idFreeFrom.Ensure(i) = freeFrom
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

// Remove ends an entity that the game has removed at the tick now. It despawns at
// end, which is not earlier. Its readers are told at the next send.
func (t *Entities) Remove(i Index, now, end timeline.Tick) {
	t.list[i].dead = true
	t.removed = append(t.removed, i)
	*t.deaths.Ensure(i) = death{at: end, lead: end.Since(now)}
	t.left(i, end, now)
}

// end stamps the removals that a send, at a tick of the world, has told of.
func (t *Entities) end(send timeline.Send, now timeline.Tick) {
	maps.DeleteFunc(t.busyUntil, func(_ uint64, until timeline.Tick) bool { return until <= now })
	for _, i := range t.removed[t.told:] {
		t.deaths.Find(i).toldIn = send
		if id := t.list[i].id; t.byID[id] == i {
			delete(t.byID, id)
		}
	}
	t.told = len(t.removed)
}

// expire frees the indexes of the entities that ended before a send, and calls
// freed with each.
func (t *Entities) expire(before timeline.Send, c *clock, freed func(Index)) {
	n := leading(t.removed[:t.told], func(i Index) bool {
		d := t.deaths.Find(i)
		return d.toldIn+c.Sends(d.lead) < before // clients draw it for its lead longer
	})
	for _, i := range t.removed[:n] {
		freed(i)
		t.deaths.Delete(i)
		t.idFreeFrom.Delete(i)
		t.list[i] = entity{dead: true}
		t.free = append(t.free, i)
	}
	t.removed = slices.Delete(t.removed, 0, n)
	t.told -= n
}

// left notes that a client has been told to despawn an entity at a tick.
func (t *Entities) left(i Index, tick, now timeline.Tick) {
	if e := &t.list[i]; !e.dead {
		e.leftAt = max(e.leftAt, tick)
	} else if tick > now {
		t.busyUntil[e.id] = max(t.busyUntil[e.id], tick)
		if next := t.Find(e.id); next != None {
			t.list[next].leftAt = max(t.list[next].leftAt, tick)
		}
	}
}

// Ended lists the entities that have been removed since the last send.
func (t *Entities) Ended() []Index { return t.removed[t.told:] }

// Len returns how many entities are alive.
func (t *Entities) Len() int { return len(t.list) - 1 - len(t.free) - len(t.removed) }

// Find returns the living entity that has a network id, or None.
func (t *Entities) Find(id uint64) Index {
	if i := t.byID[id]; t.Alive(i) {
		return i
	}
	return None
}

// IDFreeFrom returns the tick from which an entity's points cannot be taken for
// those of an earlier holder of its id.
func (t *Entities) IDFreeFrom(i Index) timeline.Tick {
	if tick := t.idFreeFrom.Find(i); tick != nil {
		return *tick
	}
	return timeline.Never
}

// lastTick returns the latest tick that is part of an entity's life.
func (t *Entities) lastTick(i Index) timeline.Tick {
	if d := t.deaths.Find(i); d != nil {
		return d.at.Plus(-timeline.Step)
	}
	return timeline.Forever
}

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
