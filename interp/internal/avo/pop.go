package main

import (
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// popper writes the pass that works out how far along each listed line is, and
// pops those that have come to their end.
type popper struct {
	generator
	smooth                           bool
	job, list, track, from, to, next place

	pages, i, a, b, c, scratch reg.GPVirtual
	tick                       reg.VecVirtual
}

const stuck = op.LabelRef("stuck")

func (l *popper) entry(column string) op.Mem { return l.list(column).Idx(l.i, 8) }

func (g generator) popLines(name string, smooth bool) {
	l := popper{
		generator: g, smooth: smooth, job: g.fields("lineJob", begin(name, "")),
		i: b.GP64(), a: b.GP64(), b: b.GP64(), c: b.GP64(), scratch: b.GP64(),
	}
	vector := g.within(l.job, "vector", "vectorScratch")
	l.list = g.fields("lineList", load(vector("list")))
	l.pages = load(l.job("pages"))
	l.tick = broadcast(l.job("tick"))
	l.from, l.to, l.next = g.fields("record", l.a), g.fields("record", l.b), g.fields("record", l.c)
	due := l.findDue()
	each := func(name string, set reg.GPVirtual, body func()) {
		b.Label(name)
		b.BSFQ(set, l.i)
		b.MOVQ(l.entry("to"), l.b)
		body()
		b.LEAQ(op.Mem{Base: set, Disp: -1}, l.scratch)
		b.ANDQ(l.scratch, set)
		b.JNZ(op.LabelRef(name))
	}
	b.TESTQ(due, due)
	b.JZ(op.LabelRef("done"))

	b.Comment("Send for every next record before waiting for any.")
	each("fetch", load(due), func() {
		b.MOVL(l.to("next"), l.c.As32())
		g.lookUp(l.c, l.pages, l.scratch)
		b.PREFETCHT0(op.Mem{Base: l.c})
	})
	each("line", due, func() {
		k := load(l.entry("track"))
		l.track = g.fields("track", k)
		b.MOVQ(l.entry("from"), l.a)
		l.pop()
		b.Label("popped")
	})
	b.Label("done")
	l.pad("from", "to", "out", "bend", "share")
	end()

	b.Label("stuck")
	b.MOVBLZX(l.list("rows").Idx(l.i, 1), l.scratch.As32())
	rows := load(vector("stuck"))
	b.BTSQ(l.scratch, rows)
	b.MOVQ(rows, vector("stuck"))
	b.LEAQ(vector("sink"), l.scratch)
	b.MOVQ(l.scratch, l.entry("out"))
	b.JMP(op.LabelRef("popped"))
}

// pad repeats the last line until the list is a multiple of eight long. Drawing a
// line twice is harmless.
func (l *popper) pad(columns ...string) {
	n := load(l.list("n"))
	for _, column := range columns {
		last := broadcast(l.list(column).Idx(n, 8).Offset(-8))
		b.VMOVUPD(last, l.list(column).Idx(n, 8))
		b.VMOVUPD(last, l.list(column).Idx(n, 8).Offset(32))
	}
}

// findDue sets every share, and returns a bit for each line that has ended. No
// branch depends on which have, since senders at mixed rates make that random.
func (l *popper) findDue() reg.GPVirtual {
	l.pad("from", "to")
	due := zero()
	b.MOVQ(l.list("n"), l.i)
	b.DECQ(l.i)
	b.ANDQ(op.I8(-4), l.i)
	b.Label("four")
	record := func(column string) func(int) place {
		return func(line int) place { return l.fields("record", load(l.entry(column).Offset(8*line))) }
	}
	share, ended := shares(l.tick, record("from"), record("to"))
	b.VMOVUPD(share, l.entry("share"))
	b.SHLQ(op.U8(4), due)
	b.ORQ(ended, due)
	b.SUBQ(op.U8(4), l.i)
	b.JGE(op.LabelRef("four"))

	b.Comment("Take off the padding's bits.")
	b.MOVQ(l.list("n"), l.i)
	b.DECQ(l.i)
	b.XORL(l.scratch.As32(), l.scratch.As32())
	b.BTSQ(l.i, l.scratch)
	b.LEAQ(op.Mem{Base: l.scratch, Index: l.scratch, Scale: 1, Disp: -1}, l.scratch)
	b.ANDQ(l.scratch, due)
	return due
}

// shares returns how far along four lines are, and a bit for each that has ended.
func shares(tick reg.VecVirtual, from, to func(int) place) (reg.VecVirtual, reg.GPVirtual) {
	ticks := func(record func(int) place) reg.VecVirtual {
		low, high := broadcast(record(0)("tick")), b.XMM()
		b.VMOVHPD(record(1)("tick"), low.AsX(), low.AsX())
		b.VMOVSD(record(2)("tick"), high)
		b.VMOVHPD(record(3)("tick"), high, high)
		b.VINSERTF128(op.U8(1), high, low, low)
		return low
	}
	start, end, over, ended := ticks(from), ticks(to), b.YMM(), b.GP64()
	const lessOrEqual = 0x12
	b.VCMPPD(op.U8(lessOrEqual), tick, end, over)
	b.VMOVMSKPD(over, ended.As32())
	b.VSUBPD(start, end, end)
	b.VSUBPD(start, tick, start)
	b.VDIVPD(end, start, start)
	return start, ended
}

// pop is lineJob.pop.
func (l *popper) pop() {
	b.Label("pop")
	b.MOVL(l.to("next"), l.c.As32())
	b.TESTL(l.c.As32(), l.c.As32())
	b.JZ(stuck)
	l.lookUp(l.c, l.pages, l.scratch)
	b.PREFETCHT0(op.Mem{Base: l.c, Index: load(l.list("ahead")), Scale: 1})
	b.MOVQ(l.next("space"), l.scratch)
	b.XORQ(l.to("space"), l.scratch)
	b.TESTQ(l.scratch, l.job("unchanging"))
	b.JNZ(stuck)

	rotation, cos := b.XMM(), b.XMM()
	b.VMOVUPS(l.to("rotation"), rotation)
	dot(l.next("rotation"), rotation, cos)
	b.VMULSS(cos, cos, cos)
	b.VUCOMISS(l.narrowTurnSquared(), cos)
	b.JB(stuck)

	ifSnapIsOff(l.job)
	b.JE(op.LabelRef("near"))
	b.VUCOMISD(l.job("snapSquared"), squared(step(l.to, l.next)))
	b.JA(stuck)
	b.Label("near")
	if l.smooth {
		l.follow()
	}

	b.MOVL(l.track("head"), l.scratch.As32())
	b.INCL(l.freed(l.job, l.scratch))
	b.MOVL(l.track("to"), l.scratch.As32())
	b.MOVL(l.scratch.As32(), l.track("from"))
	if l.smooth {
		b.MOVL(l.from("prev"), l.scratch.As32())
	}
	b.MOVL(l.scratch.As32(), l.track("head"))
	b.MOVL(l.to("next"), l.scratch.As32())
	b.MOVL(l.scratch.As32(), l.track("to"))
	b.DECW(l.track("ahead"))
	b.DECQ(l.within(l.job, "tally", "tally")("depth"))
	b.MOVQ(l.b, l.a)
	b.MOVQ(l.c, l.b)

	share, span := b.XMM(), b.XMM()
	b.VMOVSD(l.to("tick"), span)
	b.VUCOMISD(span, l.tick.AsX())
	b.JAE(op.LabelRef("pop"))
	b.VSUBSD(l.from("tick"), l.tick.AsX(), share)
	b.VSUBSD(l.from("tick"), span, span)
	b.VDIVSD(span, share, share)
	b.VMOVSD(share, l.entry("share"))
	b.MOVQ(l.a, l.entry("from"))
	b.MOVQ(l.b, l.entry("to"))
}

func (g generator) narrowTurnSquared() op.Mem {
	return g.splat("narrowTurnSquared", op.F32(g.real("narrowTurn")*g.real("narrowTurn")))
}

func (g generator) overKink() op.Mem {
	return g.splat("overKink", op.F64(1/(g.real("kinkRatio")*g.real("kinkRatio"))))
}

// ifSnapIsOff compares the high half of the limit with that of infinity.
func ifSnapIsOff(job place) { b.CMPL(job("snapSquared").Offset(4), op.U32(0x7ff00000)) }

// freed returns the counter for the page of the ref in r, and clobbers r.
func (g generator) freed(job place, r reg.GPVirtual) op.Mem {
	b.SHRL(op.U8(g.integer("pageBits")), r.As32())
	b.SHLQ(op.U8(2), r)
	b.ADDQ(job("freed"), r)
	return op.Mem{Base: r}
}

// follow is bend.follow. The fourth lane of each step is its span of ticks.
func (l *popper) follow() {
	last, this := step(l.from, l.to), step(l.to, l.next)
	before, span, stretch, change := b.YMM(), b.YMM(), b.YMM(), b.YMM()
	b.VPERMPD(op.U8(0xff), last, before)
	b.VPERMPD(op.U8(0xff), this, span)
	b.VUCOMISD(l.splat("minSpan", op.F64(l.real("minSpan"))), span.AsX())
	b.JB(stuck)
	b.VDIVPD(before, span, stretch)
	b.VMULPD(stretch, last, last)
	b.VSUBPD(last, this, change)

	b.Comment("It is a kink only if the change is large beside both steps.")
	size := squared(change)
	b.VMULSD(l.overKink(), size, size)
	length := squared(this)
	b.VUCOMISD(length, size)
	b.JBE(op.LabelRef("even"))
	b.VUCOMISD(squared(last), size)
	b.JA(stuck)

	b.Label("even")
	b.MOVQ(l.entry("bend"), l.scratch)
	bend := l.fields("bend", l.scratch)
	b.VFMSUB132PD(bend("late"), change, stretch)
	b.VADDPD(span, before, before)
	b.VDIVPD(before, span, span)
	b.VMULPD(span, change, change)
	b.Comment("The padding stays zero, or it could drift into the slow subnormals.")
	b.VXORPD(span, span, span)
	b.VBLENDPD(op.U8(0b1000), span, stretch, stretch)
	b.VBLENDPD(op.U8(0b1000), span, change, change)
	l.leaveContacts(stretch, change, this, length)
	b.VMOVUPD(stretch, bend("early"))
	b.VMOVUPD(change, bend("late"))
}

// leaveContacts is mayTouch for every axis, and jumps to stuck if any may. The fourth
// lanes of early and late must be zero.
func (l *popper) leaveContacts(early, late, slope, size reg.VecVirtual) {
	least := product(l.squareOf("slightBend"), broadcast(size))
	touches := l.mayTouch(early, late, product(slope, slope), least)
	b.VTESTPD(touches, touches)
	b.JNZ(stuck)
}

// step returns the difference between two records' positions and ticks.
func step(from, to place) reg.VecVirtual {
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
