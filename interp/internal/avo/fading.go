package main

import (
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
)

// fadeLines writes the function of that name. At least one row must have been drawn.
func (g generator) fadeLines() {
	job := g.fields("lineJob", begin("fadeLinesAVX2", ""))
	rows, ids, tracks := load(job("drawn")), load(job("ids")), load(job("tracks"))
	row, k, c, scratch := b.GP64(), b.GP64(), b.GP64(), b.GP64()
	track, next := g.fields("track", k), op.LabelRef("next")

	b.Label("row")
	b.BSFQ(rows, row)
	b.MOVL(op.Mem{Base: ids, Index: row, Scale: 8}, c.As32())
	b.IMUL3Q(op.U8(g.size("track")), c, k)
	b.ADDQ(tracks, k)
	b.TESTB(op.U8(g.integer("fading")), track("flags"))
	b.JZ(next)
	g.findValue(c, scratch, job("corrections"), "correction")
	readAhead(c)
	out := g.element(job("transforms"), row, "Transform")
	b.CMPB(track("mode"), op.U8(g.integer("modeLine")))
	b.JE(op.LabelRef("line"))
	b.CMPB(track("mode"), op.U8(g.integer("modeLine")|g.integer("modeAboard")))
	b.JNE(next)
	g.local(job, row, out)

	b.Label("line")
	b.Comment("A local pose starts as a transform does.")
	pose, position, rotation := g.fields("Transform", out), b.YMM(), b.YMM()
	b.VMOVUPD(pose("Position"), position)
	b.VMOVUPD(pose("Rotation"), rotation)
	g.correct(job, g.fields("correction", c), position, rotation, "ended")
	b.VMOVUPD(position, pose("Position"))
	b.VMOVUPD(rotation, pose("Rotation"))
	b.MOVB(op.U8(1), job("stillFading"))

	b.Label("next")
	b.LEAQ(op.Mem{Base: rows, Disp: -1}, scratch)
	b.ANDQ(scratch, rows)
	b.JNZ(op.LabelRef("row"))
	end()

	b.Label("ended")
	b.ANDB(op.U8(^uint8(g.integer("fading"))), track("flags"))
	b.JMP(next)
}
