// Command avo writes the AVX2 kernel of package interp. It is a module of its
// own so that users never download its dependencies. Run it with go generate in
// the package's folder.
package main

import (
	"go/constant"
	"go/types"
	"log"
	"os"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"golang.org/x/tools/go/packages"
)

func main() {
	loaded, err := packages.Load(&packages.Config{
		Mode: packages.NeedTypes | packages.NeedSyntax | packages.NeedDeps | packages.NeedImports, Dir: "../..", Env: append(os.Environ(), "GOARCH=amd64"),
	}, ".")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		log.Fatalf("loading package interp: %v", err)
	}
	g := generator{scope: loaded[0].Types.Scope(), sizes: types.SizesFor("gc", "amd64")}
	b.ConstraintExpr("amd64,!purego")
	g.constants = map[string]operand.Mem{}
	g.listLines("listLinesAVX2", false)
	g.listLines("listCurvesAVX2", true)
	g.blendLines("blendLinesAVX2", false)
	g.blendLines("blendCurvesAVX2", true)
	g.appendRecords()
	b.Generate()
}

// generator takes every offset and constant from the package itself.
type generator struct {
	scope     *types.Scope
	sizes     types.Sizes
	constants map[string]operand.Mem
}

func (g generator) size(name string) int { return int(g.sizes.Sizeof(g.scope.Lookup(name).Type())) }

// fields returns a way to address the fields of a struct at a register.
func (g generator) fields(name string, base reg.Register) func(string) operand.Mem {
	s := g.scope.Lookup(name).Type().Underlying().(*types.Struct)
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
func (g generator) within(outer func(string) operand.Mem, field, name string) func(string) operand.Mem {
	at := outer(field)
	inner := g.fields(name, at.Base)
	return func(field string) operand.Mem { return inner(field).Offset(at.Disp) }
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

// begin starts a function that takes a job.
func begin(name, result string) reg.GPVirtual {
	b.TEXT(name, b.NOSPLIT, "func(job uintptr) "+result)
	job := b.GP64()
	b.Load(b.Param("job"), job)
	return job
}

func end() {
	b.VZEROUPPER()
	b.RET()
}

// lookUp turns the ref in r into its record's address, and spoils scratch.
func (g generator) lookUp(r, pages, scratch reg.GPVirtual) {
	if g.integer("pageBits") != 8 || g.size("record") != 64 {
		log.Fatal("lookUp needs pages of 256 records of 64 bytes")
	}
	b.MOVBLZX(r.As8(), scratch.As32())
	b.SHRL(operand.U8(8), r.As32())
	b.SHLL(operand.U8(6), scratch.As32())
	b.MOVQ(operand.Mem{Base: pages, Index: r, Scale: 8}, r)
	b.ADDQ(scratch, r)
}

// findTrack points k at the track of the ID at id, or jumps to missing.
func (g generator) findTrack(k, scratch reg.GPVirtual, id, tracks operand.Mem, missing operand.LabelRef) {
	if g.size("track") != 32 {
		log.Fatal("findTrack needs tracks of 32 bytes")
	}
	b.MOVL(id, k.As32())
	b.CMPQ(k, length(tracks))
	b.JAE(missing)
	b.SHLQ(operand.U8(5), k)
	b.ADDQ(tracks, k)
	b.MOVL(id.Offset(4), scratch.As32())
	b.CMPL(scratch.As32(), g.fields("track", k)("generation"))
	b.JNE(missing)
}

// dot sets every lane of sum to the dot product of two float32 quaternions.
func dot(p operand.Op, q, sum reg.VecVirtual) {
	swapped := b.XMM()
	b.VMULPS(p, q, sum)
	b.VPERMILPS(operand.U8(0b01001110), sum, swapped)
	b.VADDPS(swapped, sum, sum)
	b.VPERMILPS(operand.U8(0b10110001), sum, swapped)
	b.VADDPS(swapped, sum, sum)
}

// readAhead prefetches what lies a little past each address. The processor's own
// prefetcher stops at every 4 kB page, and this does not.
func readAhead(streams ...reg.GPVirtual) {
	for _, r := range streams {
		b.PREFETCHT0(operand.Mem{Base: r, Disp: aheadBytes})
	}
}

const aheadBytes = 2048

func length(slice operand.Mem) operand.Mem { return slice.Offset(8) }

// splat returns 32 bytes of read-only memory filled with a value.
func (g generator) splat(name string, value operand.Constant) operand.Mem {
	if mem, ok := g.constants[name]; ok {
		return mem
	}
	mem := b.GLOBL(name, b.RODATA|b.NOPTR)
	g.constants[name] = mem
	for offset := 0; offset < 32; offset += value.Bytes() {
		b.DATA(offset, value)
	}
	return mem
}

func load(from operand.Op) reg.GPVirtual {
	r := b.GP64()
	b.MOVQ(from, r)
	return r
}

func zero() reg.GPVirtual {
	r := b.GP64()
	b.XORL(r.As32(), r.As32())
	return r
}
