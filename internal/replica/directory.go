package replica

import (
	"iter"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/sparse"
)

// Directory turns entities into indexes and back. An entity that is forgotten and
// replicated again has a new index for each of its lives.
type Directory struct {
	// entities is by index, and indexes by the entity's own id in arche.
	entities []ecs.Entity
	indexes  []send.Index
	// displaced holds those that the game has removed, and whose id arche has given
	// to another replicated entity, before a send has noticed.
	displaced map[ecs.Entity]send.Index
	// ended holds an entity's latest life that is over but can be rewound, and
	// earlier leads from one such life to the one before.
	ended   map[ecs.Entity]send.Index
	earlier map[send.Index]send.Index
}

func newDirectory() Directory {
	return Directory{
		entities:  make([]ecs.Entity, 1),
		displaced: map[ecs.Entity]send.Index{}, ended: map[ecs.Entity]send.Index{}, earlier: map[send.Index]send.Index{},
	}
}

// Entity returns the entity that has or had an index. That of None is the zero entity.
func (d *Directory) Entity(i send.Index) ecs.Entity { return d.entities[i] }

// Find returns the index of a replicated entity, or None. The game may have
// removed the entity from the world since the last send.
func (d *Directory) Find(e ecs.Entity) send.Index {
	if i := d.byID(e); d.entities[i] == e {
		return i
	}
	return d.displaced[e]
}

// byID is Find for a living entity, once the dead have been dropped.
func (d *Directory) byID(e ecs.Entity) send.Index {
	if int(e.ID()) < len(d.indexes) {
		return d.indexes[e.ID()]
	}
	return send.None
}

// Lives yields an entity's indexes, the newest first.
func (d *Directory) Lives(e ecs.Entity) iter.Seq[send.Index] {
	return func(yield func(send.Index) bool) {
		if i := d.Find(e); i != send.None && !yield(i) {
			return
		}
		for i := d.ended[e]; i != send.None; i = d.earlier[i] {
			if !yield(i) {
				return
			}
		}
	}
}

func (d *Directory) add(e ecs.Entity, i send.Index) {
	d.entities, d.indexes = sparse.Reach(d.entities, i), sparse.Reach(d.indexes, e.ID())
	if old := d.indexes[e.ID()]; old != send.None {
		d.displaced[d.entities[old]] = old
	}
	d.entities[i], d.indexes[e.ID()] = e, i
}

// end says that a life is over.
func (d *Directory) end(i send.Index) {
	e := d.entities[i]
	if d.indexes[e.ID()] == i {
		d.indexes[e.ID()] = send.None
	} else {
		delete(d.displaced, e)
	}
	if before := d.ended[e]; before != send.None {
		d.earlier[i] = before
	}
	d.ended[e] = i
}

// forgetHandles is for a world that has been reset. Every life is over by then.
func (d *Directory) forgetHandles() {
	clear(d.entities)
	clear(d.ended)
	clear(d.earlier)
}

// free forgets a life that is over. Lives are freed in the order that they ended,
// so it is its entity's earliest.
func (d *Directory) free(i send.Index) {
	e := d.entities[i]
	if e.IsZero() {
		return
	}
	d.entities[i] = ecs.Entity{}
	if d.ended[e] == i {
		delete(d.ended, e)
		return
	}
	later := d.ended[e]
	for d.earlier[later] != i {
		later = d.earlier[later]
	}
	delete(d.earlier, later)
}
