package main

import (
	"go/constant"
	"go/types"
	"log"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// generator takes every offset and constant from the package itself.
type generator struct {
	scope     *types.Scope
	sizes     types.Sizes
	constants map[string]operand.Mem
}

// place addresses the fields of a struct by name.
type place func(field string) operand.Mem

// moved returns the same struct some bytes further on.
func (p place) moved(bytes int) place {
	return func(field string) operand.Mem { return p(field).Offset(bytes) }
}

func (g generator) size(name string) int { return int(g.sizes.Sizeof(g.scope.Lookup(name).Type())) }

// fields returns a way to address the fields of a struct at a register.
func (g generator) fields(name string, base reg.Register) place {
	t := g.scope.Lookup(name).Type()
	if named := t.(*types.Named); named.TypeParams() != nil {
		t, _ = types.Instantiate(nil, named, []types.Type{types.Typ[types.Int]}, false)
	}
	s := t.Underlying().(*types.Struct)
	var all []*types.Var
	for field := range s.Fields() {
		all = append(all, field)
	}
	offsets := g.sizes.Offsetsof(all)
	return func(field string) operand.Mem {
		for i, f := range all {
			if f.Name() == field {
				return operand.Mem{Base: base, Disp: int(offsets[i])}
			}
		}
		log.Fatalf("%s has no field %s", name, field)
		return operand.Mem{}
	}
}

// within returns a way to address the fields of a struct inside another.
func (g generator) within(outer place, field, name string) place {
	at := outer(field)
	return g.fields(name, at.Base).moved(at.Disp)
}

func (g generator) value(name string) constant.Value {
	return g.scope.Lookup(name).(*types.Const).Val()
}

func (g generator) integer(name string) uint64 {
	n, _ := constant.Uint64Val(g.value(name))
	return n
}

func (g generator) real(name string) float64 {
	f, _ := constant.Float64Val(constant.ToFloat(g.value(name)))
	return f
}
