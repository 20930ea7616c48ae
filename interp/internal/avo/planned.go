package main

import (
	"fmt"

	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sift writes a loop over one of the job's lists of rows. The body jumps to
// "keep" to leave its row in the list, and otherwise the row is taken out.
func (g generator) sift(job place, name string, body func(row reg.GPVirtual)) {
	list := g.within(job, name, "rowList")
	i, kept, row := zero(), zero(), b.GP64()
	b.Label("row")
	b.MOVBLZX(list("rows").Idx(i, 1), row.As32())
	body(row)
	b.Label("next")
	b.INCQ(i)
	b.CMPQ(i, list("n"))
	b.JLT(op.LabelRef("row"))
	b.MOVQ(kept, list("n"))
	end()

	b.Label("keep")
	b.MOVB(row.As8(), list("rows").Idx(kept, 1))
	b.INCQ(kept)
	b.JMP(op.LabelRef("next"))
}

const keep = op.LabelRef("keep")

func (g generator) drawPlanned() {
	job := g.fields("lineJob", begin("drawPlannedAVX2", ""))
	tick := broadcast(job("tick"))
	g.sift(job, "left", func(row reg.GPVirtual) {
		k, at, scratch := b.GP64(), b.GP64(), b.GP64()
		id := op.Mem{Base: load(job("ids")), Index: row, Scale: 8}
		track, segment := g.fields("track", k), g.fields("segment", at)
		g.findTrack(k, scratch, id, job("tracks"), keep)
		b.CMPB(track("mode"), op.U8(g.integer("modePlanned")))
		b.JNE(keep)
		b.MOVL(id, at.As32())
		g.findValue(at, scratch, job("segments"), "segment")
		for offset := 0; offset < g.size("segment"); offset += 64 {
			b.PREFETCHT0(op.Mem{Base: at, Disp: 2*aheadBytes + offset})
		}
		b.TESTB(op.U8(g.integer("carries")|g.integer("scaled")), track("flags"))
		b.JNZ(keep)
		b.VUCOMISD(segment("until"), tick.AsX())
		b.JAE(keep)
		b.Comment("A row with the segment's state has had its scale and container written.")
		b.MOVBLZX(segment("state"), scratch.As32())
		b.CMPB(scratch.As8(), op.Mem{Base: load(job("states")), Index: row, Scale: 1})
		b.JNE(keep)

		u := broadcast(segment("start"))
		b.VSUBPD(u, tick, u)
		position, rotation := g.evaluate(segment, u)
		b.TESTB(op.U8(g.integer("fading")), track("flags"))
		b.JZ(op.LabelRef("true"))
		c := b.GP64()
		b.MOVL(id, c.As32())
		g.findValue(c, scratch, job("corrections"), "correction")
		readAhead(c)
		g.correct(job, g.fields("correction", c), position, rotation, keep)
		b.Label("true")
		g.count(g.within(job, "tally", "tally"), track, segment, u)

		out := g.element(job("transforms"), row, "Transform")
		transform := g.fields("Transform", out)
		readAhead(out)
		b.PREFETCHT0(op.Mem{Base: out, Disp: aheadBytes + 40})
		b.CMPQ(segment("container"), op.U8(0))
		b.JE(op.LabelRef("world"))
		g.local(job, row, out)
		g.add(job, "aboard", row)
		b.MOVQ(segment("container"), scratch)
		b.MOVQ(scratch, g.fields("shown", out)("container"))
		b.JMP(op.LabelRef("store"))
		b.Label("world")
		b.VADDPD(job("origin"), position, position)
		b.Label("store")
		b.VMOVUPD(position, transform("Position"))
		b.VMOVUPD(rotation, transform("Rotation"))
	})
}

// evaluate is segment.at. It gives up on a wide turn.
func (g generator) evaluate(segment place, u reg.VecVirtual) (position, rotation reg.VecVirtual) {
	x, series := b.XMM(), b.YMM()
	b.VMULSD(u.AsX(), u.AsX(), x)
	b.VMULSD(segment("spin"), x, x)
	b.VUCOMISD(g.splat("wideAngle", op.F64(g.real("wideAngle"))), x)
	b.JA(keep)
	b.Comment("The cosine's series is in the first lane, and that of sin θ / θ in the second.")
	b.VMOVDDUP(x, x)
	const terms = 6
	var factors [terms]op.Mem
	for n, factor := 0, 1.0; n < terms; n++ {
		factors[n] = g.splat(fmt.Sprint("series", n), op.F64(factor), op.F64(factor/float64(2*n+1)))
		factor /= -float64((2*n + 1) * (2*n + 2))
	}
	b.VMOVUPD(factors[terms-1], series)
	for n := terms - 2; n >= 0; n-- {
		b.VFMADD213PD(factors[n], x, series.AsX())
	}
	position, rotation = b.YMM(), broadcast(series.AsX())
	turn := b.YMM()
	b.VMULPD(segment("turn"), u, turn)
	b.VPERMPD(op.U8(0b01010101), series, series)
	b.VMULPD(segment("q"), rotation, rotation)
	b.VFMADD231PD(turn, series, rotation)

	b.VMOVUPD(segment("c3"), position)
	for _, c := range []string{"c2", "c1", "c0"} {
		b.VFMADD213PD(segment(c), u, position)
	}
	return position, rotation
}

// correct moves a correction on and applies it, as Store.display does. It
// jumps for one that has faded out.
func (g generator) correct(job, c place, position, rotation reg.VecVirtual, ended op.LabelRef) {
	one, fadedOut := g.splat("unit", op.F64(1)), g.splat("fadedOut", op.F64(g.real("fadedOut")))
	left := b.XMM()
	b.VMOVSD(job("fade"), left)
	b.CMPB(c("quick"), op.U8(0))
	b.JE(op.LabelRef("paced"))
	b.VMOVSD(job("quickFade"), left)
	b.Label("paced")
	b.VMULSD(c("left"), left, left)
	b.VUCOMISD(fadedOut, left)
	b.JBE(ended)
	b.VMOVSD(left, c("left"))
	b.VSUBSD(fadedOut, left, left)
	b.VMULSD(g.splat("stretch", op.F64(1/(1-g.real("fadedOut")))), left, left)
	weight := broadcast(left)
	b.VFMADD231PD(c("offset"), weight, position)

	b.Comment("The squared length of the blended turn is 1 − 2w(1 − w)(1 − turn.w).")
	rest, length, gap := b.XMM(), b.XMM(), b.XMM()
	b.VMOVSD(one, gap)
	b.VSUBSD(left, gap, rest)
	b.VSUBSD(c("turn"), gap, gap)
	b.VADDSD(gap, gap, gap)
	b.VMULSD(left, rest, length)
	b.VFNMADD213SD(one, gap, length)
	b.VSQRTSD(length, length, length)
	b.VMOVSD(one, gap)
	b.VDIVSD(length, gap, length)
	turned := combine(c("turn"), rotation,
		g.arrange(rotation, "-x", "w", "-z", "y"), g.arrange(rotation, "-y", "z", "w", "-x"), g.arrange(rotation, "-z", "-y", "x", "w"))
	b.VSUBPD(rotation, turned, turned)
	b.VFMADD231PD(turned, weight, rotation)
	b.VMULPD(broadcast(length), rotation, rotation)
}

// count is tally.count.
func (g generator) count(tally, track, segment place, u reg.VecVirtual) {
	ahead := b.GP64()
	b.INCQ(tally("samples"))
	b.MOVWLZX(track("ahead"), ahead.As32())
	b.ADDQ(ahead, tally("depth"))
	b.CMPB(segment("starved"), op.U8(0))
	b.JE(op.LabelRef("counted"))
	b.INCQ(tally("starved"))
	b.VUCOMISD(tally("overshoot"), u.AsX())
	b.JBE(op.LabelRef("counted"))
	b.VMOVSD(u.AsX(), tally("overshoot"))
	b.Label("counted")
}
