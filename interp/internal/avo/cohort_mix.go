package main

import (
	"fmt"

	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// mixer writes mixPoses, which takes eight lanes at a time. It has a loop for
// each kind of mix, so that positions and rotations are fetched side by side.
type mixer struct {
	generator
	mix, next place
	out       place
	// lanes counts those before these eight, and wide is the result.
	lanes, wide reg.GPVirtual
}

func (g generator) mixPoses() {
	job := g.fields("mixJob", begin("mixPosesAVX2", "uint64"))
	m := mixer{
		generator: g, mix: g.fields("mix", load(job("mix"))), next: g.fields("mix", load(job("next"))),
		out: g.fields("poses", load(job("out"))), lanes: zero(), wide: zero(),
	}
	kinds := []struct {
		steps  int
		coasts bool
	}{{1, false}, {3, false}, {1, true}, {2, true}}
	for n, kind := range kinds {
		loop, other := fmt.Sprint("eight", n), fmt.Sprint("not", n)
		b.CMPQ(m.mix("steps"), op.U8(kind.steps))
		b.JNE(op.LabelRef(other))
		b.CMPB(m.mix("coasts"), op.U8(0))
		if kind.coasts {
			b.JE(op.LabelRef(other))
		} else {
			b.JNE(op.LabelRef(other))
		}
		b.Label(loop)
		m.fetch(kind.steps, kind.coasts)
		m.positions(kind.steps)
		m.rotations(kind.coasts)
		g.nextLanes(m.lanes, 8, loop)
		b.JMP(op.LabelRef("done"))
		b.Label(other)
	}
	b.UD2()
	b.Label("done")
	b.Store(m.wide, b.ReturnIndex(0))
	end()
}

// nextLanes ends a loop over a cohort that takes so many lanes at a time.
func (g generator) nextLanes(lanes reg.GPVirtual, count int, loop string) {
	b.ADDQ(op.U8(count), lanes)
	b.CMPQ(lanes, op.U8(g.integer("cohortSize")))
	b.JLT(op.LabelRef(loop))
}

// collect adds the bits of so many lanes to a set. They are in their places once all 64 are in.
func collect(bits reg.GPVirtual, count int, set reg.GPVirtual) {
	b.ORQ(bits, set)
	b.RORQ(op.U8(count), set)
}

// scaled returns the lanes' offset in an array whose elements are so many times 8 bytes.
func scaled(lanes reg.GPVirtual, words int) reg.GPVirtual {
	offset := b.GP64()
	b.LEAQ(op.Mem{Base: lanes, Index: lanes, Scale: uint8(words - 1)}, offset)
	return offset
}

// fetchLines prefetches so many bytes from an address on.
func fetchLines(at op.Mem, bytes int) {
	for offset := 0; offset < bytes; offset += 64 {
		b.PREFETCHT0(at.Offset(offset))
	}
}

// fetch prefetches an eighth of what the next mix reads, if that is of the same kind. It goes through
// each sheet in the order of its addresses, since the processor follows only one stream in a page.
func (m mixer) fetch(steps int, coasts bool) {
	part := func(pointer op.Mem, words int) {
		fetchLines(op.Mem{Base: load(pointer), Index: scaled(m.lanes, words), Scale: 8}, 8*8*words)
	}
	whole := 2
	if coasts {
		whole = 1
		part(m.next("guesses"), 2)
	}
	for i := range steps + 1 {
		if i > steps-whole {
			part(m.next("points").Offset(8*i), 5)
		} else {
			part(m.next("points").Offset(8*i), 3)
		}
	}
}

func (m mixer) positions(steps int) {
	offset := scaled(m.lanes, 3)
	array := func(pointer op.Mem) op.Mem { return op.Mem{Base: load(pointer), Index: offset, Scale: 8} }
	var points []op.Mem
	var weights []reg.VecVirtual
	for i := range steps + 1 {
		points = append(points, array(m.mix("points").Offset(8*i)))
	}
	for i := range steps {
		weights = append(weights, broadcast(m.mix("weights").Offset(8*i)))
	}
	base := array(m.mix("base"))
	for part := 0; part < 8*24; part += 32 {
		sum, from := b.YMM(), b.YMM()
		b.VMOVUPD(base.Offset(part), sum)
		b.VMOVUPD(points[0].Offset(part), from)
		for i, weight := range weights {
			to := b.YMM()
			b.VMOVUPD(points[i+1].Offset(part), to)
			b.VSUBPD(from, to, from)
			b.VFMADD231PD(weight, from, sum)
			from = to
		}
		b.VMOVUPD(sum, m.out("positions").Idx(offset, 8).Offset(part))
	}
}

// dots returns the dot products of four pairs of rotations with four others, in the order 0 2 4 6 1 3 5 7.
func dots(p, q op.Mem) reg.VecVirtual {
	var products [4]reg.VecVirtual
	for j := range products {
		products[j] = b.YMM()
		b.VMOVUPS(p.Offset(32*j), products[j])
		b.VMULPS(q.Offset(32*j), products[j], products[j])
	}
	b.VHADDPS(products[1], products[0], products[0])
	b.VHADDPS(products[3], products[2], products[2])
	b.VHADDPS(products[2], products[0], products[0])
	return products[0]
}

func broadcastSingle(from op.Op) reg.VecVirtual {
	v := b.YMM()
	b.VBROADCASTSS(from, v)
	return v
}

// polynomial returns the sum of the terms, each times its power of x.
func polynomial(x reg.VecVirtual, terms int, term func(power int) op.Mem) reg.VecVirtual {
	sum := broadcastSingle(term(terms - 1))
	for power := terms - 2; power >= 0; power-- {
		b.VFMADD213PS(broadcastSingle(term(power)), x, sum)
	}
	return sum
}

func (m mixer) rotations(coasts bool) {
	offset := scaled(m.lanes, 2)
	start := m.fields("poses", load(m.mix("base")))("rotations").Idx(offset, 8)
	var end op.Mem
	if coasts {
		end = m.fields("guesses", load(m.mix("guesses")))("turns").Idx(offset, 8)
	} else {
		end = m.fields("poses", load(m.mix("end")))("rotations").Idx(offset, 8)
	}
	var weights [2]reg.VecVirtual
	var wide reg.VecVirtual
	if coasts {
		weights, wide = m.coastWeights(end)
	} else {
		weights, wide = m.slerpWeights(start, end)
	}
	order, bits := b.YMM(), b.GP64()
	b.VMOVDQU(m.splat("byLane", op.U32(0), op.U32(4), op.U32(1), op.U32(5), op.U32(2), op.U32(6), op.U32(3), op.U32(7)), order)
	b.VPERMPS(wide, order, wide)
	b.VMOVMSKPS(wide, bits.As32())
	collect(bits, 8, m.wide)
	for j := range 4 {
		sum, weight := b.YMM(), b.YMM()
		b.VPERMILPS(op.U8(j*0b01010101), weights[0], sum)
		b.VMULPS(start.Offset(32*j), sum, sum)
		b.VPERMILPS(op.U8(j*0b01010101), weights[1], weight)
		b.VFMADD231PS(end.Offset(32*j), weight, sum)
		b.VMOVUPS(sum, m.out("rotations").Idx(offset, 8).Offset(32*j))
	}
}

// slerpWeights returns the weights of start and end. The sign of wide is set for a wide turn.
func (m mixer) slerpWeights(start, end op.Mem) (weights [2]reg.VecVirtual, wide reg.VecVirtual) {
	cos, sign, wide := dots(start, end), b.YMM(), b.YMM()
	b.VANDPS(m.splat("signs", op.U32(1<<31)), cos, sign)
	b.VXORPS(sign, cos, cos)
	b.VSUBPS(m.splat("narrowTurn", op.F32(m.real("narrowTurn"))), cos, wide)
	b.VSUBPS(m.splat("one", op.F32(1)), cos, cos)
	for i := range weights {
		weights[i] = polynomial(cos, 4, func(power int) op.Mem { return m.mix("series").Offset(16*i + 4*power) })
	}
	b.VXORPS(sign, weights[1], weights[1])
	return weights, wide
}

// coastWeights is slerpWeights for a start and a turn.
func (m mixer) coastWeights(turn op.Mem) (weights [2]reg.VecVirtual, wide reg.VecVirtual) {
	angle, u, wide := dots(turn, turn), broadcastSingle(m.mix("elapsed")), b.YMM()
	b.VMULPS(u, u, wide)
	b.VMULPS(wide, angle, angle)
	b.VCMPPS(op.U8(greater), m.splat("wideAngle32", op.F32(m.real("wideAngle"))), angle, wide)
	for i := range weights {
		weights[i] = polynomial(angle, 5, func(power int) op.Mem {
			term := 1.0
			for n := 1; n <= power; n++ {
				term /= -float64((2*n - 1 + i) * (2*n + i))
			}
			return m.splat(fmt.Sprint("taylor", 2*power+i), op.F32(term))
		})
	}
	b.VMULPS(u, weights[1], weights[1])
	return weights, wide
}
