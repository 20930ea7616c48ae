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
type Walker struct{ query arche.Query }

// Tables yields each archetype that matches the filter and has entities. The
// world is locked during the loop.
func (k *Walker) Tables(w *arche.World, filter arche.Filter) iter.Seq[Table] {
	return func(yield func(Table) bool) {
		query := &k.query
		*query = w.Query(filter)
		for more := query.Next(); more; {
			table := Table{query, entities(query)}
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

// entities reads two private fields of a query that stands on an archetype's
// first row. Reflection finds them by name, so a version of arche without them
// panics here and corrupts nothing.
func entities(query *arche.Query) []arche.Entity {
	q := reflect.ValueOf(query).Elem()
	first := q.Field(accessField).Elem().Field(entitiesField).UnsafePointer()
	return unsafe.Slice((*arche.Entity)(first), q.Field(lastRowField).Uint()+1)
}

var accessField, entitiesField, lastRowField = fields()

func fields() (access, entities, lastRow int) {
	find := func(t reflect.Type, name string) reflect.StructField {
		field, ok := t.FieldByName(name)
		if !ok {
			panic("driftless: arche's " + t.Name() + " has no field " + name + ": require arche v0.15.3")
		}
		return field
	}
	query := reflect.TypeFor[arche.Query]()
	a := find(query, "access")
	return a.Index[0], find(a.Type.Elem(), "entityPointer").Index[0], find(query, "entityIndexMax").Index[0]
}
