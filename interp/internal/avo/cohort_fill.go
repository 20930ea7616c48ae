package main

import (
	"log"

	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// filler writes fillSheets. It looks up a row's seat, fills that, and then goes on four rows at a
// time for as long as they are those of the next lanes.
type filler struct {
	generator
	job, cohort, sheet place
	// waiting is the lanes that the sheet awaits, from this lane on.
	i, id, pose, c, h, lane, waiting reg.GPVirtual
	// origin is zero while the cohort is aboard.
	origin reg.VecVirtual
}

const filled = op.LabelRef("done")

func (g generator) fillSheets() {
	if g.size("seat") != 8 || g.size("sheet") != 32 || g.integer("seated") != 1<<31 || g.integer("cohortSize") != 64 {
		log.Fatal("fillSheets needs seats of 8 bytes, sheets of 32 and cohorts of 64")
	}
	f := filler{
		generator: g, job: g.fields("appendJob", begin("fillSheetsAVX2", "int")),
		c: b.GP64(), h: b.GP64(), lane: b.GP64(), waiting: b.GP64(), origin: b.YMM(),
	}
	f.i = load(f.job("row"))
	f.id, f.pose = g.element(f.job("ids"), f.i, "ID"), g.element(f.job("poses"), f.i, "Pose")
	f.cohort, f.sheet = g.fields("cohort", f.c), g.fields("sheet", f.h)

	b.Label("row")
	b.CMPQ(f.i, f.job("end"))
	b.JGE(filled)
	f.findSheet()
	b.Label("four")
	f.four("one")
	b.JMP(op.LabelRef("following"))
	b.Label("one")
	f.one()
	b.JMP(op.LabelRef("row"))

	b.Label("following")
	b.TESTB(op.U8(1), f.waiting.As8())
	b.JZ(op.LabelRef("row"))
	b.CMPQ(f.i, f.job("end"))
	b.JGE(filled)
	b.CMPQ(load(op.Mem{Base: f.id}), f.cohort("ids").Idx(f.lane, 8))
	b.JE(op.LabelRef("four"))
	b.JMP(op.LabelRef("row"))

	b.Label("done")
	b.Store(f.i, b.ReturnIndex(0))
	end()
}

// findSheet is cohorts.awaiting, but for the container.
func (f filler) findSheet() {
	all, scratch := f.fields("cohorts", load(f.job("cohorts"))), b.GP64()
	b.MOVL(op.Mem{Base: f.id}, f.c.As32())
	b.CMPQ(f.c, length(all("seats")))
	b.JAE(filled)
	seat := f.fields("seat", load(all("seats")))
	b.MOVL(op.Mem{Base: f.id, Disp: 4}, scratch.As32())
	b.CMPL(scratch.As32(), seat("generation").Idx(f.c, 8))
	b.JNE(filled)
	b.MOVL(seat("place").Idx(f.c, 8), f.lane.As32())
	b.BTRL(op.U8(31), f.lane.As32())
	b.JNC(filled)
	b.MOVL(f.lane.As32(), f.c.As32())
	b.SHRL(op.U8(f.integer("cohortBits")), f.c.As32())
	b.ANDL(op.U8(f.integer("cohortSize")-1), f.lane.As32())
	b.MOVQ(op.Mem{Base: load(all("list")), Index: f.c, Scale: 8}, f.c)
	b.MOVQ(length(f.cohort("sheets")), f.h)
	b.DECQ(f.h)
	b.SHLQ(op.U8(5), f.h)
	b.ADDQ(f.cohort("sheets"), f.h)
	tick := b.XMM()
	b.VMOVSD(f.job("tick"), tick)
	b.VUCOMISD(f.sheet("tick"), tick)
	b.JNE(filled)
	b.MOVQ(f.sheet("missing"), f.waiting)
	b.TESTQ(f.waiting, f.waiting)
	b.JZ(filled)
	b.Comment("Nobody is missing from the first sheet, so there is one before this.")
	b.XORQ(f.sheet.moved(-f.size("sheet"))("missing"), f.waiting)
	b.SHRXQ(f.lane, f.waiting, f.waiting)
	b.TESTB(op.U8(1), f.waiting.As8())
	b.JZ(filled)
	b.VXORPD(f.origin, f.origin, f.origin)
	b.CMPQ(f.cohort("containers"), op.U8(0))
	b.JNE(op.LabelRef("found"))
	b.VMOVUPD(f.job("origin"), f.origin)
	b.Label("found")
}

// columns jumps unless so many rows have no marks, and their lanes' containers.
func (f filler) columns(rows int, name string, wrong op.LabelRef) {
	b.CMPQ(length(f.job("marks")), op.U8(0))
	b.JE(op.LabelRef(name + "Unmarked"))
	if marks := (op.Mem{Base: load(f.job("marks")), Index: f.i, Scale: 1}); rows == 1 {
		b.CMPB(marks, op.U8(0))
	} else {
		b.CMPL(marks, op.U8(0))
	}
	b.JNE(wrong)
	b.Label(name + "Unmarked")

	own := load(f.cohort("containers"))
	b.CMPQ(length(f.job("containers")), op.U8(0))
	b.JNE(op.LabelRef(name + "Named"))
	b.TESTQ(own, own)
	b.JMP(op.LabelRef(name + "Compared"))
	b.Label(name + "Named")
	named, differ := op.Mem{Base: load(f.job("containers")), Index: f.i, Scale: 8}, b.YMM()
	b.PREFETCHT0(named.Offset(aheadBytes / 4))
	read := func(from op.Mem, to reg.VecVirtual) {
		if rows == 1 {
			b.VPBROADCASTQ(from, to)
		} else {
			b.VMOVDQU(from, to)
		}
	}
	read(named, differ)
	b.TESTQ(own, own)
	b.JZ(op.LabelRef(name + "InWorld"))
	other := b.YMM()
	read(op.Mem{Base: own, Index: f.lane, Scale: 8}, other)
	b.VPXOR(other, differ, differ)
	b.Label(name + "InWorld")
	b.VPTEST(differ, differ)
	b.Label(name + "Compared")
	b.JNZ(wrong)
}

// outputs returns where the lane's position and rotation go, and prefetches the same of the next
// cohort's sheet, which is most often the next in memory.
func (f filler) outputs(rows int) (position, rotation op.Mem) {
	out := f.fields("poses", load(f.sheet("poses")))
	position, rotation = out("positions").Idx(scaled(f.lane, 3), 8), out("rotations").Idx(scaled(f.lane, 2), 8)
	fetchLines(position.Offset(f.size("poses")), rows*24)
	fetchLines(rotation.Offset(f.size("poses")), rows*16)
	fetchLines(op.Mem{Base: f.pose, Disp: aheadBytes}, rows*f.size("Pose"))
	return position, rotation
}

// storeExactly stores three lanes of a position.
func storeExactly(position reg.VecVirtual, to op.Mem) {
	b.VMOVUPD(position.AsX(), to)
	b.VEXTRACTF128(op.U8(1), position, position.AsX())
	b.VMOVSD(position.AsX(), to.Offset(16))
}

func (f filler) advance(rows int) {
	bits := b.GP64()
	b.MOVL(op.U32(1<<rows-1), bits.As32())
	b.SHLXQ(f.lane, bits, bits)
	b.XORQ(bits, f.sheet("missing"))
	b.ADDQ(op.U8(rows), f.i)
	b.ADDQ(op.U8(rows*f.size("ID")), f.id)
	b.ADDQ(op.U32(rows*f.size("Pose")), f.pose)
}

func (f filler) one() {
	f.columns(1, "one", filled)
	position, rotation := f.validPose(f.fields("Pose", f.pose), filled)
	toPosition, toRotation := f.outputs(1)
	b.VSUBPD(f.origin, position, position)
	storeExactly(position, toPosition)
	b.VMOVUPS(rotation, toRotation)
	f.advance(1)
}

// four fills four lanes, or jumps and changes nothing.
func (f filler) four(not op.LabelRef) {
	scratch, wrong := b.GP64(), b.YMM()
	b.LEAL(op.Mem{Base: f.waiting, Disp: 1}, scratch.As32())
	b.TESTB(op.U8(0b1111), scratch.As8())
	b.JNZ(not)
	b.LEAQ(op.Mem{Base: f.i, Disp: 4}, scratch)
	b.CMPQ(scratch, f.job("end"))
	b.JGT(not)
	b.VMOVDQU(op.Mem{Base: f.id}, wrong)
	b.VPXOR(f.cohort("ids").Idx(f.lane, 8), wrong, wrong)
	b.VPTEST(wrong, wrong)
	b.JNZ(not)
	f.columns(4, "four", not)

	b.Comment("This is validPose. A sum that has a NaN in it is NaN.")
	const notLessOrEqual = 0x16
	var positions [4]reg.VecVirtual
	var pairs [2]reg.VecVirtual
	pose := f.fields("Pose", f.pose)
	for j := range positions {
		positions[j] = b.YMM()
		b.VMOVUPD(pose.moved(j*f.size("Pose"))("Position"), positions[j])
		b.VFMADD231PD(positions[j], positions[j], wrong)
	}
	b.VCMPPD(op.U8(notLessOrEqual), f.squareOf("MaxMagnitude"), wrong, wrong)
	norms := [2]reg.VecVirtual{b.YMM(), b.YMM()}
	for j := range pairs {
		pairs[j] = cleared()
		high := b.XMM()
		b.VCVTPD2PSY(pose.moved(2*j*f.size("Pose"))("Rotation"), pairs[j].AsX())
		b.VCVTPD2PSY(pose.moved((2*j+1)*f.size("Pose"))("Rotation"), high)
		b.VINSERTF128(op.U8(1), high, pairs[j], pairs[j])
		b.VMULPS(pairs[j], pairs[j], norms[j])
	}
	b.VHADDPS(norms[1], norms[0], norms[0])
	b.VHADDPS(norms[0], norms[0], norms[0])
	b.VSUBPS(f.splat("one", op.F32(1)), norms[0], norms[0])
	b.VANDPS(f.splat("magnitudes32", op.U32(1<<31-1)), norms[0], norms[0])
	b.VCMPPS(op.U8(notLessOrEqual), f.splat("unitSlack", op.F32(f.real("unitSlack"))), norms[0], norms[0])
	b.VORPS(norms[0], wrong, wrong)
	b.VTESTPS(wrong, wrong)
	b.JNZ(not)

	toPosition, toRotation := f.outputs(4)
	for j, position := range positions {
		b.VSUBPD(f.origin, position, position)
		if j < 3 {
			b.VMOVUPD(position, toPosition.Offset(24*j))
		} else {
			storeExactly(position, toPosition.Offset(24*j))
		}
	}
	b.VMOVUPS(pairs[0], toRotation)
	b.VMOVUPS(pairs[1], toRotation.Offset(32))
	f.advance(4)
	b.ADDQ(op.U8(4), f.lane)
	b.SHRQ(op.U8(4), f.waiting)
}
