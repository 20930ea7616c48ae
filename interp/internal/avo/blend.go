package main

import (
	"fmt"

	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// eight addresses the records of eight lines. A vector of their rotations has
// line j in its low half and line j+4 in its high half.
type eight struct {
	generator
	from, to, out func(line int) place
	// bend is nil for straight lines.
	bend           func(line int) place
	shares, origin op.Mem
}

// blendLines writes the pass that does the arithmetic for a padded list.
func (g generator) blendLines(name string, smooth bool) {
	list, i := g.fields("lineList", begin(name, "")), zero()
	ahead := load(list("ahead"))
	column := func(column, name string) func(int) place {
		return func(line int) place {
			at := load(list(column).Idx(i, 8).Offset(8 * line))
			if column != "out" {
				b.PREFETCHT0(op.Mem{Base: at, Index: ahead, Scale: 1})
			}
			return g.fields(name, at)
		}
	}
	e := eight{g, column("from", "record"), column("to", "record"), column("out", "shown"), nil, list("share").Idx(i, 8), list("origin")}
	if smooth {
		e.bend = column("bend", "bend")
	}
	b.Label("eight")
	e.blend()
	b.ADDQ(op.U8(g.integer("lanes")), i)
	b.CMPQ(i, list("n"))
	b.JLT(op.LabelRef("eight"))
	end()
}

// cosines returns the dot product of each line's two rotations, and the rotations
// themselves. It calls visit with each line's records while their addresses are
// in registers.
func (e eight) cosines(visit func(line int, from, to place)) (cos reg.VecVirtual, from, to [4]reg.VecVirtual) {
	var products [4]reg.VecVirtual
	for j := range from {
		from[j], to[j], products[j] = b.YMM(), b.YMM(), b.YMM()
		start, end := e.from(j), e.to(j)
		visit(j, start, end)
		b.VBROADCASTF128(start("rotation"), from[j])
		b.VBROADCASTF128(end("rotation"), to[j])
		start, end = e.from(j+4), e.to(j+4)
		visit(j+4, start, end)
		b.VINSERTF128(op.U8(1), start("rotation"), from[j], from[j])
		b.VINSERTF128(op.U8(1), end("rotation"), to[j], to[j])
		b.VMULPS(from[j], to[j], products[j])
		if j%2 == 1 {
			b.VHADDPS(products[j], products[j-1], products[j-1])
		}
	}
	b.VHADDPS(products[2], products[0], products[0])
	return products[0], from, to
}

func (e eight) pose(line int) place { return e.within(e.out(line), "rigid", "rigid") }

func (e eight) blend() {
	cos, from, to := e.cosines(e.position)
	start, end := e.weights(cos)
	for j := range from {
		weight, wide := b.YMM(), b.YMM()
		b.VPERMILPS(op.U8(j*0b01010101), start, weight)
		b.VMULPS(weight, from[j], from[j])
		b.VPERMILPS(op.U8(j*0b01010101), end, weight)
		b.VFMADD231PS(weight, to[j], from[j])
		b.VCVTPS2PD(from[j].AsX(), wide)
		b.VMOVUPD(wide, e.pose(j)("rotation"))
		b.VEXTRACTF128(op.U8(1), from[j], weight.AsX())
		b.VCVTPS2PD(weight.AsX(), wide)
		b.VMOVUPD(wide, e.pose(j+4)("rotation"))
	}
}

// position stores four lanes. The last lands on the rotation, which comes later.
func (e eight) position(line int, from, to place) {
	t, way := broadcast(e.shares.Offset(8*line)), step(from, to)
	if e.bend != nil {
		bend, sum := e.bend(line), b.YMM()
		b.VMOVUPD(bend("early"), sum)
		b.VADDPD(bend("late"), sum, sum)
		b.VFNMADD213PD(bend("early"), t, sum)
		b.VFNMADD231PD(t, sum, sum)
		b.VADDPD(sum, way, way)
	}
	b.VFMADD213PD(from("position"), t, way)
	b.VADDPD(e.origin, way, way)
	b.VMOVUPD(way, e.pose(line)("position"))
}

// weights returns slerpWeight for each line's start and end. The end's has the
// sign of the cosine, which takes the short way.
func (e eight) weights(cos reg.VecVirtual) (start, end reg.VecVirtual) {
	one := e.splat("one", op.F32(1))
	start, end = b.YMM(), cleared()
	high, sign := b.XMM(), b.YMM()
	b.VCVTPD2PSY(e.shares, end.AsX())
	b.VCVTPD2PSY(e.shares.Offset(32), high)
	b.VINSERTF128(op.U8(1), high, end, end)
	b.VMOVUPS(one, start)
	b.VSUBPS(end, start, start)
	b.VANDPS(e.splat("signs", op.U32(1<<31)), cos, sign)
	b.VXORPS(sign, cos, cos)
	b.VSUBPS(one, cos, cos)
	for _, t := range []reg.VecVirtual{start, end} {
		square := b.YMM()
		b.VMULPS(t, t, square)
		var sum reg.VecVirtual
		for n := 3; n >= 1; n-- {
			term := b.YMM()
			b.VSUBPS(e.splat(fmt.Sprint("square", n), op.F32(n*n)), square, term)
			b.VMULPS(e.splat(fmt.Sprint("factor", n), op.F32(1/float32(n*(2*n+1)))), term, term)
			if sum == nil {
				sum = term
				b.VFMADD213PS(one, cos, sum)
			} else {
				b.VMULPS(cos, term, term)
				b.VFMADD213PS(one, term, sum)
			}
		}
		b.VMULPS(sum, t, t)
	}
	b.VXORPS(sign, end, end)
	return start, end
}
