package main

import (
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lines is the state of the loop that drawLines writes. It draws one entity at a
// time, with a position or both rotations across the lanes, since gathering
// eight entities' records would cost more than it saves.
type lines struct {
	generator
	job, track, from, to func(string) op.Mem

	pages, k, a, b, scratch reg.GPVirtual
	// t is the share of the segment, and terms the slerp series for it: the low
	// half weighs the start and the high half the end. They are kept for as long
	// as rows have the two ticks.
	tick, t          reg.VecVirtual
	terms            [4]reg.VecVirtual
	fromTick, toTick op.Mem
	one              op.Mem
}

func (g generator) drawLines() {
	job := g.begin("drawLinesAVX2")
	l := lines{
		generator: g, job: g.fields("lineJob", job), k: b.GP64(), a: b.GP64(), b: b.GP64(), scratch: b.GP64(),
		tick: b.XMM(), t: b.YMM(), fromTick: b.AllocLocal(8), toTick: b.AllocLocal(8), one: splat("one", op.F32(1)),
	}
	l.track, l.from, l.to = g.fields("track", l.k), g.fields("record", l.a), g.fields("record", l.b)
	l.pages = load(l.job("pages"))
	ids, states, out := load(l.job("ids")), load(l.job("states")), load(l.job("transforms"))
	transform := g.fields("Transform", out)
	// counts has the samples in its high half and their depth in the low.
	i, left, counts := zero(), zero(), zero()
	origin := b.YMM()
	b.VMOVUPD(l.job("origin"), origin)
	b.VMOVSD(l.job("tick"), l.tick)
	b.MOVQ(left, l.fromTick)
	b.MOVQ(left, l.toTick)
	b.VXORPD(l.t, l.t, l.t)
	for n := range l.terms {
		l.terms[n] = b.YMM()
		b.VXORPS(l.terms[n], l.terms[n], l.terms[n])
	}
	b.JMP(op.LabelRef("more"))

	b.Label("row")
	g.findTrack(l.k, l.scratch, op.Mem{Base: ids, Index: i, Scale: 8}, l.job("tracks"), "leave")
	b.MOVBLZX(l.track("mode"), l.scratch.As32())
	b.ANDL(op.U8(g.integer("modeAboard")-1), l.scratch.As32())
	b.CMPB(l.scratch.As8(), op.Mem{Base: states, Index: i, Scale: 1})
	b.JNE(op.LabelRef("leave"))
	b.CMPL(l.scratch.As32(), op.U8(g.integer("modeLine")))
	b.JNE(op.LabelRef("next"))
	b.MOVL(l.track("from"), l.a.As32())
	b.MOVL(l.track("to"), l.b.As32())
	g.lookUp(l.a, l.pages, l.scratch)
	g.lookUp(l.b, l.pages, l.scratch)

	b.Label("ends")
	b.VUCOMISD(l.to("tick"), l.tick)
	b.JAE(op.LabelRef("pop"))
	for _, pair := range [][2]op.Mem{{l.from("tick"), l.fromTick}, {l.to("tick"), l.toTick}} {
		b.MOVQ(pair[0], l.scratch)
		b.CMPQ(l.scratch, pair[1])
		b.JNE(op.LabelRef("weigh"))
	}

	b.Label("weighed")
	b.CMPQ(transform("Scale"), op.U8(0))
	b.JE(op.LabelRef("leave"))
	rotation, position := l.slerp(), l.lerp()
	b.MOVWLZX(l.track("ahead"), l.scratch.As32())
	b.BTSQ(op.U8(32), l.scratch)
	b.ADDQ(l.scratch, counts)
	b.CMPB(l.track("mode"), op.U8(g.integer("modeLine")))
	b.JNE(op.LabelRef("aboard"))
	b.Comment("The position's fourth lane lands on the rotation, which is stored after it.")
	b.VADDPD(origin, position, position)
	b.VMOVUPD(position, transform("Position"))
	b.VMOVUPD(rotation, transform("Rotation"))

	b.Label("next")
	b.INCQ(i)
	b.ADDQ(op.U8(g.size("Transform")), out)
	b.Label("more")
	b.CMPQ(i, length(l.job("ids")))
	b.JLT(op.LabelRef("row"))
	b.MOVL(counts.As32(), l.scratch.As32())
	b.ADDQ(l.scratch, l.job("depth"))
	b.SHRQ(op.U8(32), counts)
	b.ADDQ(counts, l.job("samples"))
	end(left)

	list := l.job("left").Idx(left, 1)
	b.Label("aboard")
	b.IMUL3Q(op.U8(g.size("shown")), i, l.a)
	b.LEAQ(l.job("locals").Idx(l.a, 1), l.a)
	local := g.fields("rigid", l.a)
	b.VMOVUPD(position, local("position"))
	b.VMOVUPD(rotation, local("rotation"))
	b.MOVQ(op.U64(g.integer("containerBits")), l.scratch)
	b.ANDQ(l.to("space"), l.scratch)
	b.MOVQ(l.scratch, g.fields("shown", l.a)("container"))
	b.LEAL(op.Mem{Base: i, Disp: int(g.integer("leftAboard"))}, l.scratch.As32())
	b.MOVB(l.scratch.As8(), list)
	b.INCQ(left)
	b.JMP(op.LabelRef("next"))

	b.Label("leave")
	b.MOVB(i.As8(), list)
	b.INCQ(left)
	b.JMP(op.LabelRef("next"))

	l.pop()
	l.weigh()
}

func (l *lines) lerp() reg.VecVirtual {
	position, step := b.YMM(), b.YMM()
	b.VMOVUPD(l.from("position"), position)
	b.VMOVUPD(l.to("position"), step)
	b.VSUBPD(position, step, step)
	b.VFMADD231PD(step, l.t, position)
	return position
}

func (l *lines) slerp() reg.VecVirtual {
	ends, end, cos, sign, weights := b.YMM(), b.XMM(), b.YMM(), b.XMM(), b.YMM()
	start, low := ends.AsX().(reg.VecVirtual), cos.AsX().(reg.VecVirtual)
	b.VMOVUPS(l.from("rotation"), start)
	b.VMOVUPS(l.to("rotation"), end)
	dot(start, end, low)
	b.Comment("Take the short way.")
	b.VANDPS(splat("signs", op.U32(1<<31)), low, sign)
	b.VXORPS(sign, low, low)
	b.VXORPS(sign, end, end)
	b.VUCOMISS(b.ConstData("narrowTurn", op.F32(l.real("narrowTurn"))), low)
	b.JB(op.LabelRef("leave"))
	b.VSUBPS(l.one, low, low)
	b.VINSERTF128(op.U8(1), low, cos, cos)
	b.VINSERTF128(op.U8(1), end, ends, ends)
	b.VMOVAPS(l.terms[3], weights)
	for n := 2; n >= 0; n-- {
		b.VFMADD213PS(l.terms[n], cos, weights)
	}
	b.VMULPS(weights, ends, ends)
	b.VEXTRACTF128(op.U8(1), ends, end)
	b.VADDPS(start, end, end)
	rotation := b.YMM()
	b.VCVTPS2PD(end, rotation)
	return rotation
}

// pop moves on to the next segment if that is a plain line too.
func (l *lines) pop() {
	b.Label("pop")
	b.MOVL(l.to("next"), l.a.As32())
	b.TESTL(l.a.As32(), l.a.As32())
	b.JZ(op.LabelRef("leave"))
	l.lookUp(l.a, l.pages, l.scratch)
	b.MOVQ(l.from("space"), l.scratch)
	b.XORQ(l.to("space"), l.scratch)
	b.TESTQ(l.scratch, b.ConstData("lineBits", op.U64(l.integer("lineBits"))))
	b.JNZ(op.LabelRef("leave"))

	b.CMPL(l.job("snapSquared").Offset(4), op.U32(0x7ff00000))
	b.JE(op.LabelRef("near"))
	step, rest, sum := b.YMM(), b.XMM(), b.XMM()
	b.VMOVUPD(l.from("position"), step)
	b.VSUBPD(l.to("position"), step, step)
	b.VMULPD(step, step, step)
	b.VEXTRACTF128(op.U8(1), step, rest)
	b.VHADDPD(step.AsX(), step.AsX(), sum)
	b.VADDSD(rest, sum, sum)
	b.VUCOMISD(l.job("snapSquared"), sum)
	b.JA(op.LabelRef("leave"))

	b.Label("near")
	b.MOVL(l.track("from"), l.scratch.As32())
	b.SHRL(op.U8(l.integer("pageBits")), l.scratch.As32())
	b.INCL(op.Mem{Base: load(l.job("freed")), Index: l.scratch, Scale: 4})
	b.MOVL(l.track("to"), l.scratch.As32())
	b.MOVL(l.scratch.As32(), l.track("head"))
	b.MOVL(l.scratch.As32(), l.track("from"))
	b.MOVL(l.to("next"), l.scratch.As32())
	b.MOVL(l.scratch.As32(), l.track("to"))
	b.DECW(l.track("ahead"))
	b.XCHGQ(l.a, l.b)
	b.JMP(op.LabelRef("ends"))
}

// weigh works out t and the terms for a new pair of ticks.
func (l *lines) weigh() {
	b.Label("weigh")
	from, to, share, rest := b.XMM(), b.XMM(), b.XMM(), b.XMM()
	b.VMOVSD(l.from("tick"), from)
	b.VMOVSD(l.to("tick"), to)
	b.VMOVSD(from, l.fromTick)
	b.VMOVSD(to, l.toTick)
	b.VSUBSD(from, l.tick, share)
	b.VSUBSD(from, to, to)
	b.VDIVSD(to, share, share)
	b.VBROADCASTSD(share, l.t)
	b.VCVTPD2PSY(l.t, share)
	b.VMOVUPS(l.one, l.terms[0])
	b.VSUBPS(share, l.terms[0].AsX(), rest)
	b.VMOVAPS(rest, l.terms[0].AsX())
	b.VINSERTF128(op.U8(1), share, l.terms[0], l.terms[0])
	squared := b.YMM()
	b.VMULPS(l.terms[0], l.terms[0], squared)
	for n := 1; n < len(l.terms); n++ {
		name := string(rune('0' + n))
		b.VSUBPS(splat("square"+name, op.F32(n*n)), squared, l.terms[n])
		b.VMULPS(splat("factor"+name, op.F32(1/float32(n*(2*n+1)))), l.terms[n], l.terms[n])
		b.VMULPS(l.terms[n-1], l.terms[n], l.terms[n])
	}
	b.JMP(op.LabelRef("weighed"))
}
