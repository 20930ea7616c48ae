package main

import (
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lister writes the first pass over a block: it checks each row, pops it, and
// lists its two records and its share of the way.
type lister struct {
	generator
	smooth                     bool
	job, track, from, to, next func(string) op.Mem

	pages, k, a, b, c, i, scratch reg.GPVirtual
	tick                          reg.VecVirtual
}

const leave = op.LabelRef("leave")

func (g generator) listLines(name string, smooth bool) {
	job := begin(name, "")
	l := lister{
		generator: g, smooth: smooth, job: g.fields("lineJob", job),
		k: b.GP64(), a: b.GP64(), b: b.GP64(), c: b.GP64(), i: zero(), scratch: b.GP64(), tick: b.XMM(),
	}
	l.track, l.from, l.to, l.next = g.fields("track", l.k), g.fields("record", l.a), g.fields("record", l.b), g.fields("record", l.c)
	l.pages = load(l.job("pages"))
	ids, states, out, n, depth := load(l.job("ids")), load(l.job("states")), load(l.job("transforms")), zero(), zero()
	id := op.Mem{Base: ids, Index: l.i, Scale: 8}
	world := g.within(g.within(l.job, "vector", "vectorScratch"), "world", "lineList")
	aboard := g.within(g.within(l.job, "vector", "vectorScratch"), "aboard", "lineList")
	b.VMOVSD(l.job("tick"), l.tick)

	b.Label("row")
	g.findTrack(l.k, l.scratch, id, l.job("tracks"), leave)
	readAhead(l.k)
	b.MOVBLZX(l.track("mode"), l.scratch.As32())
	b.ANDL(op.U8(g.integer("modeAboard")-1), l.scratch.As32())
	b.CMPB(l.scratch.As8(), op.Mem{Base: states, Index: l.i, Scale: 1})
	b.JNE(leave)
	b.CMPL(l.scratch.As32(), op.U8(g.integer("modeLine")))
	b.JE(op.LabelRef("line"))
	advance := func() {
		b.INCQ(l.i)
		b.ADDQ(op.U8(g.size("Transform")), out)
		b.CMPQ(l.i, length(l.job("ids")))
		b.JLT(op.LabelRef("row"))
	}
	b.Label("next")
	advance()
	b.JMP(op.LabelRef("done"))

	b.Label("line")
	b.MOVL(l.track("from"), l.a.As32())
	b.MOVL(l.track("to"), l.b.As32())
	g.lookUp(l.a, l.pages, l.scratch)
	g.lookUp(l.b, l.pages, l.scratch)
	readAhead(l.a, l.b, out)
	b.PREFETCHT0(op.Mem{Base: out, Disp: aheadBytes + 40})

	b.Label("ends")
	share, span := b.XMM(), b.XMM()
	b.VMOVSD(l.to("tick"), span)
	b.VUCOMISD(span, l.tick)
	b.JAE(op.LabelRef("pop"))
	b.VSUBSD(l.from("tick"), l.tick, share)
	b.VSUBSD(l.from("tick"), span, span)
	b.VDIVSD(span, share, share)
	b.MOVWLZX(l.track("ahead"), l.scratch.As32())
	b.ADDQ(l.scratch, depth)
	b.CMPB(l.track("mode"), op.U8(g.integer("modeLine")))
	b.JNE(op.LabelRef("aboard"))
	l.list(world, n, out, share)
	b.INCQ(n)
	advance()

	b.Label("done")
	b.MOVQ(n, world("n"))
	b.ADDQ(depth, l.job("depth"))
	end()

	b.Label("aboard")
	b.IMUL3Q(op.U8(g.size("shown")), l.i, l.c)
	b.LEAQ(l.job("locals").Idx(l.c, 1), l.c)
	b.MOVQ(l.to("space"), l.scratch)
	b.ANDQ(g.splat("containerBits", op.U64(g.integer("containerBits"))), l.scratch)
	b.MOVQ(l.scratch, g.fields("shown", l.c)("container"))
	l.note("aboard")
	l.list(aboard, l.scratch, l.c, share)
	b.JMP(op.LabelRef("next"))

	b.Label("leave")
	l.note("left")
	b.JMP(op.LabelRef("next"))

	l.pop()
}

// note adds the row to one of the job's lists, and leaves its place in scratch.
func (l *lister) note(name string) {
	list := l.within(l.job, name, "rowList")
	b.MOVQ(list("n"), l.scratch)
	b.MOVB(l.i.As8(), list("rows").Idx(l.scratch, 1))
	b.INCQ(list("n"))
}

// list writes entry n of a lineList. It spoils the track's register.
func (l *lister) list(list func(string) op.Mem, n, out reg.GPVirtual, share reg.VecVirtual) {
	b.MOVQ(l.a, list("from").Idx(n, 8))
	b.MOVQ(l.b, list("to").Idx(n, 8))
	b.MOVQ(out, list("out").Idx(n, 8))
	b.VMOVSD(share, list("share").Idx(n, 8))
	if l.smooth {
		l.findBend(l.k)
		readAhead(l.k)
		b.MOVQ(l.k, list("bend").Idx(n, 8))
	}
}

// findBend turns a copy of the track's address into that of its bend.
func (l *lister) findBend(r reg.GPVirtual) {
	b.SUBQ(l.job("tracks"), r)
	b.IMUL3Q(op.U8(l.size("bend")/l.size("track")), r, r)
	b.ADDQ(l.job("bends"), r)
}

// pop moves on to the next segment if that is a line too.
func (l *lister) pop() {
	b.Label("pop")
	b.MOVL(l.to("next"), l.c.As32())
	b.TESTL(l.c.As32(), l.c.As32())
	b.JZ(leave)
	l.lookUp(l.c, l.pages, l.scratch)
	readAhead(l.c)
	b.MOVQ(l.next("space"), l.scratch)
	b.XORQ(l.to("space"), l.scratch)
	b.TESTQ(l.scratch, l.job("unchanging"))
	b.JNZ(leave)

	rotation, cos := b.XMM(), b.XMM()
	b.VMOVUPS(l.to("rotation"), rotation)
	dot(l.next("rotation"), rotation, cos)
	b.VMULSS(cos, cos, cos)
	b.VUCOMISS(l.splat("narrowTurnSquared", op.F32(l.real("narrowTurn")*l.real("narrowTurn"))), cos)
	b.JB(leave)

	b.Comment("Snapping is off if the high half of the limit is that of infinity.")
	b.CMPL(l.job("snapSquared").Offset(4), op.U32(0x7ff00000))
	b.JE(op.LabelRef("near"))
	b.VUCOMISD(l.job("snapSquared"), squared(step(l.to, l.next)))
	b.JA(leave)
	b.Label("near")
	if l.smooth {
		l.follow()
	}

	b.MOVL(l.track("head"), l.scratch.As32())
	b.SHRL(op.U8(l.integer("pageBits")), l.scratch.As32())
	b.SHLQ(op.U8(2), l.scratch)
	b.ADDQ(l.job("freed"), l.scratch)
	b.INCL(op.Mem{Base: l.scratch})
	b.MOVL(l.track("to"), l.scratch.As32())
	b.MOVL(l.scratch.As32(), l.track("from"))
	if l.smooth {
		b.MOVL(l.from("prev"), l.scratch.As32())
	}
	b.MOVL(l.scratch.As32(), l.track("head"))
	b.MOVL(l.to("next"), l.scratch.As32())
	b.MOVL(l.scratch.As32(), l.track("to"))
	b.DECW(l.track("ahead"))
	b.MOVQ(l.b, l.a)
	b.MOVQ(l.c, l.b)
	b.JMP(op.LabelRef("ends"))
}

// follow is bend.follow. The fourth lane of each step is its span of ticks.
func (l *lister) follow() {
	last, this := step(l.from, l.to), step(l.to, l.next)
	before, span, stretch, change := b.YMM(), b.YMM(), b.YMM(), b.YMM()
	b.VPERMPD(op.U8(0xff), last, before)
	b.VPERMPD(op.U8(0xff), this, span)
	b.VUCOMISD(l.splat("minSpan", op.F64(l.real("minSpan"))), span.AsX())
	b.JB(leave)
	b.VDIVPD(before, span, stretch)
	b.VMULPD(stretch, last, last)
	b.VSUBPD(last, this, change)

	b.Comment("It is a kink only if the change is large beside both steps.")
	size := squared(change)
	b.VMULSD(l.splat("overKink", op.F64(1/(l.real("kinkRatio")*l.real("kinkRatio")))), size, size)
	b.VUCOMISD(squared(this), size)
	b.JBE(op.LabelRef("even"))
	b.VUCOMISD(squared(last), size)
	b.JA(leave)

	b.Label("even")
	b.MOVQ(l.k, l.scratch)
	l.findBend(l.scratch)
	bend := l.fields("bend", l.scratch)
	b.VFMSUB132PD(bend("late"), change, stretch)
	b.VADDPD(span, before, before)
	b.VDIVPD(before, span, span)
	b.VMULPD(span, change, change)
	b.Comment("The padding stays zero, or it could drift into the slow subnormals.")
	b.VXORPD(span, span, span)
	b.VBLENDPD(op.U8(0b1000), span, stretch, stretch)
	b.VBLENDPD(op.U8(0b1000), span, change, change)
	b.VMOVUPD(stretch, bend("early"))
	b.VMOVUPD(change, bend("late"))
}

// step returns the difference between two records' positions and ticks.
func step(from, to func(string) op.Mem) reg.VecVirtual {
	v := b.YMM()
	b.VMOVUPD(to("position"), v)
	b.VSUBPD(from("position"), v, v)
	return v
}

// squared returns the squared length of the first three lanes.
func squared(v reg.VecVirtual) reg.VecVirtual {
	squares, third, sum := b.YMM(), b.XMM(), b.XMM()
	b.VMULPD(v, v, squares)
	b.VEXTRACTF128(op.U8(1), squares, third)
	b.VUNPCKHPD(squares.AsX(), squares.AsX(), sum)
	b.VADDSD(squares.AsX(), sum, sum)
	b.VADDSD(third, sum, sum)
	return sum
}
