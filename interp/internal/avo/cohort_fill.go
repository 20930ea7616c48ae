package main

import (
	"log"

	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// filler writes fillSheets. It looks up a row's seat, and fills four lanes at once if the next three
// rows have the next indexes and the next lanes.
type filler struct {
	generator
	job, all, intake place
	// seat points to the row's seat.
	i, id, pose, seat, in, lane reg.GPVirtual
	// origin is zero while the cohort is aboard.
	origin reg.VecVirtual
}

const (
	filled = op.LabelRef("done")
	// rowsAhead is how far ahead a row's lane is prefetched, and half as far as its seat is.
	rowsAhead = 8
)

func (g generator) fillSheets() {
	if g.size("seat") != 8 || g.integer("seated") != 1<<31 || g.integer("cohortSize") != 64 {
		log.Fatal("fillSheets needs seats of 8 bytes and cohorts of 64")
	}
	f := filler{
		generator: g, job: g.fields("appendJob", begin("fillSheetsAVX2", "int")),
		seat: b.GP64(), in: b.GP64(), lane: b.GP64(), origin: b.YMM(),
	}
	f.i, f.all, f.intake = load(f.job("row")), g.fields("cohorts", load(f.job("cohorts"))), g.fields("intake", f.in)
	f.id, f.pose = g.element(f.job("ids"), f.i, "ID"), g.element(f.job("poses"), f.i, "Pose")

	b.Label("row")
	b.CMPQ(f.i, f.job("end"))
	b.JGE(filled)
	f.awaiting()
	f.four("one")
	b.JMP(op.LabelRef("row"))
	b.Label("one")
	f.one()
	f.fetchLane("row")
	b.JMP(op.LabelRef("row"))

	b.Label("done")
	b.Store(f.i, b.ReturnIndex(0))
	end()
}

// findSeat sets seat, in and lane for the index at an address, or jumps if no member has it.
func (f filler) findSeat(index op.Mem, none op.LabelRef) {
	b.MOVL(index, f.seat.As32())
	b.CMPQ(f.seat, length(f.all("seats")))
	b.JAE(none)
	b.SHLQ(op.U8(3), f.seat)
	b.ADDQ(f.all("seats"), f.seat)
	b.MOVL(f.fields("seat", f.seat)("place"), f.lane.As32())
	b.BTRL(op.U8(31), f.lane.As32())
	b.JNC(none)
	b.MOVL(f.lane.As32(), f.in.As32())
	b.SHRL(op.U8(f.integer("cohortBits")), f.in.As32())
	b.ANDL(op.U8(f.integer("cohortSize")-1), f.lane.As32())
	b.IMUL3Q(op.U8(f.size("intake")), f.in, f.in)
	b.ADDQ(f.all("intakes"), f.in)
}

// awaiting finds the row's intake, and stops unless that awaits it.
func (f filler) awaiting() {
	f.findSeat(op.Mem{Base: f.id}, filled)
	generation, tick := b.GP32(), b.XMM()
	b.MOVL(op.Mem{Base: f.id, Disp: 4}, generation)
	b.CMPL(generation, f.fields("seat", f.seat)("generation"))
	b.JNE(filled)
	b.VMOVSD(f.job("tick"), tick)
	b.VUCOMISD(f.intake("tick"), tick)
	b.JNE(filled)
	b.BTQ(f.lane, load(f.intake("waiting")))
	b.JNC(filled)
	b.VXORPD(f.origin, f.origin, f.origin)
	b.CMPQ(f.intake("berths"), op.U8(0))
	b.JNE(op.LabelRef("found"))
	b.VMOVUPD(f.job("origin"), f.origin)
	b.Label("found")
}

// fetchLane prefetches for later rows, since one that is not in a four is likely to be among others that are not.
func (f filler) fetchLane(done op.LabelRef) {
	b.LEAQ(op.Mem{Base: f.i, Disp: 2 * rowsAhead}, f.seat)
	b.CMPQ(f.seat, length(f.job("ids")))
	b.JGE(done)
	b.MOVL(op.Mem{Base: f.id, Disp: 2 * rowsAhead * f.size("ID")}, f.seat.As32())
	b.PREFETCHT0(op.Mem{Base: load(f.all("seats")), Index: f.seat, Scale: 8})
	f.findSeat(op.Mem{Base: f.id, Disp: rowsAhead * f.size("ID")}, done)
	position, rotation := f.outputs()
	b.PREFETCHT0(position)
	b.PREFETCHT0(position.Offset(16))
	b.PREFETCHT0(rotation)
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

	own := load(f.intake("berths"))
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

// outputs returns where the lane's position and rotation go.
func (f filler) outputs() (position, rotation op.Mem) {
	out := f.fields("poses", load(f.intake("poses")))
	return out("positions").Idx(scaled(f.lane, 3), 8), out("rotations").Idx(scaled(f.lane, 2), 8)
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
	b.XORQ(f.intake("waiting"), bits)
	b.MOVQ(bits, f.intake("waiting"))
	b.ORQ(f.intake("late"), bits)
	b.MOVQ(bits, op.Mem{Base: load(f.intake("missing"))})
	fetchLines(op.Mem{Base: f.pose, Disp: aheadBytes}, rows*f.size("Pose"))
	b.ADDQ(op.U8(rows), f.i)
	b.ADDQ(op.U8(rows*f.size("ID")), f.id)
	b.ADDQ(op.U32(rows*f.size("Pose")), f.pose)
}

func (f filler) one() {
	f.columns(1, "one", filled)
	position, rotation := f.validPose(f.fields("Pose", f.pose), filled)
	toPosition, toRotation := f.outputs()
	b.VSUBPD(f.origin, position, position)
	storeExactly(position, toPosition)
	b.VMOVUPS(rotation, toRotation)
	f.advance(1)
}

// four fills four lanes, or jumps and changes nothing.
func (f filler) four(not op.LabelRef) {
	scratch, wrong, seats, first := b.GP64(), b.YMM(), b.YMM(), b.YMM()
	b.SHRXQ(f.lane, f.intake("waiting"), scratch)
	b.INCL(scratch.As32())
	b.TESTB(op.U8(0b1111), scratch.As8())
	b.JNZ(not)
	b.LEAQ(op.Mem{Base: f.i, Disp: 4}, scratch)
	b.CMPQ(scratch, f.job("end"))
	b.JGT(not)
	b.MOVL(op.Mem{Base: f.id}, scratch.As32())
	b.ADDQ(op.U8(4), scratch)
	b.CMPQ(scratch, length(f.all("seats")))
	b.JGT(not)
	b.Comment("An ID is an index and a generation, and a seat is a generation and a place.")
	b.VPSHUFD(op.U8(0b10110001), op.Mem{Base: f.seat}, seats)
	ascending := f.splat("ascendingPairs", op.U64(0), op.U64(1), op.U64(2), op.U64(3))
	b.VPBROADCASTD(op.Mem{Base: f.id}, wrong)
	b.VPADDD(ascending, wrong, wrong)
	b.VPBLENDD(op.U8(0b10101010), seats, wrong, wrong)
	b.VPXOR(op.Mem{Base: f.id}, wrong, wrong)
	b.VPBROADCASTD(seats.AsX(), first)
	b.VPADDD(ascending, first, first)
	b.VPBLENDD(op.U8(0b10101010), seats, first, first)
	b.VPXOR(seats, first, first)
	b.VPOR(first, wrong, wrong)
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

	toPosition, toRotation := f.outputs()
	b.Comment("The next cohort's sheet is most often the next in memory.")
	fetchLines(op.Mem{Base: load(f.intake("poses")), Index: scaled(f.lane, 5), Scale: 8, Disp: f.size("poses")}, 4*40)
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
}
