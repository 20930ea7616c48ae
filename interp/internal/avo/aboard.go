package main

import (
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (g generator) noteAboard() {
	job := g.fields("lineJob", begin("noteAboardAVX2", ""))
	vector, noted := g.within(job, "vector", "vectorScratch"), g.within(job, "aboard", "rowList")
	list := g.within(vector, "aboard", "lineList")
	i, n, row, local, stuck := zero(), zero(), b.GP64(), b.GP64(), load(vector("stuck"))
	b.Label("line")
	container := load(g.fields("record", load(list("to").Idx(i, 8)))("space"))
	b.ANDQ(g.splat("containerBits", op.U64(g.integer("containerBits"))), container)
	b.MOVBLZX(list("rows").Idx(i, 1), row.As32())
	g.local(job, row, local)
	b.MOVQ(container, g.fields("shown", local)("container"))
	b.MOVB(row.As8(), noted("rows").Idx(n, 1))
	b.Comment("Count it unless it is stuck.")
	b.BTQ(row, stuck)
	b.SBBQ(op.I8(-1), n)
	b.INCQ(i)
	b.CMPQ(i, list("n"))
	b.JLT(op.LabelRef("line"))
	b.MOVQ(n, noted("n"))
	b.RET()
}

// placeAboard writes the pass that puts local poses under their containers.
func (g generator) placeAboard() {
	job := g.fields("lineJob", begin("placeAboardAVX2", ""))
	p := g.newPlacer()
	g.sift(job, "aboard", func(row reg.GPVirtual) {
		at := b.GP64()
		g.local(job, row, at)
		shown := g.fields("shown", at)
		local := g.within(shown, "rigid", "rigid")
		p.enter(shown("container"), func() reg.GPVirtual {
			f := b.GP64()
			b.MOVL(shown("container"), f.As32())
			g.findValue(f, b.GP64(), job("frames"), "frame")
			readAhead(f)
			return f
		}, keep)
		p.place(local("position"), local("rotation"), job("origin"), g.fields("Transform", g.element(job("transforms"), row, "Transform")))

		b.CMPQ(length(job("containers")), op.U8(0))
		b.JE(op.LabelRef("next"))
		address := g.element(job("containers"), row, "Aboard")
		readAhead(address)
		p.noteLocal(local("position"), local("rotation"), address)
	})
}
