package main

import (
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// listLines writes the pass that checks each row, lists the addresses of those on
// a line, and prefetches their records.
func (g generator) listLines() {
	job := g.fields("lineJob", begin("listLinesAVX2", ""))
	vector := g.within(job, "vector", "vectorScratch")
	world, aboard := g.within(vector, "world", "lineList"), g.within(vector, "aboard", "lineList")
	i, k, scratch, depth, n := b.GP64(), b.GP64(), b.GP64(), zero(), zero()
	rest, ids, states, pages := load(vector("rest")), load(job("ids")), load(job("states")), load(job("pages"))
	track := g.fields("track", k)
	b.MOVQ(n, aboard("n"))
	advance := func() {
		b.LEAQ(op.Mem{Base: rest, Disp: -1}, scratch)
		b.ANDQ(scratch, rest)
		b.JNZ(op.LabelRef("row"))
	}
	list := func(list place, n, out reg.GPVirtual) {
		b.MOVB(i.As8(), list("rows").Idx(n, 1))
		b.MOVQ(out, list("out").Idx(n, 8))
		b.MOVQ(k, list("track").Idx(n, 8))
		for _, end := range []string{"from", "to"} {
			b.MOVL(track(end), out.As32())
			g.lookUp(out, pages, scratch)
			b.PREFETCHT0(op.Mem{Base: out})
			b.MOVQ(out, list(end).Idx(n, 8))
		}
		b.INCQ(n)
	}
	listBend := func(list place, n reg.GPVirtual, after op.LabelRef) {
		b.CMPQ(length(job("bends")), op.U8(0))
		b.JE(after)
		b.MOVL(op.Mem{Base: ids, Index: i, Scale: 8}, scratch.As32())
		bend := g.element(job("bends"), scratch, "bend")
		b.PREFETCHT0(op.Mem{Base: bend})
		b.MOVQ(bend, list("bend").Idx(n, 8))
		b.Label(string(after))
	}

	b.Label("row")
	b.BSFQ(rest, i)
	g.findTrack(k, scratch, op.Mem{Base: ids, Index: i, Scale: 8}, job("tracks"), "leave")
	readAhead(k)
	b.MOVBLZX(track("mode"), scratch.As32())
	b.ANDL(op.U8(g.integer("modeAboard")-1), scratch.As32())
	b.CMPB(scratch.As8(), op.Mem{Base: states, Index: i, Scale: 1})
	b.JNE(op.LabelRef("leave"))
	b.CMPL(scratch.As32(), op.U8(g.integer("modeLine")))
	b.JE(op.LabelRef("line"))
	b.Label("next")
	advance()
	b.JMP(op.LabelRef("done"))

	b.Label("line")
	b.MOVWLZX(track("ahead"), scratch.As32())
	b.ADDQ(scratch, depth)
	out := g.element(job("transforms"), i, "Transform")
	b.PREFETCHT0(op.Mem{Base: out, Disp: aheadBytes})
	b.PREFETCHT0(op.Mem{Base: out, Disp: aheadBytes + g.size("Pose") - 1})
	b.CMPB(track("mode"), op.U8(g.integer("modeLine")))
	b.JNE(op.LabelRef("aboard"))
	listBend(world, n, "inWorld")
	list(world, n, out)
	advance()

	b.Label("done")
	b.MOVQ(n, world("n"))
	b.ADDQ(depth, g.within(job, "tally", "tally")("depth"))
	b.RET()

	b.Label("aboard")
	b.CMPQ(length(job("containers")), op.U8(0))
	b.JE(op.LabelRef("prefetched"))
	readAhead(g.element(job("containers"), i, "Aboard"))
	b.Label("prefetched")
	m := load(aboard("n"))
	listBend(aboard, m, "inContainer")
	g.local(job, i, out)
	list(aboard, m, out)
	b.MOVQ(m, aboard("n"))
	b.JMP(op.LabelRef("next"))

	b.Label("leave")
	g.add(job, "left", i)
	b.JMP(op.LabelRef("next"))
}
