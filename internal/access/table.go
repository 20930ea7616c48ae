package access

import (
	"iter"
	"reflect"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"
)

// Table is the entities of one archetype. Its slices are arche's own memory,
// and are stale after any entity or component is added or removed.
type Table struct {
	query    *arche.Query
	Entities []arche.Entity
}

// Walker has room for a query, so that a walk allocates nothing. It does one at
// a time.
type Walker struct {
	query arche.Query
	// visited holds the entities of a plain walk.
	visited []arche.Entity
}

// Tables yields each archetype that matches the filter and has entities. The
// world is locked during the loop.
//
// If arche's private fields are not as expected, each table is a single entity.
// That is slower, and assumes nothing of how arche stores them.
func (k *Walker) Tables(w *arche.World, filter arche.Filter) iter.Seq[Table] {
	return func(yield func(Table) bool) {
		query := &k.query
		*query = w.Query(filter)
		k.visited = k.visited[:0]
		for more := query.Next(); more; {
			table := Table{query, k.entities()}
			if !yield(table) {
				query.Close()
				return
			}
			more = query.Step(len(table.Entities))
		}
	}
}

// Column returns the table's components of type T, or nil if it has none. T must
// be laid out as the component with that id is.
func Column[T any](t Table, id arche.ID) []T {
	first := t.query.Get(id)
	if first == nil {
		return nil
	}
	// The query stands on the first row, and arche keeps a column in one array.
	return unsafe.Slice((*T)(first), len(t.Entities))
}

// EntitiesAs returns the table's entities as a type that is laid out as they are.
func EntitiesAs[T any](t Table) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(t.Entities))), len(t.Entities))
}

// entities returns those of the table whose first row the query stands on.
func (k *Walker) entities() []arche.Entity {
	if !queryLayout.found {
		k.visited = append(k.visited, k.query.Entity())
		return k.visited[len(k.visited)-1:]
	}
	q := reflect.ValueOf(&k.query).Elem()
	first := q.Field(queryLayout.access).Elem().Field(queryLayout.entities).UnsafePointer()
	return unsafe.Slice((*arche.Entity)(first), q.Field(queryLayout.lastRow).Uint()+1)
}

// layout holds the indexes of the private fields that say where an archetype's
// entities are, and how many.
type layout struct {
	found                     bool
	access, entities, lastRow int
}

var queryLayout = layoutOf(reflect.TypeFor[arche.Query]())

// layoutOf finds the fields of a query by their names and kinds.
func layoutOf(query reflect.Type) layout {
	access, ok := field(query, "access", reflect.Pointer)
	if !ok {
		return layout{}
	}
	entities, hasEntities := field(query.Field(access).Type.Elem(), "entityPointer", reflect.UnsafePointer)
	lastRow, hasLastRow := field(query, "entityIndexMax", reflect.Uint32)
	return layout{hasEntities && hasLastRow, access, entities, lastRow}
}

func field(t reflect.Type, name string, kind reflect.Kind) (index int, ok bool) {
	if t.Kind() != reflect.Struct {
		return 0, false
	}
	f, ok := t.FieldByName(name)
	if !ok || len(f.Index) != 1 || f.Type.Kind() != kind {
		return 0, false
	}
	return f.Index[0], true
}

// Bytes returns the table's components of a size, which must be that of the one with the id.
func Bytes(t Table, id arche.ID, size int) []byte {
	if size == 0 {
		return nil
	}
	// This is sound as [Column] is.
	return unsafe.Slice((*byte)(t.query.Get(id)), size*len(t.Entities))
}

// Mask returns the components of the table's entities. Tables that differ in the target of a
// relation share one.
func (t Table) Mask() arche.Mask { return t.query.Mask() }
