package schema

import (
	"math"
	"reflect"
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"
)

// Binding ties a [Type] to the memory of the Go type that it was made from. The pointers
// that its methods take must be to a value of that Go type, which makes their casts sound.
type Binding struct {
	*Type
	Go reflect.Type
	// cells holds one for each part.
	cells []cell
}

type cell struct {
	offset uint32
	size   uint8
	kind   Kind
	press  bool
}

// Read fills in a value's words. A float that is not finite, or out of range, leaves its
// word as it was, and bad is told of its part.
func (b *Binding) Read(from unsafe.Pointer, words []int64, idOf func(arche.Entity) uint64, bad func(part int, value float64)) {
	for n, c := range b.cells {
		at := unsafe.Add(from, c.offset)
		switch c.kind {
		case Bool, Uint:
			words[n] = int64(readUint(at, c.size))
		case Int:
			unused := 64 - 8*c.size
			words[n] = int64(readUint(at, c.size)<<unused) >> unused
		case Entity:
			words[n] = int64(idOf(*(*arche.Entity)(at)))
		default:
			value := readFloat(at, c.size)
			if word, ok := b.Parts[n].Word(value); ok {
				words[n] = word
			} else {
				bad(n, value)
			}
		}
	}
}

// Reference returns the entity in a part that is among the type's references.
func (b *Binding) Reference(from unsafe.Pointer, part int) arche.Entity {
	return *(*arche.Entity)(unsafe.Add(from, b.cells[part].offset))
}

// Write stores the parts that a value of another version of the type has too, or with no
// mapping a value of this very type. An integer that does not fit becomes the nearest that does.
func (b *Binding) Write(to unsafe.Pointer, value *Value, from Mapping, entityOf func(id uint64) arche.Entity) {
	for n, c := range b.cells {
		source, at := n, unsafe.Add(to, c.offset)
		if from != nil {
			source = from[n]
		}
		switch {
		case source < 0:
		case c.kind == Entity:
			*(*arche.Entity)(at) = entityOf(uint64(value.Words[source]))
		case !c.kind.IsFloat():
			writeUint(at, c.size, uint64(fit(value.Words[source], value.Type.Parts[source].Kind, c.kind, c.size)))
		case c.size == 4:
			*(*float32)(at) = float32(value.Float(source))
		default:
			*(*float64)(at) = value.Float(source)
		}
	}
}

// Exact returns a binding of the same Go type whose floats are not rounded. It has the fields
// that are not sent too, unless one of those cannot be described or they are too many.
func (b *Binding) Exact() *Binding {
	if whole, err := (&reflector{whole: true}).bind(b.Go, b.Name); err == nil {
		b = whole
	}
	exact, _ := New(b.Name, withoutPrecision(b.Root)) // it was accepted with them
	return &Binding{Type: exact, Go: b.Go, cells: b.cells}
}

func withoutPrecision(n Node) Node {
	n.Precision, n.Fields = 0, slices.Clone(n.Fields)
	for place := range n.Fields {
		n.Fields[place] = withoutPrecision(n.Fields[place])
	}
	return n
}

// fit returns the integer of a kind and a size in bytes that is nearest to a word of another kind.
func fit(word int64, from, to Kind, size uint8) int64 {
	unused := 64 - 8*size
	switch {
	case to == Int && from == Uint:
		return int64(min(uint64(word), math.MaxInt64>>unused))
	case to == Int:
		return min(max(word, math.MinInt64>>unused), math.MaxInt64>>unused)
	case from == Int:
		word = max(word, 0)
	}
	return int64(min(uint64(word), math.MaxUint64>>unused))
}

func readUint(at unsafe.Pointer, size uint8) uint64 {
	switch size {
	case 1:
		return uint64(*(*uint8)(at))
	case 2:
		return uint64(*(*uint16)(at))
	case 4:
		return uint64(*(*uint32)(at))
	}
	return *(*uint64)(at)
}

func writeUint(at unsafe.Pointer, size uint8, value uint64) {
	switch size {
	case 1:
		*(*uint8)(at) = uint8(value)
	case 2:
		*(*uint16)(at) = uint16(value)
	case 4:
		*(*uint32)(at) = uint32(value)
	default:
		*(*uint64)(at) = value
	}
}

func readFloat(at unsafe.Pointer, size uint8) float64 {
	if size == 4 {
		return float64(*(*float32)(at))
	}
	return *(*float64)(at)
}
