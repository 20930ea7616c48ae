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

// placeAboard writes the pass that puts local poses under their containers. It
// keeps a container's rotation F in registers for as long as rows share it: as
// the columns that multiply by F on the left, and by its inverse on the right.
func (g generator) placeAboard() {
	job := g.fields("lineJob", begin("placeAboardAVX2", ""))
	last, origin := zero(), b.YMM()
	var left, right [4]reg.VecVirtual
	for _, v := range []*reg.VecVirtual{&origin, &left[0], &left[1], &left[2], &left[3], &right[0], &right[1], &right[2], &right[3]} {
		*v = cleared()
	}
	g.sift(job, "aboard", func(row reg.GPVirtual) {
		at, scratch := b.GP64(), b.GP64()
		g.local(job, row, at)
		shown := g.fields("shown", at)
		local, container := g.within(shown, "rigid", "rigid"), load(shown("container"))
		b.CMPQ(container, last)
		b.JE(op.LabelRef("framed"))

		f := b.GP64()
		b.MOVL(container.As32(), f.As32())
		g.findValue(f, scratch, job("frames"), "frame")
		for offset := 0; offset < g.size("frame"); offset += 64 {
			b.PREFETCHT0(op.Mem{Base: f, Disp: aheadBytes + offset})
		}
		frame := g.fields("frame", f)
		b.MOVL(shown("container").Offset(4), scratch.As32())
		b.CMPL(scratch.As32(), frame("generation"))
		b.JNE(keep)
		b.CMPB(frame("depth"), op.U8(g.integer("MaxDepth")))
		b.JAE(keep)
		b.CMPB(frame("notStarted"), op.U8(0))
		b.JNE(keep)
		b.MOVQ(container, last)
		world := g.within(frame, "world", "rigid")
		b.VMOVUPD(world("position"), origin)
		b.VMOVUPD(world("rotation"), left[0])
		for i, order := range [][]string{{"-x", "w", "z", "-y"}, {"-y", "-z", "w", "x"}, {"-z", "y", "-x", "w"}} {
			b.VMOVAPD(g.arrange(left[0], order...), left[i+1])
		}
		for i, order := range [][]string{{"-x", "-y", "-z", "w"}, {"w", "z", "-y", "w"}, {"-z", "w", "x", "w"}, {"y", "-x", "w", "w"}} {
			b.VMOVAPD(g.arrange(left[0], order...), right[i])
		}

		b.Label("framed")
		half, position := combine(local("position"), left[1:]...), b.YMM()
		for i, column := range right {
			part := b.YMM()
			b.VPERMPD(op.U8(i*0b01010101), half, part)
			if i == 0 {
				b.VMULPD(part, column, position)
			} else {
				b.VFMADD231PD(part, column, position)
			}
		}
		b.VADDPD(origin, position, position)
		b.VADDPD(job("origin"), position, position)
		out := g.fields("Transform", g.element(job("transforms"), row, "Transform"))
		b.VMOVUPD(position, out("Position"))
		b.VMOVUPD(combine(local("rotation"), left[:]...), out("Rotation"))

		b.CMPQ(length(job("containers")), op.U8(0))
		b.JE(op.LabelRef("next"))
		address := g.element(job("containers"), row, "Aboard")
		readAhead(address)
		aboard := g.fields("Aboard", address)
		pose := g.within(aboard, "Local", "Pose")
		b.MOVQ(container, aboard("Container"))
		for _, names := range [][2]string{{"position", "Position"}, {"rotation", "Rotation"}} {
			b.VMOVUPD(local(names[0]), position)
			b.VMOVUPD(position, pose(names[1]))
		}
	})
}
