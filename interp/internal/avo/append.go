package main

import (
	"log"

	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (g generator) appendRecords() {
	base := begin("appendRecordsAVX2", "int")
	job := g.fields("appendJob", base)
	i := load(job("row"))
	ids, poses, pages := load(job("ids")), g.element(job("poses"), i, "Pose"), load(job("pages"))
	r, slot, k, before, space, scratch := b.GP64(), b.GP64(), b.GP64(), b.GP64(), b.GP64(), b.GP64()
	track, record, pose := g.fields("track", k), g.fields("record", slot), g.fields("Pose", poses)
	done := op.LabelRef("done")
	b.MOVL(job("first"), r.As32())
	b.MOVL(r.As32(), slot.As32())
	g.lookUp(slot, pages, scratch)
	tick, origin := b.YMM(), b.YMM()
	b.VBROADCASTSD(job("tick"), tick)
	b.VMOVUPD(job("origin"), origin)

	b.Label("row")
	b.CMPQ(i, job("end"))
	b.JGE(done)
	id := op.Mem{Base: ids, Index: i, Scale: 8}
	g.findTrack(k, scratch, id, job("tracks"), done)
	b.MOVWLZX(track("ahead"), scratch.As32())
	b.CMPL(scratch.As32(), op.U32(g.integer("MaxWaypoints")))
	b.JAE(done)
	b.TESTB(op.U8(g.integer("carries")), track("flags"))
	b.JNZ(done)
	b.VUCOMISD(track("newestTick"), tick.AsX())
	b.JBE(done)

	position, rotation := g.validPose(pose, done)

	b.MOVL(track("newest"), before.As32())
	b.TESTL(before.As32(), before.As32())
	b.JZ(done)
	g.lookUp(before, pages, scratch)
	readAhead(before, slot, k, poses)
	b.MOVQ(op.U64(g.integer("containerBits")), space)
	b.ANDQ(g.fields("record", before)("space"), space)
	b.CMPQ(length(job("containers")), op.U8(0))
	b.JNE(op.LabelRef("container"))
	b.TESTQ(space, space)
	b.JNZ(done)
	b.Label("world")
	b.VSUBPD(origin, position, position)
	b.Label("placed")
	b.CMPQ(length(job("marks")), op.U8(0))
	b.JNE(op.LabelRef("marks"))

	b.Label("write")
	b.VBLENDPD(op.U8(0b1000), tick, position, position)
	b.CMPB(job("learns"), op.U8(0))
	b.JE(op.LabelRef("learned"))
	b.MOVQ(g.fields("record", before)("space"), scratch)
	b.ANDL(op.U32(g.integer("Rest")<<g.integer("marksShift")), scratch.As32())
	b.ORL(space.As32(), scratch.As32())
	b.SHRL(op.U8(g.integer("marksShift")), scratch.As32())
	b.JNZ(done)
	if g.size("stride") != 16 {
		log.Fatal("appendRecords needs strides of 16 bytes")
	}
	b.MOVL(id, scratch.As32())
	b.SHLQ(op.U8(4), scratch)
	b.ADDQ(job("strides"), scratch)
	stride := b.YMM()
	b.VSUBPD(g.fields("record", before)("position"), position, stride)
	g.followStride(op.Mem{Base: scratch}, stride, done)
	b.Label("learned")
	b.VMOVUPD(position, record("position"))
	b.VMOVUPS(rotation, record("rotation"))
	b.Comment("One word holds next, which is zero, and prev.")
	b.MOVL(track("newest"), scratch.As32())
	b.SHLQ(op.U8(32), scratch)
	b.MOVQ(scratch, record("next"))
	b.MOVQ(space, record("space"))
	b.MOVL(r.As32(), g.fields("record", before)("next"))
	b.MOVL(r.As32(), track("newest"))
	b.VMOVSD(tick.AsX(), track("newestTick"))
	b.INCW(track("ahead"))
	b.CMPL(track("to"), op.U8(0))
	b.JE(op.LabelRef("starved"))
	b.Label("next")
	b.INCQ(i)
	b.INCL(r.As32())
	b.ADDQ(op.U8(g.size("record")), slot)
	b.ADDQ(op.U8(g.size("Pose")), poses)
	b.JMP(op.LabelRef("row"))

	b.Label("starved")
	b.MOVL(r.As32(), track("to"))
	b.CMPB(track("mode"), op.U8(g.integer("modePaused")))
	b.JE(op.LabelRef("next"))
	b.MOVB(op.U8(g.integer("modeStale")), track("mode"))
	b.JMP(op.LabelRef("next"))

	b.Label("container")
	b.MOVQ(job("containers"), scratch)
	b.CMPQ(space, op.Mem{Base: scratch, Index: i, Scale: 8})
	b.JNE(done)
	b.TESTQ(space, space)
	b.JZ(op.LabelRef("world"))
	b.JMP(op.LabelRef("placed"))

	b.Label("marks")
	b.MOVQ(job("marks"), scratch)
	b.MOVBLZX(op.Mem{Base: scratch, Index: i, Scale: 1}, scratch.As32())
	b.TESTB(op.U8(^uint8(g.integer("appendMarks"))), scratch.As8())
	b.JNZ(done)
	b.SHLL(op.U8(g.integer("marksShift")), scratch.As32())
	b.ORQ(scratch, space)
	b.JMP(op.LabelRef("write"))

	b.Label("done")
	b.Store(i, b.ReturnIndex(0))
	end()
}

// validPose returns a Pose's position, and its rotation as float32s. It jumps unless both can be stored as they are.
func (g generator) validPose(pose place, invalid op.LabelRef) (position, rotation reg.VecVirtual) {
	b.Comment("The position's fourth lane is the rotation's first. NaN fails both tests.")
	position, rotation = b.YMM(), b.XMM()
	size, norm := b.YMM(), b.XMM()
	b.VMOVUPD(pose("Position"), position)
	b.VANDPD(g.splat("magnitudes", op.U64(1<<63-1)), position, size)
	const notLessOrEqual = 0x16
	b.VCMPPD(op.U8(notLessOrEqual), g.splat("maxMagnitude", op.F64(g.real("MaxMagnitude"))), size, size)
	b.VTESTPD(size, size)
	b.JNZ(invalid)
	b.VCVTPD2PSY(pose("Rotation"), rotation)
	dot(rotation, rotation, norm)
	b.VUCOMISS(g.splat("shortest", op.F32(1-g.real("unitSlack"))), norm)
	b.JB(invalid)
	b.VUCOMISS(g.splat("longest", op.F32(1+g.real("unitSlack"))), norm)
	b.JA(invalid)
	return position, rotation
}

// followStride replaces the stride in memory with the next, or jumps if that kinks. It
// is stride.kinksInto. The fourth lane of each is its span of ticks.
func (g generator) followStride(stored op.Mem, next reg.VecVirtual, kinks op.LabelRef) {
	this, last, span, change := b.YMM(), b.YMM(), b.YMM(), b.YMM()
	b.VCVTPS2PD(stored, last)
	b.VPERMPD(op.U8(0xff), last, this)
	b.VPERMPD(op.U8(0xff), next, span)
	b.VMULPD(next, this, this)
	b.VMULPD(span, last, last)
	b.VSUBPD(last, this, change)
	size := squared(change)
	b.VMULSD(g.overKink(), size, size)
	b.VUCOMISD(squared(this), size)
	b.JBE(op.LabelRef("steady"))
	b.VUCOMISD(squared(last), size)
	b.JA(kinks)
	b.Label("steady")
	b.VCVTPD2PSY(next, size)
	b.VMOVUPS(size, stored)
}
