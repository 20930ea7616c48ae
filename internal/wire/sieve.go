package wire

import (
	"maps"
	"slices"

	"github.com/driftless/driftless/interp"
)

// A Sieve makes a client light. It has a few places for each kind of entity, and lets through those that
// have one, and any that the client moves or that carries another. The rest are decoded to their
// integers, and no further. A place that comes free goes to one of them with the next snapshot.
//
// Set it as the [Decoder.Sieve] of each connection of one session, and pass each message through [Sieve.Sift].
type Sieve struct {
	perKind int
	// known reports whether the client has an entity that has not despawned.
	known func(id uint64) bool

	// placed has the kind of each id that has a place, and taken counts them. vacant lists the kinds whose places have come free.
	placed map[uint64]string
	taken  map[string]int
	vacant []string
	// wanted has the ids that need no place.
	wanted map[uint64]bool
	// byID keeps an entity until its despawn, which may come after another has taken its slot.
	byID   map[uint64]*leftOut
	bySlot []*leftOut
	// waypoints counts those that were left out since the last TakeCount.
	waypoints uint64
}

// leftOut is what it takes, beside its slot, to let an entity through later.
type leftOut struct {
	id    uint64
	kind  string
	data  []byte
	slot  int
	scale *[3]float32
	vars  []Setting
	keys  []Key
}

// NewSieve returns a sieve with so many places for each kind.
func NewSieve(perKind int, known func(id uint64) bool) *Sieve {
	return &Sieve{
		perKind: perKind, known: known,
		placed: map[uint64]string{}, taken: map[string]int{}, wanted: map[uint64]bool{}, byID: map[uint64]*leftOut{},
	}
}

// Reconnect is for the session's next connection, whose slots start afresh.
func (s *Sieve) Reconnect() { s.bySlot = nil }

// Prune forgets the entities that were left out on an earlier connection, and that this one has not brought.
func (s *Sieve) Prune() {
	maps.DeleteFunc(s.byID, func(_ uint64, left *leftOut) bool { return !s.inSlot(left) })
}

// TakeCount returns how many waypoints have been left out since the last call.
func (s *Sieve) TakeCount() uint64 {
	count := s.waypoints
	s.waypoints = 0
	return count
}

// at returns the entity in a slot if it is left out. The sieve may be nil.
func (s *Sieve) at(slot uint64) *leftOut {
	if s == nil || slot >= uint64(len(s.bySlot)) {
		return nil
	}
	return s.bySlot[slot]
}

// keyframe decides for the entity that takes a slot. Its kind is empty if the client has read that before.
func (s *Sieve) keyframe(slot int, id uint64, kind string, data []byte) {
	if missing := slot + 1 - len(s.bySlot); missing > 0 {
		s.bySlot = append(s.bySlot, make([]*leftOut, missing)...)
	}
	left := s.byID[id]
	if left != nil && s.wanted[id] {
		delete(s.byID, id)
		left = nil
	}
	if left == nil && !s.admits(id, kind) {
		left = &leftOut{id: id, kind: kind, data: slices.Clone(data)}
		s.byID[id] = left
	}
	if left != nil {
		left.slot = slot
		s.offer(left.kind) // a place may have come free while it had no slot
	}
	s.bySlot[slot] = left
}

func (s *Sieve) admits(id uint64, kind string) bool {
	_, placed := s.placed[id]
	return placed || s.wanted[id] || s.known(id) || s.place(id, kind)
}

// place gives an entity a place, if its kind has one free.
func (s *Sieve) place(id uint64, kind string) bool {
	if s.taken[kind] >= s.perKind {
		return false
	}
	s.placed[id] = kind
	s.taken[kind]++
	return true
}

// vacate frees an entity's place, if it has one.
func (s *Sieve) vacate(id uint64) {
	kind, placed := s.placed[id]
	if !placed {
		return
	}
	delete(s.placed, id)
	s.taken[kind]--
	if s.taken[kind] == 0 {
		delete(s.taken, kind)
	}
	s.offer(kind)
}

// offer has the next snapshot fill a kind's places, if any are free.
func (s *Sieve) offer(kind string) {
	if s.taken[kind] < s.perKind && !slices.Contains(s.vacant, kind) {
		s.vacant = append(s.vacant, kind)
	}
}

// keep takes the place of a visit, for a waypoint of an entity that is left out.
func (s *Sieve) keep(left *leftOut, it *Item) {
	s.waypoints++
	if it.HasPose && it.Scale != [3]float32{} {
		left.scale = new(it.Scale)
	}
	left.keepValues(it.Vars)
}

func (l *leftOut) keepValues(settings []Setting) {
	for _, setting := range settings {
		if n := slices.IndexFunc(l.vars, func(old Setting) bool { return old.Index == setting.Index }); n >= 0 {
			l.vars[n] = setting
		} else {
			l.vars = append(l.vars, setting)
		}
	}
}

func (l *leftOut) keepKey(key *Key) {
	n := slices.IndexFunc(l.keys, func(old Key) bool { return old.Type == key.Type })
	if n < 0 {
		n, l.keys = len(l.keys), append(l.keys, Key{})
	}
	if key.Removed {
		l.keys[n].SetWhole(key.Type, nil)
	} else {
		l.keys[n].SetWhole(key.Type, key.Words)
	}
}

// Sift gives visit a message of the decoder's, unless it is about an entity that is left out.
// If the message needs such an entity, visit is first given that as it is now.
func (s *Sieve) Sift(d *Decoder, m *Message, visit func(*Message) error) error {
	var needed uint64
	switch m.Type {
	case TypeTick:
		if err := visit(m); err != nil {
			return err
		}
		return s.refill(d, visit)
	case TypeWaypoint:
		needed = m.Container
	case TypeOwn:
		needed = m.ID
	case TypeControl:
		needed = m.Control.ID
	case TypeEffect:
		needed = m.Effect.Spawned
	case TypeEvent:
		if s.byID[m.ID] != nil {
			return nil
		}
	case TypeComponent:
		if left := s.byID[m.ID]; left != nil {
			left.keepKey(m.Key)
			return nil
		}
	case TypeDespawn:
		delete(s.wanted, m.ID)
		s.vacate(m.ID)
		if s.byID[m.ID] != nil {
			delete(s.byID, m.ID)
			return nil
		}
	}
	if err := s.recall(d, needed, visit); err != nil {
		return err
	}
	return visit(m)
}

// recall lets an entity through from now on. One that has yet to come will be.
func (s *Sieve) recall(d *Decoder, id uint64, visit func(*Message) error) error {
	if id == 0 || s.wanted[id] {
		return nil
	}
	s.wanted[id] = true
	s.vacate(id)
	if left := s.byID[id]; s.inSlot(left) {
		return s.letThrough(d, left, visit)
	}
	return nil
}

// refill gives the free places to entities that were left out, in the order of their slots.
func (s *Sieve) refill(d *Decoder, visit func(*Message) error) error {
	for len(s.vacant) > 0 {
		kind := s.vacant[0]
		s.vacant = slices.Delete(s.vacant, 0, 1)
		for _, left := range s.bySlot {
			if left == nil || left.kind != kind || !s.inSlot(left) {
				continue
			}
			if !s.place(left.id, kind) {
				break
			}
			if err := s.letThrough(d, left, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// inSlot reports whether an entity is still left out, and this connection has its pose. It may be nil.
func (s *Sieve) inSlot(left *leftOut) bool {
	return left != nil && s.at(uint64(left.slot)) == left && s.byID[left.id] == left
}

// letThrough gives visit an entity that was left out, as it is now.
func (s *Sieve) letThrough(d *Decoder, left *leftOut, visit func(*Message) error) error {
	id := left.id
	delete(s.byID, id)
	s.bySlot[left.slot] = nil

	track := &d.slots[left.slot].Track
	item := Item{Point: Point{Parts: track.parts, Subticks: track.tick, Container: track.container, Form: track.form}, HasPose: track.started, Vars: left.vars}
	item.Marks = markIf(track.resting, interp.Rest)
	if left.scale != nil {
		item.Scale, item.Marks = *left.scale, item.Marks|interp.HasScale
	}
	m := &Message{}
	item.Message(id, &d.precision, d.vars, m)
	m.Name, m.Data = left.kind, left.data
	err := s.Sift(d, m, visit)
	for n := 0; err == nil && n < len(left.keys); n++ {
		err = visit(&Message{Type: TypeComponent, ID: id, Tick: item.Tick(), Key: &left.keys[n]})
	}
	return err
}
