package main

import (
	"fmt"

	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// blender writes the second pass, which takes eight lines at a time. A vector of
// rotations has line j in its low half and line j+4 in its high half.
type blender struct {
	generator
	list func(string) op.Mem
	i    reg.GPVirtual
}

func (g generator) blendLines(name string, smooth bool) {
	l := blender{g, g.fields("lineList", begin(name, "")), zero()}
	n := load(l.list("n"))
	b.Comment("Fill the last eight up with the last line, which is then drawn twice.")
	for _, column := range []string{"from", "to", "out", "bend", "share"} {
		last := b.YMM()
		b.VBROADCASTSD(l.list(column).Idx(n, 8).Offset(-8), last)
		b.VMOVUPD(last, l.list(column).Idx(n, 8))
		b.VMOVUPD(last, l.list(column).Idx(n, 8).Offset(32))
	}

	b.Label("eight")
	var from, to, products [4]reg.VecVirtual
	for j := range from {
		from[j], to[j], products[j] = b.YMM(), b.YMM(), b.YMM()
		for half, line := range []int{j, j + 4} {
			start, end := l.record("from", line), l.record("to", line)
			l.position(line, start, end, smooth)
			if half == 0 {
				b.VMOVUPS(start("rotation"), from[j].AsX())
				b.VMOVUPS(end("rotation"), to[j].AsX())
			} else {
				b.VINSERTF128(op.U8(1), start("rotation"), from[j], from[j])
				b.VINSERTF128(op.U8(1), end("rotation"), to[j], to[j])
			}
		}
		b.VMULPS(from[j], to[j], products[j])
		if j%2 == 1 {
			b.VHADDPS(products[j], products[j-1], products[j-1])
		}
	}
	cos := products[0]
	b.VHADDPS(products[2], cos, cos)

	start, end := l.weights(cos)
	for j := range from {
		weight, wide := b.YMM(), b.YMM()
		b.VPERMILPS(op.U8(j*0b01010101), start, weight)
		b.VMULPS(weight, from[j], from[j])
		b.VPERMILPS(op.U8(j*0b01010101), end, weight)
		b.VFMADD231PS(weight, to[j], from[j])
		b.VCVTPS2PD(from[j].AsX(), wide)
		b.VMOVUPD(wide, l.out(j)("Rotation"))
		b.VEXTRACTF128(op.U8(1), from[j], weight.AsX())
		b.VCVTPS2PD(weight.AsX(), wide)
		b.VMOVUPD(wide, l.out(j+4)("Rotation"))
	}
	b.ADDQ(op.U8(g.integer("lanes")), l.i)
	b.CMPQ(l.i, n)
	b.JLT(op.LabelRef("eight"))
	b.VZEROUPPER()
	b.RET()
}

func (l *blender) entry(column string, line int) op.Mem {
	return l.list(column).Idx(l.i, 8).Offset(8 * line)
}

func (l *blender) record(column string, line int) func(string) op.Mem {
	return l.fields("record", load(l.entry(column, line)))
}

func (l *blender) out(line int) func(string) op.Mem {
	return l.fields("Pose", load(l.entry("out", line)))
}

// position stores four lanes. The last lands on the rotation, which comes later.
func (l *blender) position(line int, from, to func(string) op.Mem, smooth bool) {
	t, way := b.YMM(), step(from, to)
	b.VBROADCASTSD(l.entry("share", line), t)
	if smooth {
		bend, sum := l.fields("bend", load(l.entry("bend", line))), b.YMM()
		b.VMOVUPD(bend("early"), sum)
		b.VADDPD(bend("late"), sum, sum)
		b.VFNMADD213PD(bend("early"), t, sum)
		b.VFNMADD231PD(t, sum, sum)
		b.VADDPD(sum, way, way)
	}
	b.VFMADD213PD(from("position"), t, way)
	b.VADDPD(l.list("origin"), way, way)
	b.VMOVUPD(way, l.out(line)("Position"))
}

// weights returns slerpWeight for each line's start and end. The end's has the
// sign of the cosine, which takes the short way.
func (l *blender) weights(cos reg.VecVirtual) (start, end reg.VecVirtual) {
	one := l.splat("one", op.F32(1))
	start, end = b.YMM(), b.YMM()
	high, sign := b.XMM(), b.YMM()
	b.VCVTPD2PSY(l.entry("share", 0), end.AsX())
	b.VCVTPD2PSY(l.entry("share", 4), high)
	b.VINSERTF128(op.U8(1), high, end, end)
	b.VMOVUPS(one, start)
	b.VSUBPS(end, start, start)
	b.VANDPS(l.splat("signs", op.U32(1<<31)), cos, sign)
	b.VXORPS(sign, cos, cos)
	b.VSUBPS(one, cos, cos)
	for _, t := range []reg.VecVirtual{start, end} {
		square, sum, term := b.YMM(), b.YMM(), b.YMM()
		b.VMULPS(t, t, square)
		for n := 3; n >= 1; n-- {
			b.VSUBPS(l.splat(fmt.Sprint("square", n), op.F32(n*n)), square, term)
			b.VMULPS(l.splat(fmt.Sprint("factor", n), op.F32(1/float32(n*(2*n+1)))), term, term)
			if n == 3 {
				b.VFMADD213PS(one, cos, term)
				b.VMOVAPS(term, sum)
				continue
			}
			b.VMULPS(cos, term, term)
			b.VFMADD213PS(one, term, sum)
		}
		b.VMULPS(sum, t, t)
	}
	b.VXORPS(sign, end, end)
	return start, end
}
